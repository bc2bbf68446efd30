"""Each sentence of the paragraph is read back and held to the fit's own public numbers."""

import re

import numpy as np
import pytest
from support.models import models

import slopewise as sw

TEST = r"\((?:β|B) = (\S+), t = (\S+), p [=<] ([\d.]+)\)"
RISES = ("positively", "higher", "positive and")


def clauses(paragraph):
    """Each coefficient's t and p, with the sentence that quotes them."""
    for sentence in re.split(r"(?<=\.) ", paragraph):
        for size, t, p in re.findall(TEST, sentence):
            yield sentence, float(size), float(t), float(p)


@pytest.mark.parametrize("model", models(48, seed=3), ids=str)
def test_claims_follow_the_numbers(model):
    fit, alpha = model.fit(), (0.05, 0.01, 0.1)[model.seed % 3]
    english, korean = (
        fit.summary(lang, style="thesis", alpha=alpha).paragraph for lang in ("en", "ko")
    )
    tested = [
        (t, p)
        for term, t, p in zip(fit.terms, fit.tvalues, fit.pvalues)
        if term != "const" and not np.isnan(p)
    ]
    assert len([*clauses(english)]) == len([*clauses(korean)]) == len(tested)
    for (sentence, size, t, shown), (translated, *numbers) in zip(
        clauses(english), clauses(korean)
    ):
        p = min(tested, key=lambda each: abs(each[0] - t))[1]
        assert numbers == [size, t, shown] and shown == pytest.approx(p, abs=1.001e-3)
        assert ("not significant" in sentence) == ("유의하지 않" in translated) == (p >= alpha)
        if p < alpha:
            assert any(word in sentence for word in RISES) == (t > 0)
            assert ("정(+)" in translated or "높았다" in translated) == (t > 0)
    if not np.isnan(fit.f_pvalue):
        assert f"= {fit.fvalue:.3f}, p" in english
        assert english.startswith("The model was significant") == (fit.f_pvalue < alpha)
        assert ("통계적으로 유의하였다" in korean) == (fit.f_pvalue < alpha)
    for text in (english, korean):
        assert (f"{100 * fit.rsquared:.1f}%" in text) == (model.shape != "origin")
        assert not re.search(r"nan|NaN|caus|effect|impact|영향", text)
    if model.shape in (
        "slopes",
        "moderated",
        "cells",
        "square",
    ):  # no lone slope tells the relation
        assert not re.search("associated|higher|lower", english)


@pytest.mark.parametrize("vcov", ["classical", "HC3"])
@pytest.mark.parametrize(("added", "is_clear"), [("z", True), ("v", False)])
def test_a_step_is_worded_as_its_test_found(sample, added, is_clear, vcov):
    fits = [sw.ols(formula, sample, vcov=vcov) for formula in ("y ~ x", f"y ~ x + {added}")]
    test, gain = fits[1].test(f"{added} = 0"), fits[1].rsquared - fits[0].rsquared
    assert (test.p_value < 0.05) == is_clear
    english, korean = (
        sw.compare(fits, style="thesis", lang=lang).paragraph for lang in ("en", "ko")
    )
    numbers = f"ΔR² = {gain:.3f}, ΔF(1, 57) = {test.statistic**2:.3f}"
    verb = "significantly increased" if is_clear else "did not significantly increase"
    assert f"Adding {added} in Model 2 {verb} the variance explained, {numbers}" in english
    assert ("증가하였다(" if is_clear else "증가는 유의하지 않았다(") + numbers in korean


def test_a_difference_names_its_groups_the_right_way_round(sample):
    sample["y"] = sample["y"] + 3 * (sample["h"] == "u")
    for base, claim in (
        ("u", "lower where h was v than where it was u"),
        ("v", "higher where h was u"),
    ):
        assert claim in sw.ols(f"y ~ C(h, base='{base}')", sample).summary(style="thesis").paragraph


def test_adjusted_p_values_decide(sample):
    fit = sw.ols("y ~ x + v", sample)
    alpha = float(fit.pvalues["x"]) * 1.01
    assert "x was" in fit.summary(style="thesis", alpha=alpha).paragraph
    assert "x was" not in fit.summary(style="thesis", alpha=alpha, adjust="bonferroni").paragraph


def test_a_p_value_never_rounds_up_to_the_level_that_it_beats():
    x = np.arange(30.0) - 14.5
    error = (x**2 - (x**2).mean()) / 50
    slope = 2.0515 * sw.ols(x=x, y=error).bse[1]
    fit = sw.ols(x=x, y=slope * x + error)
    assert 0.0495 < fit.pvalues[1] < 0.05
    assert "t = 2.05" in (text := fit.summary(style="thesis").paragraph) and "p < 0.050)" in text
