"""Agreement with R's answers, which reference/inference.R stored."""

from support.inference_answers import agree, each_model, fit_of


@each_model
def test_hypotheses(case):
    fit = fit_of(case)
    for expected in case["hypotheses"]:
        test = fit.test(expected["text"])
        rows = test.tidy()
        agree(test.statistic ** (2 if len(rows) == 1 else 1), expected["f"])
        agree([test.p_value, test.critical], [expected["p_value"], expected["critical"]])
        agree(rows["estimate"] - rows["null_value"], expected["gaps"])
        agree(rows["std_error"], expected["std_errors"])
