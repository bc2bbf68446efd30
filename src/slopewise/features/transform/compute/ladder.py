"""What in a formula can be raised to a power, and to which powers."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from slopewise.design.plan import numeric
from slopewise.design.rows import Rows
from slopewise.errors import ModelError, Note
from slopewise.formula.names import describe
from slopewise.formula.terms import Call, Constant, Expression, Name, Operation, columns_in
from slopewise.inference.estimate import Estimate
from slopewise.inference.passes import Replay, Scored
from slopewise.inference.restrictions import untied_columns
from slopewise.numerics.lanes import Floats

LADDER = (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0)
STEP = 0.25
GRID = np.arange(-3, 3 + STEP, STEP)  # for Box-Cox; it includes every power of the ladder
WIDEST = 50.0  # the largest |log(y/g)| whose powers can be squared


class PowerBase(NamedTuple):
    """The response or a predictor, with the powers to try on it."""

    node: Expression
    current: float  # the power that the formula has
    powers: Sequence[float]
    log_mean: float  # the log of the geometric mean; NaN if it must stay as it was fitted
    term: int = -1  # its place in the formula, or −1 for the response


def raised(node: Expression, power: float) -> Expression:
    named = {0.0: Call("log", node), 0.5: Call("sqrt", node), 1.0: node}
    if power < 0:
        return Operation("/", Constant(1.0), raised(node, -power))
    return named.get(power, Operation("^", node, Constant(power)))


def _base_and_power(node: Expression) -> tuple[Expression, float]:
    """A column and its power, so that log(y) is tried as y again, and not as log(log(y))."""
    names = columns_in(node)
    if len(names) == 1:
        for power in LADDER:
            if raised(Name(names[0]), power) == node:
                return Name(names[0]), power
    return node, 1.0


def bases_of(
    estimate: Estimate, rows: Rows, only: str | None
) -> tuple[list[PowerBase], tuple[Note, ...]]:
    plan, formula = estimate.plan, estimate.plan.formula
    reads = [term.columns for term in formula.terms]
    found = [PowerBase(*_base_and_power(numeric(formula.response)), (), 0.0)]
    independent = untied_columns(estimate.solution)  # a power of another would untie the rest
    for t, (term, span) in enumerate(estimate.spans.items()):
        is_alone = all(sum(name in names for names in reads) == 1 for name in reads[t])
        is_number = all(plan.kinds.get(name) == "number" for name in reads[t])
        if is_alone and is_number and len(span) == 1 and span[0] in independent:
            node = term.variables[0].node
            if len(term.variables) == 1 and isinstance(node, Expression):
                column, power = _base_and_power(node)
                if isinstance(column, Name) and only in (None, column.name):
                    found.append(PowerBase(column, power, (), 0.0, t))
    if only is not None and len(found) == 1:
        raise ModelError("transform.error.fixed_predictor", name=only)
    ranges = Replay(estimate, rows).reduce(
        partial(_log_sum_and_range, [each.node for each in found]), _merge_ranges
    )
    bases, notes = [], []
    for base, (log_sum, lowest, highest) in zip(found, ranges):
        log_mean = log_sum / estimate.nobs
        is_response, name = base.term < 0, describe(base.node)
        powers: Sequence[float] = [base.current]
        if lowest > 0 and math.log(highest) - math.log(lowest) < WIDEST:
            powers = GRID.tolist() if is_response else LADDER
        elif lowest == 0 and not is_response:
            powers, log_mean = (0.5, 1.0, 2.0), math.log(highest)
        else:
            log_mean = math.nan
            notes.append(Note("transform.not_positive", {"name": name}))
        if is_response and formula.offsets:
            powers, log_mean = [base.current], math.nan
            notes.append(Note("transform.offset"))
        if is_response or len(powers) > 1:
            bases.append(base._replace(powers=powers, log_mean=log_mean))
    if len(bases) == 1 and len(bases[0].powers) == 1:
        raise ModelError("transform.error.nothing_positive")
    return bases, tuple(notes)


def _log_sum_and_range(nodes: list[Expression], scored: Scored) -> Floats:
    """For each node: Σ log, the least value and the greatest."""
    kept, counts = scored.is_fitted, scored.block.frequencies
    facts = []
    for node in nodes:
        values = scored.block.source.values(node)[0][kept]
        logs = np.log(np.where(values > 0, values, 1.0)) * (1 if counts is None else counts[kept])
        facts.append((logs.sum(), values.min(initial=np.inf), values.max(initial=-np.inf)))
    return np.array(facts)


def _merge_ranges(left: Floats, right: Floats) -> Floats:
    merges = (np.add, np.minimum, np.maximum)
    return np.column_stack([merge(a, b) for merge, a, b in zip(merges, left.T, right.T)])
