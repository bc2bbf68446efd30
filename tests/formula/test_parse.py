import math
from pathlib import Path

import pytest

from slopewise.errors import FormulaError, LimitError
from slopewise.formula.names import describe
from slopewise.formula.parse import parse
from slopewise.formula.terms import Call, Constant, Expansion, Factor, Name, Operation

NAMES = ("y", "x", "z", "g", "w")
X, Z, G = Name("x"), Name("z"), Name("g")
TWO = Constant(2.0)


def labels(text, names=NAMES, reserved=()):
    return [term.label for term in parse(text, names, reserved).terms]


def test_terms_and_their_order_match_r():
    names = ("y", "a", "b", "c", "d", "e")
    reference = Path(__file__).parents[1] / "reference" / "formula_terms.tsv"
    for line in reference.read_text().splitlines():
        text, intercept, expected = line.split("\t")
        formula = parse(text, names)
        assert [term.label for term in formula.terms] == expected.split(), text
        assert formula.intercept == (intercept == "1"), text
        assert parse(str(formula), names) == formula, text


@pytest.mark.parametrize(
    ("spellings", "node", "label"),
    [
        ("x^2; x**2; I(x^2); I(x ** 2.0); (x)^2; np.power(x, 2)", Operation("^", X, TWO), "I(x^2)"),
        ("x^-2; I(x^(−2))", Operation("^", X, Constant(-2.0)), "I(x^-2)"),
        ("I(-x^2)", Call("negate", Operation("^", X, TWO)), "I(-x^2)"),
        ("I((-x)^2)", Operation("^", Call("negate", X), TWO), "I((-x)^2)"),
        ("I(x^z^2)", Operation("^", X, Operation("^", Z, TWO)), "I(x^z^2)"),
        ("I(x-z-2)", Operation("-", Operation("-", X, Z), TWO), "I(x - z - 2)"),
        ("I(x-(z-2))", Operation("-", X, Operation("-", Z, TWO)), "I(x - (z - 2))"),
        ("I(x+z*2)", Operation("+", X, Operation("*", Z, TWO)), "I(x + z * 2)"),
        ("x; I(x); `x`; Q('x'); X", X, "x"),
        ("log(x); np.log(x); I(log (x))", Call("log", X), "log(x)"),
        ("log(x)^2", Operation("^", Call("log", X), TWO), "I(log(x)^2)"),
        ("log10(x); log(x, 10); log(x, base=10)", Call("log10", X), "log10(x)"),
        ("log(x, 3)", Operation("/", Call("log", X), Call("log", Constant(3.0))), "log(x, 3)"),
        ("scale(x/z)", Call("scale", Operation("/", X, Z)), "scale(x / z)"),
        ("I(pi*x); I(np.pi*x)", Operation("*", Constant(math.pi), X), "I(pi * x)"),
        ("I(x > 2); (x>2)", Operation(">", X, TWO), "I(x > 2)"),
        ("I(g == 'a'); (g == \"a\")", Operation("==", G, Constant("a")), 'I(g == "a")'),
        ("I(!x); I(x == FALSE)", Operation("==", X, Constant(0.0)), "I(x == 0)"),
        (
            "I(x > 2 & z | g); I(((x > 2) & z) | g)",
            Operation("|", Operation("&", Operation(">", X, TWO), Z), G),
            "I(x > 2 & z | g)",
        ),
        ("C(g); factor(g); as.factor(g); C(g, Treatment); C(g, contr.treatment)", Factor(G), "g"),
        (
            "C(g, base='b'); C(g, base=b); C(g, Treatment('b')); C(g, Treatment(reference='b'))",
            Factor(G, "b"),
            "g",
        ),
        ("C(g, base=-1); C(g, Treatment(-1))", Factor(G, "-1"), "g"),
        (
            "C(g, Sum); C(g, Sum()); C(g, contr.sum); C(g, coding='sum')",
            Factor(G, None, "sum"),
            "g",
        ),
        (
            "poly(x, 3); poly(x, degree=3); poly(x, 3, raw=FALSE)",
            Expansion("poly", X, 3, (("degree", 3),)),
            "poly(x, 3)",
        ),
        (
            "poly(x,3,raw=TRUE); poly(x, raw=True, 3)",
            Expansion("poly", X, 3, (("degree", 3), ("raw", True))),
            "poly(x, 3, raw=TRUE)",
        ),
    ],
)
def test_spellings_of_a_variable_are_one_term(spellings, node, label):
    formula = parse("y ~ " + spellings.replace(";", " +"), NAMES)
    ((variable,),) = (term.variables for term in formula.terms)
    assert (variable.node, variable.label) == (node, label)
    assert parse(str(formula), NAMES) == formula


def test_a_power_raises_one_variable_and_crosses_several():
    assert labels("y ~ g * x^2") == ["g", "I(x^2)", "g:I(x^2)"]
    assert labels("y ~ (x + z)**2") == ["x", "z", "x:z"]
    assert labels("y ~ .^2", ("y", "x")) == ["x"]


def test_the_left_side_is_arithmetic():
    response = parse("y - x ~ x", NAMES).response
    assert (response.node, response.label) == (Operation("-", Name("y"), X), "I(y - x)")


def test_a_dot_leaves_out_the_response_offsets_and_reserved_columns():
    assert labels("log(y / x) ~ .") == ["z", "g", "w"]
    assert labels("y ~ . + offset(log(z))", reserved=("W",)) == ["x", "g"]
    assert labels("y ~ . + w", reserved=("w", "g")) == ["x", "z", "w"]
    assert labels("y ~ . - y") == ["x", "z", "g", "w"]


def test_offsets_are_kept_apart_from_terms():
    formula = parse("y ~ offset(2 * z) + x + offset(w)", NAMES)
    assert [describe(offset.node) for offset in formula.offsets] == ["2 * z", "w"]
    assert parse(str(formula), NAMES) == formula


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("y ~ x * g - 1", "y ~ 0 + x + g + x:g"),
        ("y ~ x:g + g", "y ~ x:g + g"),
        ("y ~ x + z + g - x + g:w + x:z:g", "y ~ x:z:g + g:w + z + g"),
        ("y ~ 1", "y ~ 1"),
    ],
)
def test_a_formula_is_written_out(text, written):
    assert str(parse(text, NAMES)) == written


@pytest.mark.parametrize(
    ("text", "words", "fault"),
    [
        ("y ~ x + * z", "Expected a column", "*"),
        ("y ~ x z", "Expected an operator", "z"),
        ("y = x", "y ~ x", "="),
        ("~ x", "response is missing", "~"),
        ("y ~ x ~ z", "Expected an operator", "~"),
        ("y ~ log(x", "never closed", "("),
        ("y ~ `x", "never closed", "`x"),
        ("y ~ lg(x)", "Did you mean 'log'", "lg"),
        ("y ~ __import__('os')", "no function", "__import__"),
        ("y ~ x + y", "response 'y'", "y"),
        ("log(y) ~ x:sqrt(y)", "response 'y'", "sqrt(y)"),
        ("y ~ x + offset(y)", "response 'y'", "offset(y)"),
        ("y - x ~ I((y - x)^2)", "response 'y - x'", "I((y - x)^2)"),
        ("y ~ 0", "nothing to estimate", "0"),
        ("y ~ 2 * x", r"inside I\(\)", "2"),
        ("y ~ 1 / x", r"inside I\(\)", "1"),
        ("y ~ (x - 1)^2", r"inside I\(\)", "(x - 1)^2"),
        ("y ~ (x:z)^2", r"inside I\(\)", "(x:z)^2"),
        ("y ~ (x + z)^0.5", r"inside I\(\)", "(x + z)^0.5"),
        ("y ~ z + x > 5", r"inside I\(\)", ">"),
        ("y ~ x + (1 | g)", r"inside I\(\)", "|"),
        ("y ~ I(x:z)", "Multiply with", ":"),
        ("y ~ I(1 < x < 5)", "chained", "<"),
        ("y ~ I(x = 5)", "==", "x = 5"),
        ("y ~ 'x'", "backticks", "'x'"),
        ("y ~ x - offset(z)", "subtracted", "offset(z)"),
        ("C(y) ~ x", "as a term", "C(y)"),
        ("y ~ log(.)", "dot", "."),
        ("y ~ log(x, 1)", "base", "1"),
        ("y ~ I(x * 1e999)", "too large", "1e999"),
        ("y ~ scale(x, z)", "not expected", "z"),
        ("y ~ poly(x)", "missing", "poly(x)"),
        ("y ~ poly(x, 1.5)", "whole number", "1.5"),
        ("y ~ poly(x, 2, raw=yes)", "TRUE or FALSE", "yes"),
        ("y ~ C(g, levels=2)", "not expected", "levels=2"),
        ("y ~ C(g, 'b')", "base=", "'b'"),
        ("y ~ C(g, Sum, base='b')", "no base", "'b'"),
    ],
)
def test_an_error_says_why_and_points_at_the_fault(text, words, fault):
    with pytest.raises(FormulaError, match=words) as caught:
        parse(text, NAMES)
    _, shown, carets = str(caught.value).split("\n")
    assert shown.strip() == text
    assert shown[carets.index("^") : len(carets)] == fault


WIDE = ("y", *(f"x{i}" for i in range(2000)))


def test_a_long_sum_needs_no_deep_recursion():
    assert labels("y ~ " + " + ".join(WIDE[1:]), WIDE) == list(WIDE[1:])


def test_an_error_in_a_long_formula_shows_only_its_surroundings():
    with pytest.raises(FormulaError) as caught:
        parse(f"y ~ {' + '.join(WIDE[1:900])} + + * {' + '.join(WIDE[900:])}", WIDE)
    _, shown, carets = str(caught.value).split("\n")
    assert len(shown) < 100 and shown[len(carets) - 1] == "*"


@pytest.mark.parametrize(
    "right",
    [
        pytest.param(".^9", id="crossing"),
        pytest.param("*".join(WIDE[1:40]), id="product"),
        pytest.param(":".join(WIDE[1:100]), id="interaction"),
        pytest.param(f"({'*'.join(WIDE[1:13])})^12", id="expansion"),
        pytest.param("(" * 5000 + "x1" + ")" * 5000, id="brackets"),
        pytest.param("log(" * 5000 + "x1" + ")" * 5000, id="calls"),
        pytest.param("-" * 5000 + "x1", id="signs"),
        pytest.param("x1^" * 5000 + "2", id="tower"),
        pytest.param(f"I({'+'.join(WIDE[1:])})", id="arithmetic"),
        pytest.param("x1 + " * 30_000, id="tokens"),
        pytest.param("x" * 1_000_000, id="length"),
        "poly(x1, 1000000)",
        "x1^1e9",
    ],
)
def test_a_formula_past_a_limit_is_refused(right):
    with pytest.raises(LimitError, match="limit"):
        parse(f"y ~ {right}", WIDE)


@pytest.mark.parametrize(
    "right",
    [
        pytest.param("log(" * 50 + "x1" + ")" * 50, id="calls"),
        pytest.param("(x1 + x2 * x3 %in% x4:" * 50 + "x5" + ")" * 50, id="terms"),
        pytest.param("I(" + "x1 | x1 & x1 > x1 + x1 * (" * 29 + "x1" + ")" * 30, id="ladder"),
        pytest.param(f"I({'+'.join(WIDE[1:150])})", id="arithmetic"),
    ],
)
def test_a_formula_at_a_limit_is_read(right):
    formula = parse(f"y ~ {right}", WIDE)
    assert parse(str(formula), WIDE) == formula
