"""Lags, Newey-West and Driscoll-Kraay against fixest; the rest against lmtest and prais."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import slopewise as sw

REFERENCE = Path(__file__).parents[1] / "reference"
FIXEST = json.loads((REFERENCE / "time.json").read_text())
SERIAL = json.loads((REFERENCE / "autocorrelation.json").read_text())
PANELS = json.loads((REFERENCE / "serial_bounds.json").read_text())["panels"]


def shuffled(name):
    data = pl.read_csv(REFERENCE / "data" / f"{name}.csv", infer_schema_length=None)
    return data.sample(fraction=1.0, shuffle=True, seed=1)


def fitted(case, **options):
    given = {key: case.get(key) for key in ("time", "unit", "weights", "subset")}
    return sw.ols(case["formula"], shuffled(case["file"]), **given, **options)


def close(ours, theirs):
    np.testing.assert_allclose(np.asarray(ours), theirs, rtol=1e-7)


def name(case):
    return f"{case.get('file', case.get('order'))}: {case['formula']}"


@pytest.mark.parametrize("case", FIXEST, ids=name)
def test_lags_and_their_errors_are_fixests(case):
    fit = fitted(case)
    assert fit.nobs == case["nobs"]
    close(fit.params, case["params"])
    for under in case["lags"]:
        close(fit.with_vcov("HAC", lags=under["lags"]).bse, under["HAC"])
        driscoll_kraay = fitted(case, vcov="DK", lags=under["lags"])
        close(driscoll_kraay.bse, under["DK"])
        close(driscoll_kraay.pvalues, under["DK_p"])


@pytest.mark.parametrize("time", ["quarter", "date"])
@pytest.mark.parametrize("case", SERIAL["godfrey"], ids=name)
def test_breusch_godfrey_is_lmtests(case, time):
    data = shuffled("macro").with_columns(pl.col("date").str.to_date())
    checks = sw.ols(case["formula"], data, time=time).diagnose(order=int(case["order"][0])).tidy()
    found = checks.filter(check="breusch_godfrey")
    close(found["statistic"], case["statistic"])
    close(found["p_value"], case["p"])


@pytest.mark.parametrize("case", SERIAL["prais"], ids=name)
def test_prais_winsten_is_rs(case):
    fit = fitted(case, errors="AR1")
    close([fit.rho], case["rho"])
    close(fit.params, case["params"])
    close(fit.bse, case["se"])


@pytest.mark.parametrize("case", PANELS, ids=name)
def test_autocorrelation_under_unit_effects(case):
    """Durbin-Watson is plm's. No package has the corrected test, so R works it from its formula."""
    checks = fitted(case).diagnose(order=case["order"]).tidy()
    found = checks.filter(check="breusch_godfrey")
    close(found["statistic"], case["statistic"])
    close(found["p_value"], case["p"])
    if "durbin_watson" in case:
        close(checks.filter(check="durbin_watson")["statistic"], case["durbin_watson"])
