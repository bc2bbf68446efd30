"""The second computation: the textbook's formulas, in plain float64, from the rows.

It shares no sum, solution or residual with the engine, and takes none of its care: no shift, no
scale and no extra precision. So it loses digits wherever a spreadsheet would.
"""

import operator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from slopewise.design.coding import Coding
from slopewise.design.rows import Rows
from slopewise.features.explain.compute.columns import TextbookColumns, dense, fitted_rows
from slopewise.features.explain.compute.meats import TextbookMeat, meat_for, room_for
from slopewise.features.explain.compute.sums import WorkedSums
from slopewise.inference.estimate import Estimate
from slopewise.inference.passes import Replay, Scored
from slopewise.numerics.lanes import Floats


class TextbookSums(NamedTuple):
    """Every sum has the rows' weights in it."""

    n: float
    weight: float
    y: float
    yy: float
    xy: Floats
    xx: Any

    @np.errstate(all="ignore")
    def merged(self, later: "TextbookSums") -> "TextbookSums":
        return TextbookSums._make(map(operator.add, self, later))


@np.errstate(all="ignore")
def totals_of(columns: TextbookColumns, scored: Scored) -> TextbookSums:
    x, y, weights, counts, _ = columns.rows(scored.block, scored.kept)
    w = weights * counts
    wy = w * y
    return TextbookSums(
        counts.sum(), w.sum(), wy.sum(), (wy * y).sum(), x.T @ wy, x.T @ (x * w[:, None])
    )


@np.errstate(all="ignore")
def with_first_stage(columns: TextbookColumns, estimate: Estimate, rows: Rows) -> TextbookColumns:
    """(ZᵀZ)⁻¹ZᵀX, in a pass of its own."""
    if columns.instruments is None:
        return columns
    visit = partial(_on_instruments, columns.instruments, columns.coding)
    products = Replay(estimate, rows).reduce(visit, operator.add, room=room_for(estimate))
    zz, zx = np.hsplit(products, [len(products)])
    return columns._replace(first_stage=_inverse(zz) @ zx)


@np.errstate(all="ignore")
def _on_instruments(instruments: Coding, coding: Coding, scored: Scored) -> Floats:
    chosen = scored.kept
    z, x = (fitted_rows(each, scored.block, chosen) for each in (instruments, coding))
    weighted = (z.x * (z.weights * z.counts)[:, None]).T
    return np.hstack((dense(weighted @ z.x), dense(weighted @ x.x)))


class Textbook(NamedTuple):
    deviations: dict[str, float]  # Sxx, Syy and Sxy, for one predictor
    beta: Floats
    covariance: Floats | None
    sse: float  # from the residuals
    shortcut: float  # SSE from the sums
    mse: float
    rsquared: float


@np.errstate(all="ignore")
def textbook(
    estimate: Estimate, rows: Rows, columns: TextbookColumns, totals: TextbookSums
) -> Textbook:
    """The estimate says only which formulas apply."""
    n, plain = totals.n, _solved(estimate, totals, columns.instruments is not None)
    beta, inverse = plain.beta, plain.inverse
    known = meat_for(estimate, rows, inverse)
    meat = known or TextbookMeat(estimate.covariance, inverse)
    visit, merge = partial(_on_residuals, columns, beta, meat), partial(_merge, meat)
    sse, parts = Replay(estimate, meat.rows(rows)).reduce(visit, merge, room=meat.room(estimate))
    mse = sse / (n - len(beta) - estimate.df_absorbed)
    covariance = meat.covariance(parts, mse, n) if known else None
    rsquared = 1 - sse / plain.total
    return Textbook(plain.deviations, beta, covariance, sse, plain.shortcut, mse, rsquared)


@np.errstate(all="ignore")
def textbook_of_sums(estimate: Estimate, sums: WorkedSums) -> Textbook:
    """With no rows, the formulas start from the sums, each rounded to float64."""
    places = [*range(estimate.rank), -1]
    raw = np.array([[sums.raw(i, j) for j in places] for i in places], np.float64)
    n, y = np.float64(estimate.nobs), estimate.response_mean * estimate.nobs
    plain = _solved(estimate, TextbookSums(n, n, y, raw[-1, -1], raw[-1, :-1], raw[:-1, :-1]))
    sse = plain.shortcut
    mse, rsquared = sse / estimate.df_resid, 1 - sse / plain.total
    return Textbook(plain.deviations, plain.beta, mse * plain.inverse, sse, sse, mse, rsquared)


class PlainSolution(NamedTuple):
    deviations: dict[str, float]
    beta: Floats
    inverse: Floats
    shortcut: float
    total: float  # the sum of squares that R² is a share of


def _solved(estimate: Estimate, totals: TextbookSums, instrumented: bool = False) -> PlainSolution:
    _, weight, y, yy, xy, xx = totals._replace(xx=dense(totals.xx))
    if (
        estimate.plan.has_ar1_errors and estimate.design.coding.intercept
    ):  # that was transformed too
        weight, y = xx[0, 0], xy[0]
    syy, deviations = yy - y * y / weight, {}
    if estimate.design.coding.intercept and len(xy) == 2 and not instrumented:
        mean, sxx, sxy = xx[0, 1] / weight, xx[1, 1] - xx[0, 1] ** 2 / weight, xy[1]
        sxy = sxy - xx[0, 1] * y / weight
        deviations = {"sxx": sxx, "syy": syy, "sxy": sxy}
        beta = np.array([y / weight - sxy / sxx * mean, sxy / sxx])
        inverse = np.array([[sxx / weight + mean**2, -mean], [-mean, 1]]) / sxx
        shortcut = syy - sxy**2 / sxx
    else:
        inverse = _inverse(xx)
        beta = inverse @ xy
        shortcut = yy - beta @ xy
    return PlainSolution(deviations, beta, inverse, shortcut, syy if estimate.has_constant else yy)


def _inverse(matrix: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.inv(matrix), np.float64)
    except np.linalg.LinAlgError:  # rounding has made it singular
        return np.full_like(matrix, np.nan)


@np.errstate(all="ignore")
def _on_residuals(
    columns: TextbookColumns, beta: Floats, meat: TextbookMeat, scored: Scored
) -> tuple[float, Any]:
    chosen = scored.kept
    plain = columns.rows(scored.block, chosen)
    e = plain.y - plain.observed @ beta
    return (plain.weights * plain.counts * e * e).sum(), meat.part(plain, e, scored.block, chosen)


@np.errstate(all="ignore")
def _merge(
    meat: TextbookMeat, left: tuple[float, Any], right: tuple[float, Any]
) -> tuple[float, Any]:
    return left[0] + right[0], meat.merged(left[1], right[1])
