"""Names in both directions: from what was typed to a column, and from a node back to text."""

import math
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from slopewise.errors import DataError, FormulaError, LimitError, Note, Phrase
from slopewise.formula.limits import MAX_TERMS
from slopewise.formula.terms import (
    BasisColumn,
    Call,
    CallOptions,
    Constant,
    Expansion,
    Expression,
    Factor,
    Formula,
    Missing,
    Name,
    Node,
    Operation,
    Term,
    Variable,
)
from slopewise.sources.names import NameIndex
from slopewise.sources.names import caseless as caseless
from slopewise.sources.names import composed as composed
from slopewise.sources.names import enclose as enclose
from slopewise.sources.names import quote as quote

# How tightly each operator binds, as in R.
COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM = 3, 4, 5, 8, 9, 10
PRECEDENCE = {
    "|": 1,
    "&": 2,
    **dict.fromkeys(("<", "<=", ">", ">=", "==", "!=", "in", "not in"), COMPARISON),
    **dict.fromkeys("+-", SUM),
    **dict.fromkeys("*/", PRODUCT),
    "%in%": 6,
    ":": 7,
    "^": POWER,
}

SHIFTS = ("lag", "lead", "diff")

# These options are written without their names.
_BY_POSITION = {
    ("poly", "degree"),
    ("cut", "breaks"),
    ("round", "digits"),
    *[(name, "k") for name in SHIFTS],
}


class Vocabulary(NameIndex):
    """The names that a text may use, with errors that help to find the one meant."""

    noun = "column"

    def resolve(self, typed: str) -> str:
        """The one name that matches what was typed, or an error that offers the nearest."""
        found = self.matches(typed)
        if len(found) == 1:
            return found[0]
        if not found:
            shown = typed if len(typed) <= 200 else f"{typed[:200]}..."
            error = FormulaError(f"formula.{self.noun}.unknown", name=repr(shown))
            raise self._with_nearest(error, typed)
        if len(set(found)) == 1:
            raise DataError(f"formula.{self.noun}.repeated", count=len(found), name=repr(found[0]))
        raise FormulaError(f"formula.{self.noun}.ambiguous", name=repr(typed), names=_either(found))

    def _with_nearest(self, error: FormulaError, typed: str) -> FormulaError:
        from difflib import get_close_matches

        def letters(name: str) -> str:  # splits Hangul syllables, so that one typo is a near miss
            return unicodedata.normalize("NFD", name[:100]).lower()

        spelled = {letters(name): name for name in self.names}
        if near := get_close_matches(letters(typed), spelled):
            return error.then("formula.did_you_mean", names=_either([spelled[key] for key in near]))
        if not self.names:
            return error.then(f"formula.{self.noun}.none")
        names, more = [repr(name) for name in self.names[:12]], len(self.names) - 12
        listed = Note("formula.and_more", {"names": names, "count": more}) if more > 0 else names
        return error.then(f"formula.{self.noun}.known", names=listed)


def _either(names: Sequence[str]) -> Phrase:
    if len(names) == 1:
        return repr(names[0])
    return Note("formula.either", {"first": repr(names[0]), "second": _either(names[1:])})


def resolve(name: str, names: Sequence[str]) -> str:
    """The column meant by `name`: exactly, else across NFC and NFD, else across letter case."""
    return Vocabulary(names).resolve(name)


def describe(node: Node, spell: Callable[[str], str] = str) -> str:
    """A node as text, with only the brackets that it needs. `spell` writes the columns' names."""
    return _text_and_precedence(node, spell)[0]


def _text_and_precedence(node: Node, spell: Callable[[str], str]) -> tuple[str, int]:
    """The node's text, and the precedence of its outermost operator."""

    def part(child: Expression, at_least: int = 0) -> str:
        text, precedence = _text_and_precedence(child, spell)
        return text if precedence >= at_least else f"({text})"

    match node:
        case Name(_, Call() as shift):
            return _text_and_precedence(shift, spell)
        case Name(name):
            return spell(name), ATOM
        case Constant(str(level)):
            return enclose(level, '"'), ATOM
        case Constant(math.pi):
            return "pi" if spell is str else "np.pi", ATOM  # a column may be called pi
        case Constant(value):
            text = repr(value).removesuffix(".0").replace("e+", "e").replace("inf", "Inf")
            return text, SIGN if text.startswith("-") else ATOM
        case Call("negate", argument):
            return f"-{part(argument, POWER)}", SIGN
        case Missing():
            return "NA", ATOM
        case Call("%in%", argument, choices):
            listed = ", ".join(map(part, choices))
            return f"{part(argument, ATOM)} %in% c({listed})", PRECEDENCE["%in%"]
        case Call(function, argument, others, options):
            arguments = ", ".join(map(part, (argument, *others)))
            return f"{function}({arguments}{_options_text(function, options)})", ATOM
        case Operation("/", Call("log", argument), Call("log", Constant(float(base)))) if (
            base > 0 and base not in (1, 2, 10)
        ):
            return f"log({part(argument)}, {part(Constant(base))})", ATOM
        case Operation("==", Call("%in%" | "is.na") as condition, Constant(0.0)):
            return f"!{part(condition, ATOM)}", COMPARISON
        case Operation("^", left, right):
            return f"{part(left, ATOM)}^{part(right, SIGN)}", POWER
        case Operation(operator, left, right):
            precedence = PRECEDENCE[operator]
            first = part(left, precedence + (precedence == COMPARISON))
            return f"{first} {operator} {part(right, precedence + 1)}", precedence
        case Expansion(function, argument, _, options):
            return f"{function}({part(argument)}{_options_text(function, options)})", ATOM
        case BasisColumn(expansion, number):
            return f"{describe(expansion, spell)}[{number}]", ATOM
        case Factor(argument, level, coding):
            base_level = "" if level is None else f", base={part(Constant(level))}"
            sum_coding = ', coding="sum"' if coding == "sum" else ""
            return f"C({part(argument)}{base_level}{sum_coding})", ATOM


def _options_text(function: str, options: CallOptions) -> str:
    return "".join(
        f", {'' if (function, name) in _BY_POSITION else f'{name}='}{_value_text(value)}"
        for name, value in options
    )


def _value_text(value: Any) -> str:
    if isinstance(value, tuple):
        return f"c({', '.join(map(_value_text, value))})"
    return str(value).upper() if isinstance(value, bool) else describe(Constant(value))


def variable_of(node: Node, spell: Callable[[str], str] = quote) -> Variable:
    """A node with its label and its source. Arithmetic is wrapped in I()."""

    def as_term(node: Node, spell: Callable[[str], str]) -> str:
        text, precedence = _text_and_precedence(node, spell)
        return text if precedence == ATOM else f"I({text})"

    shown = node.argument if isinstance(node, Factor) else node
    return Variable(node, as_term(shown, str), as_term(node, spell))


def formula_of(response: str, predictors: Sequence[str], intercept: bool = True) -> Formula:
    """The formula of one column on others, with no text to parse."""
    if len(predictors) > MAX_TERMS:
        raise LimitError("formula.too_many_predictors", count=len(predictors), limit=MAX_TERMS)
    if not predictors and not intercept:
        raise FormulaError("formula.no_predictors")
    names = (response, *predictors)
    if len(set(names)) < len(names):
        vocabulary = Vocabulary(names)
        for name in names:
            vocabulary.resolve(name)  # refuses the repeated one
    outcome, *variables = (Variable(Name(name), name, quote(name)) for name in names)
    return Formula(outcome, tuple(Term((variable,)) for variable in variables), intercept)
