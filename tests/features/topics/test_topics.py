"""The topics' numbers, against R and the printed tables, and what they refuse."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from support.course_answers import ANSWERS, model_of

import slopewise as sw
from slopewise.features.topics.compute.durbin_watson import bounds
from slopewise.features.topics.compute.ratios import chance_negative
from slopewise.features.topics.result import TOPICS


def fit_of(case):
    return sw.ols(*model_of(case), weights=case.get("weights"))


@pytest.mark.parametrize(
    ("topic", "case"), [(t, case) for t in ("partial_f", "lack_of_fit") for case in ANSWERS[t]]
)
def test_f_tests_match_r(topic, case):
    table = fit_of(case).explain(topic=topic, term=case["terms"] or None).tidy()
    assert table["df"].to_list() == case["df"]
    assert table["sum_sq"].to_list() == approx(case["sum_sq"], rel=1e-10)
    assert (table["statistic"][0], table["p_value"][0]) == approx((case["f"], case["p"]), rel=1e-9)


def test_vif_matches_car():
    table = fit_of(ANSWERS["vif"]).explain(topic="vif").tidy()
    assert table["vif"].to_list() == approx(ANSWERS["vif"]["vif"], rel=1e-10)


@pytest.mark.parametrize("case", ANSWERS["influence"])
def test_influence_matches_r(case):
    table = fit_of(case).explain(topic="influence").tidy()
    for name, values in case["measures"].items():
        assert table[name].to_list() == approx(values, rel=1e-9)


@pytest.mark.parametrize("case", ANSWERS["serial"], ids=lambda case: case["formula"])
def test_durbin_watson_matches_lmtest(case):
    for side, p in case["p"].items():
        table = fit_of(case).explain(topic="durbin_watson", alternative=side).tidy()
        assert table["statistic"].item() == approx(case["d"], rel=1e-10)
        assert table["p_value"].item() == approx(p, rel=1e-6, abs=1e-12)


# Computed in R from the bounds' definition, by Imhof's integral, and not copied from a table.
BOUNDS = json.loads((Path(__file__).parents[2] / "reference/serial_bounds.json").read_text())


@pytest.mark.parametrize("case", BOUNDS["bounds"])
def test_the_bounds_are_those_of_imhofs_integral(case):
    found = bounds(case["n"], case["predictors"] + 1, case["level"])
    assert found == approx((case["lower"], case["upper"]), abs=1e-7)


@pytest.mark.parametrize(("a", "b", "f"), [(1, 1, 3), (2, 7, 0.5), (5, 400, 60), (900, 900, 1.1)])
def test_the_inversion_gives_the_f_distribution_far_into_its_tail(a, b, f):
    weights = np.repeat([-1 / a, f / b], [a, b])
    assert chance_negative(weights) == approx(stats.f.sf(f, a, b), rel=1e-8, abs=0)


def test_durbin_watson_follows_time_and_skips_missing_rows():
    formula, data = model_of(ANSWERS["serial"][5])
    order = np.random.default_rng(0).permutation(len(data["year"]))
    mixed = {name: np.append(np.array(values)[order], np.nan) for name, values in data.items()}
    mixed["year"][-1] = 1973
    timed = sw.ols(formula, mixed, time="year").explain(topic="durbin_watson")
    assert timed.tidy()["statistic"].item() == approx(ANSWERS["serial"][5]["d"])
    with pytest.raises(sw.ModelError, match="lag of the response"):
        sw.ols("level ~ lag(level)", data, time="year").explain(topic="durbin_watson")


ROWS = {
    "x": [1.0, 2, 3, 4, 5, 6],
    "y": [1.0, 3, 2, 5, 4, 7],
    "twice": [2.0, 4, 6, 8, 10, 12],
    "g": [*"aabbcc"],
    "pair": [1, 1, 2, 2, 4, 4],
    "same": [2, 2, 3, 3, 9, 9],
}


@pytest.mark.parametrize(
    ("formula", "fitting", "asked", "message"),
    [
        ("y ~ x", {}, {"topic": "anova"}, "'partial_f'"),
        ("y ~ x", {}, {"topic": "influence", "at": 3}, "no use for at="),
        ("y ~ x", {}, {"topic": "vif", "null": 1}, "no use for null="),
        ("y ~ x", {}, {"topic": "vif"}, "at least two"),
        ("y ~ x + pair", {}, {"topic": "vif", "term": "const"}, "no VIF"),
        ("y ~ 1", {}, {"topic": "partial_f"}, "needs a term"),
        ("y ~ x", {}, {"topic": "partial_f", "term": "z"}, "z"),
        ("y ~ x", {}, {"topic": "lack_of_fit"}, "No two observations"),
        ("y ~ g", {}, {"topic": "lack_of_fit"}, "passes through the mean"),
        ("same ~ pair", {}, {"topic": "lack_of_fit"}, "Pure error is 0"),
        ("twice ~ x", {}, {"topic": "influence"}, "perfect"),
        ("y ~ x | g", {}, {"topic": "partial_f"}, "absorbed"),
        ("y ~ x", {"frequencies": "pair"}, {"topic": "durbin_watson"}, "frequencies"),
        ("y ~ pair", {"time": "x", "subset": "x != 3"}, {"topic": "durbin_watson"}, "gaps"),
        ("diff(y) ~ lag(y)", {"time": "x"}, {"topic": "durbin_watson"}, "lag of the response"),
        ("y ~ x", {"time": "x", "unit": "g"}, {"topic": "durbin_watson"}, "several units"),
    ],
)
def test_what_cannot_be_worked_is_refused(formula, fitting, asked, message):
    with pytest.raises(sw.SlopewiseError, match=message):
        sw.ols(formula, ROWS, **fitting).explain(**asked)


def test_too_many_rows_are_refused_at_once():
    x = np.arange(100_001.0)
    with pytest.raises(sw.LimitError, match="100,000"):
        sw.ols(x=x, y=np.sin(x)).explain(topic="durbin_watson")


@pytest.mark.parametrize("topic", TOPICS)
def test_each_topic_has_its_command_and_every_format(topic, run, examples):
    arguments = examples / "dose.csv", "duration ~ dose + I(dose^2)"
    steps = sw.ols(*arguments[::-1]).explain("ko", topic=topic)
    printed = run("explain", *arguments, "--topic", topic, "--lang", "ko").stdout
    assert printed.split() == steps.to_text().split()
    assert all((steps.to_html(), steps.to_latex(), steps.to_markdown(), steps.to_json()))
