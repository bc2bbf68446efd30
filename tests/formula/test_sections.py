"""The parts of a formula after its first |."""

import pytest

from slopewise.errors import FormulaError
from slopewise.formula.parse import parse

NAMES = ("y", "x", "firm", "year", "price", "z1", "z2", "my id")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("y ~ x | firm + year", "y ~ x | firm + year"),
        ("y ~ 0 + x | C(firm) + factor(year) + firm", "y ~ x | firm + year"),
        ("y ~ x | firm^year + year:firm", "y ~ x | firm:year"),
        ("y ~ 1 | my id", "y ~ 1 | `my id`"),
        ("y ~ x | 0 | price ~ z1 + x", "y ~ x | price ~ z1"),
        (
            "y ~ . | firm + year | price ~ z1*z2",
            "y ~ x + `my id` | firm + year | price ~ z1 + z2 + z1:z2",
        ),
        ("y ~ I(x > 0 | z1 > 0) | firm", "y ~ I(x > 0 | z1 > 0) | firm"),
    ],
)
def test_each_part_is_read_and_written_back(typed, meant):
    formula = parse(typed, NAMES)
    assert str(formula) == meant
    assert parse(meant, NAMES) == formula


def test_absorbed_effects_take_the_intercept():
    formula = parse("y ~ x | firm + firm:year | price ~ z1", NAMES)
    assert formula.absorbed_columns == (("firm",), ("firm", "year"))
    assert not formula.intercept and formula.spans_constant
    assert [term.label for term in formula.all_terms] == ["x", "price", "z1"]


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ("y ~ x | firm * year", "effects to absorb"),
        ("y ~ x | log(firm)", "effects to absorb"),
        ("y ~ x | .", "effects to absorb"),
        ("y ~ x | firm | year", "parts of a formula"),
        ("y ~ x | price ~ z1 | firm", "parts of a formula"),
        ("y ~ x | y", "also on the right side"),
        ("y ~ x | frim", "firm"),
        ("y ~ x |", "text ends"),
        ("y ~ x + price | price ~ z1", "written once"),
        ("y ~ x | price ~ x", "no instrument"),
    ],
)
def test_a_mistake_is_named(typed, problem):
    with pytest.raises(FormulaError, match=problem):
        parse(typed, NAMES)
