"""Rank the powers of Tukey's ladder, for the response and for one predictor at a time."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from slopewise.design.rows import Rows
from slopewise.errors import Note
from slopewise.features.transform.compute.box_cox import BoxCox, box_cox_of
from slopewise.features.transform.compute.ladder import GRID, LADDER, PowerBase, bases_of, raised
from slopewise.features.transform.compute.sums import PowerSums, power_sums
from slopewise.formula.names import describe, variable_of
from slopewise.formula.terms import Formula, Term
from slopewise.inference.estimate import Estimate
from slopewise.inference.influence import directions_of
from slopewise.inference.notes import notes_on_data
from slopewise.inference.statistics import log_likelihood

UNRESOLVED = Note("transform.unresolved")


class PowerChoice(NamedTuple):
    formula: Formula
    response_power: float
    predictor: str | None
    predictor_power: float
    llf: float  # on the response's own scale
    aic: float  # counts each power other than 1 as a parameter
    is_current: bool


class Powers(NamedTuple):
    candidates: tuple[PowerChoice, ...]  # best first
    box_cox: BoxCox | None
    notes: tuple[Note, ...]


def search_powers(estimate: Estimate, rows: Rows, only: str | None = None) -> Powers:
    """`only` limits the predictors tried to one."""
    formula = estimate.plan.formula
    (response, *predictors), notes = bases_of(estimate, rows, only)
    sums = power_sums(estimate, rows, response, predictors)
    current_powers = {p.term: p.current for p in predictors}
    candidates = []
    for y_power, predictor, x_power, sse in _residual_squares(estimate, sums, response, predictors):
        terms, x_powers = list(formula.terms), dict(current_powers)
        if predictor is not None:
            terms[predictor.term] = Term((variable_of(raised(predictor.node, x_power)),))
            x_powers[predictor.term] = x_power
        changed = replace(formula, terms=tuple(terms))
        if y_power != response.current:
            changed = replace(changed, response=variable_of(raised(response.node, y_power)))
        if sse <= sums.rounding_floor[response.powers.index(y_power)] and UNRESOLVED not in notes:
            notes += (UNRESOLVED,)
        length = sums.unit * math.sqrt(sse)
        llf = float(log_likelihood(estimate.nobs, length, estimate.log_weight))
        parameters = estimate.rank + sum(power != 1 for power in (y_power, *x_powers.values()))
        name = None if predictor is None else describe(predictor.node)
        is_current = predictor is None and y_power == response.current
        aic = 2 * (parameters - llf)
        candidates.append(PowerChoice(changed, y_power, name, x_power, llf, aic, is_current))
    candidates.sort(key=lambda each: (round(each.aic, 6), not each.is_current))
    box_cox = None
    if len(response.powers) == len(GRID) and estimate.has_constant:
        box_cox = box_cox_of(estimate, rows, response, sums.residual[: len(GRID)])
    return Powers(tuple(candidates), box_cox, (*notes, *notes_on_data(estimate)))


def _residual_squares(
    estimate: Estimate, sums: PowerSums, response: PowerBase, predictors: list[PowerBase]
) -> Iterator[tuple[float, PowerBase | None, float, float]]:
    """The SSE for each power of the response: with the terms as they are, and with one swapped."""
    y_powers = [(i, power) for i, power in enumerate(response.powers) if power in LADDER]
    for i, y_power in y_powers:
        yield y_power, None, 1.0, max(sums.residual[i], sums.rounding_floor[i])
    directions, start = directions_of(estimate), len(response.powers)
    for predictor in predictors:
        # Without this predictor, each residual regains its projection on the predictor's own part.
        regained = directions[estimate.design.spans[predictor.term][0]] @ sums.effects
        for (i, y_power), (j, x_power) in product(y_powers, enumerate(predictor.powers, start)):
            if x_power != predictor.current and sums.residual[j]:
                syy, sxx = sums.residual[i] + regained[i] ** 2, sums.residual[j] + regained[j] ** 2
                sxy = sums.products[i, j] + regained[i] * regained[j]
                yield y_power, predictor, x_power, max(syy - sxy**2 / sxx, sums.rounding_floor[i])
        start += len(predictor.powers)
