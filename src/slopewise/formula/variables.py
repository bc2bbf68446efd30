"""Read a tree as arithmetic, as is done for the response and for a function's arguments."""

import math
import re
from difflib import get_close_matches
from typing import Literal

from slopewise.errors import LimitError, Note, SlopewiseError
from slopewise.formula.limits import MAX_DEGREE, MAX_OPERATIONS, MAX_SHIFT
from slopewise.formula.names import COMPARISON, PRECEDENCE, SHIFTS, describe
from slopewise.formula.options import OPTIONS, TRUTHS, OptionReader, basis_size
from slopewise.formula.syntax import MEMBERSHIP, Parser, Tree, unbracketed
from slopewise.formula.terms import (
    Call,
    Constant,
    Expansion,
    Expression,
    Factor,
    Missing,
    Name,
    Node,
    Operation,
    columns_in,
)

BASES = ("poly", "ns", "bs")
_MATHS = ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "sin", "cos", "asinh")
_ROUNDING = ("floor", "ceiling", "round")
_ACROSS_COLUMNS = ("rowmean", "pmin", "pmax")
_DOCUMENTED = (
    *(*_MATHS, *_ROUNDING, *_ACROSS_COLUMNS, "ifelse", "is.na", "cut", "center", "scale"),
    *(*SHIFTS, *BASES, "offset", "C", "I", "Q"),
)
_SPELT_IN_FIXEST = {
    "l": "lag(x, 1)",
    "f": "lead(x, 1)",
    "d": "diff(x, 1)",
    "i": "treated:C(period, base=-1)",
}
# What Stata's prefixes and fixest's slopes are here. The last group is a column.
_NAMED_ELSEWHERE = {
    r"[Ll](\d+)\.(.+)": r"lag(\2, \1)",
    r"[Ff](\d+)\.(.+)": r"lead(\2, \1)",
    r"[Ll]\.(.+)": r"lag(\1)",
    r"[Ff]\.(.+)": r"lead(\1)",
    r"[Dd]\.(.+)": r"diff(\1)",
    r"i\.(.+)": r"C(\1)",
    r"i?b(\d+)\.(.+)": r"C(\2, base=\1)",
    r"(\w+)\[(.+)\]": r"y ~ x + C(\1):\2 | \1",
}
# Every spelling of a function, and the function that it means.
FUNCTIONS = {
    **{name: name for name in (*_DOCUMENTED, "Treatment", "Sum", "c")},
    **{f"{module}.{name}": name for module in ("np", "numpy") for name in (*_MATHS, "power")},
    **{f"np.{name}": name for name in ("floor", "round")},
    "np.ceil": "ceiling",
    "np.arcsinh": "asinh",
    "np.where": "ifelse",
    "factor": "C",
    "as.factor": "C",
}
_CODINGS: dict[str, Literal["treatment", "sum"]] = {
    **dict.fromkeys(("treatment", "Treatment", "contr.treatment"), "treatment"),
    **dict.fromkeys(("sum", "Sum", "contr.sum"), "sum"),
}
_CONSTANTS = {**TRUTHS, "Inf": math.inf, "pi": math.pi, "np.pi": math.pi}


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
        self.reader = OptionReader(parser)

    def variable(self, tree: Tree) -> Node:
        if function_of(tree) == "C":
            return self._factor(tree)
        return self._basis(tree) if function_of(tree) in BASES else self.column(tree)

    def column(self, tree: Tree, depth: int = 0) -> Expression:
        """An expression that varies by row. A lone number can only be a name, such as 2020."""
        matches = self.parser.source.vocabulary.matches
        # Where columns are numbered 0, 1, 2, the 1 of `y ~ 1 + 2` would pass for the intercept.
        is_numeral = tree.kind == "number" and matches(tree.value) and not matches("1")
        if is_numeral or tree.kind == "word":
            return self._name(tree)
        node = self._expression(tree, depth)
        if not columns_in(node):
            raise self.error("formula.no_column", tree)
        return node

    def arguments(self, call: Tree, *names: str, required: int = 1) -> dict[str, Tree]:
        """A call's arguments by name, whether they were given by name or by position."""
        given: dict[str, Tree] = {}
        takes = list(names) or Note("formula.no_arguments")
        for argument in sorted(call.parts, key=lambda part: part.kind != "keyword"):
            free = [name for name in names if name not in given]
            if argument.kind == "keyword" and argument.value in free:
                given[argument.value] = argument.parts[0]
            elif argument.kind != "keyword" and free:
                given[free[0]] = argument
            else:
                raise self.error(
                    "formula.extra_argument", argument, function=call.value, names=takes
                )
        if any(name not in given for name in names[:required]):
            raise self.error("formula.missing_argument", call, function=call.value, names=takes)
        return given

    def _expression(self, tree: Tree, depth: int) -> Expression:
        if depth > MAX_OPERATIONS:
            raise self.error("formula.too_much_arithmetic", tree, LimitError, limit=MAX_OPERATIONS)
        tree = unbracketed(tree)
        match tree.kind:
            case "number":
                return Constant(float(tree.value))
            case "text":
                raise self.error("formula.quoted_text", tree)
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
            raise self.error("formula.misplaced_dot", tree)
        vocabulary = self.parser.source.vocabulary
        if tree.kind == "word" and not vocabulary.matches(tree.value):
            if tree.value == "NA":
                raise self.error("prepare.na_compared", tree)
            for pattern, here in _NAMED_ELSEWHERE.items():
                found = re.fullmatch(pattern, tree.value)
                if found and vocabulary.matches(found.groups()[-1]):
                    spelling = found.expand(here)
                    raise self.error("prepare.named_here", tree, name=tree.value, here=spelling)
            called = re.match(r"([A-Za-z_][\w.]*)\s*\(", tree.value)
            bracketed = [name for name in vocabulary.names if "(" in name]
            if called and not get_close_matches(tree.value, bracketed):  # as in "dose (mg)"
                raise self._no_function(called[1], tree)
        return Name(self.parser.name(tree.value, tree))

    def _no_function(self, name: str, tree: Tree) -> SlopewiseError:
        at = tree._replace(end=tree.start + len(name))
        if name in _SPELT_IN_FIXEST:
            return self.error("prepare.spelt_here", at, name=name, here=_SPELT_IN_FIXEST[name])
        if near := get_close_matches(name.lower(), _DOCUMENTED, 1, cutoff=0.75):
            return self.error("prepare.misspelt_function", at, name=name, near=near[0])
        return self.error("prepare.no_function", at, name=name, known=_DOCUMENTED)

    def _chain(self, tree: Tree, depth: int) -> Expression:
        if tree.value in MEMBERSHIP and len(tree.parts) == 2:
            choices = tuple(map(Constant, self.reader.values(tree.parts[1])))
            member = Call("%in%", self.column(tree.parts[0], depth), choices)
            return _prefixed("!", member) if tree.value == "not in" else member
        if tree.value in (":", "%in%"):
            raise self.error("formula.joins_terms", tree.operators[0], operator=tree.value)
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
            raise self.error("formula.chained_comparison", tree.operators[1])
        left, right = tree.parts
        if right.kind == "text":
            return Operation(tree.value, self.column(left, depth), Constant(right.value))
        if left.kind == "text":
            return Operation(tree.value, Constant(left.value), self.column(right, depth))
        return Operation(tree.value, self._expression(left, depth), self._expression(right, depth))

    def _power(self, base: Expression, tree: Tree, depth: int) -> Expression:
        exponent = self._expression(tree, depth)
        if isinstance(exponent, Constant) and abs(float(exponent.value)) > MAX_DEGREE:
            raise self.error("formula.degree_too_high", tree, LimitError, limit=MAX_DEGREE)
        return Operation("^", base, exponent)

    def _call(self, call: Tree, depth: int) -> Expression:
        function = FUNCTIONS[call.value]
        if function == "c":
            raise self.error("prepare.list_misplaced", call)
        if function in (*BASES, "C", "offset", "Treatment", "Sum"):
            key = "formula.only_in_factor" if function in _CODINGS else "formula.only_as_term"
            raise self.error(key, call, function=call.value)
        if function == "I" and call.parts and call.parts[0].kind == "keyword":
            raise self.error("formula.single_equals", call.parts[0])
        if function == "ifelse":
            given = self.arguments(call, "test", "yes", "no", required=3)
            branches = (self._branch(given[name], depth) for name in ("yes", "no"))
            return Call(function, self._expression(given["test"], depth), tuple(branches))
        if function in SHIFTS:
            return self._shift(function, call, depth)
        if function in _ACROSS_COLUMNS:
            return self._across_columns(function, call, depth)
        if function in OPTIONS:
            given = self.arguments(call, "x", *OPTIONS[function], required=1 + (function == "cut"))
            options = self.reader.options(function, given)
            return Call(function, self._expression(given["x"], depth), options=options)
        if function == "power":
            given = self.arguments(call, "x", "exponent", required=2)
            return self._power(self._expression(given["x"], depth), given["exponent"], depth)
        given = self.arguments(call, "x", "base") if call.value == "log" else {}
        argument = (given or self.arguments(call, "x"))["x"]
        if function == "Q":
            if argument.kind != "text":
                raise self.error("formula.unquoted_name", argument)
            return Name(self.parser.name(argument.value, argument))
        if "base" in given:
            return self._logarithm(self._expression(argument, depth + 1), given["base"])
        node = self._expression(argument, depth)
        return node if function == "I" else Call(function, node)

    def _shift(self, function: str, call: Tree, depth: int) -> Expression:
        given = self.arguments(call, "x", "k")
        argument, periods = self.column(given["x"], depth), 1
        if "k" in given:
            tree = unbracketed(given["k"])
            is_negative = tree[:2] == ("prefix", "-")
            size = whole_number(tree.parts[0] if is_negative else tree)
            if size is None or size > MAX_SHIFT or (function == "diff" and not size):
                raise self.error("time.bad_shift", tree, function=function)
            periods = -size if is_negative else size
        shift = Call(function, argument, options=(("k", periods),) * (periods != 1))
        if (name := describe(shift)) in self.parser.source.vocabulary.names:
            raise self.error("time.shift_is_column", call, name=name)
        return Name(name, shift) if periods else argument

    def _logarithm(self, node: Expression, tree: Tree) -> Expression:
        base = float(tree.value) if tree.kind == "number" else 0.0
        if base in (0, 1):
            raise self.error("formula.bad_logarithm", tree)
        if base in (2, 10):
            return Call(f"log{base:.0f}", node)
        return Operation("/", Call("log", node), Call("log", Constant(base)))

    def _branch(self, tree: Tree, depth: int) -> Expression:
        """What ifelse() chooses, which may also be text or NA."""
        if tree.kind == "text":
            return Constant(tree.value)
        if tree[:2] == ("word", "NA") and "NA" not in self.parser.source.vocabulary.names:
            return Missing()
        return self._expression(tree, depth)

    def _across_columns(self, function: str, call: Tree, depth: int) -> Call:
        keywords = tuple(part for part in call.parts if part.kind == "keyword")
        given = self.arguments(call._replace(parts=keywords), *OPTIONS[function], required=0)
        options = self.reader.options(function, given)
        items = [self._expression(part, depth) for part in call.parts if part.kind != "keyword"]
        if len(items) < (least := dict(options).get("min", 1)):
            raise self.error("prepare.too_few_items", call, least=least)
        return Call(function, items[0], tuple(items[1:]), options)

    def _basis(self, call: Tree) -> Expansion:
        function = FUNCTIONS[call.value]
        given = self.arguments(call, "x", *OPTIONS[function], required=1 + (function == "poly"))
        options = self.reader.options(function, given)
        return Expansion(function, self.column(given["x"]), basis_size(function, options), options)

    def _factor(self, call: Tree) -> Factor:
        given = self.arguments(call, "x", "coding", "base")
        style, base = given.get("coding"), given.get("base")
        coding = _CODINGS.get(style.value) if style else "treatment"
        if coding is None:
            raise self.error("formula.bad_coding", given["coding"])
        if style and style.kind == "call":
            takes = ("reference",) if coding == "treatment" and not base else ()
            base = self.arguments(style, *takes, required=0).get("reference", base)
        if base and coding == "sum":
            raise self.error("formula.sum_with_base", base)
        return Factor(self.column(given["x"]), self._level(base) if base else None, coding)

    def _level(self, tree: Tree) -> str:
        if not tree.parts:
            return tree.value
        if tree[:2] == ("prefix", "-") and tree.parts[0].kind == "number":
            return f"-{tree.parts[0].value}"
        raise self.error("formula.unquoted_base", tree)


def _prefixed(operator: str, node: Expression) -> Expression:
    if operator == "+":
        return node
    if operator == "!":
        return Operation("==", node, Constant(0.0))
    return Constant(0 - float(node.value)) if isinstance(node, Constant) else Call("negate", node)
