"""One pass for the cross-products of every power with the model's columns."""

import math
import operator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from slopewise.design.rows import Rows
from slopewise.features.transform.compute.ladder import STEP, PowerBase
from slopewise.inference.estimate import Estimate
from slopewise.inference.passes import Replay, Scored
from slopewise.numerics.lanes import Floats
from slopewise.numerics.monomials import cross_products

RESOLUTION = 1e-13  # of a residual sum of squares found by subtraction
ROWS_AT_ONCE = 1 << 14  # so that all the powers stay in the cache


class PowerSums(NamedTuple):
    """The sums for each power u: first those of the response, and then of each predictor."""

    effects: Floats  # Zᵀu
    residual: Floats  # ‖u‖² − ‖Zᵀu‖², and 0 where that is lost in rounding
    products: Floats  # of the residuals, for each power of the response with every u
    rounding_floor: Floats  # the smallest residual sum of squares that can be told from 0
    unit: float  # of the response's powers


def power_sums(
    estimate: Estimate, rows: Rows, response: PowerBase, predictors: list[PowerBase]
) -> PowerSums:
    as_fitted, rounding = math.isnan(response.log_mean), estimate.solution.rounding
    unit = (
        (estimate.residual_length or rounding or 1.0) if as_fitted else math.exp(response.log_mean)
    )
    visit = partial(_products, [response, *predictors], estimate.has_constant, unit)
    count = len(response.powers)
    sums = Replay(estimate, rows, whitened=True).reduce(visit, operator.add)
    effects, products, squares = np.split(sums, [estimate.rank, estimate.rank + count])
    rounding_floor = RESOLUTION * squares[0]
    residual = squares[0] - np.square(effects).sum(axis=0)
    residual = np.where(residual > rounding_floor, residual, 0.0)
    if as_fitted:  # `_products` then summed the residuals in place of the response.
        effects[:, 0] = estimate.solution.effects[estimate.kept] / unit
        rounding_floor[0] = max(rounding_floor[0], (rounding / unit) ** 2)
    if count > 1:
        products = products - effects[:, :count].T @ effects
    return PowerSums(effects, residual, products, rounding_floor, unit)


def _products(bases: list[PowerBase], has_constant: bool, unit: float, scored: Scored) -> Floats:
    assert scored.whitened is not None
    kept = np.flatnonzero(scored.is_fitted)
    weights, rank = scored.block.matrix.weights, len(scored.whitened)
    order = rank + sum(len(base.powers) for base in bases)
    sums, each_alone = np.zeros((order, order)), [(j,) for j in range(order)]
    for start in range(0, len(kept), ROWS_AT_ONCE):
        at = kept[start : start + ROWS_AT_ONCE]
        columns, roots = (
            list(scored.whitened.take(at, axis=1)),
            1.0 if weights is None else weights[at] ** 0.5,
        )
        for base in bases:
            if math.isnan(base.log_mean):
                columns.append(scored.residuals[at] / unit)
            else:
                values = scored.block.source.values(base.node)[0][at]
                columns += _box_cox_columns(base, values, has_constant, roots)
        sums += cross_products(columns, each_alone)
    return np.vstack((sums[: rank + len(bases[0].powers), rank:], sums.diagonal()[rank:]))


def _box_cox_columns(
    base: PowerBase, values: Floats, has_constant: bool, roots: Any
) -> list[Floats]:
    """√w·(uᵖ − 1)/p for each power p, where u is the value over its geometric mean."""
    with np.errstate(divide="ignore"):
        logs = np.log(values) - base.log_mean
    known: dict[float, Floats] = {}
    powers = []
    for power in base.powers:
        column = _power_minus_one(logs, power, known) if power else logs
        if not has_constant:  # Without a constant, yᵖ and yᵖ − 1 are different models.
            column = column + (1.0 if power else base.log_mean)
        powers.append(column * (roots / (power or 1.0)))
    return powers


def _power_minus_one(logs: Floats, power: float, known: dict[float, Floats]) -> Floats:
    """uᵖ − 1. On the grid it is built from two smaller powers, which is quicker than exp."""
    if power not in known:
        if power % STEP or abs(power) == STEP:
            known[power] = np.expm1(power * logs)
        else:
            half = int(power / STEP / 2) * STEP
            a, b = _power_minus_one(logs, half, known), _power_minus_one(logs, power - half, known)
            known[power] = a * b + a + b
    return known[power]
