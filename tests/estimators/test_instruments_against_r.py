"""Two-stage least squares against AER's ivreg, clubSandwich and fixest."""

import json
import math
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import slopewise as sw

REFERENCE = Path(__file__).parents[1] / "reference"
IVREG = json.loads((REFERENCE / "instruments.json").read_text())
FIXEST = json.loads((REFERENCE / "instruments_absorbed.json").read_text())


def fit_of(case, **options):
    path = REFERENCE / "data" / f"{case['file']}.csv"
    return sw.ols(case["formula"], path, weights=case["weights"], **options)


def checks(stage, name, column="statistic"):
    return stage.tidy().filter(pl.col("check") == name)[column].to_numpy()


def close(found, expected):
    assert_allclose(found, np.array(expected, float), rtol=1e-8)


@pytest.mark.parametrize("case", IVREG, ids=lambda case: case["formula"])
def test_the_fit_is_that_of_ivreg(case, mode):
    fit = fit_of(case)
    assert fit.nobs == case["nobs"]
    close(fit.params, case["params"])
    close(fit.sigma, case["sigma"])
    close(fit.resid[:8], case["residuals"])
    if "0 +" not in case["formula"]:  # ivreg does not see that dummies span a constant
        close([fit.rsquared, fit.rsquared_adj], [case["r2"], case["adjusted"]])
    tested = fit.first_stage().tidy().filter(pl.col("check").str.contains("stage_f|wu_|sargan"))
    close(tested["p_value"], case["under"]["classical"]["p"])


@pytest.mark.parametrize(
    ("case", "kind"),
    [pytest.param(c, kind, id=f"{kind} {c['formula']}") for c in IVREG for kind in c["under"]],
)
def test_errors_and_tests_under_each_covariance(case, kind):
    options = {"HAC": {"vcov": "HAC", "lags": 3}, "cluster": {"cluster": case["cluster"]}}
    fit, expected = fit_of(case, **options.get(kind, {"vcov": kind})), case["under"][kind]
    close(fit.bse, expected["se"])
    if "0 +" not in case["formula"]:
        close(fit.fvalue, expected["f"])
    stage = fit.first_stage()
    for name in ("first_stage_f", "wu_hausman", "sargan"):
        close(checks(stage, name), np.ravel(expected[name]))
    first = stage.coefficients().head(len(expected["first_se"]))
    close(first["estimate"], expected["first_params"])
    close(first["std_error"], expected["first_se"])
    if expected["conditional_f"]:
        close(checks(stage, "conditional_f"), expected["conditional_f"])
    else:
        close(checks(stage, "anderson_rubin"), [expected["anderson_rubin"]])
        ends = [end for interval in stage.anderson_rubin for end in interval if math.isfinite(end)]
        close(ends, expected["ends"])


@pytest.mark.parametrize("case", [c for c in IVREG if c["CR2"]], ids=lambda case: case["formula"])
def test_cr2_is_that_of_clubsandwich(case):
    fit = fit_of(case, vcov="CR2", cluster=case["cluster"])
    close(fit.bse, case["CR2"]["se"])
    assert_allclose(fit.pvalues, case["CR2"]["p"], rtol=1e-7)


@pytest.mark.parametrize("case", FIXEST, ids=lambda case: case["formula"])
def test_the_fit_is_that_of_fixest(case):
    # fixest puts the instrumented columns first, after any intercept.
    order = np.argsort([term.startswith("fit_") for term in case["terms"]], kind="stable")
    fit = fit_of(case)
    assert fit.nobs == case["nobs"]
    close(fit.params, np.take(case["params"], order))
    assert_allclose(fit.resid[:8], case["residuals"], rtol=1e-7)
    close(checks(fit.first_stage(), "wu_hausman"), [case["wu_hausman"]])
    if case["sargan"] is not None:
        close(checks(fit.first_stage(), "sargan"), [case["sargan"]])
    asked = [({}, case["classical"]), ({"vcov": "HC1"}, case["HC1"])]
    for options, expected in asked + [({"cluster": c["cluster"]}, c) for c in case["clustered"]]:
        robust = fit_of(case, **options)
        close(robust.bse, np.take(expected["se"], order))
        assert_allclose(robust.pvalues, np.take(expected["p"], order), rtol=1e-7)
        close(checks(robust.first_stage(), "first_stage_f"), expected["first_stage_f"])
