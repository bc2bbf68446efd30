"""An event study: the treatment's effect in each period, less its effect in a reference period.

The effects are contrasts of cells, so they do not depend on which redundant column a fit dropped.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from slopewise.design.coding import RawColumns
from slopewise.design.levels import Levels
from slopewise.design.plan import Plan, variables_of
from slopewise.errors import ModelError, OptionError, SlopewiseError
from slopewise.formula.parse import parse
from slopewise.formula.terms import Factor, Term, columns_in
from slopewise.inference.estimate import Estimate
from slopewise.inference.restrictions import Whitener, are_estimable
from slopewise.inference.statistics import t_critical
from slopewise.inference.variables import base_of
from slopewise.numerics.lanes import Floats


class EventStudy(NamedTuple):
    """A period that has no estimate holds NaN. The reference holds 0."""

    time: str
    periods: Levels
    reference: int
    estimates: Floats
    margins: Floats  # half the width of each interval


def event_study(estimate: Estimate, typed: str | None, alpha: float) -> EventStudy:
    plan, layout = estimate.plan, estimate.layout
    term = _term(plan, typed)
    factors = sorted(plan.factors_in(term), key=lambda f: (len(layout[f].values), f))
    *groups, time = factors
    is_crossed = any(set(term.variables) < set(each.variables) for each in plan.formula.terms)
    if (
        is_crossed
        or len(plan.products_in(term)) > 1
        or [len(layout[f].values) for f in groups] not in ([], [2])
    ):
        raise OptionError("plots.error.not_an_event", term=term.label)
    raw, (carrier,) = RawColumns(plan, layout), plan.products_in(term)
    count, reference = len(layout[time].values), base_of(estimate, plan.factors[time])
    filled = estimate.moments.gram.filled

    def cell(period: int, group: int) -> int:
        levels = {time: [(period, 1.0)]} | {f: [(group, 1.0)] for f in groups}
        return raw.entries(carrier, levels, plan.factors_in(term))[0][0]

    control = base_of(estimate, plan.factors[groups[0]]) if groups else 0
    contrasts = np.zeros((count, len(filled)))
    for period, row in enumerate(contrasts):
        has_controls = bool(groups) and filled[cell(period, control)]
        for group, sign in [(1 - control, 1), (control, -1)][: 1 + has_controls]:
            row[cell(period, group)] += sign
            row[cell(reference, group)] -= sign
    estimates, margins = _estimated(estimate, contrasts, alpha)
    estimates[reference] = 0.0
    if np.isfinite(estimates).sum() < 2:
        raise ModelError("plots.error.no_event_effects", term=term.label)
    return EventStudy(plan.factors[time].label, layout[time], reference, estimates, margins)


def event_terms(estimate: Estimate) -> Iterator[str]:
    """The terms that are surely event studies, since their reference is a period such as −1."""
    for term in estimate.plan.formula.terms:
        bases = (each.node.base for each in term.variables if isinstance(each.node, Factor))
        if any(re.fullmatch(r"-\d+", base or "") for base in bases):
            with suppress(SlopewiseError):
                event_study(estimate, term.label, 0.05)
                yield term.label


def _term(plan: Plan, typed: str | None) -> Term:
    """Find the term by its label or its spelling, or else take the only one that could be meant."""
    terms = [term for term in plan.formula.terms if plan.factors_in(term)]
    if typed is None:
        found = [term for term in terms if len(term.variables) > 1] or terms
    elif not (found := [term for term in terms if typed in (term.label, term.source)]):
        names = (*columns_in(*[each.node for each in variables_of(plan.formula)]), "(event)")
        asked = parse(f"`(event)` ~ {typed}", names).terms
        found = [term for term in terms if asked and {*term.variables} == {*asked[-1].variables}]
    if len(found) != 1:
        known = [term.source for term in terms]
        raise OptionError(
            "plots.error.which_event" if known else "plots.error.no_event", terms=known
        )
    return found[0]


def _estimated(estimate: Estimate, contrasts: Floats, alpha: float) -> tuple[Floats, Floats]:
    """Each contrast of the raw columns, and its margin of error."""
    coding, solution = estimate.design.coding, estimate.solution
    rows = np.zeros((coding.size, len(contrasts)))
    np.add.at(rows, coding.target, contrasts.T[coding.source] * coding.sign[:, None])
    known = are_estimable(solution, rows[:-1]) & rows[solution.kept].any(axis=0)
    estimates, margins = np.full((2, len(contrasts)), np.nan)
    if known.any():
        matrix = rows[solution.kept].T[known]
        directions, estimates[known] = Whitener(solution).each(matrix, np.zeros(len(matrix)))
        critical = t_critical(estimate.df_of(directions), alpha / 2)
        margins[known] = critical * estimate.standard_errors_of(directions)
    return estimates, margins
