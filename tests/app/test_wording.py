"""The page names its own controls, and never an option of Python's or of the command."""

import re

import pytest

PROGRAMMING = re.compile(r"\b[a-z_]{2,}=\S?|--[a-z]+|\bfit\.\w+|\bols\b")


def said(user):
    return user.text("#app")


@pytest.mark.parametrize(("locale", "examples"), [("en-US", "Boston"), ("ko-KR", "보스턴")])
def test_findings_and_remedies(open_app, locale, examples):
    user = open_app(locale)
    user.press(examples)
    for tab in ("findings", "tables", "solution", "checks", "predict"):
        user.tab(tab)
        assert PROGRAMMING.findall(said(user)) == []


def test_a_question_of_the_reader_names_its_buttons(open_app, tmp_path):
    (path := tmp_path / "dates.csv").write_text("day,y\n01/02/2024,1\n03/04/2024,2\n05/06/2024,4\n")
    (user := open_app()).open(path)
    assert "“The day comes first” if" in said(user)
    assert PROGRAMMING.findall(said(user)) == []
