"""Agreement with R's answers, which reference/inference.R stored."""

import numpy as np
import pytest
from support.inference_answers import MODELS, agree, each_model, fit_of


@each_model
def test_anova_of_each_type(case):
    fit = fit_of(case)
    for type, expected in enumerate(case["anova"], 1):
        table = fit.anova(type)
        assert table["df"].to_list() == [*expected["df"], fit.df_resid]
        testable = np.array(expected["df"]) > 0  # R leaves NA or rounding for the others
        # R subtracts two residual sums of squares, so a tiny difference has their rounding.
        rounding = {"sum_sq": 1e-15 * case["sse"], "statistic": 1e-15 * fit.df_resid, "p_value": 0}
        for name, atol in rounding.items():
            agree(table[name].to_numpy()[:-1][testable], np.array(expected[name])[testable], atol)
        assert np.isnan(table["statistic"].to_numpy()[:-1][~testable]).all()
        agree(table["sum_sq"][-1], case["sse"])


@pytest.mark.parametrize("case", [case for case in MODELS if case["effect_sizes"]])
def test_effect_sizes(case):
    table = fit_of(case).effect_sizes()
    for name, expected in case["effect_sizes"].items():
        agree(table[name], expected)
    type_2 = case["anova"][1]
    sum_sq = np.where(type_2["df"], np.array(type_2["sum_sq"], float), np.nan)
    by_term = table.unique("source", maintain_order=True)
    agree(by_term["partial_eta_sq"], sum_sq / (sum_sq + case["sse"]))
