import json

import numpy as np
import pandas as pd
import pytest

import slopewise as sw

ITEMS = ["q1", "q2", "6 - q3", "q4"]


def alpha(items):
    k = items.shape[1]
    return k / (k - 1) * (1 - items.var().sum() / items.sum(axis=1).var())


@pytest.fixture(scope="module")
def survey(examples):
    return pd.read_csv(examples / "items.csv")


def test_the_figures_follow_their_definitions(survey):
    items = survey[["q1", "q2", "q3", "q4"]].assign(q3=6 - survey.q3).dropna()
    result = sw.reliability(survey, ITEMS)
    assert (result.nobs, result.alpha) == (len(items), pytest.approx(alpha(items), 1e-12))
    assert result.standardized_alpha == pytest.approx(alpha(items / items.std()), 1e-12)
    table, rests = result.tidy(), {name: items.drop(columns=name) for name in items}
    assert table["item"].tolist() == ITEMS
    np.testing.assert_allclose(table["alpha_if_dropped"], list(map(alpha, rests.values())))
    correlations = [items[name].corr(rest.sum(axis=1)) for name, rest in rests.items()]
    np.testing.assert_allclose(table["item_total_r"], correlations)
    np.testing.assert_allclose(table[["mean", "sd"]].T, items.agg(["mean", "std"]))


def test_an_item_that_needs_reversing_is_pointed_out(survey):
    assert (
        "q3 is negatively correlated" in sw.reliability(survey, ["q1", "q2", "q3", "q4"]).notes[-1]
    )


def test_a_constant_total_has_no_alpha():
    result = sw.reliability({"a": [0.1, 0.2, 0.7]}, ["a", "1 - a"])
    assert np.isnan(result.alpha) and "undefined" in result.notes[-1]


@pytest.mark.parametrize("items", [["q1"], ["q1", "q1"], ["q1", "region"], ["q1", 2]])
def test_a_wrong_list_is_refused(survey, items):
    with pytest.raises(sw.SlopewiseError):
        sw.reliability(survey, items)


def test_the_command(run, examples, survey):
    file = examples / "items.csv"
    found = json.loads(run("reliability", file, *ITEMS, "--format", "json").stdout)
    assert found["alpha"] == pytest.approx(sw.reliability(survey, ITEMS).alpha)
    assert "문항 제거 시" in run("reliability", file, *ITEMS, "--lang", "ko").stdout


def test_only_a_reversed_item_is_printed_as_one():
    data = {"a": [1, 2, 4, 5], "b c": [5, 3, 2, 1], "d": [0, 1, 0, 2]}
    text = str(sw.reliability(data, ["a", "6 - `b c`", "6 - a - d"]))
    assert "b c (reversed)" in text and text.count("(reversed)") == 1
