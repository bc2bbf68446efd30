import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import slopewise as sw

REFERENCE = json.loads((Path(__file__).parents[2] / "reference/penalised.json").read_text())


@pytest.mark.parametrize("expected", REFERENCE["fits"])
def test_glmnet_and_mass_agree_under_the_documented_conversions(expected, examples):
    fit = sw.lasso("MEDV ~ .", examples / "boston.csv", REFERENCE["penalty"], expected["l1_ratio"])
    assert_allclose(fit.params, expected["params"], 1e-7)
