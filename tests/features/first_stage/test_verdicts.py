"""Each sentence on the instruments is said exactly where the numbers bear it out."""

import re
from itertools import product

import numpy as np
import pytest

import slopewise as sw


def cases():
    """Strong and weak, needed and not, valid and not, with an effect and with none."""
    for seed, sizes in enumerate(product((1.0, 0.15), (2.0, 0.0), (0.0, 0.6))):
        strength, confounding, direct = sizes
        z1, z2, shock, noise = np.random.default_rng(seed).normal(size=(4, 150))
        p = strength * (z1 + z2) + shock
        y = seed % 3 * p + confounding * shock + direct * z2 + noise
        data = {"y": y, "p": p, "z1": z1, "z2": z2}
        yield data, (0.05, 0.1)[seed % 2], {"vcov": "HC1"} if seed % 3 else {}


@pytest.mark.parametrize(("data", "alpha", "options"), list(cases()))
def test_the_report_and_the_checks_follow_the_numbers(data, alpha, options):
    fit = sw.ols("y ~ 1 | p ~ z1 + z2", data, **options)
    text = " ".join(fit.report(alpha=alpha).to_text(width=10_000).split())
    checks = {row["check"]: row for row in fit.first_stage().tidy().to_dicts()}
    is_weak = checks.get("effective_f", checks["first_stage_f"])["statistic"] < 10
    disagree, needed = (checks[name]["p_value"] < alpha for name in ("sargan", "wu_hausman"))
    for yes, no, truth in (
        ("for p are weak", "for p are not weak", is_weak),
        (
            "level: the instruments give different",
            "level: the data do not show that the in",
            disagree,
        ),
        ("least squares gives another answer", "that least squares is biased here", needed),
        ("so excludes zero", "so includes zero", fit.pvalues["p"] < alpha),
    ):
        assert (yes in text, no in text) == (truth, not truth), yes
    quoted = re.search(r"of p at (\S+), where least squares would give (\S+)\. ", text).groups()
    expected = fit.params["p"], sw.ols("y ~ p", data).params["p"]
    assert [*map(float, quoted)] == pytest.approx(expected, rel=1e-3)
    verdicts = dict(fit.diagnose(alpha=alpha).tidy().select("check", "verdict").rows())
    assert (verdicts["weak_instruments"] == "warning") == is_weak
    assert (verdicts["overidentification"] != "ok") == disagree


@pytest.mark.parametrize("strength", [0.02, 1.0])
def test_weak_instruments_are_not_taken_for_collinear_data_or_for_no_bias(strength):
    x, z, shock, noise = np.random.default_rng(1).normal(size=(4, 200))
    p = x / 2 + strength * z + shock
    fit = sw.ols("y ~ x | p ~ z", {"y": x + p + noise, "x": x, "p": p, "z": z})
    text = " ".join(fit.report().to_text(width=10_000).split())
    assert abs(np.corrcoef(x, p)[0, 1]) < 0.6 and "Wu-Hausman does not reject" in text
    assert "Strong collinearity" not in text and "Some predictors largely repeat" not in text
    for sentence in ("Collinearity in the second", "predictors of the second", "can miss even"):
        assert (sentence in text) == (strength < 1)
