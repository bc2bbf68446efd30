import unicodedata

import pytest

from slopewise.errors import DataError, FormulaError, LimitError
from slopewise.formula.names import formula_of, quote, resolve
from slopewise.formula.parse import parse

MICRO, MU = "\N{MICRO SIGN}g", "\N{GREEK SMALL LETTER MU}g"


def decomposed(text):
    return unicodedata.normalize("NFD", text)


def labels(text, *names):
    formula = parse(text, ("y", *names))
    assert parse(str(formula), ("y", *names)) == formula
    return [term.label for term in formula.terms]


def test_the_strictest_spelling_that_fits_wins():
    assert resolve("age", ("Age", "age")) == "age"
    assert resolve("AGE", ("Age", "sex")) == "Age"
    assert resolve("나이", (decomposed("나이"),)) == decomposed("나이")
    assert resolve(decomposed("é"), ("É", "é")) == "é"
    with pytest.raises(FormulaError, match="'Age' or 'age'"):
        resolve("AGE", ("Age", "age"))


def test_micro_and_mu_stay_distinct():
    assert labels(f"y ~ {MICRO}", MU, MICRO) == [MICRO]
    with pytest.raises(FormulaError, match="no column"):
        resolve(MICRO, (MU,))


def test_a_repeated_name_is_an_error_only_when_used():
    assert labels("y ~ x", "x", "depth", "depth") == ["x"]
    for text in ("y ~ depth", "y ~ ."):
        with pytest.raises(DataError, match="depth"):
            parse(text, ("y", "depth", "depth"))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("hieght", "height"), ("net gian (kg)", "net gain (kg)"), ("복용랑(mg)", "복용량(mg)")],
)
def test_an_unknown_column_suggests_the_nearest(typed, meant):
    with pytest.raises(FormulaError) as caught:
        parse(f"y ~ {typed} + 1", ("y", "height", "net gain (kg)", "복용량(mg)"))
    assert f"no column {typed!r}. Did you mean {meant!r}" in str(caught.value)


@pytest.mark.parametrize(
    "name",
    [
        "효과 지속기간(일)",
        "dose (mg/kg)",
        "温度 °C",
        "2nd+try",
        "mother's age",
        "1) age",
        "CD4+",
        "Unnamed: 0",
        "price ($, 2020)",
        "rate%",
        "(net)",
        "log(income)",
        "a ~ b",
        "Sepal.Length",
        "lambda",
        "C",
        "I",
        "log",
        "pi",
        "TRUE",
    ],
)
def test_a_name_may_be_bare(name):
    assert labels(f"y ~ {name} * x + log({name})", "x", name) == [
        name,
        "x",
        f"log({name})",
        f"{name}:x",
    ]
    assert parse(f"{name} ~ x", ("x", name)).response.label == name


def test_a_bare_name_matches_across_normal_forms_and_case():
    name = decomposed("복용량 (MG)")
    assert labels("y ~ 복용량 (mg)", name) == [name]


def test_the_longest_bare_name_is_taken():
    assert labels("y ~ dose (mg) + dose", "dose", "dose (mg)") == ["dose (mg)", "dose"]


@pytest.mark.parametrize("name", ["a+b", "a - b", "a:b", "log(a)", "a^2", "a/net b", "a-1"])
def test_a_name_with_two_readings_needs_backticks(name):
    columns = ("a", "b", "net b", name)
    with pytest.raises(FormulaError, match="backticks"):
        labels(f"y ~ {name}", *columns)
    assert labels(f"y ~ `{name}`", *columns) == [name]
    in_parts = parse(f"y ~ {name}", ("y", *columns[:-1]))
    assert labels(f"y ~ {name.replace('a', '`a`')}", *columns) == [t.label for t in in_parts.terms]


def test_a_number_is_a_column_only_where_it_could_not_be_a_number():
    formula = parse("2021 ~ 2020 + I(x - 2020)", ("x", "2020", "2021"))
    assert str(formula) == "`2021` ~ `2020` + I(x - 2020)"
    with pytest.raises(FormulaError, match="backticks"):
        parse("y ~ 0 + 1 + 2", ("y", "0", "1", "2"))


@pytest.mark.parametrize("name", ["", ".", "a`b", "`", 'say "a"', "two\nlines", "back\\", " x "])
def test_any_name_can_be_quoted(name):
    assert labels(f"y ~ {quote(name)}", name) == [name]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_the_caret_allows_for_the_width_of_hangul(form):
    with pytest.raises(FormulaError) as caught:
        parse(unicodedata.normalize(form, "기간 ~ 용량 + 나이"), ("기간", "용량"))
    assert str(caught.value).split("\n")[1:] == ["    기간 ~ 용량 + 나이", " " * 18 + "^^^^"]


def test_an_error_carries_no_terminal_controls():
    with pytest.raises(FormulaError) as caught:
        parse("y ~ \x1b[2J", ("y", "\x1b[0m"))
    assert "\x1b" not in str(caught.value)


def test_a_formula_for_arrays_equals_the_parsed_one():
    assert formula_of("y", ("a b", "x"), False) == parse("y ~ 0 + .", ("y", "a b", "x"))
    with pytest.raises(DataError, match="'y'"):
        formula_of("y", ("x", "y"), True)
    with pytest.raises(FormulaError, match="nothing to estimate"):
        formula_of("y", (), False)
    with pytest.raises(LimitError):
        formula_of("y", [f"x{i}" for i in range(5001)], True)


def test_predictors_listed_with_commas_are_told_of_the_plus():
    with pytest.raises(FormulaError, match=r"y ~ a \+ b"):
        parse("y ~ u, v", ("y", "u", "v"))
