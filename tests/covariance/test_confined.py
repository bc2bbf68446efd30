"""A column that is zero outside one cluster gets a note, since its clustered error means little."""

import numpy as np
import polars as pl
import pytest

import slopewise as sw

SAID = "zero outside one cluster"


@pytest.fixture(scope="module")
def panel():
    state, year = np.divmod(np.arange(40 * 6), 6)
    y, x, z = np.random.default_rng(0).normal(size=(3, 240))
    columns = {"y": y, "x": x + z, "z": z, "state": state, "year": year, "w": 1.0 + state}
    columns |= {"one": 1 * (state == 7) * (year > 2), "two": 1 * (state > 37) * (year > 2)}
    period = np.where(state < 10, np.maximum(year - 3, -2), -1) - (state + year == 0)
    return pl.DataFrame(columns | {"period": period, "name": [f"s{each}" for each in state]})


def named(fit):
    return [note.split(":")[1].split(".")[0].strip() for note in fit.notes if SAID in note]


@pytest.mark.parametrize(
    ("formula", "options", "names"),
    [
        ("y ~ one + two + x | state + year", {}, ["one"]),
        ("y ~ one + two + C(state) + C(year)", {}, ["one"]),
        ("y ~ one + two | state + year", {"vcov": "CR2", "weights": "w"}, ["one"]),
        ("y ~ one + two | state + year", {"cluster": ["year", "name"]}, ["one"]),
        ("y ~ one + two | state | x ~ z", {}, ["one"]),
        ("y ~ lag(one) + two + x | state", {"time": "year", "unit": "state"}, ["lag(one)"]),
        ("y ~ one + x", {"time": "year", "unit": "state", "errors": "AR1"}, ["one"]),
        ("y ~ two | state + year", {"subset": "state != 38"}, ["two"]),
        ("y ~ C(period, base=-1) | state + year", {}, ["period[-3]"]),
        ("y ~ two + x | state + year", {}, []),
        ("y ~ two:C(year) + C(state)", {}, []),
        ("y ~ one | state + year", {"vcov": "CR3"}, []),  # which has no error to mislead with
        ("y ~ one | state + year", {"cluster": "year"}, []),
    ],
)
def test_only_such_columns_are_named(panel, formula, options, names):
    assert named(sw.ols(formula, panel, **{"cluster": "state", **options})) == names


def test_clusters_are_matched_between_files(panel, tmp_path):
    for year in (4, 5):  # each file has one state of `two`, and a part of `one`
        later = (pl.col("state") == 34 + year) | (
            (pl.col("state") < 38) & (pl.col("year") % 2 == year % 2)
        )
        panel.filter(later).write_csv(tmp_path / f"{year}.csv")
    assert named(sw.ols("y ~ one + two + x | name", tmp_path / "*.csv", cluster="name")) == ["one"]


def test_the_note_goes_wherever_the_error_does(panel, tmp_path):
    fit = sw.ols("y ~ one | state + year", panel).with_vcov(cluster="name")
    fit.save(tmp_path / "model.json")
    loaded = sw.load(tmp_path / "model.json")
    for result in (fit.test("one = 0", bootstrap=99), sw.compare([fit]), loaded.summary()):
        assert " ".join(str(result).split()).count(SAID) == 1
    findings = " ".join(fit.report().to_text().replace("│", "").split())
    assert f"Read these with care This column is {SAID}" in findings
    assert not named(loaded.with_vcov())


def test_rows_that_were_left_out_do_not_count(panel):
    alone = panel[0].with_columns(state=pl.lit(99, pl.Int64), one=pl.lit(1, pl.Int64))
    alone = alone.with_columns(period=pl.lit(9, pl.Int64))
    lacking = panel[1].with_columns(y=pl.lit(None, pl.Float64), one=pl.lit(1, pl.Int64))
    data = pl.concat([panel, alone, lacking])
    fit = sw.ols("y ~ one + C(period, base=-1) | state", data, cluster="state")
    assert named(fit) == ["one, period[-3]"]
