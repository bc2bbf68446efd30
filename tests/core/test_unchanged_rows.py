"""A fit answers from the rows that it was given, in their order, or refuses."""

import os

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.sources.frames import frame_table
from slopewise.sources.record import Fingerprints, Record


def panel(units=40, periods=6):
    rng = np.random.default_rng(0)
    unit, year = np.repeat(range(units), periods), np.tile(range(periods), units)
    x = rng.normal(size=units * periods)
    y = x + 3 * rng.normal(size=units)[unit] + rng.normal(size=units * periods)
    return {"spare": unit % 7, "unit": unit, "year": year, "x": x, "y": y}


def shuffle(*arrays):
    order = np.random.default_rng(1).permutation(len(arrays[0]))
    for array in arrays:
        array[:] = array[order]


def refused(words="have changed"):
    return pytest.raises(sw.DataError, match=words)


@pytest.mark.parametrize(
    ("holder", "edit"),
    [
        (pd.DataFrame, lambda frame: frame.pop("spare")),
        (pd.DataFrame, lambda frame: frame.insert(0, "id", range(len(frame)))),
        (pd.DataFrame, lambda frame: frame.sort_values("x", inplace=True)),
        (pd.DataFrame, lambda frame: frame.drop(index=[0, 1], inplace=True)),
        (pd.DataFrame, lambda frame: frame.__setitem__("unit", frame["year"])),
        (pl.DataFrame, lambda frame: frame.drop_in_place("spare")),
        (pl.DataFrame, lambda frame: frame.replace_column(1, frame["year"].alias("unit"))),
        (pl.DataFrame, lambda frame: frame.extend(frame.clone())),
        (dict, lambda columns: columns.update(unit=columns["year"])),
        (
            lambda columns: {name: pd.Series(each) for name, each in columns.items()},
            lambda columns: columns["unit"].sort_values(ascending=False, inplace=True),
        ),
    ],
)
def test_frame_edited_after_the_fit(holder, edit):
    frame = holder(panel())
    fit = sw.ols("y ~ x", frame)
    edit(frame)
    assert_allclose(fit.with_vcov(cluster="unit").bse, sw.ols("y ~ x", panel(), cluster="unit").bse)


QUESTIONS = {
    "HAC": lambda fit: fit.with_vcov("HAC"),
    "clusters": lambda fit: fit.with_vcov(cluster="unit"),
    "residuals": lambda fit: fit.resid,
    "summary": lambda fit: str(fit.summary()),
    "predict": lambda fit: fit.predict(),
    "augment": lambda fit: fit.augment(),
    "diagnose": lambda fit: fit.diagnose().tidy(),
    "plot": lambda fit: fit.plot("residuals"),
    "explain": lambda fit: fit.explain(),
    "cross_validate": lambda fit: fit.cross_validate(),
}


@pytest.mark.parametrize("ask", QUESTIONS.values(), ids=QUESTIONS)
def test_rows_reordered_after_the_fit(ask):
    data = panel()
    fit = sw.ols("y ~ x", data)
    shuffle(data["x"], data["y"])
    with refused():
        ask(fit)


def test_own_rows_predicted_after_they_changed():
    x, y = np.arange(9.0), np.array([1, 3, 2, 5, 4, 7, 6, 9, 8.0])
    fit = sw.ols(x=x, y=y)
    x *= 3
    with refused():
        fit.predict()


@pytest.mark.parametrize("dtype", [np.int64, str, object, np.dtypes.StringDType()])
@pytest.mark.parametrize("options", [{}, {"cluster": "unit"}])
def test_labels_that_changed_after_the_fit(dtype, options):
    data = panel()
    data["unit"] = data["unit"].astype(dtype)
    fit = sw.ols("y ~ x", data, **options)
    want = sw.ols("y ~ x", data, cluster="unit").bse
    data["unit"][7] = data["unit"][100]
    try:  # text is coded once and remembered, so the fit may still know the old labels
        assert_allclose(fit.with_vcov(cluster="unit").bse, want)
    except sw.DataError as error:
        assert "have changed" in str(error)


@pytest.mark.parametrize("edited", ["x", "year"])
def test_groups_and_windows_answer_from_their_own_rows(edited):
    data = panel()
    groups, windows = sw.ols_by("y ~ x", data, by="year"), sw.rolling("y ~ x", data, 9, by="year")
    want = sw.rolling("y ~ x", panel(), 9, by="year")[200].resid
    shuffle(data[edited])
    with refused():
        groups[2]
    assert_allclose(windows[200].resid, want)


def test_a_file_rewritten_under_its_old_date(tmp_path):
    path, frame = tmp_path / "panel.arrow", pl.DataFrame(panel())
    frame.write_ipc(path)
    fit, stamp = sw.ols("y ~ x", pl.scan_ipc(path)), path.stat()
    frame.with_columns(pl.col("x") + 1e-6).write_ipc(path)
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    with refused():
        fit.predict()


def shuffling_polars():
    """A join does this unasked, from about 600,000 rows. An unseeded shuffle does it always."""
    return pl.LazyFrame(panel()).sort(pl.int_range(pl.len()).shuffle())


def shuffling_dask():
    return dd.from_pandas(pd.DataFrame(panel()), 3).map_partitions(lambda part: part.sample(frac=1))


@pytest.mark.parametrize("query", [shuffling_polars, shuffling_dask])
def test_query_whose_order_varies_between_passes(query):
    formula = "y ~ center(x) + C(year)"
    fit, steady = (sw.ols(formula, data, cluster="unit") for data in (query(), panel()))
    assert_allclose(fit.bse, steady.bse)
    assert_allclose(fit.with_vcov("HC3").bse, steady.with_vcov("HC3").bse)
    assert_allclose(fit.slopes().tidy()["estimate"], steady.slopes().tidy()["estimate"])
    summary = fit.summary().to_dict()
    assert summary["checks"]["skew"] == pytest.approx(steady.summary().to_dict()["checks"]["skew"])
    assert np.isnan(summary["checks"]["durbin_watson"])
    assert any("another order" in note for note in summary["notes"])
    found = {row["check"]: row for row in fit.diagnose().tidy().to_dicts()}
    assert found["durbin_watson"]["verdict"] == "not_applicable"
    assert not any(row["rows"] for row in found.values())
    fit.plot("residuals")
    for name in ("HAC", "residuals", "predict", "augment"):
        with refused("another order"):
            QUESTIONS[name](fit)
    groups = [sw.ols_by("y ~ x", data, by="year", vcov="HC1") for data in (query(), panel())]
    assert_allclose(groups[0].bse, groups[1].bse)
    assert_allclose(groups[0][3].bse, groups[1][3].bse)


@pytest.mark.parametrize("column", ["x", "y"])
def test_query_that_parts_its_columns_is_refused(column):
    with refused():
        sw.ols("y ~ x", pl.LazyFrame(panel()).with_columns(pl.col(column).shuffle()), vcov="HC1")


def dated(index):
    x, noise = np.random.default_rng(0).normal(size=(2, 120)).cumsum(axis=1)
    return pd.DataFrame({"x": x, "y": x + noise, "g": np.arange(120) % 2}, index)


DAYS = pd.date_range("2020-01-01", periods=120)


@pytest.mark.parametrize(
    "index", [DAYS, DAYS.to_period(), DAYS.tz_localize("Asia/Seoul"), DAYS.date]
)
@pytest.mark.parametrize("mix", [lambda d: d.sample(frac=1, random_state=0), lambda d: d[::-1]])
def test_newey_west_follows_a_dated_index(index, mix):
    frames = dated(index), mix(dated(index))
    want, got = (sw.ols("y ~ x", frame, vcov="HAC", lags=5) for frame in frames)
    assert_allclose(got.bse, want.bse)
    assert got.summary().to_dict()["checks"] == pytest.approx(want.summary().to_dict()["checks"])
    assert_allclose(got.diagnose().tidy()["statistic"], want.diagnose().tidy()["statistic"])
    assert got.resid.index.equals(frames[1].index)
    assert got.explain().to_text().count("✓") == want.explain().to_text().count("✓")
    want, got = (sw.ols_by("y ~ x", frame, by="g", vcov="HAC", lags=5) for frame in frames)
    assert_allclose(got.bse, want.bse)
    assert_allclose(got[1].bse, want[1].bse)


def test_dates_that_give_no_one_order():
    stacked = dated(DAYS[:60].repeat(2)).sort_values("g", kind="stable")
    with refused("repeat"):
        sw.ols("y ~ x", stacked, vcov="HAC")
    mixed = stacked.sample(frac=1, random_state=0)
    want, got = (sw.ols_by("y ~ x", frame, by="g", vcov="HAC") for frame in (stacked, mixed))
    assert_allclose(got.bse, want.bse)


def fingerprints(columns, max_rows):
    first, *rest = frame_table(columns).partitions(list(columns), ["label"], max_rows)
    found = Fingerprints.of(first.load())
    for partition in rest:
        found = found.merged(Fingerprints.of(partition.load()))
    return found


@pytest.mark.parametrize("seed", range(5))
def test_fingerprints_see_one_swap_however_the_rows_are_cut(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(300, 9000))
    columns = {
        "gappy": np.where(rng.random(size) < 0.1, np.nan, rng.normal(size=size)),
        "offset": 1e6 + np.arange(size) * 0.1,
        "tiny": rng.normal(size=size) * 1e-200,
        "flag": np.arange(size) % 2 == 0,
        "label": rng.integers(0, 50, size) + 2**60,
    }
    record = Record("the data")
    for max_rows in (None, 257, int(rng.integers(100, size))):
        record.check(fingerprints(columns, max_rows), in_order=True)
    for name, values in columns.items():
        swapped, i = values.copy(), int(np.flatnonzero(values[1:] != values[:-1])[seed])
        swapped[[i, i + 1]] = values[[i + 1, i]]
        with refused():
            record.check(fingerprints(columns | {name: swapped}, 1000), in_order=False)


def test_an_edit_between_the_sampled_rows_never_mixes_old_rows_with_new():
    data = panel(units=15_000)
    fit, windows = sw.ols("y ~ x", data), sw.rolling("y ~ x", data, 60)
    data["unit"][1] = 5  # the sample has every third row
    assert_allclose(fit.with_vcov(cluster="unit").bse, sw.ols("y ~ x", data, cluster="unit").bse)
    for array in data.values():
        array[[2, 50]] = array[[50, 2]]
    for each in (fit, windows[59]):
        with refused():
            each.with_vcov(cluster="unit")
