import pickle
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf

import slopewise as sw

FORMULAS = [
    *("y ~ x + z", "y ~ 1", "y ~ 0 + x", "y ~ 0 + x + z + rest", "y ~ x + z + rest"),
    *("y ~ x * f", "y ~ 0 + f + x", "y ~ x + C(f, Sum)", "y ~ x + x^2 + offset(z)"),
]
OPTIONS = [
    *({"vcov": kind} for kind in ("HC0", "HC1", "HC2", "HC3", "HAC")),
    {"vcov": "HAC", "lags": 7, "weights": "w"},
    {"vcov": "HC3", "weights": "w", "frequencies": "n"},
    {"cluster": "c", "frequencies": "n"},
    {"cluster": ["c", "d"]},
]


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        *((formula, {}) for formula in FORMULAS),
        *((formula, {"vcov": "HC1", "weights": "w"}) for formula in FORMULAS),
        *(("y ~ x + f", options) for options in OPTIONS),
    ],
)
def test_each_group_equals_a_separate_fit(panel, assert_same, formula, options):
    fits = sw.ols_by(formula, panel, by="g", **options)
    assert list(fits) == [0, 1, 2, 3]
    for g in fits:
        assert_same(fits, g, sw.ols(formula, panel.filter(pl.col("g") == g), **options))
    assert_same(fits, 1, fits[1])


def test_groups_agree_with_statsmodels(panel):
    data = panel.to_pandas()
    fits = sw.ols_by("y ~ x + z", data, by="g", vcov="HC3")
    for g, rows in data.groupby("g"):
        reference = smf.ols("y ~ x + z", rows).fit(cov_type="HC3", use_t=True)
        np.testing.assert_allclose(fits.params[g], reference.params, 1e-10)
        np.testing.assert_allclose(fits.pvalues[g], reference.pvalues, 1e-9)
        np.testing.assert_allclose(fits.fvalue[g], reference.fvalue, 1e-9)
        pd.testing.assert_series_equal(fits[g].resid, reference.resid, check_names=False)


def test_degenerate_groups_say_why():
    data = {
        "g": [*"aaaabccc", *"dd", "e", *"fff", *"ggg", None],
        "x": [1, 2, 3, 4, 5, 2, 2, 2, 1, 2, None, 1, 2, 3, 1, 2, 3, 1],
        "y": [2, 1, 5, 4, 8, 7, 9, 12, 1, 3, 1, 3, 5, 7, 0.1, 0.1, 0.1, 1],
    }
    fits, nan = sw.ols_by("y ~ x", data, by="g"), np.nan
    assert fits.glance()["status"].to_list() == [
        *("ok", "too few rows", "collinear", "no residual df", "no rows"),
        *("perfect fit", "constant response"),
    ]
    expected = [[0.5, 1], [nan, nan], [28 / 3, nan], [-1, 2], [nan, nan], [1, 2], [0.1, 0]]
    np.testing.assert_allclose(fits.params, expected, 1e-14)
    assert np.isnan(fits.pvalues["x"][1:]).all()
    assert "Rows left out for missing values: 2 (x: 1, g: 1)." in fits.notes
    assert [key for key, _ in fits.items()] == list("acfg")
    with pytest.raises(sw.ModelError, match="too few rows"):
        fits["b"]
    with pytest.raises(KeyError, match="'z'"):
        fits["z"]
    for options in OPTIONS[:5]:
        robust = sw.ols_by("y ~ x", data, by="g", **options)
        np.testing.assert_array_equal(robust.params, fits.params)
        assert robust.glance()["fvalue"].is_not_nan().to_list() == [True] + [False] * 6


def test_an_undefined_covariance_spares_the_other_groups():
    data = {"g": [0] * 4 + [1] * 4, "x": [0, 0, 0, 1, 1, 2, 3, 5], "y": [2, 1, 5, 4, 8, 7, 9, 12]}
    data["c"] = [1, 1, 1, 1, 1, 2, 3, 3]
    for options, status in [({"vcov": "HC3"}, "leverage one"), ({"cluster": "c"}, "one cluster")]:
        fits = sw.ols_by("y ~ x", data, by="g", **options)
        assert list(fits.status) == [status, "ok"]
        assert np.isnan(fits.bse).tolist() == [[True, True], [False, False]]
    assert set(sw.ols_by("y ~ x", data, by="g", vcov="HAC", lags=4).status) == {"too many lags"}


def test_absent_levels_are_reported(panel):
    fits = sw.ols_by("y ~ f", panel, by="g")
    assert list(fits.status) == ["ok", "other base level", "absent level", "ok"]
    fits = sw.ols_by("y ~ C(f, base='c')", panel, by="g")
    assert list(fits.status) == ["ok", "absent level", "no base level", "ok"]
    assert np.isnan(fits.params[2]).all()


@pytest.mark.parametrize(
    "keys",
    [
        pl.Series([10, 9], dtype=pl.Int16),
        pl.Series([2**60 + 1, 2**60]),
        pl.Series([date(2024, 2, 1), date(2023, 3, 1)]),
        pl.Series([10**18 + 1, 10**18]).cast(pl.Datetime("ns")),
        pl.Series([10**15, 10**14]).cast(pl.Datetime("us", "Asia/Seoul")),
        pl.Series([True, False]),
        pl.Series(["나", "가"]),
        pl.Series(["high", "low"], dtype=pl.Enum(["low", "unused", "high"])),
    ],
    ids=lambda keys: str(keys.dtype),
)
def test_keys_are_sorted_and_keep_their_type(keys):
    data = pl.DataFrame({"k": keys.gather([0, 1] * 3), "y": [1.0, 10, 2, 20, 3, 30]})
    fits = sw.ols_by("y ~ 1", data, by="k")
    assert fits.glance()["k"].equals(keys.reverse(), check_dtypes=True)
    assert [fits[key].params[0] for key in fits] == [20, 2]
    frame = data.to_pandas().infer_objects()
    shown = sw.ols_by("y ~ 1", frame, by="k").tidy()
    pd.testing.assert_series_equal(shown["k"], frame["k"][[1, 0]].reset_index(drop=True))


def test_several_keys_and_a_key_named_like_a_result(panel, assert_same):
    fits = sw.ols_by("y ~ x", panel.rename({"f": "status"}), by=["status", "g"])
    assert list(fits) == sorted(set(zip(panel["f"], panel["g"])))
    assert fits.tidy().columns[:3] == ["status_key", "g", "term"]
    alone = sw.ols("y ~ x", panel.filter(f="b", g=3))
    assert_same(fits, fits.keys().index(("b", 3)), alone)
    assert str(fits["b", 3].summary()) == str(alone.summary())


def test_transforms_are_learned_from_all_the_rows(panel):
    fits = sw.ols_by("y ~ scale(z)", panel, by="g")
    slopes = sw.ols_by("y ~ z", panel, by="g").params["z"] * panel["z"].std()
    np.testing.assert_allclose(fits.params[:, 1], slopes, 1e-12)
    np.testing.assert_allclose(fits[2].params[1], slopes[2], 1e-12)


@pytest.fixture(scope="module")
def files(panel, tmp_path_factory):
    """The base level comes only in the last file, and one file is empty."""
    folder, data = tmp_path_factory.mktemp("parts"), panel.sort(pl.col("f") == "a", "n")
    data = data.with_columns(pl.format("s{}", "g").alias("g"))
    for number, part in enumerate([data[:3], data[:0], data[3:90], data[90:]]):
        part.write_parquet(folder / f"{number}.parquet")
    return str(folder / "*.parquet"), data


@pytest.mark.parametrize("options", [{}, *OPTIONS[-4:]])
def test_files_give_the_fits_of_their_rows(files, options):
    pattern = files[0]
    streamed, held = (sw.ols_by("y ~ x * f", each, by="g", **options) for each in files)
    assert list(streamed) == list(held)
    for name in ("params", "bse", "llf", "fvalue"):
        np.testing.assert_allclose(getattr(streamed, name), getattr(held, name), 1e-10)
    lazy = sw.ols_by("y ~ x * f", pl.scan_parquet(pattern), by="g", **options)
    np.testing.assert_allclose(lazy["s1"].resid, held["s1"].resid, 1e-9)


def test_a_cluster_gives_the_same_fits(files):
    distributed = pytest.importorskip("distributed")
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, **settings) as workers,
        distributed.Client(workers, set_as_default=False) as client,
    ):
        spread = sw.ols_by("y ~ x", files[0], by="g", cluster="c", client=client)
        held = sw.ols_by("y ~ x", files[1], by="g", cluster="c")
        np.testing.assert_allclose(spread.bse, held.bse, 1e-10)
        np.testing.assert_allclose(spread["s2"].bse, held.bse[2], 1e-10)
        windows = [
            sw.rolling("y ~ x", files[0], 9, client=client),
            sw.rolling("y ~ x", files[1], 9),
        ]
        np.testing.assert_array_equal(*[each.params for each in windows])


def test_rows_that_changed_are_refused():
    data = {"g": np.arange(20) % 2, "x": np.arange(20.0), "y": np.cos(np.arange(20))}
    fits = sw.ols_by("y ~ x", data, by="g")
    data["y"][3] = 9
    with pytest.raises(sw.DataError, match="changed"):
        fits[1]


def test_fits_pickle_without_their_rows(panel):
    fits = sw.ols_by("y ~ x", panel, by="g", vcov="HC1")
    copy = pickle.loads(pickle.dumps(fits))
    assert copy.tidy().equals(fits.tidy())
    with pytest.raises(sw.ModelError, match="unpickled"):
        copy[0]


def test_bad_input_is_refused(panel):
    for data, options, words in [
        (panel, {}, "group by"),
        (panel, {"by": "store"}, "store"),
        (panel, {"by": "g", "vcov": "HC9"}, "HC9"),
        (panel, {"by": "g", "window": 3}, "window"),
        (panel[:0], {"by": "g"}, "no rows"),
        (panel.with_columns(g=None), {"by": "g"}, "no rows"),
        (panel.with_columns(z=np.inf), {"by": "g"}, "'z' is infinite at row 1"),
    ]:
        with pytest.raises(sw.SlopewiseError, match=words):
            sw.ols_by("y ~ z", data, **options)


def test_many_small_files_are_summed_together(tmp_path):
    random = np.random.default_rng(2)
    data = pl.DataFrame({"g": random.integers(0, 400, 900), "y": random.normal(size=900)})
    for number, part in enumerate(data.iter_slices(100)):
        part.write_parquet(tmp_path / f"{number}.parquet")
    fits = sw.ols_by("y ~ 1", tmp_path / "*.parquet", by="g", vcov="HC1")
    expected = data.group_by("g").agg(se=pl.col("y").std() / pl.len().sqrt()).sort("g")
    np.testing.assert_allclose(fits.bse[:, 0], expected["se"], 1e-10)
    data[:5].with_columns(y=np.inf).write_parquet(tmp_path / "3.parquet")
    with pytest.raises(sw.DataError, match=r"3\.parquet"):
        sw.ols_by("y ~ 1", tmp_path / "*.parquet", by="g")


def test_months_as_pandas_periods_are_groups_in_order_of_time():
    days = pd.Series(pd.date_range("2024-01-01", periods=91)[::-1])
    data = pd.DataFrame({"x": days.dt.day, "y": days.dt.day * days.dt.month})
    fits = sw.ols_by("y ~ x", data.assign(month=days.dt.to_period("M")), by="month")
    assert list(fits.params["x"]) == pytest.approx([1, 2, 3])
    assert fits["2024-02"].nobs == 29


def alternating(size):
    x, noise = np.random.default_rng(0).normal(size=(2, size))
    return pl.DataFrame({"x": x, "y": x + noise, "k": np.arange(size) % 2, "w": 1 + noise**2})


@pytest.mark.parametrize("form", [pl.DataFrame.clone, pl.DataFrame.lazy], ids=["held", "streamed"])
def test_a_groups_own_fit_numbers_its_rows_as_the_data_does(form):
    data = alternating(60)
    data[41, "y"] = 40
    fit = sw.ols_by("y ~ x", form(data), by="k")[1]
    assert fit.augment()["row"].to_list() == list(range(2, 61, 2))
    assert "Row 42 is an outlier" in str(fit.diagnose())


def test_a_windows_own_fit_numbers_its_rows_as_the_data_does():
    fit = sw.rolling("y ~ x", alternating(60), window=10)[29]
    assert fit.augment()["row"].to_list() == list(range(21, 31))


def test_a_large_groups_own_fit_counts_the_subset_once(monkeypatch):
    monkeypatch.setattr("slopewise.design.rows.BYTES_PER_BLOCK", 0)
    fits = sw.ols_by("y ~ x", alternating(20_000), by="k", weights="w", subset="x > -1")
    assert fits[1].notes == fits.notes != []
