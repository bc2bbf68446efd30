import math
from datetime import date
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import slopewise as sw

pytestmark = pytest.mark.filterwarnings("error")
NAN = math.nan


def fitted(fit, *arguments, **options):
    return fit.predict(*arguments, **options)["fitted"].to_numpy()


def test_columns_are_found_by_name(six):
    found = sw.ols("y ~ x + z", six).predict({"z": 2, "x": 7})
    assert found.columns == ["fitted", "std_error", "lower", "upper", "extrapolates"]
    assert_allclose(found["fitted"], [7.652926628194559], rtol=1e-14)


def test_every_row_gets_a_row(six):
    assert_allclose(fitted(sw.ols("y ~ x", six), {"x": [1, None, 3]}), [9 / 7, NAN, 27 / 7])
    frame = pd.DataFrame({**six, "x": [1, None, 3, 4, 5, 6]}, index=[0, 1, 2] * 2)
    fit = sw.ols("y ~ x", frame)
    for found in (fit.predict(frame), fit.predict()):
        assert found.index.equals(frame.index)
        assert_allclose(found["fitted"], 77 / 74 + 81 / 74 * frame["x"])
    assert len(fit.predict(frame[:0])) == 0
    assert_allclose(fitted(sw.ols("y ~ 1", six), six), [4.5] * 6)
    assert np.isnan(fitted(sw.ols("y ~ x + g", six), {"x": [None], "g": [None]})).all()


def test_fitted_rows_that_were_left_out(six):
    data = {
        "x": [*six["x"], 7, 7, 0, 7],
        "y": [*six["y"], None, None, None, 1],
        "g": [*six["g"], "a", "new", "a", "new"],
        "w": [1] * 9 + [0],
    }
    fit = sw.ols("y ~ log(x) + g", data, weights="w")
    found = fitted(fit)
    assert_allclose(found[:6], fit.fittedvalues)
    assert_allclose(found[6:], [*fitted(fit, {"x": 7, "g": "a"}), NAN, NAN, NAN])


@pytest.mark.parametrize(
    "form",
    [
        pd.DataFrame,
        pl.DataFrame,
        pl.LazyFrame,
        pa.table,
        lambda new: pl.DataFrame(new).to_dicts(),
        lambda new: pd.DataFrame(new).astype({"g": "category"}),
    ],
)
def test_forms_of_new_rows(six, form):
    found = fitted(sw.ols("y ~ x + g", six), form({"g": ["c", "a"], "x": [3, 1]}))
    assert_allclose(found, [25 / 6, 7 / 6])


def test_a_row_of_a_frame(six):
    frame = pd.DataFrame(six)
    assert_allclose(fitted(sw.ols("y ~ x + g", frame), frame.iloc[2]), [25 / 6])
    assert sw.ols("y ~ x", frame).predict(frame["x"][3:]).index.tolist() == [3, 4, 5]


def test_arrays(six):
    both = np.column_stack([six["x"], six["z"]])
    fit = sw.ols(x=both, y=six["y"])
    assert_allclose(fitted(fit, both), fit.fittedvalues)
    assert_allclose([fitted(fit, [7, 2]), fitted(fit, [[7, 2]])], 7.652926628194559)
    line = sw.ols(x=six["x"], y=six["y"])
    assert_allclose([*fitted(line, 7), *fitted(line, [14, None])], [9, 18, NAN])
    with pytest.raises(sw.DataError, match="shape"):
        fit.predict([1, 2, 3])
    with pytest.raises(sw.DataError, match="have names"):
        sw.ols("y ~ x + z", six).predict(both)


def test_levels_match_by_name(six, tmp_path):
    coded = pd.DataFrame({**six, "g": pd.Categorical([4, 6, 8] * 2)})
    assert_allclose(fitted(sw.ols("y ~ g", coded), {"g": [8, 4.0]}), [6, 3])
    assert_allclose(fitted(sw.ols("y ~ C(g)", coded), {"g": ["8"]}), [6])
    path = tmp_path / "new.csv"
    path.write_text("g,n\n1.50,1\n1.50,2\n")
    text = pl.DataFrame({**six, "g": ["1.50", "b", "c"] * 2})
    assert_allclose(fitted(sw.ols("y ~ g", text), path), [3, 3])


def test_learned_transforms_keep_their_state(six):
    assert_allclose(fitted(sw.ols("y ~ scale(x)", six), {"x": [7, 9]}), [9, 81 / 7])
    raw, orthogonal = (sw.ols(f, six).predict([7, 9]) for f in ("y ~ x + x^2", "y ~ poly(x, 2)"))
    assert_allclose(raw.to_numpy(), orthogonal.to_numpy())


@pytest.mark.parametrize(
    ("formula", "new", "words"),
    [
        ("y ~ g", {"g": ["a", "d"]}, "'g' is 'd' at row 2"),
        ("y ~ g", {"g": [1.5]}, "'g' is '1.5'"),
        ("y ~ x", {"x": ["a"]}, "'x' holds text .* fitted on numbers"),
        ("y ~ x", {"x": [date(2024, 1, 1)]}, "'x' holds dates"),
        ("y ~ x", {"x": [1, 2, "n/a"]}, "row 3"),
        ('y ~ I(g == "a")', {"g": [1]}, "fitted on text"),
        ("y ~ x", {"X": [1]}, "needs a column 'x'.*'X'"),
        ("y ~ x", {"x": [1, math.inf]}, "infinite at row 2"),
        ("y ~ log(x)", {"x": [0]}, "not a finite number"),
    ],
)
def test_bad_rows(six, formula, new, words):
    with pytest.raises(sw.DataError, match=words):
        sw.ols(formula, six).predict(new)


@pytest.mark.parametrize(
    "options",
    [{"interval": "none"}, {"level": 95}, {"scale": "log"}, {"weights": -1}, {"alpha": 0.1}],
)
def test_bad_options(six, options):
    with pytest.raises(sw.OptionError, match=next(iter(options))):
        sw.ols("y ~ x", six).predict({"x": 1}, **options)


def test_weights_of_new_rows(six):
    fit = sw.ols("y ~ x", six, weights="w")
    for new, weights in [({"w": 7}, None), ({}, 7), ({"w": 1}, [7]), ({"v": 7}, "v")]:
        found = fit.predict({"x": 7, **new}, "prediction", weights=weights)
        assert_allclose(found.row(0)[2:4], [6.35802205622444, 15.0117258429352], rtol=1e-13)
    with pytest.warns(UserWarning, match="weight of 1"):
        assumed = fit.predict({"x": 7}, "prediction")
    assert assumed.equals(fit.predict({"x": 7}, "prediction", weights=1))
    found = fit.predict({"x": 7, "w": [None, 0]}, "prediction")
    assert np.isfinite(found["fitted"].to_numpy()).all()
    assert_array_equal(found["upper"], [NAN, math.inf])
    with pytest.raises(sw.DataError, match="negative"):
        fit.predict({"x": 7, "w": -1}, "prediction")


def test_a_frequency_is_a_repeated_row(six):
    repeated = {name: np.repeat(values, six["w"]) for name, values in six.items()}
    one, other = sw.ols("log(y) ~ x", six, frequencies="w"), sw.ols("log(y) ~ x", repeated)
    found, right = (fit.predict([7], "prediction", scale="original") for fit in (one, other))
    assert_allclose(found.to_numpy(), right.to_numpy(), rtol=1e-12)


def test_extrapolation_is_judged_on_the_data_itself(six):
    new = {"x": [1, 6, 3.5, 0.9, 6.1, 3, None], "z": [9, 1, 5, 5, 5, 10, 10], "g": "a"}
    for formula in ("y ~ x * z", "y ~ poly(x, 2) + log(z)", "y ~ x:g + scale(z)"):
        flags = sw.ols(formula, six).predict(new)["extrapolates"]
        assert flags.to_list() == [False] * 3 + [True] * 3 + [False]


@pytest.mark.parametrize("unit", [1e-9, 0.1, 1, 1e15])
def test_a_row_that_breaks_a_relation_is_missing(six, unit):
    x = unit * np.array(six["x"])
    fit = sw.ols("y ~ x + x2", {**six, "x": x, "x2": 2.2 * x})
    new = unit * np.array([7, 7e6, 7, 7])
    with pytest.warns(UserWarning, match="2 rows, where it is not estimable"):
        found = fit.predict({"x": new, "x2": new * [2.2, 2.2, 0, 2.2000001]})
    assert_allclose(found["fitted"], [9, 9e6, NAN, NAN])
    assert found["lower"].is_nan().sum() == 2


@pytest.mark.parametrize("factor", ["g", 'C(g, coding="sum")'])
@pytest.mark.parametrize("empty", ["au", "bv", "av"])
def test_an_empty_cell_is_not_estimable(factor, empty):
    cells = ["au", "av", "bu", "bv"]
    seen = [cell for cell in cells if cell != empty] * 2
    g, h = map(list, zip(*seen))
    fit = sw.ols(f"y ~ {factor} * h", {"g": g, "h": h, "y": [1, 2, 3, 3, 4, 5]})
    with pytest.warns(UserWarning, match="not estimable"):
        found = fitted(fit, {"g": list("aabb"), "h": list("uvuv")})
    assert_allclose(found, np.insert([2.0, 3, 4], cells.index(empty), NAN))


@pytest.mark.parametrize("options", [{}, {"vcov": "HC1"}, {"cluster": ["firm", "year"]}])
@pytest.mark.parametrize("start", ["", "0 +"])
def test_errors_follow_the_covariance(wages, options, start):
    fit = sw.ols(f"wage ~ {start} sex + age:sex + tenure", wages, **options)
    male, age = (wages["sex"] == "M").to_numpy(), wages["age"].to_numpy()
    x = np.column_stack([~male | (not start), male, wages["tenure"], age * ~male, age * male])
    variance = np.einsum("ij,jk,ik->i", x, np.asarray(fit.cov_params()), x)
    assert (variance > 0).all()
    assert_allclose(fit.predict(wages)["std_error"], np.sqrt(variance), rtol=1e-11)


@pytest.mark.parametrize("vcov", ["classical", "HC3"])
def test_an_offset_in_x_costs_no_digits(vcov):
    rng = np.random.default_rng(1)
    t, y, g = rng.integers(0, 30, 60), rng.normal(size=60), list("abc") * 20
    near, far = (
        sw.ols("y ~ t + t^2 + t^3 + t^4 + g", {"t": t + start, "y": y, "g": g}, vcov=vcov)
        for start in (0, 2000)
    )
    assert_allclose(far.predict().to_numpy(), near.predict().to_numpy(), rtol=1e-11)
    assert_allclose(far.slopes().tidy()["estimate"], near.slopes().tidy()["estimate"], rtol=1e-8)


def test_values_whose_squares_overflow(six):
    huge = {**six, "x": np.array(six["x"]) * 1e160, "y": np.array(six["y"]) * 1e160}
    found, right = (sw.ols("y ~ x:g", each).predict(each, "prediction") for each in (huge, six))
    assert_allclose(found[:, :4].to_numpy() / 1e160, right[:, :4].to_numpy(), rtol=1e-12)


def test_the_textbook_interval(six):
    leverage = Fraction(1, 6) + Fraction(7, 2) ** 2 / Fraction(35, 2)
    mse = (Fraction(75, 2) - Fraction(405, 14)) / 4
    found = sw.ols("y ~ x", six).predict(7, "prediction")
    assert_allclose(found["std_error"], math.sqrt(mse * leverage), rtol=1e-14)
    assert_allclose(found["upper"] - 9, 2.7764451051977987 * math.sqrt(mse * (1 + leverage)))


def test_prediction_intervals_cover():
    rng, covered = np.random.default_rng(5), []
    for _ in range(200):
        x, w = rng.normal(size=28), rng.uniform(0.2, 5, 28)
        data = pl.DataFrame({"x": x, "w": w, "y": 1 + x + rng.normal(size=28) / np.sqrt(w)})
        found = sw.ols("y ~ x", data[:8], weights="w").predict(data[8:], "prediction")
        covered.append(data["y"][8:].is_between(found["lower"], found["upper"]).mean())
    assert abs(np.mean(covered) - 0.95) < 0.02  # three standard errors


@pytest.mark.parametrize("width", [1, 2, 3, 4, 9])
@pytest.mark.parametrize("vcov", ["classical", "HC0"])
def test_long_data_in_many_blocks(width, vcov):
    rng = np.random.default_rng(width)
    x = rng.normal(5, 2, (140_000, width))
    fit = sw.ols(x=x[:2000], y=x[:2000, 0] + rng.normal(size=2000), vcov=vcov)
    x[::1000, -1] = np.nan
    design, found = np.insert(x, 0, 1, axis=1), fit.predict(x)
    variance = ((design @ np.asarray(fit.cov_params())) * design).sum(axis=1)
    assert_allclose(found["fitted"], design @ np.asarray(fit.params), atol=1e-13)
    assert_allclose(found["std_error"], np.sqrt(variance), rtol=1e-11)
    fitted_on = np.nanmin(x[:2000], axis=0), np.nanmax(x[:2000], axis=0)
    outside = ((x < fitted_on[0]) | (x > fitted_on[1])).any(axis=1)
    assert_array_equal(found["extrapolates"], outside & ~np.isnan(x[:, -1]))


def test_a_column_with_no_values_has_no_kind(six):
    fit = sw.ols("y ~ x + b", {**six, "b": [True, False] * 3})
    for new in (
        {"x": np.array(1), "b": None},
        {"x": pl.Series([None], dtype=pl.String), "b": True},
    ):
        assert_array_equal(fitted(fit, new), [NAN])


def test_true_and_false_are_numbers_but_not_the_reverse(six):
    assert_allclose(fitted(sw.ols("y ~ x", six), {"x": [True]}), [9 / 7])
    with pytest.raises(sw.DataError, match="fitted on true or false"):
        sw.ols("y ~ b", {**six, "b": [True, False] * 3}).predict({"b": 2})


def test_a_value_outside_the_breaks_of_a_cut_is_pointed_out():
    fit = sw.ols("y ~ cut(x, c(0, 2, 4))", {"x": [1, 2, 3, 4], "y": [1, 2, 4, 6]})
    with pytest.warns(UserWarning, match="1 row has no prediction, since a value lies outside"):
        found = fit.predict({"x": [3, 9, None]})
    assert found["fitted"].is_nan().to_list() == [False, True, True]


def test_a_huge_product_that_varies_by_level_predicts_as_a_small_one_does():
    rng = np.random.default_rng(0)
    x, z, noise = rng.normal(size=(3, 2000))
    data = pl.DataFrame({"x": x, "z": z, "g": rng.choice(["a", "b"], 2000), "y": x * z + noise})
    huge = data.with_columns(pl.col("x") * 1e60)
    found, right = (sw.ols("y ~ x + g:x:z", d).predict(d)["fitted"] for d in (huge, data))
    assert_allclose(found, right, atol=1e-12)
