"""predict.lm, emmeans and sandwich, as stored by reference/prediction.R."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import slopewise as sw

REFERENCE = Path(__file__).parents[2] / "reference"
CASES = json.loads((REFERENCE / "prediction.json").read_text())


@pytest.fixture(params=CASES, ids=lambda case: case["data"], scope="module")
def case(request):
    case = request.param
    path = REFERENCE / "data" / f"{case['data']}.csv"
    options = {name: case[name] for name in ("weights", "vcov", "cluster") if name in case}
    return {
        **case,
        "path": path,
        "fit": sw.ols(case["formula"].replace("factor(", "C("), path, **options),
    }


@pytest.mark.parametrize("interval", ["confidence", "prediction"])
def test_predictions(case, interval):
    right = case["predictions"]
    found = case["fit"].predict(case["path"], interval, level=0.9)[np.array(right["row"]) - 1]
    assert_allclose(found["fitted"], right["fitted"], rtol=1e-9)
    assert_allclose(found["std_error"], right["std_error"], rtol=1e-9)
    assert_allclose(found["upper"], right[interval], rtol=1e-9)
    assert_allclose(found["lower"] + found["upper"], 2 * found["fitted"], rtol=1e-12)
