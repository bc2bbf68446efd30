"""Absorbed fits against fixest's stored answers (tests/reference/absorbed.R)."""

import json
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import slopewise as sw

REFERENCE = Path(__file__).parents[1] / "reference"
MODELS = json.loads((REFERENCE / "absorbed.json").read_text())


def fit_of(model, **options):
    data = pd.read_csv(REFERENCE / "data" / f"{model['file']}.csv")
    return sw.ols(model["formula"], data, weights=model["weights"], **options)


def assert_inference(fit, answer):
    assert_allclose(fit.bse, answer["se"], rtol=1e-8)
    assert_allclose(fit.pvalues, answer["p"], rtol=1e-7, atol=1e-250)
    assert_allclose(fit.fvalue, answer["f"], rtol=1e-7)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: f"{model['file']}: {model['formula']}")
def test_agrees_with_fixest(model):
    fit = fit_of(model)
    assert fit.nobs == model["nobs"]
    assert_allclose(fit.params, model["params"], rtol=1e-9)
    assert_allclose(
        [fit.rsquared, fit.rsquared_within],
        [model["r2"], model["within"]],
        rtol=1e-9,
    )
    assert_allclose(fit.fittedvalues.dropna()[:8], model["fitted"], rtol=1e-8)
    assert fit.df_resid == model["classical"]["df"]
    if model["adjusted"] is not None:
        assert_allclose(fit.rsquared_adj, model["adjusted"], rtol=1e-9)
    assert_inference(fit, model["classical"])
    assert_inference(fit.with_vcov("HC1"), model["HC1"])
    for answer in model["clustered"]:
        assert_inference(fit_of(model, cluster=answer["cluster"]), answer)
        assert_inference(fit.with_vcov(cluster=answer["cluster"]), answer)
