"""Splines, cuts and logic give the figures of R, which tests/reference/preparing.R stored."""

import json
from pathlib import Path

import numpy as np
import pytest

import slopewise as sw

REFERENCE = Path(__file__).parents[1] / "reference"
ANSWERS = json.loads((REFERENCE / "preparing.json").read_text())
FILE = REFERENCE / "data" / "preparing.csv"


@pytest.mark.parametrize("case", ANSWERS["models"], ids=lambda case: case["formula"])
def test_a_model_and_its_saved_copy(case, mode, tmp_path):
    weights = "w" if case["weighted"] else None
    fit = sw.ols(case["formula"], FILE, weights=weights, subset=case["subset"])
    np.testing.assert_allclose(fit.params, case["params"], 1e-7)
    np.testing.assert_allclose(fit.bse, case["bse"], 1e-7)
    np.testing.assert_allclose(fit.fittedvalues, case["fitted"], 1e-9)
    np.testing.assert_allclose(fit.slopes("x").tidy()["estimate"], case["slope"], 1e-5)
    fit.save(tmp_path / "model.json")
    for model in (fit, sw.load(tmp_path / "model.json")):
        predicted = model.predict(ANSWERS["new"])
        np.testing.assert_allclose(predicted["fitted"], case["predicted"], 1e-7)
        np.testing.assert_allclose(predicted["std_error"], case["se"], 1e-7)


@pytest.mark.parametrize("case", ANSWERS["on_boundary"], ids=lambda case: case["formula"])
def test_a_knot_on_the_boundary_is_merged(case):
    fit = sw.ols(case["formula"], FILE)
    np.testing.assert_allclose(fit.fittedvalues, case["fitted"], 1e-9)
    assert np.isnan(fit.params[-1]) and "merged" in " ".join(fit.notes)


@pytest.mark.parametrize("text", ANSWERS["values"])
def test_an_expression(text):
    given = ANSWERS["values"][text]
    expected = [pytest.approx(each, 1e-11) if type(each) is float else each for each in given]
    assert sw.read(FILE, ["v"], define={"v": text})["v"].to_list() == expected
