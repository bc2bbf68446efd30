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


@cache
def data(name):
    return pl.read_csv(REFERENCE / "data" / f"{name}.csv", null_values=["", "NA"])


def agree(ours, theirs, atol=0.0):
    np.testing.assert_allclose(np.array(ours, float), np.array(theirs, float), 1e-9, atol)


@pytest.mark.parametrize("case", CORRELATIONS, ids=lambda case: f"{case['data']} {case['options']}")
def test_correlations(case):
    table = sw.correlate(REFERENCE / "data" / f"{case['data']}.csv", **case["options"]).tidy()
    for name in case["pairs"][0]:
        agree(table[name], [pair[name] for pair in case["pairs"]])
