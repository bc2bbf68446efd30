"""Cp, adjusted R², F-to-enter and the best subset of each size, against R."""

import pytest
from pytest import approx
from support.course_answers import ANSWERS, model_of

import slopewise as sw

HALD = model_of(ANSWERS["subsets"][0])


@pytest.mark.parametrize("case", ANSWERS["subsets"])
def test_the_best_subsets_are_those_that_fitting_every_one_finds(case):
    best, found = case["best"], sw.select(*model_of(case)).subsets()
    assert found["formula"].to_list() == best["formula"]
    for name in ("coefficients", "sse", "adjr2", "cp"):
        assert found[name].to_list() == approx(best[name], rel=1e-9, abs=1e-12)
    for name, choose in (("cp", min), ("adjr2", max)):
        selection = sw.select(*model_of(case), method="best", criterion=name)
        assert selection.formula == best["formula"][best[name].index(choose(best[name]))]
        assert selection.tidy()[name][-1] == approx(choose(best[name]))
        assert f"* {len(selection.fit.terms)} " in str(selection)


def test_subsets_keep_what_must_stay_and_respect_interactions():
    _, data = model_of(ANSWERS["subsets"][1])
    for formula in sw.select("mpg ~ wt * hp + qsec", data, keep="qsec").subsets()["formula"]:
        terms = set(formula.split(" ~ ")[1].split(" + "))
        assert "qsec" in terms and ("wt:hp" not in terms or terms >= {"wt", "hp"})


@pytest.mark.parametrize("case", ANSWERS["by_f"])
def test_f_steps_are_those_of_add1_and_drop1(case):
    levels = {f"alpha_{way}": case[way] for way in ("enter", "remove") if 0 < case[way] < 1}
    steps = sw.select(*model_of(case), method=case["method"], criterion="f", **levels).tidy()[1:]
    assert steps["term"].to_list() == [step["term"] for step in case["steps"]]
    for ours, theirs in (("statistic", "f"), ("p_value", "p")):
        assert steps[ours].to_list() == approx([step[theirs] for step in case["steps"]], rel=1e-8)


def test_f_to_enter_of_four_takes_the_textbook_path_through_halds_data():
    steps = sw.select(*HALD, criterion="F", f_enter=4).tidy()[1:]
    assert steps["term"].to_list() == ["x4", "x1", "x2", "x4"]
    assert steps["action"].to_list() == ["add", "add", "add", "drop"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": "cp", "f_enter": 4}, "F tests"),
        ({"method": "best"}, "cannot rank"),
        ({"f_enter": 4, "alpha_remove": 0.1}, "not both"),
        ({"f_enter": 2, "f_remove": 4}, "removed at once"),
        ({"alpha_enter": 0.2, "alpha_remove": 0.1}, "removed at once"),
        ({"f_enter": -1}, "positive"),
        ({"alpha_enter": 5}, "probability"),
        ({"method": "forward", "f_remove": 4}, "no use"),
    ],
)
def test_thresholds_that_make_no_sense_are_refused(options, message):
    with pytest.raises(sw.SlopewiseError, match=message):
        sw.select(*HALD, **{"criterion": "f", **options})
