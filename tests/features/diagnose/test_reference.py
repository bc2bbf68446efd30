"""Against R (tests/reference/diagnostics.R) and statsmodels."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.features.diagnose.compute.shapiro import shapiro_wilk_test

pytestmark = pytest.mark.usefixtures("mode")

REFERENCE = Path(__file__).parents[2] / "reference"
ANSWERS = json.loads((REFERENCE / "diagnostics.json").read_text())


@pytest.fixture(scope="module", params=ANSWERS["models"], ids=lambda model: model["formula"])
def case(request):
    model = request.param
    options = {name: model[name] for name in ("weights", "frequencies") if name in model}
    return sw.ols(model["formula"], REFERENCE / "data" / f"{model['data']}.csv", **options), model


def test_checks_agree_with_r(case):
    fit, model = case
    found = {row["check"]: row for row in fit.diagnose().tidy().to_dicts()}
    for check, numbers in model["checks"].items():
        for name, expected in numbers.items():
            assert found[check][name] == pytest.approx(expected, rel=1e-8, abs=0), (check, name)


def test_collinearity_agrees_with_r(case):
    fit, model = case
    assert_allclose(fit.diagnose().vif()["vif"], model["vif"], rtol=1e-9)
    indices = fit.diagnose().to_dict()["condition_indices"]
    assert_allclose(indices, model["condition_indices"], rtol=1e-9)


def test_augmented_rows_agree_with_r(case):
    fit, model = case
    table = fit.augment(dfbetas=True)
    assert table.columns == [*model["rows"], *(f"dfbetas_{term}" for term in fit.terms)]
    assert len(table) == model["kept"]
    some = table.filter(table["row"].is_in(model["rows"]["row"])).to_numpy()
    expected = np.column_stack([*model["rows"].values(), model["dfbetas"]])
    assert_allclose(some, expected, rtol=1e-9, atol=1e-13)
    assert_allclose(fit.augment().to_numpy(), table[:, :8].to_numpy(), rtol=1e-12)


@pytest.mark.parametrize("sample", ANSWERS["shapiro"], ids=lambda each: len(each["values"]))
def test_shapiro_wilk_on_small_samples(sample):
    found = shapiro_wilk_test(np.array(sample["values"], float))
    assert_allclose(found, (sample["statistic"], sample["p_value"]), rtol=1e-9)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_long_fit_agrees_with_statsmodels():
    """Long enough for several blocks, and for cross-products in place of QR."""
    from statsmodels.regression.linear_model import OLS
    from statsmodels.stats import diagnostic, stattools

    rng = np.random.default_rng(1)
    x = np.column_stack((rng.normal(size=(50_000, 8)), rng.lognormal(size=50_000)))
    y = x.sum(axis=1) + rng.standard_t(40, len(x))
    peer = OLS(y, np.column_stack((np.ones(len(x)), x))).fit()
    reset = diagnostic.linear_reset(peer, 3, use_f=True)
    expected = {
        "reset": (reset.fvalue, reset.pvalue),
        "breusch_pagan": diagnostic.het_breuschpagan(peer.resid, peer.model.exog)[:2],
        "white": diagnostic.het_white(peer.resid, peer.model.exog)[:2],
        "breusch_godfrey": tuple(diagnostic.acorr_breusch_godfrey(peer, 1))[:2],
        "jarque_bera": stattools.jarque_bera(peer.resid)[:2],
        "omnibus": tuple(stattools.omni_normtest(peer.resid)),
    }
    found = sw.ols(x=x, y=y).diagnose()._findings.by_check
    for check, numbers in expected.items():
        assert_allclose((found[check].statistic, found[check].p_value), numbers, 1e-8, 0, check)
    assert_allclose(found["durbin_watson"].statistic, stattools.durbin_watson(peer.resid), 1e-10)
