import numpy as np
import pandas as pd
import pytest

import slopewise as sw

FIGURES = ["count", "mean", "std", "min", "median", "max", "skew", pd.Series.kurt]
NAMES = ["nobs", "mean", "sd", "min", "median", "max", "skew", "kurtosis"]


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    x = np.where(random.random(200) < 0.1, np.nan, random.lognormal(size=200))
    g = random.choice(["b", "a", None], 200)
    return pd.DataFrame({"x": x, "g": g, "n": random.integers(4, size=200)})


def test_groups_agree_with_pandas(data):
    result = sw.describe(data, ["x"], by="g")
    table = result.tidy()
    assert table["g"].tolist() == ["a", "b"]
    np.testing.assert_allclose(table[NAMES], data.groupby("g").x.agg(FIGURES), 1e-11)
    assert table["missing"].tolist() == data.x.isna().groupby(data.g).sum().tolist()
    assert f"{data.g.isna().sum()} rows have no group" in result.notes[0]


def test_frequencies_repeat_rows(data):
    counted = sw.describe(data, frequencies="n")
    repeated = sw.describe(data.loc[data.index.repeat(data.n), ["x", "g"]])
    pd.testing.assert_frame_equal(counted.tidy(), repeated.tidy())
    pd.testing.assert_frame_equal(counted.counts(), repeated.counts())


def test_levels_are_counted(data):
    counts = sw.describe(data, ["g"], categorical="n").counts()
    expected = [*data.g.value_counts().sort_index(), data.g.isna().sum(), *np.bincount(data.n)]
    assert counts["nobs"].tolist() == expected
    np.testing.assert_allclose(counts.groupby("column")["percent"].sum(), 100)


def test_an_offset_or_a_unit_costs_no_digits(data):
    table = sw.describe(data, ["n", "n + 1e15", "n * 1e-200"]).tidy()
    np.testing.assert_allclose(table["kurtosis"], data.n.kurt(), 1e-12)
    np.testing.assert_allclose(table["sd"], data.n.std() * np.array([1, 1, 1e-200]), 1e-12)


def test_what_is_undefined_is_left_blank():
    result = sw.describe({"same": [2.0, 2, 2], "none": [np.nan] * 3, "one": [1, None, None]})
    table = result.tidy()
    assert table["nobs"].to_list() == [3, 0, 1]
    np.testing.assert_array_equal(table["sd"], [0, np.nan, np.nan])
    assert "same" in str(result)
    with pytest.raises(sw.DataError, match="infinite at row 2"):
        sw.describe({"x": [1, np.inf]})


def test_the_command_in_korean(run, examples):
    shown = run("describe", examples / "boston.csv", "MEDV", "--categorical=CHAS", "--lang=ko")
    assert all(word in shown.stdout for word in ("표준편차", "22.53", "9.20", "빈도분석", "93.1"))
