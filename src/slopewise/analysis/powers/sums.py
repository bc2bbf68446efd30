"""One pass for the cross-products of every power with the model's columns."""

import math
import operator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from slopewise.analysis.powers.subjects import STEP, Subject
from slopewise.design.rows import Rows
from slopewise.inference.estimate import Estimate
from slopewise.inference.passes import Replay, Scored
from slopewise.numerics.lanes import Floats
from slopewise.numerics.monomials import cross_products

RESOLUTION = 1e-13  # of a residual sum of squares found by subtraction
ROWS_AT_ONCE = 1 << 14  # so that all the powers stay in the cache


class Sums(NamedTuple):
    """For the powers u of the response and then of each predictor."""

    along: Floats  # Zᵀu
    residual: Floats  # ‖u‖² − ‖Zᵀu‖², and 0 where that is lost in rounding
    crossed: Floats  # the same products, of each power of the response with every u
    floor: Floats
    unit: float  # of the response's powers


def sums_of(estimate: Estimate, rows: Rows, response: Subject, predictors: list[Subject]) -> Sums:
    as_fitted, rounding = math.isnan(response.log_mean), estimate.solution.rounding
    unit = (
        (estimate.residual_length or rounding or 1.0) if as_fitted else math.exp(response.log_mean)
    )
    visit = partial(_products, [response, *predictors], estimate.has_constant, unit)
    count = len(response.powers)
    sums = Replay(estimate, rows, whitened=True).reduce(visit, operator.add)
    along, crossed, squares = np.split(sums, [estimate.rank, estimate.rank + count])
    floor = RESOLUTION * squares[0]
    residual = squares[0] - np.square(along).sum(axis=0)
    residual = np.where(residual > floor, residual, 0.0)
    if as_fitted:  # so `_products` used the residuals
        along[:, 0] = estimate.solution.effects[estimate.solution.kept] / unit
        floor[0] = max(floor[0], (rounding / unit) ** 2)
    return Sums(along, residual, crossed - (along[:, :count].T @ along) * (count > 1), floor, unit)


def _products(subjects: list[Subject], centred: bool, unit: float, scored: Scored) -> Floats:
    assert scored.whitened is not None
    kept = np.flatnonzero(~np.isnan(scored.residuals))
    weights, rank = scored.block.matrix.columns.words[0][0], len(scored.whitened)
    order = rank + sum(len(subject.powers) for subject in subjects)
    sums, each_alone = np.zeros((order, order)), [(j,) for j in range(order)]
    for start in range(0, len(kept), ROWS_AT_ONCE):
        at = kept[start : start + ROWS_AT_ONCE]
        columns, roots = (
            list(scored.whitened[:, at]),
            1.0 if weights is None else weights[at] ** 0.5,
        )
        for subject in subjects:
            if math.isnan(subject.log_mean):
                columns.append(scored.residuals[at] / unit)
            else:
                values = scored.block.source.values(subject.node)[0][at]
                columns += _powers_of(subject, values, centred, roots)
        sums += cross_products(columns, each_alone)
    return np.vstack((sums[: rank + len(subjects[0].powers), rank:], sums.diagonal()[rank:]))


def _powers_of(subject: Subject, values: Floats, centred: bool, roots: Any) -> list[Floats]:
    """√w·(uᵖ − 1)/p for each power p, where u is the value over its geometric mean."""
    with np.errstate(divide="ignore"):
        logs = np.log(values) - subject.log_mean
    known: dict[float, Floats] = {}
    powers = []
    for power in subject.powers:
        column = _less_one(logs, power, known) if power else logs
        if not centred:  # without a constant in the model, yᵖ and yᵖ − 1 are different models
            column = column + (1.0 if power else subject.log_mean)
        powers.append(column * (roots / (power or 1.0)))
    return powers


def _less_one(logs: Floats, power: float, known: dict[float, Floats]) -> Floats:
    """uᵖ − 1. On the grid it follows from two smaller powers, sooner than from an exponential."""
    if power not in known:
        if power % STEP or abs(power) == STEP:
            known[power] = np.expm1(power * logs)
        else:
            half = int(power / STEP / 2) * STEP
            a, b = _less_one(logs, half, known), _less_one(logs, power - half, known)
            known[power] = a * b + a + b
    return known[power]
