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
from slopewise.formula.terms import (
    Call,
    Constant,
    Expression,
    Name,
    Operation,
    columns_in,
)
from slopewise.inference.estimate import Estimate
from slopewise.inference.passes import Replay, Scored
from slopewise.numerics.lanes import Floats

LADDER = (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0)
STEP = 0.25
GRID = np.arange(-3, 3 + STEP, STEP)  # has every rung of the ladder
WIDEST = 50.0  # the largest |log(y/g)| whose powers can be squared


class Subject(NamedTuple):
    """Something to raise to powers."""

    node: Expression
    current: float  # the power that the formula has
    powers: Sequence[float]
    log_mean: float
    term: int = -1


def raised(node: Expression, power: float) -> Expression:
    named = {0.0: Call("log", node), 0.5: Call("sqrt", node), 1.0: node}
    if power < 0:
        return Operation("/", Constant(1.0), raised(node, -power))
    return named.get(power, Operation("^", node, Constant(power)))


def _rung(node: Expression) -> tuple[Expression, float]:
    """A column and its power, so that log(y) is tried as y again, and not as log(log(y))."""
    names = columns_in(node)
    if len(names) == 1:
        for power in LADDER:
            if raised(Name(names[0]), power) == node:
                return Name(names[0]), power
    return node, 1.0


def subjects_of(
    estimate: Estimate, rows: Rows, only: str | None
) -> tuple[list[Subject], tuple[Note, ...]]:
    plan, formula = estimate.plan, estimate.plan.formula
    reads = [columns_in(*[v.node for v in term.variables]) for term in formula.terms]
    found = [Subject(*_rung(numeric(formula.response)), (), 0.0)]
    independent = _independent_columns(estimate)
    for t, (term, span) in enumerate(zip(formula.terms, estimate.design.spans)):
        is_alone = all(sum(name in names for names in reads) == 1 for name in reads[t])
        is_number = all(plan.kinds.get(name) == "number" for name in reads[t])
        if is_alone and is_number and len(span) == 1 and span[0] in independent:
            node = term.variables[0].node
            if len(term.variables) == 1 and isinstance(node, Expression):
                base, power = _rung(node)
                if isinstance(base, Name) and only in (None, base.name):
                    found.append(Subject(base, power, (), 0.0, t))
    if only is not None and len(found) == 1:
        raise ModelError(
            f"'{only}' cannot be given another power. That needs a numeric column that the "
            "formula uses once, outside any interaction, and that is not collinear with others."
        )
    surveys = Replay(estimate, rows).reduce(
        partial(_survey, [each.node for each in found]), _merge_surveys
    )
    subjects, notes = [], []
    for subject, (log_sum, lowest, highest) in zip(found, surveys):
        log_mean = log_sum / estimate.nobs
        is_response, name = subject.term < 0, describe(subject.node)
        powers: Sequence[float] = [subject.current]
        if lowest > 0 and math.log(highest) - math.log(lowest) < WIDEST:
            powers = GRID.tolist() if is_response else LADDER
        elif lowest == 0 and not is_response:
            powers, log_mean = (0.5, 1.0, 2.0), math.log(highest)
        else:
            log_mean = math.nan
            notes.append(Note("powers.not_positive", {"name": name}))
        if is_response and formula.offsets:
            powers, log_mean = [subject.current], math.nan
            notes.append(Note("powers.offset"))
        if is_response or len(powers) > 1:
            subjects.append(subject._replace(powers=powers, log_mean=log_mean))
    if len(subjects) == 1 and len(subjects[0].powers) == 1:
        raise ModelError(
            "There is nothing to transform: powers need a response or a lone numeric predictor "
            "that is positive. Try a square, as in y ~ x + x^2."
        )
    return subjects, tuple(notes)


def _independent_columns(estimate: Estimate) -> set[int]:
    """Those in no exact relation: a power of any other would bring a dropped column back."""
    solution = estimate.solution
    related = [np.flatnonzero(solution.relation(j)).tolist() for j in solution.dropped]
    return set(solution.kept.tolist()).difference(*related)


def _survey(nodes: list[Expression], scored: Scored) -> Floats:
    """For each node: Σ log, the least value and the greatest."""
    kept, counts = ~np.isnan(scored.residuals), scored.block.frequencies
    facts = []
    for node in nodes:
        values = scored.block.source.values(node)[0][kept]
        logs = np.log(np.where(values > 0, values, 1.0)) * (1 if counts is None else counts[kept])
        facts.append((logs.sum(), values.min(initial=np.inf), values.max(initial=-np.inf)))
    return np.array(facts)


def _merge_surveys(left: Floats, right: Floats) -> Floats:
    merges = (np.add, np.minimum, np.maximum)
    return np.column_stack([merge(a, b) for merge, a, b in zip(merges, left.T, right.T)])
