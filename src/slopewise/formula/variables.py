"""A tree read as arithmetic: the left side, and whatever stands inside a function."""

import math
import re
from typing import Literal

from slopewise.errors import LimitError
from slopewise.formula.limits import MAX_DEGREE, MAX_OPERATIONS
from slopewise.formula.names import COMPARISON, PRECEDENCE
from slopewise.formula.syntax import Parser, Tree, unbracketed
from slopewise.formula.terms import (
    Call,
    Constant,
    Expansion,
    Expression,
    Factor,
    Name,
    Node,
    Operation,
    columns_in,
)

_MATHS = ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "sin", "cos")
_DOCUMENTED = (*_MATHS, "center", "scale", "poly", "offset", "C", "I", "Q")
# Every spelling of a function, and the function that it means.
FUNCTIONS = {
    **{name: name for name in (*_DOCUMENTED, "Treatment", "Sum")},
    **{f"{module}.{name}": name for module in ("np", "numpy") for name in (*_MATHS, "power")},
    "factor": "C",
    "as.factor": "C",
}
_CODINGS: dict[str, Literal["treatment", "sum"]] = {
    **dict.fromkeys(("treatment", "Treatment", "contr.treatment"), "treatment"),
    **dict.fromkeys(("sum", "Sum", "contr.sum"), "sum"),
}
_TRUTHS = {"TRUE": True, "True": True, "FALSE": False, "False": False}
_CONSTANTS = {**_TRUTHS, "pi": math.pi, "np.pi": math.pi}


def function_of(tree: Tree) -> str | None:
    return FUNCTIONS[tree.value] if tree.kind == "call" else None


def whole_number(tree: Tree) -> int | None:
    tree = unbracketed(tree)
    is_whole = tree.kind == "number" and float(tree.value).is_integer()
    return int(float(tree.value)) if is_whole else None


class Variables:
    """Turns a parser's trees into the nodes of a formula."""

    def __init__(self, parser: Parser) -> None:
        self.parser = parser
        self.error = parser.error

    def variable(self, tree: Tree) -> Node:
        if function_of(tree) == "C":
            return self._factor(tree)
        return self._poly(tree) if function_of(tree) == "poly" else self.column(tree)

    def column(self, tree: Tree, depth: int = 0) -> Expression:
        """An expression that varies by row. A lone number can only be a name, such as 2020."""
        matches = self.parser.source.vocabulary.matches
        # Where columns are numbered 0, 1, 2, the 1 of `y ~ 1 + 2` would pass for the intercept.
        is_numeral = tree.kind == "number" and matches(tree.value) and not matches("1")
        if is_numeral or tree.kind == "word":
            return self._name(tree)
        node = self._expression(tree, depth)
        if not columns_in(node):
            raise self.error(
                "This uses no column. Arithmetic goes inside I(), as in I(2 * x), "
                "and a name that looks like a number goes in backticks.",
                tree,
            )
        return node

    def arguments(self, call: Tree, *names: str, required: int = 1) -> dict[str, Tree]:
        """A call's arguments by name, whether they were given by name or by position."""
        given: dict[str, Tree] = {}
        takes = f"{call.value}() takes {', '.join(names) or 'no arguments'}"
        for argument in sorted(call.parts, key=lambda part: part.kind != "keyword"):
            free = [name for name in names if name not in given]
            if argument.kind == "keyword" and argument.value in free:
                given[argument.value] = argument.parts[0]
            elif argument.kind != "keyword" and free:
                given[free[0]] = argument
            else:
                raise self.error(f"This argument is not expected: {takes}.", argument)
        if any(name not in given for name in names[:required]):
            raise self.error(f"An argument is missing: {takes}.", call)
        return given

    def _expression(self, tree: Tree, depth: int) -> Expression:
        if depth > MAX_OPERATIONS:
            raise self.error(
                f"This arithmetic has more steps than the limit of {MAX_OPERATIONS}. "
                "Work it out as a column of the table.",
                tree,
                LimitError,
            )
        tree = unbracketed(tree)
        match tree.kind:
            case "number":
                return Constant(float(tree.value))
            case "text":
                raise self.error(
                    'Quoted text can only be compared with a column, as in I(g == "a"). '
                    "A column's name goes in backticks.",
                    tree,
                )
            case "prefix":
                return _prefixed(tree.value, self._expression(tree.parts[0], depth + 1))
            case "chain":
                return self._chain(tree, depth + len(tree.operators))
            case "call":
                return self._call(tree, depth + 1)
        is_constant = tree.kind == "word" and tree.value in _CONSTANTS
        if is_constant and not self.parser.source.vocabulary.matches(tree.value):
            return Constant(float(_CONSTANTS[tree.value]))
        return self._name(tree)

    def _name(self, tree: Tree) -> Name:
        if tree[:2] == ("word", "."):
            raise self.error("A dot can only stand for terms, on the right of ~.", tree)
        looks_called = tree.kind == "word" and re.match(r"[A-Za-z_][\w.]*\(", tree.value)
        hint = f"The functions are {', '.join(_DOCUMENTED)}." if looks_called else ""
        return Name(self.parser.name(tree.value, tree, hint))

    def _chain(self, tree: Tree, depth: int) -> Expression:
        if tree.value in (":", "%in%"):
            problem = f"{tree.value} joins terms and has no meaning in arithmetic. Multiply with *."
            raise self.error(problem, tree.operators[0])
        if PRECEDENCE[tree.value] == COMPARISON:
            return self._comparison(tree, depth)
        node = self._expression(tree.parts[0], depth)
        for operator, part in zip(tree.operators, tree.parts[1:]):
            if operator.value == "^":
                node = self._power(node, part, depth)
            else:
                node = Operation(operator.value, node, self._expression(part, depth))
        return node

    def _comparison(self, tree: Tree, depth: int) -> Expression:
        if len(tree.operators) > 1:
            problem = "Comparisons cannot be chained. Join them with &, as in I(1 < x & x < 5)."
            raise self.error(problem, tree.operators[1])
        left, right = tree.parts
        if right.kind == "text":
            return Operation(tree.value, self.column(left, depth), Constant(right.value))
        if left.kind == "text":
            return Operation(tree.value, Constant(left.value), self.column(right, depth))
        return Operation(tree.value, self._expression(left, depth), self._expression(right, depth))

    def _power(self, base: Expression, tree: Tree, depth: int) -> Expression:
        exponent = self._expression(tree, depth)
        if isinstance(exponent, Constant):
            self._check_degree(abs(float(exponent.value)), tree)
        return Operation("^", base, exponent)

    def _check_degree(self, degree: float, tree: Tree) -> None:
        if degree > MAX_DEGREE:
            problem = f"This degree is past the limit of {MAX_DEGREE}. Use a lower one."
            raise self.error(problem, tree, LimitError)

    def _call(self, call: Tree, depth: int) -> Expression:
        function = FUNCTIONS[call.value]
        if function in ("C", "poly", "offset", "Treatment", "Sum"):
            place = "inside C()" if function in _CODINGS else "as a term, on the right of ~"
            raise self.error(f"{call.value}() can only stand {place}.", call)
        if function == "I" and call.parts and call.parts[0].kind == "keyword":
            raise self.error("To compare, write ==, as in I(x == 1).", call.parts[0])
        if function == "power":
            given = self.arguments(call, "x", "exponent", required=2)
            return self._power(self._expression(given["x"], depth), given["exponent"], depth)
        given = self.arguments(call, "x", "base") if call.value == "log" else {}
        argument = (given or self.arguments(call, "x"))["x"]
        if function == "Q":
            if argument.kind != "text":
                raise self.error('Q() takes a name in quotes, as in Q("net gain").', argument)
            return Name(self.parser.name(argument.value, argument))
        if "base" in given:
            return self._logarithm(self._expression(argument, depth + 1), given["base"])
        node = self._expression(argument, depth)
        return node if function == "I" else Call(function, node)

    def _logarithm(self, node: Expression, tree: Tree) -> Expression:
        base = float(tree.value) if tree.kind == "number" else 0.0
        if base in (0, 1):
            raise self.error("The base of a logarithm is a positive number other than 1.", tree)
        if base in (2, 10):
            return Call(f"log{base:.0f}", node)
        return Operation("/", Call("log", node), Call("log", Constant(base)))

    def _poly(self, call: Tree) -> Expansion:
        given = self.arguments(call, "x", "degree", "raw", required=2)
        degree = whole_number(given["degree"])
        if not degree:
            raise self.error("The degree is a whole number, 1 or more.", given["degree"])
        self._check_degree(degree, given["degree"])
        raw = self.parser.typed(given["raw"]) if "raw" in given else "FALSE"
        is_raw = (_TRUTHS | {"T": True, "F": False}).get(raw)
        if is_raw is None:
            raise self.error("raw is TRUE or FALSE.", given["raw"])
        options = {"degree": degree, "raw": True} if is_raw else {"degree": degree}
        return Expansion("poly", self.column(given["x"]), degree, tuple(options.items()))

    def _factor(self, call: Tree) -> Factor:
        given = self.arguments(call, "x", "coding", "base")
        style, base = given.get("coding"), given.get("base")
        coding = _CODINGS.get(style.value) if style else "treatment"
        if coding is None:
            raise self.error(
                'The coding is "treatment" or "sum". For a base level, write C(g, base="b").',
                given["coding"],
            )
        if style and style.kind == "call":
            takes = ("reference",) if coding == "treatment" and not base else ()
            base = self.arguments(style, *takes, required=0).get("reference", base)
        if base and coding == "sum":
            raise self.error("Sum coding has no base level. Leave out one or the other.", base)
        return Factor(self.column(given["x"]), self._level(base) if base else None, coding)

    def _level(self, tree: Tree) -> str:
        if not tree.parts:
            return tree.value
        if tree[:2] == ("prefix", "-") and tree.parts[0].kind == "number":
            return f"-{tree.parts[0].value}"
        raise self.error('Put the base level in quotes, as in C(g, base="b").', tree)


def _prefixed(operator: str, node: Expression) -> Expression:
    if operator == "+":
        return node
    if operator == "!":
        return Operation("==", node, Constant(0.0))
    return Constant(0 - float(node.value)) if isinstance(node, Constant) else Call("negate", node)
