"""A linear hypothesis, from text such as `a = 0, 2*b - c = 1` to the R and r of Rβ = r."""

import math
import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from slopewise.errors import LimitError
from slopewise.formula.limits import MAX_TERMS
from slopewise.formula.names import SUM, Vocabulary, caseless
from slopewise.formula.syntax import Parser, Tree
from slopewise.formula.tokens import Source

Relation: TypeAlias = Literal["=", ">", "<"]
Linear: TypeAlias = dict[str | None, float]  # each coefficient's multiplier; None has the constant

_RELATIONS: dict[str, Relation] = {"=": "=", "==": "=", ">": ">", ">=": ">", "<": "<", "<=": "<"}
_GRAMMAR = frozenset((*_RELATIONS, *"+-*/(),"))
# statsmodels writes each restriction in brackets: (a = 0), (b = c).
_SIDE = r"(?:[^(),=]|\([^()]*\))*"
_BRACKETED = re.compile(rf"(^|,) ?\(({_SIDE}={_SIDE})\)(?= ?(?:,|$))")
_LINEAR = "A hypothesis is linear: coefficients can be added, and multiplied or divided by numbers."


@dataclass(frozen=True, slots=True, eq=False)
class Hypothesis:
    """`matrix @ params` stands in `relation` to `values`. A one-sided relation has one row."""

    matrix: NDArray[np.float64]  # a row for each restriction, a column for each coefficient
    values: NDArray[np.float64]
    relation: Relation
    labels: tuple[str, ...]


def _common_spelling(name: str) -> str:
    """A spelling that a coefficient's name shares with the ways that other tools write it."""
    name = re.sub(r"\s|\bnp\.|(?<=\[)T\.", "", name).replace("**", "^")
    name = re.sub(r"\bI\(([\w.]+\^[\d.]+)\)|\bC\(([^(),]+)\)", r"\1\2", name)
    name = re.sub(r"^(intercept|\(intercept\))$", "const", caseless(name))
    return ":".join(sorted(name.split(":")))


class _Coefficients(Vocabulary):
    noun = "coefficient"
    spellings = (*Vocabulary.spellings, _common_spelling)


def parse_hypothesis(text: str, names: tuple[str, ...]) -> Hypothesis:
    """Read restrictions, separated by commas, on the coefficients that have these names."""
    text = _BRACKETED.sub(r"\1 \2", text)
    parser = Parser(Source(text, _Coefficients(names), _GRAMMAR))
    rows: list[Linear] = []
    labels: list[str] = []
    relation: Relation = "="
    while not rows or parser.take(","):
        sides = [parser.expression(SUM)]
        while sign := parser.take(*_RELATIONS):
            if relation != "=" or (_RELATIONS[sign.value] != "=" and (rows or len(sides) > 1)):
                raise parser.error("A one-sided test takes one restriction. Test it alone.", sign)
            relation = _RELATIONS[sign.value]
            sides.append(parser.expression(SUM))
        if relation != "=" and rows:
            raise parser.error("A one-sided test takes one restriction. Test it alone.", sides[0])
        last = sides.pop() if len(sides) > 1 else None
        if len(rows) + len(sides) > MAX_TERMS:
            problem = f"There are more restrictions than the limit of {MAX_TERMS:,}. Test fewer."
            raise parser.error(problem, sides[-1], LimitError)
        rows += [_restriction(parser, side, last) for side in sides]
        target = parser.typed(last) if last else "0"
        labels += [f"{parser.typed(side)} {relation} {target}" for side in sides]
    if parser.next.kind != "end":
        raise parser.unexpected("=, >, <, a comma or an operator")

    matrix, values = np.zeros((len(rows), len(names))), np.zeros(len(rows))
    position = {name: j for j, name in enumerate(names)}
    for i, row in enumerate(rows):
        for name, multiplier in row.items():
            if name is None:
                values[i] -= multiplier
            else:
                matrix[i, position[name]] += multiplier
    return Hypothesis(matrix, values, relation, tuple(labels))


def _restriction(parser: Parser, left: Tree, right: Tree | None) -> Linear:
    """The left side less the right, which is 0 if there is none."""
    row = _linear(parser, left)
    if right:
        _add(row, _linear(parser, right), -1)
    whole = left._replace(end=(right or left).end)
    if not all(map(math.isfinite, row.values())):
        raise parser.error("The numbers here are too large.", whole)
    if not any(multiplier for name, multiplier in row.items() if name is not None):
        raise parser.error("This restricts no coefficient, so it cannot be tested.", whole)
    return row


def _linear(parser: Parser, tree: Tree) -> Linear:
    match tree.kind, tree.value:
        case "number", digits:
            return {None: float(digits)}
        case (("word" | "name" | "text"), typed):
            return {parser.name(typed, tree, _LINEAR if "(" in typed else ""): 1.0}
        case ("group", _) | ("prefix", "+"):
            return _linear(parser, tree.parts[0])
        case "prefix", "-":
            return _add({}, _linear(parser, tree.parts[0]), -1)
        case "chain", ("+" | "-"):
            total = _linear(parser, tree.parts[0])
            for sign, part in zip(tree.operators, tree.parts[1:]):
                _add(total, _linear(parser, part), 1 if sign.value == "+" else -1)
            return total
        case "chain", ("*" | "/"):
            return _product(parser, tree)
    return {parser.name(parser.typed(tree), tree, "" if tree.value == ":" else _LINEAR): 1.0}


def _product(parser: Parser, chain: Tree) -> Linear:
    left = _linear(parser, chain.parts[0])
    for operator, part in zip(chain.operators, chain.parts[1:]):
        right = _linear(parser, part)
        if operator.value == "*" and left.keys() == {None}:
            left, right = right, left
        if right.keys() != {None}:
            raise parser.error(_LINEAR, operator)
        if operator.value == "*":
            left = _add({}, left, right[None])
        elif right[None]:
            left = {name: multiplier / right[None] for name, multiplier in left.items()}
        else:
            raise parser.error("This divides by zero.", part)
    return left


def _add(total: Linear, part: Linear, times: float) -> Linear:
    for name, multiplier in part.items():
        total[name] = total.get(name, 0.0) + times * multiplier
    return total
