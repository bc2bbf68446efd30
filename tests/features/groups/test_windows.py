from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from statsmodels.regression.rolling import RollingOLS

import slopewise as sw
from slopewise.inference.batch import windows as batch_windows

Y = [2, 1, 5, 4, 8, 7, 9, 12]


@pytest.mark.parametrize(
    ("x", "slopes"),
    [
        ([1, 1e9, 3, 4, 5, 6, 7, 8], [-2.666666668888889e-09, -4.666666681333334e-09, 1, 1.4, 1.4]),
        (1750000000 + np.arange(8), [1, 2, 1, 1.4, 1.4]),
        (
            [1, 2, 0.7, 0.7, 0.7, 0.7, 5, 6],
            [
                -2.543859649122807,
                -3.5897435897435894,
                np.nan,
                0.6201550387596899,
                0.6754460492778249,
            ],
        ),
    ],
)
def test_windows_that_running_sums_get_wrong(x, slopes):
    fits = sw.rolling("y ~ x", {"x": x, "y": Y}, window=4)
    np.testing.assert_allclose(fits.params["x"], [np.nan] * 3 + slopes, 1e-14)
    assert list(fits.status[:4]) == ["window not full"] * 3 + ["ok"]


def test_windows_agree_with_statsmodels(panel):
    data = panel.to_pandas().set_axis(np.arange(len(panel))[::-1] * 2)
    fits = sw.rolling("y ~ x + z", data, window=30)
    columns = data[["x", "z"]].assign(const=1.0)[list(fits.terms)]
    reference = RollingOLS(data["y"], columns, 30).fit(use_t=True)
    for name in ("params", "bse", "rsquared", "aic"):
        np.testing.assert_allclose(getattr(fits, name), getattr(reference, name), 1e-7)
    assert fits.glance().index.equals(data.index)
    assert fits[-1].resid.index.equals(data[-30:].dropna().index)


@pytest.mark.parametrize("formula", ["y ~ x + x^2", "y ~ x * f", "y ~ 0 + z + rest"])
@pytest.mark.parametrize("window", [25, None])
def test_each_window_equals_a_separate_fit(panel, assert_same, formula, window):
    options = {"weights": "w", "frequencies": "n"}
    fits = sw.rolling(formula, panel, window, by="g", **options)
    for row in (150, 187, 238, 239):
        rows = panel[: row + 1].filter(g=panel["g"][row]).tail(window or 999)
        assert_same(fits, row, sw.ols(formula, rows, **options))
    assert_same(fits, 150, fits[150])


@pytest.mark.parametrize("window", [3, 255, 256, 700, None])
def test_windows_may_be_longer_than_a_tile(monkeypatch, window):
    monkeypatch.setattr(batch_windows, "TILE_BYTES", 0)
    y = np.random.default_rng(0).normal(size=1500)
    y[300:600] = np.nan
    fits = sw.rolling("y ~ 1", {"y": y}, window, min_count=2)
    series = pd.Series(y).rolling(window or 1500, min_periods=2)
    np.testing.assert_allclose(fits.params[:, 0], series.mean(), 1e-9, 1e-14)
    np.testing.assert_allclose(fits.sigma, series.std(), 1e-7)


@pytest.mark.parametrize("window", ["5d", "36h", "1w2d", "1mo", timedelta(hours=7)])
@pytest.mark.parametrize("by", [None, "g"])
def test_time_windows_take_unsorted_and_tied_times(monkeypatch, window, by):
    monkeypatch.setattr(batch_windows, "TILE_BYTES", 0)
    random = np.random.default_rng(1)
    times = [datetime(2024, 1, 20) + timedelta(hours=int(h)) for h in random.integers(0, 1800, 600)]
    data = pl.DataFrame({"t": times, "y": random.normal(size=600), "g": np.arange(600) % 3})
    fits = sw.rolling("y ~ 1", data, window, on="t", by=by)
    t, y, g = (data[name].to_numpy() for name in "tyg")
    limits = data["t"].dt.offset_by("-" + window) if isinstance(window, str) else data["t"] - window
    inside = (t <= t[:, None]) & (t > limits.to_numpy()[:, None]) & ((g == g[:, None]) | (not by))
    np.testing.assert_array_equal(fits.nobs, inside.sum(axis=1))
    np.testing.assert_allclose(fits.params[:, 0], inside @ y / inside.sum(axis=1), 1e-9)
    assert fits.glance()["t"].equals(data["t"], check_dtypes=True)


@pytest.mark.parametrize(
    ("times", "window", "rows"),
    [
        (pd.date_range("2023-01-01", periods=14, freq="MS", tz="Asia/Seoul"), "3mo", 3),
        (pd.date_range("2023-03-01", periods=20, tz="America/New_York"), "5d", 5),
        (pd.date_range("2023-10-20", periods=20, tz="Europe/Berlin"), "1w", 7),
        (pd.date_range("2023-03-11", periods=60, freq="h", tz="America/New_York"), "24h", 24),
        (pd.date_range("2021-01-31", periods=14, freq="ME"), "3mo", 3),
        (pd.date_range("2021-01-31", periods=50, freq="ME", tz="America/Chicago"), "1y", 12),
        (pd.date_range("2021-01-01", periods=30, freq="BME"), "3mo", 3),
        (pd.date_range("2021-01-01", periods=30, freq="BMS"), "1q", 3),
        (pd.date_range("2021-01-01", periods=12, freq="QE"), "3q", 3),
    ],
)
@pytest.mark.parametrize("holder", [pd.DataFrame, pl.from_pandas, pa.table])
def test_calendar_windows(times, window, rows, holder):
    x, y = np.random.default_rng(0).normal(size=(2, len(times)))
    data = holder(pd.DataFrame({"t": times, "x": x, "y": y}))
    assert set(sw.rolling("y ~ x", data, window, on="t").nobs[rows - 1 :].tolist()) == {rows}


@pytest.mark.parametrize("window", ["1d", "1mo", "2d3h"])
@pytest.mark.parametrize("zone", ["America/New_York", "Australia/Sydney", "Asia/Seoul"])
def test_windows_in_a_time_zone_agree_with_polars(window, zone):
    times = pd.date_range("2023-02-20 05:00", "2023-11-20", freq="6h", tz=zone)
    data = pl.DataFrame({"t": pl.from_pandas(pd.Series(times)), "y": np.arange(len(times))})
    starts = data["t"].search_sorted(data["t"].dt.offset_by(f"-{window}"), "right").to_numpy()
    expected = np.arange(1, len(times) + 1) - starts
    np.testing.assert_array_equal(sw.rolling("y ~ 1", data, window, on="t").nobs, expected)


@pytest.mark.parametrize(("first_x", "first_weight"), [(0.3, 10), (0.3, 1e-20), (1e5, 1e-3)])
def test_expanding_window_with_a_light_first_row(first_x, first_weight):
    rng = np.random.default_rng(0)
    x, weight = rng.normal(size=100_000), np.round(rng.lognormal(13, 1, 100_000))
    x[0], weight[0] = first_x, first_weight
    data = {"x": x, "y": x + rng.normal(size=100_000), "w": weight}
    fits = sw.rolling("y ~ x", data, window=None, weights="w")
    assert set(fits.status[10:]) == {"ok"}
    assert fits.params[-1, 1] == pytest.approx(
        sw.ols("y ~ x", data, weights="w").params["x"], 1e-10
    )


def test_rows_with_no_time_or_group_are_in_no_window():
    data = {"t": [3, 1, None, 2, 2, 4], "g": ["a"] * 5 + [None], "y": [8.0, 1, 99, 2, 6, 99]}
    fits = sw.rolling("y ~ 1", data, 2, on="t", by="g")
    np.testing.assert_array_equal(fits.params[:, 0], [7, np.nan, np.nan, 1.5, 4, np.nan])
    assert list(fits.status[[2, 5]]) == ["missing key"] * 2
    assert fits.glance()["g"].to_list() == data["g"]
    growing = sw.rolling("y ~ 1", data, on="t", by="g")
    np.testing.assert_array_equal(growing.params[:, 0], [4.25, 1, np.nan, 3, 3, np.nan])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        *(({"window": bad}, "window cannot be") for bad in (0, -3, 2.5, True, "9 days", "0d", "")),
        ({"window": "3d"}, "column of dates"),
        ({"window": "3d", "on": "z"}, "needs dates"),
        ({"window": 3, "on": "f"}, "dates or numbers"),
        ({"window": 3, "min_count": 4}, "never reaches"),
        ({"window": 3, "min_count": 0}, "min_count cannot"),
        ({"window": 3, "lags": 2}, "only to"),
    ],
)
def test_bad_options_are_refused(panel, options, words):
    with pytest.raises(sw.SlopewiseError, match=words):
        sw.rolling("y ~ x", panel, **options)


def test_a_time_window_runs_on_a_dated_index():
    days = pd.date_range("2024-03-28", periods=8, tz="Europe/Paris")[[3, 0, 1, 2, 7, 6, 5, 4]]
    frame = pd.DataFrame(np.random.default_rng(4).normal(size=(8, 2)), days, ["x", "y"])
    named = sw.rolling("y ~ x", frame.assign(day=days), window="4d", on="day")
    np.testing.assert_array_equal(sw.rolling("y ~ x", frame, window="4d").params, named.params)


@pytest.mark.parametrize("form", ["polars", "pandas", "csv"])
def test_times_too_long_for_a_float_keep_their_order(form, tmp_path):
    steps = [5, 2, 7, 0, 3, 6, 1, 4]
    frame = pl.DataFrame({"y": Y, "x": steps, "t": [1_700_000_000 * 10**9 + s for s in steps]})
    frame.write_csv(tmp_path / "ticks.csv")
    data = {"polars": frame, "pandas": frame.to_pandas(), "csv": tmp_path / "ticks.csv"}[form]
    fits = sw.rolling("y ~ x", data, on="t")
    assert fits.nobs.tolist() == [step + 1 for step in steps]
    assert list(fits.glance()["t"]) == list(frame["t"])
    assert np.allclose(fits.plot("x").axes[0].get_xlim(), 1.7e18, rtol=0.1)
