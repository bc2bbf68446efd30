"""Agreement with R's answers, which reference/inference.R stored."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import slopewise as sw

REFERENCE = Path(__file__).resolve().parents[2] / "reference"
ANSWERS = json.loads((REFERENCE / "inference.json").read_text())
MODELS, CORRELATIONS = ANSWERS["models"], ANSWERS["correlations"]

each_model = pytest.mark.parametrize(
    "case", MODELS, ids=lambda case: f"{case['data']} {case['formula']} {case['options'] or ''}"
)


@cache
def data(name):
    return pl.read_csv(REFERENCE / "data" / f"{name}.csv", null_values=["", "NA"])


def fit_of(case, formula=None):
    return sw.ols(formula or case["formula"], data(case["data"]), **case["options"] or {})


def agree(ours, theirs, atol=0.0):
    np.testing.assert_allclose(np.array(ours, float), np.array(theirs, float), 1e-9, atol)


@each_model
def test_nested_comparison(case):
    expected = dict(case["comparison"])
    small = fit_of(case, expected.pop("smaller"))
    (row,) = sw.compare(small, fit_of(case), common_rows=True).tests().to_dicts()
    agree([row[name] for name in expected], list(expected.values()))
