"""Agreement with R's answers, which reference/inference.R stored."""

import pytest
from support.inference_answers import CORRELATIONS, REFERENCE, agree

import slopewise as sw


@pytest.mark.parametrize("case", CORRELATIONS, ids=lambda case: f"{case['data']} {case['options']}")
def test_correlations(case):
    table = sw.correlate(REFERENCE / "data" / f"{case['data']}.csv", **case["options"]).tidy()
    for name in case["pairs"][0]:
        agree(table[name], [pair[name] for pair in case["pairs"]])
