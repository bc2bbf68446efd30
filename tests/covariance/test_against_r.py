"""Agreement with R's lm, sandwich and lmtest, as stored by reference/covariance.R."""

import json
from pathlib import Path

import numpy as np
import pytest
from support.sandwich import label

import slopewise as sw

pytestmark = pytest.mark.usefixtures("mode")

FOLDER = Path(__file__).parents[1] / "reference"
CASES = [
    pytest.param(model, answer, id=f"{model['formula']}-{label(answer['options'])}")
    for model in json.loads((FOLDER / "covariance.json").read_text("utf-8"))
    for answer in model["answers"]
]


@pytest.mark.parametrize(("model", "answer"), CASES)
def test_agrees_with_r(model, answer):
    fit = sw.ols(
        model["formula"],
        FOLDER / "data" / f"{model['file']}.csv",
        weights=model["weights"],
        frequencies=model["frequencies"],
        **answer["options"],
    )
    for name in answer.keys() - {"options"}:
        found, right = getattr(fit, name), np.array(answer[name], float)
        found = np.asarray(found() if callable(found) else found)
        if name == "cov_params":  # as correlations, since some are exactly zero
            scale = np.sqrt(np.abs(np.outer(right.diagonal(), right.diagonal())))
            np.testing.assert_allclose(found / scale, right / scale, 0, 1e-9)
        elif name == "conf_int":  # by its width, since an end may be near zero
            width = np.diff(right)
            np.testing.assert_allclose(found / width, right / width, 1e-9, 1e-10)
        else:
            np.testing.assert_allclose(found, right, 1e-9, err_msg=name)
