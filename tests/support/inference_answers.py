"""R's answers on tests and tables, which reference/inference.R stored."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import slopewise as sw

REFERENCE = Path(__file__).resolve().parents[1] / "reference"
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
