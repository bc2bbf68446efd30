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


def agree(effects, right):
    table = effects.tidy()
    for name in ("estimate", "std_error"):
        assert_allclose(table[name], right[name], rtol=1e-9)


def test_average_slopes_and_contrasts(case):
    variables = [*np.atleast_1d(case.get("smooth", [])).tolist(), case["factor"]]
    agree(case["fit"].slopes(variables), case["slopes"])


def test_balanced_means(case):
    agree(case["fit"].means(case["means"]), case["balanced"])


def test_means_over_the_observed_rows(case):
    agree(case["fit"].means(case["factor"], others="observed"), case["observed"])
