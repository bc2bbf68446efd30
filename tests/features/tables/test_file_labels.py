"""A variable has one name in all the tables of a thesis, and its own name in their data."""

import numpy as np
import pandas as pd
import pytest

import slopewise as sw

LABELS = {"v1": "Quitting", "v2": "Stress", "v3": "Support", "v4": "Team"}


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    pyreadstat = pytest.importorskip("pyreadstat")
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["v1", "v2", "v3"])
    rows["v1"] += 2 * rows["v2"]
    rows["v4"] = np.arange(60) % 3 + 1
    path = str(tmp_path_factory.mktemp("survey") / "survey.sav")
    teams = {"v4": {1: "east", 2: "west", 3: "north"}}
    pyreadstat.write_sav(rows, path, column_labels=LABELS, variable_value_labels=teams)
    return path


RESULTS = {
    "describe": lambda data: sw.describe(data, ["v1", "abs(v2)"], by="v4"),
    "reliability": lambda data: sw.reliability(data, ["v1", "6 - v2", "v3"]),
    "correlate": lambda data: sw.correlate(data, ["v1", "v2"], given="v3"),
    "anova": lambda data: sw.ols("v1 ~ v2 * C(v4)", data).anova_summary(2),
    "slopes": lambda data: sw.ols("v1 ~ v2 * v4", data).slopes("v2", by="v4"),
    "means": lambda data: sw.ols("v1 ~ v2 + v4", data).means("v4"),
    "pairs": lambda data: sw.ols("v1 ~ v2 + v4", data).means("v4").pairs(),
    "calibrate": lambda data: sw.ols("v1 ~ v2", data).calibrate(0),
    "moderation": lambda data: sw.ols("v1 ~ v2 * v3", data).johnson_neyman("v2", by="v3"),
    "mediate": lambda data: sw.mediate(
        "v1 ~ v2 + v3 + v4", data, treatment="v4", mediators="v2", bootstrap=200
    ),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_tables_use_the_labels_and_their_data_the_names(survey, kind):
    result = RESULTS[kind](survey)
    lines = sw.collect([result], notes=False).to_text(width=500).splitlines()
    text = "\n".join(line for line in lines if not line.startswith("Model: "))
    assert "Stress" in text
    assert not [name for name in LABELS if name in text]
    assert not [label for label in LABELS.values() if label in result.tidy().write_csv()]


def test_averaging_labelled_codes_is_pointed_out(survey):
    assert any("categorical=" in note for note in sw.describe(survey, ["v4"]).notes)
    counted = sw.describe(survey, ["v1", "v4"], categorical="v4")
    assert counted.counts()["level"].to_list() == ["east", "west", "north"]
    assert not any("categorical=" in note for note in counted.notes)


def test_a_document_without_notes_still_names_the_adjustment(survey):
    means = sw.ols("v1 ~ v2 + v4", survey).means("v4")
    assert "Tukey" in str(sw.collect([means.pairs()], notes=False))
    assert "보정" in means.pairs(lang="ko").to_text()


def test_a_collected_test_writes_p_as_the_other_tables_do(survey):
    test = sw.ols("v1 ~ v2", survey).test("v2 = 0")
    assert "e-" in str(test)
    assert "e-" not in str(sw.collect([test]))


def test_a_cut_is_labelled_without_its_breaks_unless_there_are_two(survey):
    one, other = (sw.ols(f"v1 ~ cut(v2, c(-9, {at}, 9))", survey) for at in (0, 1))
    assert "Stress (grouped): (0,9]" in str(sw.compare(one))
    assert "cut(Stress, c(-9, 1, 9)): (1,9]" in str(sw.compare(one, other))


def test_a_thesis_table_says_model_once(survey):
    fits = [sw.ols(formula, survey) for formula in ("v1 ~ v2", "v1 ~ v3")]
    assert any("models 1 and 2 " in note for note in sw.compare(fits, style="thesis").notes)


def test_the_paragraph_judges_no_single_coefficient_of_a_spline(survey):
    paragraph = sw.ols("v1 ~ ns(v2, 3) + v3", survey).summary(style="thesis").paragraph
    assert "ns(Stress) describe a curve together" in paragraph
    assert "ns(Stress) 1" not in paragraph and "Support" in paragraph


def test_mediation_states_the_reference_of_its_treatment(survey):
    assert "Reference categories: Team = east." in str(RESULTS["mediate"](survey))


def test_a_term_is_tested_as_the_formula_typed_it(survey):
    fit = sw.ols("v1 ~ ns(v2, 3) + v3", survey)
    assert fit.test(terms="ns(v2,3)").statistic == fit.test(terms="ns(v2, df=3)").statistic
    with pytest.raises(sw.OptionError, match="no term"):
        fit.test(terms="ns(v2, 4)")
