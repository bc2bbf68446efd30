"""What `diagnose` says of serial correlation, where it knows the rows' time and units."""

import re

import numpy as np
import pytest

import slopewise as sw

UNITS, PERIODS = 40, 15
COVARIANCES = {
    "classical": {},
    "by unit": {"cluster": "unit"},
    "by period": {"cluster": "period"},
    "long lags": {"vcov": "HAC", "lags": 12},
}


def panel(rho, seed):
    x, errors = np.random.default_rng(seed).normal(size=(2, UNITS, PERIODS))
    for period in range(1, PERIODS):
        errors[:, period] += rho * errors[:, period - 1]
    unit, period = np.indices(x.shape).reshape(2, -1)
    return {"unit": unit, "period": period, "x": x.ravel(), "y": (x + errors).ravel()}


@pytest.mark.parametrize("covariance", COVARIANCES)
@pytest.mark.parametrize(("rho", "seed"), [(0, 0), (0, 1), (0.1, 2), (0.12, 3), (0.6, 4)])
def test_the_verdict_and_its_sentence_agree_with_the_residuals(rho, seed, covariance):
    options = COVARIANCES[covariance]
    fit = sw.ols("y ~ x", panel(rho, seed), time="period", unit="unit", **options)
    found = fit.diagnose(order=1).tidy().filter(check="breusch_godfrey").row(0, named=True)
    verdict, sentence = found["verdict"], found["finding"]
    assert (verdict == "ok") == ("no sign" in sentence) == (found["p_value"] >= 0.05)
    if verdict == "ok":
        return
    residuals = np.reshape(fit.resid, (UNITS, PERIODS))
    correlation = np.corrcoef(residuals[:, 1:].ravel(), residuals[:, :-1].ravel())[0, 1]
    quoted = float(re.search(r"at ([-\d.]*\d)", sentence)[1])
    assert quoted == pytest.approx(correlation, abs=0.03)
    if rho > 0.5:
        assert verdict == ("handled" if covariance in ("by unit", "long lags") else "warning")


@pytest.mark.parametrize("formula", ["violent ~ law | state", "violent ~ 1 | state | law ~ income"])
def test_the_reader_is_sent_to_a_p_value_only_where_there_is_one(formula):
    found = sw.ols(formula, "examples/crime.csv", time="year", unit="state").diagnose()
    is_sent = "Go by its p-value" in " ".join(str(found).split())
    assert is_sent == ("income" not in formula)
