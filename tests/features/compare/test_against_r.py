"""Agreement with R's answers, which reference/inference.R stored."""

from support.inference_answers import agree, each_model, fit_of

import slopewise as sw


@each_model
def test_nested_comparison(case):
    expected = dict(case["comparison"])
    small = fit_of(case, expected.pop("smaller"))
    (row,) = sw.compare(small, fit_of(case), common_rows=True).tests().to_dicts()
    agree([row[name] for name in expected], list(expected.values()))
