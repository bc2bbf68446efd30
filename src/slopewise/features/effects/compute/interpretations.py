"""The coefficients that can be put into words, each as a comparison of two rows."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from slopewise.formula.terms import Call, Factor, Name, Variable, columns_in
from slopewise.inference.estimate import Estimate
from slopewise.inference.prediction.inverse import LOGARITHMS
from slopewise.inference.variables import inputs_of
from slopewise.numerics.lanes import Floats

TENTH_MORE = 1.1  # the step for a predictor whose logarithm is taken

StepKind: TypeAlias = Literal["unit", "day", "tenth", "level"]


class Interpretation(NamedTuple):
    """How the response differs between rows that are one step apart in one predictor."""

    step: StepKind
    predictor: str
    response: str
    difference: float  # a fraction, if `relative`
    low: float
    high: float
    relative: bool
    t: float
    column: int = -1  # of the coefficient, if it is one
    level: str = ""
    base: str = ""


def interpretations_of(estimate: Estimate, alpha: float) -> Iterator[Interpretation]:
    """Interpret each predictor that has one term to itself. Beside x², x has no one slope."""
    formula, inputs = estimate.plan.formula, inputs_of(estimate)
    raw = estimate.plan.preparation.raw_columns
    uses = Counter(name for term in formula.terms for name in raw(term.columns))
    uses.update(raw(columns_in(*[offset.node for offset in formula.offsets])))
    if len(estimate.dropped):  # a kept column then carries those that it is tied to
        return
    for term, span in estimate.spans.items():
        variable, names = term.variables[0], term.columns
        if len(term.variables) > 1 or any(uses[name] > 1 for name in raw(names)):
            continue
        node, column = variable.node, inputs[names[0]]
        is_bare = isinstance(node.argument if isinstance(node, Factor) else node, Name)
        if is_bare and column.levels:
            others = column.levels.names
            base = others.pop(column.base)
            if len(others) == len(span) and not (isinstance(node, Factor) and node.coding == "sum"):
                for j, level in zip(span, others):
                    found = _of_column(estimate, alpha, j, column.name, "level")
                    yield found._replace(level=level, base=base)
        elif len(span) == 1 and estimate.plan.is_boolean(variable):
            found = _of_column(estimate, alpha, span[0], variable.label, "level")
            yield found._replace(level="True", base="False")
        elif len(span) == 1 and variable not in estimate.plan.factors:
            yield _of_column(estimate, alpha, span[0], *step_of(estimate, variable))


def step_of(estimate: Estimate, variable: Variable) -> tuple[str, StepKind, float]:
    """The predictor's name, its kind of step, and how far that step moves the variable."""
    node = variable.node
    if base_size := _logarithm(node):
        return columns_in(node)[0], "tenth", math.log(TENTH_MORE) / base_size
    is_date = isinstance(node, Name) and estimate.plan.kinds[node.name] == "date"
    return variable.label, "day" if is_date else "unit", 1.0


def _logarithm(node: object) -> float:
    """The natural logarithm of the base, for the logarithm of a column; otherwise 0."""
    if isinstance(node, Call) and isinstance(node.argument, Name):
        return LOGARITHMS.get(node.function, 0.0)
    return 0.0


def _of_column(
    estimate: Estimate, alpha: float, j: int, predictor: str, step: StepKind, size: float = 1.0
) -> Interpretation:
    numbers = size * np.array([each[j] for each in (estimate.params, *estimate.conf_int(alpha))])
    return interpretation_of(estimate, predictor, step, numbers, estimate.tvalues[j])._replace(
        column=j
    )


def interpretation_of(
    estimate: Estimate, predictor: str, step: StepKind, numbers: Floats, t: float
) -> Interpretation:
    """`numbers` are a difference in the fit and the ends of its interval."""
    response = estimate.plan.formula.response
    base_size = _logarithm(response.node)
    # A ratio too far from 1 is no longer a percentage that anyone can picture.
    relative = bool(base_size) and not (np.abs(base_size * numbers) > 10).any()
    difference, low, high = (np.expm1(base_size * numbers) if relative else numbers).tolist()
    name = columns_in(response.node)[0] if relative else response.label
    return Interpretation(step, predictor, name, difference, low, high, relative, t)
