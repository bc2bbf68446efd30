"""Remedies as data."""

import numpy as np

import slopewise as sw


def test_each_remedy_can_be_passed_to_ols(examples):
    boston, call = sw.read(examples / "boston.csv"), {"formula": "MEDV ~ RM", "vcov": "HC3"}
    remedies = {
        each["assumption"]: each for each in sw.ols(data=boston, **call).diagnose().remedies
    }
    assert 369 in remedies.pop("Unusual rows")["rows"]
    fits = {name: sw.ols(data=boston, **call | each["options"]) for name, each in remedies.items()}
    assert "I(RM^2)" in fits["Linearity"].terms
    assert list(fits["Independence"].bse) == list(sw.ols("MEDV ~ RM", boston, vcov="HAC").bse)


def test_a_sound_model_has_none(examples):
    assert sw.ols("duration ~ dose", examples / "dose.csv").diagnose().remedies == []


def test_an_interaction_that_is_offered_for_a_curve_says_why():
    x = np.linspace(0, 10, 100)
    late, noise = x > 5, np.random.default_rng(0).normal(0, 0.3, 100)
    data = {"g": np.where(late, "b", "a"), "x": x, "y": x * late + noise, "z": x**2 + noise}
    text = sw.ols("y ~ g + x", data).diagnose().to_text(width=500)
    assert "can look like a curve. Try the formula y ~ g + x + g:x" in text
    assert "can look like a curve" not in sw.ols("z ~ g + x", data).diagnose().to_text(width=500)
