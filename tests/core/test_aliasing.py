"""Of columns that depend on each other, those that are kept must mean what their names say."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import slopewise as sw

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def panel(units=40, periods=6):
    rng = np.random.default_rng(0)
    unit, year = np.repeat(range(units), periods), np.tile(range(periods), units)
    x = rng.normal(size=units * periods)
    y = x + 3 * rng.normal(size=units)[unit] + rng.normal(size=units * periods)
    school = rng.integers(8, 18, units)[unit].astype(float)
    treated = unit < units // 2
    return {
        "unit": unit,
        "year": year,
        "x": x,
        "school": school,
        "y": y,
        "treated": treated * 1.0,
        "arm": np.where(treated, "new", "control"),
        "age": year + 3.0 * school,
        "born": 1.7e9 + school,
        "region": np.where((unit == 2) & (year == 0), "a", np.array(list("abc"))[unit % 3]),
    }


def dropped(fit):
    return [term for term, value in zip(fit.terms, fit.params) if np.isnan(value)]


@pytest.mark.parametrize("shape", [(40, 6), (4, 12)])
@pytest.mark.parametrize(
    ("terms", "gone"),
    [
        ("school + x + C(unit)", ["school"]),
        ("0 + school + x + C(unit)", ["school"]),
        ("born + x + C(unit, coding='sum')", ["born"]),
        ("arm + x + C(unit)", ["arm[new]"]),
        ("age + x + C(year) + C(unit)", ["age"]),
        ("arm * C(year) + x + C(unit)", ["arm[new]"]),
        ("x * school + x * C(unit)", ["school", "x:school"]),
        ("region + x + C(unit)", ["region[b]"]),
        ("I(2 * x) + school + x + C(unit)", ["school", "x"]),
    ],
)
def test_a_column_that_a_factor_determines_is_the_one_dropped(terms, gone, shape):
    data = panel(*shape)
    fit = sw.ols(f"y ~ {terms}", data, vcov="HC1")
    assert dropped(fit) == gone
    assert_allclose(fit.predict(data)["fitted"], fit.fittedvalues, atol=1e-9)
    assert abs(np.dot(fit.resid, data["x"])) < 1e-8


def test_the_rest_is_the_fit_without_that_column():
    data = panel()
    fit, without = (sw.ols(f"y ~ {t}x + C(unit)", data, cluster="year") for t in ("school + ", ""))
    assert_allclose(np.delete(fit.params, 1), without.params)
    assert_allclose(np.delete(fit.bse, 1), without.bse)
    assert any("school = " in note for note in fit.notes)
    assert fit.predict({"school": 99, "x": 0, "unit": 1})["fitted"].is_nan().all()
    with pytest.raises(sw.ModelError, match="dropped"):
        fit.test("school = 0")


def test_sequential_sums_of_squares_still_follow_the_formula():
    formulas = ["1", "school", "school + x", "school + x + C(unit)"]
    fits = [sw.ols(f"y ~ {terms}", panel()) for terms in formulas]
    table = fits[-1].anova(1)[:3]
    assert table["df"].to_list() == [1, 1, 38]
    assert_allclose(table["sum_sq"], -np.diff([np.square(fit.resid).sum() for fit in fits]))


@pytest.mark.parametrize("treated", ["treated", "arm", "I(treated > 0)"])
@pytest.mark.parametrize("others", ["C(unit) + C(year)", "school + C(year) + C(unit)"])
def test_a_named_base_level_stays_the_base(treated, others):
    data = panel()
    fit = sw.ols(f"y ~ {treated}:C(year, base=2) + {others}", data)
    gaps = np.subtract(*data["y"].reshape(2, 20, 6).mean(axis=1))
    found = [value for term, value in zip(fit.terms, fit.params) if ":" in term]
    assert_allclose(found, np.where(np.arange(6) == 2, np.nan, gaps - gaps[2]))


@pytest.mark.parametrize("options", [{}, {"vcov": "HC1"}, {"cluster": "pair"}])
@pytest.mark.parametrize(
    "terms",
    [
        "school + x + C(unit)",
        "0 + school + x + C(unit)",
        "x * school + x * C(unit)",
        "treated:C(year, base=2) + C(unit) + C(year)",
    ],
)
def test_groups_and_windows_drop_what_a_fit_does(terms, options):
    data, formula = pl.DataFrame(panel(4, 24)), f"y ~ {terms}"
    data = data.with_columns(part=pl.col("year") // 8, pair=pl.int_range(96) % 7).sort("part")
    data = data.with_columns(  # only in the last part does schooling change
        year=pl.col("year") % 4, school=pl.col("school") + (pl.col("year") > 20)
    )
    groups, windows = sw.ols_by(formula, data, by="part", **options), sw.rolling(formula, data, 32)
    for part in range(3):
        alone = sw.ols(formula, data.filter(part=part), **options)
        assert_allclose(np.asarray(groups.params)[part], alone.params, atol=1e-10)
        assert_allclose(np.asarray(groups.bse)[part], alone.bse)
        assert_allclose(groups.fvalue[part], alone.fvalue)
        assert_allclose(np.asarray(windows.params)[32 * part + 31], alone.params, atol=1e-10)
