"""A hypothesis, from text such as `a = 0, 2*b - c = 1` to the R and r of Rβ = r.

A restriction that is not linear, such as `a / b = 1`, is replaced by its tangent at the estimates.
That is the delta method.
"""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from slopewise.errors import FormulaError, LimitError
from slopewise.formula.limits import MAX_TERMS
from slopewise.formula.names import SUM, Vocabulary, caseless
from slopewise.formula.syntax import Parser, Tree, unbracketed
from slopewise.formula.tangents import FUNCTIONS, Tangent
from slopewise.formula.tokens import Lexer

Relation: TypeAlias = Literal["=", ">", "<"]
# The multiplier of each coefficient and of each part that is not linear. None has the constant.
Linear: TypeAlias = dict[str | Tangent | None, float]

_RELATIONS: dict[str, Relation] = {"=": "=", "==": "=", ">": ">", ">=": ">", "<": "<", "<=": "<"}
_GRAMMAR = frozenset((*_RELATIONS, *"+-*/(),"))
# statsmodels writes each restriction in brackets: (a = 0), (b = c).
_SIDE = r"(?:[^(),=]|\([^()]*\))*"
_BRACKETED = re.compile(rf"(^|,) ?\(({_SIDE}={_SIDE})\)(?= ?(?:,|$))")


@dataclass(frozen=True, slots=True, eq=False)
class Hypothesis:
    """`matrix @ params` stands in `relation` to `values`. A one-sided relation has one row.

    Where a restriction is not linear, its row is its gradient, and `curved` has its own value.
    """

    matrix: NDArray[np.float64]  # a row for each restriction, a column for each coefficient
    values: NDArray[np.float64]
    relation: Relation
    labels: tuple[str, ...]
    curved: Mapping[int, float] = field(default_factory=dict)
    divisors: Mapping[str, Tangent] = field(default_factory=dict)  # by the text that was typed


def _common_spelling(name: str) -> str:
    """A spelling that a coefficient's name shares with the ways that other tools write it."""
    name = re.sub(r"\s|\bnp\.|(?<=\[)T\.", "", name).replace("**", "^")
    name = re.sub(r"\bI\(([\w.]+\^[\d.]+)\)|\b(?:C|factor)\(([^(),]+)\)", r"\1\2", name)
    name = re.sub(r"^(intercept|\(intercept\))$", "const", caseless(name))
    return ":".join(sorted(name.split(":")))


class _CoefficientNames(Vocabulary):
    noun = "coefficient"
    spellings = (*Vocabulary.spellings, _common_spelling)


def named(typed: str, names: tuple[str, ...]) -> list[str]:
    """The names that some text could mean, in any tool's spelling of a term or coefficient."""
    return _CoefficientNames(names).matches(typed)


def parse_hypothesis(
    text: str, names: tuple[str, ...], params: NDArray[np.float64] | None = None
) -> Hypothesis:
    """Read restrictions, separated by commas, on the coefficients that have these names.

    They must be linear unless the estimates are given.
    """
    text = _BRACKETED.sub(r"\1 \2", text)
    parser = Parser(Lexer(text, _CoefficientNames(names), _GRAMMAR, FUNCTIONS))
    reader = _SideReader(parser, names, params)
    rows: list[tuple[Tangent, float, bool]] = []
    labels: list[str] = []
    relation: Relation = "="
    while not rows or parser.take(","):
        sides = [parser.expression(SUM)]
        while sign := parser.take(*_RELATIONS):
            if relation != "=" or (_RELATIONS[sign.value] != "=" and (rows or len(sides) > 1)):
                raise parser.error("formula.one_sided", sign)
            relation = _RELATIONS[sign.value]
            sides.append(parser.expression(SUM))
        if relation != "=" and rows:
            raise parser.error("formula.one_sided", sides[0])
        last = sides.pop() if len(sides) > 1 else None
        if len(rows) + len(sides) > MAX_TERMS:
            raise parser.error(
                "formula.too_many_restrictions", sides[-1], LimitError, limit=MAX_TERMS
            )
        rows += [reader.restriction(side, last) for side in sides]
        target = parser.typed(last) if last else "0"
        labels += [f"{parser.typed(side)} {relation} {target}" for side in sides]
    if parser.next.kind != "end":
        raise parser.unexpected("formula.wanted.relation")

    tangents, values, is_curved = zip(*rows)
    matrix = np.array([tangent.gradient for tangent in tangents])
    curved = {i: float(tangents[i].value) for i in np.flatnonzero(is_curved).tolist()}
    return Hypothesis(matrix, np.array(values), relation, tuple(labels), curved, reader.divisors)


class _SideReader:
    """Turns each side of a hypothesis into a linear combination of the coefficients."""

    def __init__(
        self, parser: Parser, names: tuple[str, ...], params: NDArray[np.float64] | None
    ) -> None:
        self.parser, self.must_be_linear = parser, params is None
        self.params = np.zeros(len(names)) if params is None else np.nan_to_num(params)
        self.places = {name: j for j, name in enumerate(names)}
        self.divisors: dict[str, Tangent] = {}

    @np.errstate(all="ignore")
    def restriction(self, left: Tree, right: Tree | None) -> tuple[Tangent, float, bool]:
        """What is estimated, its value under the null hypothesis, and whether it is curved."""
        first = self._linear(left)
        second: Linear = self._linear(right) if right else {None: 0.0}
        row, whole = _add(dict(first), second, -1), left._replace(end=(right or left).end)
        if not all(map(math.isfinite, row.values())):
            raise self.parser.error("formula.huge_numbers", whole)
        if not any(multiplier for key, multiplier in row.items() if key is not None):
            raise self.parser.error("formula.restricts_nothing", whole)
        if not any(isinstance(key, Tangent) for key in row):
            value = 0.0 - row.pop(None, 0.0)
            return self._tangent(row), value, False
        # Numbers stay within a curved side, so that `b / a - 1 = 0` estimates the lift itself.
        value = second[None] if _is_number(second) else 0.0
        tangent = self._tangent(first if _is_number(second) else row)
        if not tangent.gradient.any():
            raise FormulaError("delta.flat", text=self.parser.typed(whole))
        return self._checked(tangent, whole), value, True

    def _linear(self, tree: Tree) -> Linear:
        match tree.kind, tree.value:
            case "number", digits:
                return {None: float(digits)}
            case (("word" | "name" | "text"), typed):
                return {self.parser.name(typed, tree): 1.0}
            case ("group", _) | ("prefix", "+"):
                return self._linear(tree.parts[0])
            case "prefix", "-":
                return _add({}, self._linear(tree.parts[0]), -1)
            case "chain", ("+" | "-"):
                total = self._linear(tree.parts[0])
                for sign, part in zip(tree.operators, tree.parts[1:]):
                    _add(total, self._linear(part), 1 if sign.value == "+" else -1)
                return total
            case "chain", ("*" | "/"):
                return self._product(tree)
            case "chain", "^":
                return self._curve(Tangent.to_the, tree, *map(self._linear, tree.parts))
            case "call", name if len(tree.parts) == 1:
                through = partial(Tangent.through, name=name)
                return self._curve(through, tree, self._linear(tree.parts[0]))
        return {self.parser.name(self.parser.typed(tree), tree): 1.0}

    def _product(self, chain: Tree) -> Linear:
        left = self._linear(chain.parts[0])
        for operator, part in zip(chain.operators, chain.parts[1:]):
            right, so_far = self._linear(part), chain._replace(end=part.end)
            if operator.value == "*" and _is_number(left):
                left, right = right, left
            if operator.value == "*" and _is_number(right):
                left = _add({}, left, right[None])
            elif operator.value == "*":
                left = self._curve(Tangent.times, so_far, left, right)
            elif not _is_number(right):
                left = self._curve(Tangent.over, so_far, left, right)
                self.divisors[self.parser.typed(unbracketed(part))] = self._tangent(right)
            elif right[None]:
                left = {key: multiplier / right[None] for key, multiplier in left.items()}
            else:
                raise self.parser.error("formula.zero_divisor", part)
        return left

    def _curve(self, function: Callable[..., Tangent], tree: Tree, *parts: Linear) -> Linear:
        is_number = all(map(_is_number, parts))
        if self.must_be_linear and not is_number:
            raise FormulaError("delta.not_linear", text=self.parser.typed(tree))
        tangent = self._checked(function(*map(self._tangent, parts)), tree)
        return {None: float(tangent.value)} if is_number else {tangent: 1.0}

    def _tangent(self, row: Linear) -> Tangent:
        value, gradient = np.float64(row.get(None, 0.0)), np.zeros(len(self.params))
        for key, multiplier in row.items():
            if isinstance(key, Tangent):
                value += multiplier * key.value
                gradient += multiplier * key.gradient
            elif key is not None:
                value += multiplier * self.params[self.places[key]]
                gradient[self.places[key]] += multiplier
        return Tangent(value, gradient)

    def _checked(self, tangent: Tangent, tree: Tree) -> Tangent:
        if not (np.isfinite(tangent.value) and np.isfinite(tangent.gradient).all()):
            raise FormulaError("delta.undefined", text=self.parser.typed(tree))
        return tangent


def _is_number(row: Linear) -> bool:
    return row.keys() == {None}


def _add(total: Linear, part: Linear, times: float) -> Linear:
    for key, multiplier in part.items():
        total[key] = total.get(key, 0.0) + times * multiplier
    return total
