import json
from pathlib import Path

import numpy as np
import pytest

import slopewise as sw
from slopewise.inference.multiplicity import adjusted

REFERENCE = Path(__file__).parents[2] / "reference"
CARS = REFERENCE / "data" / "cars.csv"
R = json.loads((REFERENCE / "hypotheses.json").read_text())


@pytest.mark.parametrize("case", R["delta"], ids=lambda case: case["text"])
def test_the_delta_method_agrees_with_car(case):
    test = sw.ols(case["formula"], CARS, vcov=case["vcov"]).test(f"{case['text']} = 0.5")
    assert test.estimate == pytest.approx(case["estimate"], rel=1e-9)
    assert test.std_error == pytest.approx(case["std_error"], rel=1e-9)
    assert test.statistic == pytest.approx((case["estimate"] - 0.5) / case["std_error"], rel=1e-9)
    assert np.mean(test.interval) == pytest.approx(case["estimate"], rel=1e-9)


def test_curved_and_linear_restrictions_are_tested_together():
    fit = sw.ols("mpg ~ wt + qsec", CARS)
    _, wt, qsec = fit.params
    gaps = np.array([wt / qsec + 4, qsec - 1])
    slopes = np.array([[0, 1 / qsec, -wt / qsec**2], [0, 0, 1]])
    variance = slopes @ np.asarray(fit.cov_params()) @ slopes.T
    test = fit.test("wt / qsec = -4, qsec = 1")
    assert test.statistic == pytest.approx(gaps @ np.linalg.solve(variance, gaps) / 2)


def test_a_divisor_that_could_be_zero_gets_a_note():
    fit = sw.ols("mpg ~ wt + drat", CARS)
    assert "divisor drat" in str(fit.test("wt / drat = 0"))
    assert "divisor" not in str(fit.test("drat / wt = 0"))
    assert "델타 방법" in str(fit.test("drat / wt = 0", lang="ko"))


@pytest.mark.parametrize(
    ("text", "words"),
    [("log(wt) = 0", "no finite value"), ("wt / wt = 1", "does not change"), ("exp(w)", "mean")],
)
def test_what_has_no_tangent_is_refused(text, words):
    with pytest.raises(sw.FormulaError, match=words):
        sw.ols("mpg ~ wt", CARS).test(text)


@pytest.mark.parametrize("case", R["terms"], ids=lambda case: case["formula"])
def test_whole_terms_agree_with_nested_models(case):
    test = sw.ols(case["formula"], CARS).test(terms=case["terms"])
    assert list(test.df) == case["df"]
    assert (test.statistic, test.p_value) == pytest.approx((case["statistic"], case["p_value"]))


def test_terms_are_checked():
    fit = sw.ols("mpg ~ wt + I(2 * wt) + cyl", CARS)
    for asked in ({}, {"terms": []}, {"terms": [1]}, {"hypothesis": "const", "terms": "cyl"}):
        with pytest.raises(sw.OptionError, match="either"):
            fit.test(**asked)
    with pytest.raises(sw.OptionError, match="no term 'hp'"):
        fit.test(terms="hp")
    with pytest.raises(sw.ModelError, match="not estimable"):
        fit.test(terms="wt")
    alone = sw.ols("mpg ~ wt + cyl", CARS).pvalues["wt"]
    assert fit.test(terms=["wt", "I(2 * wt)"]).p_value == pytest.approx(alone)


@pytest.mark.parametrize("method", ["holm", "bh", "bonferroni"])
def test_adjusted_p_values_agree_with_r(method):
    fit = sw.ols(R["adjusted"]["formula"], CARS)
    assert list(fit.tidy(adjust=method)["p_value"]) == pytest.approx(R["adjusted"][method])
    for style in ("standard", "thesis"):
        text = str(fit.summary(adjust=method, style=style))
        assert "adjusted for 9 tests" in text and f"{min(R['adjusted'][method]):.3f}" in text


def test_an_undefined_p_value_is_not_a_test():
    found = adjusted(np.array([0.04, np.nan, 0.01]), "holm")
    assert found == pytest.approx([0.04, np.nan, 0.02], nan_ok=True)
    with pytest.raises(sw.OptionError, match="adjust"):
        sw.ols("mpg ~ wt", CARS).tidy(adjust="sidak")


def test_the_command_adjusts(run):
    result = run("fit", CARS, R["adjusted"]["formula"], "--adjust", "bh", "--format", "json")
    found = [term["p_value"] for term in json.loads(result.stdout)["terms"]]
    assert found == pytest.approx(R["adjusted"]["bh"])
