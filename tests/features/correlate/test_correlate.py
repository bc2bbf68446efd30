import math
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest

import slopewise as sw

pytestmark = pytest.mark.usefixtures("mode")


def exact_t(x, y):
    x, y = (np.array([*map(Fraction, each)]) for each in (x, y))
    x, y = x - x.sum() / len(x), y - y.sum() / len(y)
    return math.sqrt((len(x) - 2) * (x @ y) ** 2 / ((x @ x) * (y @ y) - (x @ y) ** 2))


@pytest.mark.parametrize(("shift", "unit", "noise"), [(1.75e9, 1, 1), (0, 1e160, 1), (0, 1, 1e-10)])
def test_digits_hold_far_from_zero_and_near_one(shift, unit, noise):
    x, error = np.random.default_rng(1).normal(size=(2, 40))
    data = {"x": (x + shift) * unit, "y": x + noise * error}
    (t,) = sw.correlate(data).tidy()["statistic"]
    assert t == pytest.approx(exact_t(*data.values()), rel=1e-10)


def test_large_data_takes_the_precise_path_where_it_must():
    x, z, error = np.random.default_rng(2).normal(size=(3, 200_000))
    data = {"x": x, "y": x + z + 1e-6 * error, "z": z}
    (t,) = sw.correlate(data, given="z").tidy()["statistic"]
    assert t == pytest.approx(sw.ols("y ~ x + z", data).tvalues["x"], rel=1e-10)
    np.testing.assert_allclose(sw.correlate(data).matrix, np.corrcoef([*data.values()]), atol=1e-13)


def test_a_partial_correlation_is_that_of_a_regression(sample):
    fit = sw.ols("y ~ x + z + g", sample, weights="f")
    result = sw.correlate(sample, ["y", "x"], given=["z", "g"], weights="f")
    assert result.matrix["x", "y"] == pytest.approx(fit.effect_sizes()["partial_r"][0])
    assert result.pvalues["x", "y"] == pytest.approx(fit.pvalues["x"])
    margin = 1.959963984540054 / math.sqrt(60 - 3 - 3)
    assert result.tidy()["conf_low"][0] == pytest.approx(
        math.tanh(math.atanh(result.matrix[0, 1]) - margin)
    )


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_a_frequency_is_a_repeated_row(sample, method):
    sample["f"][:3], sample["x"] = 0, sample["x"].round()
    repeated = {name: np.repeat(sample[name], sample["f"]) for name in "xyz"}
    counted = sw.correlate(sample, list("xyz"), method, frequencies="f").tidy()
    np.testing.assert_allclose(counted[:, 2:], sw.correlate(repeated, None, method).tidy()[:, 2:])


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_missing_values_are_handled_as_stated(sample, method):
    frame = pd.DataFrame(sample).drop(columns=["g", "h"])
    frame.loc[:29, "x"] = frame.loc[25:, "v"] = frame.loc[3, "y"] = np.nan
    pairwise = sw.correlate(frame, method=method, missing="pairwise")
    np.testing.assert_allclose(pairwise.matrix, frame.corr(method), rtol=1e-12)
    assert "too few rows" in pairwise.notes[-1]
    with pytest.raises(sw.ModelError, match=r"0 complete row.*'x': 30"):
        sw.correlate(frame, method=method)
    listwise = sw.correlate(frame, ["v", "y", "z"], method)
    np.testing.assert_allclose(listwise.matrix, frame[["v", "y", "z"]].dropna().corr(method))
    assert list(listwise.tidy()["nobs"]) == [24] * 3 and "36" in listwise.notes[0]


def test_undefined_statistics_are_nan_with_a_note(sample):
    x, y, z = sample["x"], sample["y"], sample["z"]
    result = sw.correlate({"x": x, "line": 5 - x / 3, "flat": np.full(60, 0.1), "y": y})
    assert result.matrix["x", "line"] == -1 and math.isnan(result.pvalues["x", "line"])
    assert np.isnan(result.matrix["flat"]).all()
    assert "flat does not vary" in result.notes[0] and "perfect" in result.notes[1]
    partial = sw.correlate({"x": x, "z": z, "sum": x + z, "y": y}, given=["x", "z"])
    assert math.isnan(partial.matrix["sum", "y"]) and "Nothing is left of sum" in partial.notes[0]


def test_a_redundant_control_costs_no_degree_of_freedom(sample):
    data = {**sample, "twice": 2 * sample["z"]}
    once, twice = (sw.correlate(data, ["x", "y"], given=given) for given in ("z", ["z", "twice"]))
    np.testing.assert_allclose(twice.tidy()[:, 2:], once.tidy()[:, 2:])


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_several_files_give_what_one_frame_does(sample, tmp_path, method):
    frame = pl.DataFrame(sample).sort("g")
    for part, rows in enumerate(frame.iter_slices(25)):
        rows.write_csv(tmp_path / f"part{part}.csv")
    streamed = sw.correlate(tmp_path / "part*.csv", method=method, given="g")
    np.testing.assert_allclose(streamed.matrix, sw.correlate(frame, None, method, given="g").matrix)
    assert "h is not numeric" in streamed.notes[-1]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"columns": ["x", "g"]}, "'g' is text"),
        ({"columns": ["x", "nope"]}, "no column 'nope'"),
        ({"columns": "x"}, "two columns"),
        ({"columns": [0, 1]}, "names of columns"),
        ({"columns": ["x", "y"], "given": "x"}, "both"),
        ({"method": "kendall"}, "method cannot be"),
        ({"method": "spearman", "weights": "f"}, "no analytic weights"),
        ({"mising": "pairwise"}, "no keyword"),
    ],
)
def test_bad_requests(sample, options, words):
    with pytest.raises(sw.SlopewiseError, match=words):
        sw.correlate(sample, **options)


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_an_infinity_is_an_error(sample, method):
    sample["x"][7] = np.inf
    with pytest.raises(sw.DataError, match="'x'"):
        sw.correlate(sample, method=method)


def test_a_pair_whose_rows_lie_far_from_the_rest_keeps_its_digits():
    x, y, z = np.random.default_rng(4).normal(size=(3, 40))
    x[20:], y[20:] = 1e9, np.nan
    data = {"x": x, "y": y, "z": z * 1e160}
    found = sw.correlate(data, missing="pairwise").tidy()["statistic"].abs()
    right = [exact_t(x[:20], y[:20]), exact_t(x, data["z"]), exact_t(y[:20], data["z"][:20])]
    np.testing.assert_allclose(found, right, rtol=1e-11)


def test_an_array_has_a_variable_in_each_column():
    array = np.random.default_rng(6).normal(size=(20, 3))
    assert sw.correlate(array).matrix["x1", "x3"] == pytest.approx(np.corrcoef(array.T)[0, 2])


def test_a_redundant_control_is_found_in_large_data():
    x, y, z = np.random.default_rng(8).normal(size=(3, 200_000))
    for divisor in (3, 7, 11):
        result = sw.correlate({"x": x, "y": y, "z": z, "part": z / divisor}, given=["z", "part"])
        assert result.tidy()["df"][0] == 200_000 - 3


@pytest.mark.parametrize("vector", [list, np.array, pd.Series, pl.Series])
def test_two_vectors(six, vector):
    (r,) = sw.correlate(vector(six["x"]), vector(six["y"])).tidy()["estimate"]
    assert r == pytest.approx(np.corrcoef(six["x"], six["y"])[0, 1])


@pytest.mark.parametrize("complete", [True, False])
def test_pairwise_sums_merge_over_partitions(complete):
    random = np.random.default_rng(8)
    values = random.normal(size=(50_001, 4)) + random.normal(size=(50_001, 1)) + [0, 1e3, -5, 0]
    frame = pd.DataFrame(values).mask(random.random(values.shape) < 0.1)
    if not complete:
        frame.loc[frame.notna().all(axis=1), 0] = np.nan
    found = sw.correlate(frame, missing="pairwise")
    np.testing.assert_allclose(found.matrix, frame.corr(), rtol=1e-11)
    assert found.tidy()["nobs"][0] == len(frame[[0, 1]].dropna())
