"""What a coefficient compares, when the model has interactions.

A coefficient is given a meaning only if it is exactly that difference between rows of the design.
So the meaning holds under any coding, with or without the main effects or an intercept.
"""

import math
from collections.abc import Iterable, Mapping
from functools import reduce
from itertools import islice, product
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from slopewise.design.levels import cell_grids
from slopewise.design.plan import pieces_of
from slopewise.formula.terms import Factor, Term, Variable, columns_in
from slopewise.inference.estimate import Estimate
from slopewise.inference.prediction.linear_forms import linear_forms
from slopewise.inference.prediction.predictor import Predictor
from slopewise.inference.variables import base_of
from slopewise.numerics.lanes import Floats

# A number's value, or the place of a factor's level. None averages over a factor's levels.
VariableValues: TypeAlias = Mapping[Variable, int | None]


class Condition(NamedTuple):
    """A value at which a variable is held."""

    name: str
    value: str | None  # None for the average over a factor's levels
    is_outside: bool = False  # of the range of the data


class Meaning(NamedTuple):
    """A slope or a difference of two levels, or else the reason why a coefficient is neither.

    It is `entangled` if its variable also enters other columns, as x does beside x², and `tied` if
    it carries a dropped column. `coded` and `product` are any other column of a factor, or of an
    interaction.
    """

    kind: Literal["slope", "level", "entangled", "tied", "coded", "product"]
    variable: str = ""
    level: str = ""
    base: str = ""
    where: tuple[Condition, ...] = ()  # it holds only here
    against: tuple[Condition, ...] = ()  # if any, it is the value at `where` less the value here
    per: str = ""  # the number, if it is one, that is 1 at `where` and 0 at `against`


class GroupLine(NamedTuple):
    """A group's intercept, then its slope if it has one: as multiples of the coefficients."""

    where: tuple[Condition, ...]
    multiples: Floats
    estimates: Floats


def meaning_of(estimate: Estimate, column: int) -> Meaning:
    """What a coefficient means. The column must have been estimated, and not be the intercept."""
    plan = estimate.plan
    term = term_of(estimate, column)
    if any(is_entangled(estimate, variable) for variable in term.variables):
        return Meaning("entangled", term.label)
    focal, *others = sorted(term.variables, key=lambda variable: variable in plan.factors)
    own = _values_in(estimate, term, column)
    partners = [v for t in plan.formula.terms if focal in t.variables for v in t.variables]
    origin = {v: _origin(estimate, v) for v in partners if v != focal}
    here = origin | {variable: own[variable] for variable in others}
    ends = own[focal], _origin(estimate, focal)

    def step(at: VariableValues) -> Floats:
        high, low = (_raw_row(estimate, {**at, focal: end}) for end in ends)
        return high - low

    found = Meaning("slope", focal.label, where=_conditions(estimate, here))
    if focal in plan.factors or plan.is_boolean(focal):
        level, base = (_condition(estimate, focal, end).value or "" for end in ends)
        found = found._replace(kind="level", level=level, base=base)
    candidates = [(found, step(here))] * all(variable in plan.factors for variable in others)
    if len(others) == 1:
        gap = found._replace(against=_conditions(estimate, origin))
        if others[0] not in plan.factors:
            gap = gap._replace(per=others[0].label)
        candidates.append((gap, step(here) - step(origin)))
    unit = np.arange(len(estimate.params)) == column
    for meaning, raw in candidates:
        if ends[1] is not None and np.allclose(_coded(estimate, raw), unit):
            is_tied = len(estimate.dropped) and np.isnan(_estimates(estimate, [raw])[0])
            return Meaning("tied", term.label) if is_tied else meaning
    return Meaning("product" if others else "coded", term.label)


def group_lines(estimate: Estimate, term: Term, most: int) -> tuple[str, list[GroupLine]]:
    """The name of an interaction's first number, and a line in it for each cell of its factors.

    Every other variable is at 0 or at its base level. With no number, a cell has only its mean.
    """
    plan, layout = estimate.plan, estimate.layout
    factors = [variable for variable in term.variables if variable in plan.factors]
    along = [variable for variable in term.variables if variable not in factors][:1]
    if not factors or any(is_entangled(estimate, variable) for variable in term.variables):
        return "", []
    lines = []
    places = [range(len(layout[plan.factors.index(each)].values)) for each in factors]
    for cell in islice(product(*places), most):
        at = dict(zip(factors, cell))
        start = _raw_row(estimate, at)
        rows = [start, *(_raw_row(estimate, {**at, x: 1}) - start for x in along)]
        multiples = np.array([_coded(estimate, row) for row in rows])
        lines.append(GroupLine(_conditions(estimate, at), multiples, _estimates(estimate, rows)))
    return "".join(variable.label for variable in along), lines


def term_of(estimate: Estimate, column: int) -> Term:
    return next(term for term, span in estimate.spans.items() if column in span)


def is_entangled(estimate: Estimate, variable: Variable) -> bool:
    """Whether a variable has several columns, or reads the same data as another variable."""
    plan = estimate.plan
    others = [v.node for t in plan.formula.terms for v in t.variables if v != variable]
    raw = plan.preparation.raw_columns
    is_shared = not set(raw(columns_in(variable.node))).isdisjoint(raw(columns_in(*others)))
    return is_shared or (variable not in plan.factors and len(pieces_of(variable)) > 1)


def _origin(estimate: Estimate, variable: Variable) -> int | None:
    """The value at which a variable's own columns are zero. None is the average of its levels."""
    node = variable.node
    is_averaged = isinstance(node, Factor) and node.coding == "sum" and node.base is None
    return None if is_averaged else base_of(estimate, variable)


def _values_in(estimate: Estimate, term: Term, column: int) -> dict[Variable, int]:
    """Values of a term's variables at which one of its columns is 1."""
    plan, layout, coding = estimate.plan, estimate.layout, estimate.design.coding
    values = dict.fromkeys(term.variables, 1)
    raw = coding.source[(coding.target == column) & (coding.sign > 0)][0]
    for _, factors, columns, shape in cell_grids(plan, layout):
        if columns.start <= raw < columns.stop:
            for f, place in zip(factors, np.unravel_index(raw - columns.start, shape)):
                values[plan.factors[f]] = int(place)
    return values


def _raw_row(estimate: Estimate, values: VariableValues) -> Floats:
    """The raw columns of a row. A variable that is not given is at its origin."""
    plan = estimate.plan
    numbers = {pieces_of(v)[0]: x or 0 for v, x in values.items() if v not in plan.factors}
    shares = []
    for factor, levels in zip(plan.factors, estimate.layout):
        place, size = values.get(factor, _origin(estimate, factor)), len(levels.values)
        shares.append(np.full(size, 1 / size) if place is None else np.arange(size) == place)
    dense = [math.prod(numbers.get(piece, 0) for piece in pieces) for pieces in plan.dense]
    cells = [
        math.prod(numbers.get(piece, 0) for piece in carrier)
        * reduce(np.kron, [1.0 * shares[f] for f in factors])
        for carrier, factors in plan.cell_sets
    ]
    return np.concatenate([[1.0, *dense, 0.0], *cells])


def _coded(estimate: Estimate, raw: Floats) -> Floats:
    """The same row in the model's own columns."""
    coding = estimate.design.coding
    summed = np.bincount(coding.target, coding.sign * raw[coding.source], coding.size)
    return np.round(summed[:-1], 12).astype(float)


def _estimates(estimate: Estimate, rows: Iterable[Floats]) -> Floats:
    raw = np.array(list(rows))
    vectors = np.array([raw, np.zeros_like(raw)])
    return linear_forms(Predictor(estimate), vectors, raw[:, 0] != 0).estimates


def _conditions(estimate: Estimate, values: VariableValues) -> tuple[Condition, ...]:
    return tuple(_condition(estimate, variable, value) for variable, value in values.items())


def _condition(estimate: Estimate, variable: Variable, value: int | None) -> Condition:
    plan = estimate.plan
    if value is None:
        return Condition(variable.label, None)
    if variable in plan.factors:
        return Condition(variable.label, estimate.layout[plan.factors.index(variable)].names[value])
    if plan.is_boolean(variable):
        return Condition(variable.label, str(bool(value)))
    own = [j for j, pieces in enumerate(plan.dense, 1) if pieces == (pieces_of(variable)[0],)]
    is_outside = any(not low <= value <= high for low, high in map(estimate.range_of, own))
    return Condition(variable.label, str(value), is_outside)
