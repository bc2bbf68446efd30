"""Remedies as data."""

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
