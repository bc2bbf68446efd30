"""Two F tests of one model within another: of some terms, and of lack of fit."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from slopewise.errors import ModelError
from slopewise.features.explain.compute.sums import decimal
from slopewise.features.hypothesis.compute.question import hypothesis_of
from slopewise.features.plots.compute.sample import Variate
from slopewise.features.topics.compute.rows import check_scatter, every_row
from slopewise.inference.estimate import Estimate
from slopewise.inference.fitted import Fitted
from slopewise.inference.solution import solve
from slopewise.inference.statistics import f_critical, f_tail
from slopewise.numerics.lanes import Floats


class ExtraSumOfSquares(NamedTuple):
    """What the larger model explains beyond the smaller, against what it leaves."""

    extra: Decimal
    df_extra: int
    error: Decimal
    df_error: int
    alpha: float

    @property
    def statistic(self) -> Decimal:
        return (self.extra / self.df_extra) / (self.error / self.df_error)

    @property
    def p_value(self) -> float:
        return float(f_tail(self.df_extra, self.df_error, float(self.statistic)))

    @property
    def critical(self) -> float:
        return f_critical(self.df_extra, self.df_error, self.alpha)

    def columns(self, extra: str, error: str) -> dict[str, Any]:
        return {
            "term": [extra, error],
            "df": [self.df_extra, self.df_error],
            "sum_sq": [float(self.extra), float(self.error)],
            "mean_sq": [float(self.extra / self.df_extra), float(self.error / self.df_error)],
            "statistic": [float(self.statistic), math.nan],
            "p_value": [self.p_value, math.nan],
            "critical": [self.critical, math.nan],
        }


class PartialF(NamedTuple):
    tested: list[int]  # places among the estimated coefficients
    test: ExtraSumOfSquares

    def columns(self) -> dict[str, Any]:
        return self.test.columns("extra", "residual")


def partial_f(fit: Fitted, alpha: float, term: str | Sequence[str] | None = None) -> PartialF:
    """With the tested columns eliminated last, their effects make up the extra sum of squares."""
    estimate, kept = fit.estimate, fit.estimate.kept.tolist()
    check_scatter(estimate)
    restrictions = hypothesis_of(estimate, None, _last_term(estimate) if term is None else term)
    tested = np.flatnonzero(restrictions.matrix.any(axis=0)).tolist()
    order = [*(j for j in kept if j not in tested), *tested, len(estimate.params)]
    effects = solve(estimate.moments.gram, estimate.design.coding.select(order)).effects
    extra = math.hypot(*effects[-len(tested) :])
    if estimate.plan.formula.intercept and order[0] == 0 and 0 in tested:
        raise ModelError("topics.error.nothing_left")
    extra *= extra > estimate.solution.rounding
    squares = decimal(extra) ** 2, decimal(estimate.residual_length) ** 2
    test = ExtraSumOfSquares(squares[0], len(tested), squares[1], estimate.df_resid, alpha)
    return PartialF([*map(kept.index, tested)], test)


def _last_term(estimate: Estimate) -> str:
    for term, span in reversed(estimate.spans.items()):
        if np.isfinite(estimate.params[span]).any():
            return term.label
    raise ModelError("topics.error.nothing_left")


class LackOfFit(NamedTuple):
    """The arrays have an entry for each distinct setting of the predictors, in rising order."""

    predictors: list[Variate]
    counts: Floats
    means: Floats
    fitted: Floats
    pure: list[Decimal]  # the sum of squares about the setting's own mean
    lack: list[Decimal]  # that mean's squared distance from the fit, times the setting's weight
    first_repeated: int  # the first setting that has several rows
    its_rows: list[tuple[float, float]]  # that setting's responses, each with its weight
    test: ExtraSumOfSquares

    def columns(self) -> dict[str, Any]:
        return self.test.columns("lack_of_fit", "pure_error")


def lack_of_fit(fit: Fitted, alpha: float) -> LackOfFit:
    estimate, sample = fit.estimate, every_row(fit)
    points, predictors = sample.points, list(sample.predictors.values())
    values = np.column_stack([np.zeros(sample.total), *(each.values for each in predictors)])
    _, firsts, group = np.unique(
        np.nan_to_num(values, nan=np.inf), axis=0, return_index=True, return_inverse=True
    )
    group, w = group.ravel(), points.weight * points.frequency
    if len(firsts) == estimate.nobs:
        raise ModelError("topics.error.no_repeats")
    if len(firsts) <= estimate.rank:
        raise ModelError("topics.error.cannot_bend", settings=len(firsts), k=estimate.rank)
    # Measured from each setting's first response, so that equal responses leave exactly nothing.
    weights, steps = np.bincount(group, w), points.response - points.response[firsts][group]
    mean_steps = np.bincount(group, w * steps) / weights
    pure = np.bincount(group, w * np.square((steps - mean_steps[group]) / estimate.sigma))
    if not pure.any():
        raise ModelError("topics.error.no_pure_error")
    misses = np.bincount(group, w * points.residual) / weights
    misses[np.abs(misses) < 1e-13 * np.abs(points.residual).max()] = 0.0
    means, lack = points.response[firsts] + mean_steps, weights * np.square(misses / estimate.sigma)
    df = len(firsts) - estimate.rank, estimate.nobs - len(firsts)
    example = int(np.flatnonzero(pure)[0])
    mse = decimal(estimate.sigma) ** 2  # squares are summed in this unit, so as not to overflow
    return LackOfFit(
        [each._replace(values=each.values[firsts]) for each in predictors],
        np.bincount(group, points.frequency).astype(np.float64),
        means,
        means - misses,
        [mse * decimal(each) for each in pure],
        [mse * decimal(each) for each in lack],
        example,
        list(zip(points.response[group == example], w[group == example])),
        ExtraSumOfSquares(
            mse * decimal(lack.sum()), df[0], mse * decimal(pure.sum()), df[1], alpha
        ),
    )
