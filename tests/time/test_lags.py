"""Lags and differences go by the value of time."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from support.findings import durbin_watson

import slopewise as sw

PANEL = {"time": "year", "unit": "firm"}


def shifted(data, name, periods):
    """By a join, which knows nothing of the order of the rows."""
    earlier = data.assign(year=data["year"] + periods)[["firm", "year", name]]
    return data[["firm", "year"]].merge(earlier, how="left")[name].to_numpy()


def series(times):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, len(times)))
    return pd.DataFrame({"t": times, "n": np.arange(len(times)), "x": x, "y": y}).drop(index=7)


@pytest.mark.parametrize("periods", [1, 2, 5, -1, -3])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_a_lag_is_a_join_on_time(panel, periods, is_sorted):
    panel = panel.sort_values(["firm", "year"]) if is_sorted else panel
    fit = sw.ols(f"y ~ lag(x, {periods}) + diff(w, {periods})", panel, **PANEL)
    made = panel.assign(a=shifted(panel, "x", periods), b=panel["w"] - shifted(panel, "w", periods))
    pd.testing.assert_series_equal(fit.resid, sw.ols("y ~ a + b", made).resid)


def test_text_and_conditions_can_be_lagged(panel):
    fit = sw.ols("y ~ lag(g) + lag(x > 0) + C(lag(year))", panel, **PANEL)
    x = shifted(panel, "x", 1)
    made = panel.assign(a=shifted(panel, "g", 1), b=x > 0, c=panel["year"])
    assert_allclose(fit.params, sw.ols("y ~ a + b + C(c)", made).params)
    assert list(fit.params.index[1:3]) == ["lag(g)[b]", "lag(g)[c]"]


def test_lags_come_before_the_subset_and_may_be_part_of_it(panel):
    define = {"t": "year - 1990", "z": "2 * x", "change": "diff(z)"}
    options = {"define": define, "subset": "year > 2004 & lag(w) > 1", "time": "t", "unit": "firm"}
    made = panel.assign(change=2 * (panel["x"] - shifted(panel, "x", 1)))
    made = made[(made["year"] > 2004) & (shifted(panel, "w", 1) > 1)]
    assert_allclose(sw.ols("y ~ change", panel, **options).bse, sw.ols("y ~ change", made).bse)


@pytest.mark.parametrize(
    ("times", "step"),
    [
        (pd.date_range("2019-12-20", periods=30, freq="D"), "1 day"),
        (pd.date_range("2020-03-15", periods=30, freq="D", tz="Europe/London"), "1 day"),
        (pd.date_range("2020-03-28", periods=30, freq="2h", tz="Europe/London"), "2 hours"),
        (pd.date_range("2020-01-05", periods=30, freq="W"), "1 week"),
        (pd.date_range("2020-01-05", periods=30, freq="4W"), "4 weeks"),
        (pd.date_range("2020-01-01", periods=30, freq="MS", tz="Asia/Seoul"), "1 month"),
        (pd.date_range("2020-01-31", periods=30, freq="ME"), "1 month"),
        (pd.date_range("2020-01-31", periods=30, freq="BME"), "1 month"),
        (pd.date_range("1950-03-31", periods=30, freq="QE"), "1 quarter"),
        (pd.date_range("1950-12-31", periods=30, freq="YE"), "1 year"),
        (pd.period_range("2020Q1", periods=30, freq="Q"), "1 quarter"),
        (
            pd.date_range("2020-01-01", periods=30, freq="MS").strftime("%Y%m").astype(int),
            "1 month",
        ),
        (pd.date_range("2020-02-20", periods=30).strftime("%Y%m%d").astype(int), "1 day"),
        (pd.period_range("2020-01-01", periods=30, freq="W"), "1 week"),
        (pd.date_range("2020-01-01", periods=30, freq="MS").strftime("%Y-%m-%d"), "1 month"),
        (np.arange(1900, 2050, 5), "5"),
    ],
)
def test_the_step_is_the_longest_that_fits(times, step):
    data = series(times)
    for vcov in ("HAC", "DK"):
        fit, counted = (sw.ols("y ~ lag(x)", data[::-1], time=t, vcov=vcov, lags=2) for t in "tn")
        assert fit.nobs == 27
        assert_allclose(fit.bse, counted.bse)
    assert f"in steps of {step}." in " ".join(str(fit.summary()).split())


@pytest.mark.parametrize("options", [{"vcov": "HAC"}, {"vcov": "DK"}, {"errors": "AR1"}])
def test_every_source_gives_the_same_answer(new_panel, tmp_path, options):
    data = new_panel(units=3000)
    data.to_csv(tmp_path / "panel.csv", index=False)
    for part in range(3):
        data[part::3].to_parquet(tmp_path / f"part{part}.parquet")
    frame = pl.from_pandas(data)
    unstable = frame.lazy().group_by("firm", "year").first()
    sources = [data.sort_values(["firm", "year"]), frame, unstable, tmp_path / "panel.csv"]
    expected = sw.ols("y ~ lag(x) + g", data, weights="w", **PANEL, **options)
    for source in (*sources, str(tmp_path / "part*.parquet")):
        fit = sw.ols("y ~ lag(x) + g", source, weights="w", **PANEL, **options)
        assert_allclose(fit.bse, expected.bse, rtol=1e-10)
        assert durbin_watson(fit) == pytest.approx(durbin_watson(expected), rel=1e-10)


def test_a_row_with_no_time_or_no_unit_is_left_out(panel):
    panel["year"], panel["firm"] = (
        panel["year"].mask(panel.x > 1.5),
        panel["firm"].mask(panel.w < 0.4),
    )
    for options in ({"vcov": "HAC"}, {"vcov": "DK"}, {"errors": "AR1"}, {}):
        for formula in ("y ~ x", "y ~ lag(x)"):
            fit, whole = (sw.ols(formula, d, **PANEL, **options) for d in (panel, panel.dropna()))
            assert_allclose(fit.bse, whole.bse)


def test_new_rows_bring_their_own_past_or_the_lag_itself(panel, tmp_path):
    define = {"z": "scale(x)"}
    fit = sw.ols("y ~ lag(y) + diff(z) + lag(center(w))", panel, define=define, **PANEL)
    fit.save(tmp_path / "model.json")
    loaded = sw.load(tmp_path / "model.json")
    assert str(loaded.summary()) == str(fit.summary())
    some = panel[panel["firm"] < "f2"]
    predicted = loaded.predict(some)["fitted"].dropna()
    assert len(predicted) > 50
    assert_allclose(predicted, fit.fittedvalues[predicted.index])
    given = loaded.predict({"lag(y)": 2, "diff(z)": 0, "lag(center(w))": 0})
    assert given["fitted"][0] == pytest.approx(fit.params.iloc[0] + 2 * fit.params.iloc[1])
    with pytest.raises(sw.DataError, match="earlier periods"):
        loaded.predict({"y": 1, "x": 2, "w": 1})


def test_new_rows_keep_the_fitted_step():
    fit = sw.ols("y ~ lag(x)", series(np.arange(30)), time="t")
    assert fit.predict(pd.DataFrame({"t": [0, 2, 4], "x": 1.0}))["fitted"].isna().all()


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ lag(x)", {}, "time="),
        ("y ~ x", {"subset": "lag(x) > 0"}, "time="),
        ("y ~ x", {"unit": "firm"}, "time="),
        ("y ~ x", {"vcov": "DK"}, "time="),
        ("y ~ x", {"errors": "AR1"}, "time="),
        ("y ~ x", {"errors": "AR2", **PANEL}, "AR1"),
        ("y ~ lag(x)", {"time": "year"}, "repeated.*unit="),
        ("y ~ x", {"time": "year", "unit": "g"}, "repeated within one 'g'"),
        ("y ~ x", {"time": "w"}, "whole number"),
        ("y ~ x", {"time": "g"}, "2024Q1"),
        ("y ~ x", {"time": "year", "unit": "year"}, "both name"),
        ("y ~ lag(x, 1.5)", PANEL, "whole number of periods"),
        ("y ~ lag(x, 1:3)", PANEL, "term of its own"),
        ("y ~ diff(g)", PANEL, "categories"),
        ("y ~ x", {"vcov": "HAC", "lags": 12, **PANEL}, "spans 12 periods"),
        ("y ~ x", {"vcov": "DK", "lags": 12, **PANEL}, "spans 12 periods"),
        ("y ~ x | year", {"errors": "AR1", **PANEL}, r"\+ C\(year\)"),
    ],
)
def test_a_mistake_is_named(panel, formula, options, message):
    with pytest.raises(sw.SlopewiseError, match=message):
        sw.ols(formula, panel, **options)


def test_the_command_line_mirrors_the_keywords(panel, tmp_path, run):
    panel.to_csv(path := tmp_path / "panel.csv", index=False)
    timing = ["--time", "year", "--unit", "firm"]
    fit = sw.ols("y ~ lag(x)", path, errors="AR1", vcov="DK", **PANEL)
    shown = run("fit", str(path), "y ~ lag(x)", *timing, "--errors", "AR1", "--vcov", "DK")
    assert f"{fit.rho:.3f}" in shown.stdout and "Driscoll-Kraay" in shown.stdout
    for command in (["diagnose", "--order", "2"], ["compare", "y ~ lag(x) + x"]):
        assert run(command[0], str(path), "y ~ lag(x)", *command[1:], *timing).exit_code == 0


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ lag(x)", {}),
        ("diff(y) ~ x", {}),
        ("y ~ past", {"define": {"past": "lag(x)"}}),
        ("y ~ x", {"subset": "lag(x) > -1"}),
    ],
)
def test_an_update_is_refused_where_it_would_lose_the_rows_at_the_join(formula, options):
    data = series(np.arange(30))
    fit = sw.ols(formula, data[:20], time="t", **options)
    with pytest.raises(sw.ModelError, match="where old and new meet"):
        fit.update(data[20:])


def test_time_alone_does_not_stop_an_update():
    data = series(np.arange(30))
    both = sw.ols("y ~ x", data[:20], time="t", define={"unused": "lag(x)"}).update(data[20:])
    assert_allclose(both.params, sw.ols("y ~ x", data).params)
