"""Where effects, instruments, lags, definitions and subsets meet, a result is right or refused."""

import numpy as np
import pandas as pd
import pytest

import slopewise as sw


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    firm, year = np.divmod(np.arange(120), 6)
    x, v, z, q, e = rng.normal(size=(5, 120))
    columns = {"firm": firm, "year": year, "x": x, "v": v, "z": z, "q": q, "p": z + e}
    return pd.DataFrame({**columns, "y": 30 + x + e + firm / 4})


@pytest.mark.parametrize(
    "pair", [("y ~ a", "y ~ a | firm"), ("y ~ a | p ~ z", "y ~ a + q | p ~ z")]
)
def test_models_are_not_nested_by_sharing_a_name(data, pair):
    def tests(*keywords):
        return len(sw.compare([sw.ols(f, **own) for f, own in zip(pair, keywords)]).tests())

    defined = [{"data": data, "define": {"a": name}} for name in "xv"]
    assigned = [{"data": data.assign(a=data[name])} for name in "xv"]
    assert tests(*defined) == tests(*assigned) == 0
    assert tests(defined[0], defined[0]) == tests(assigned[0], assigned[0]) == 1


def test_a_column_must_be_instrumented_in_both_models_or_neither(data):
    def tests(larger):
        return len(sw.compare(sw.ols("y ~ 1 | p ~ z", data), sw.ols(larger, data)).tests())

    assert (tests("y ~ p | x ~ q"), tests("y ~ 1 | p + x ~ z + q")) == (0, 1)


def test_common_rows_are_common(data):
    lone = data.assign(v=data["v"].where((data["firm"] > 0) | (data["year"] == 0)))
    fits = sw.ols("y ~ x | firm", lone), sw.ols("y ~ x + v", lone)
    assert [fit.nobs for fit in sw.compare(fits, common_rows=True).fits] == [114, 114]
    halves = [sw.ols("y ~ x", data, subset=each) for each in ("year < 3", "year >= 3")]
    with pytest.raises(sw.ModelError, match="different subsets"):
        sw.compare(halves, common_rows=True, test=False)


def test_an_absorbed_column_has_no_slope(data):
    fit = sw.ols("y ~ x + x:year | firm + year", data)
    assert list(fit.slopes().tidy()["term"]) == ["x"]
    assert len(fit.slopes("x", by="year").tidy()) == 3
    with pytest.raises(sw.ModelError, match="absorbed"):
        fit.slopes("year")


def test_a_difference_has_no_original_scale(data):
    fit = sw.ols("diff(log(y)) ~ x", data, time="year", unit="firm")
    with pytest.raises(sw.SlopewiseError, match="no single inverse"):
        fit.predict(data, scale="original")


def test_the_worked_solution_does_not_quote_an_undefined_f(data):
    fit = sw.ols("y ~ x + v + q", data.assign(half=data["firm"] % 2), cluster="half")
    assert np.isnan(fit.fvalue) and "NaN" not in str(fit.explain())


def test_later_years_are_scored_by_a_fit_to_the_earlier_ones(data):
    early = {"data": data, "subset": "year < 4"}
    fits = [sw.ols(formula, **early) for formula in ("y ~ x | firm", "y ~ x + C(firm)")]
    absorbed, dummies = (f.cross_validate(new=data, subset="year >= 4").tidy() for f in fits)
    pd.testing.assert_frame_equal(absorbed, dummies)
    later = data[data["year"] >= 4]
    missed = later["y"] - fits[1].predict(later)["fitted"]
    assert absorbed["sum_sq"].iloc[-1] == pytest.approx(missed @ missed)
    serial = sw.ols("y ~ x", data, time="year", unit="firm", errors="AR1")
    assert list(serial.cross_validate(new=later).tidy()["method"]) == ["new_rows"]
