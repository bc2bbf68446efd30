"""Predictions of y itself, from a model of a transform of y."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial, reduce
from operator import iadd, imul
from typing import Any

import numpy as np

from slopewise.design.rows import Rows
from slopewise.inference.estimate import Estimate
from slopewise.inference.fitted import Fitted, remembered
from slopewise.inference.prediction.inverse import (
    InverseStep,
    Steps,
    curves_in,
    inverse_of,
    is_beyond,
    is_curved,
    is_even_root,
    on_branches,
    rate_of,
    roots_in,
    undo,
    undo_step,
    with_slope,
)
from slopewise.inference.prediction.predictor import Predictions
from slopewise.inference.smearing import POINTS, Smearing, common_sign, smearing_of
from slopewise.numerics.lanes import Floats
from slopewise.numerics.tabulated import Tabulated

FEWEST_TO_SHORTEN = 2000  # rows, below which trying shorter rules costs more than it saves
FEWEST_TO_TABULATE = 4  # points of a rule; fewer are as quick to work out as to look up
REACH = 6  # how many times its usual size a fit's deviation, or an error, may be in a table


def points_for(steps: Steps, weighted: bool) -> int:
    """How many points the residuals' rule needs. A logarithm has its own exact mean."""
    match curves_in(steps):
        case [InverseStep("root", c)] if is_even_root(c):  # m points average degree 2m − 1 exactly
            return min(round(1 / c) // 2 + 1, POINTS)
    return 4 if rate_of(steps) and not weighted else POINTS


def smearing_for(estimate: Estimate, rows: Rows, steps: Steps, weighted: bool) -> Smearing:
    """One pass for all that the steps need. Without `weighted`, new rows have a weight of 1."""
    bases = [root.base for root in roots_in(steps) if root.base is not None]
    rate = estimate.sigma * rate_of(steps)
    return smearing_of(estimate, rows, points_for(steps, weighted), rate, bases)


def signs_from_rows(estimate: Estimate, rows: Rows) -> tuple[float, ...]:
    steps = inverse_of(estimate.plan) or ()
    return smearing_for(estimate, rows, steps, weighted=False).signs if roots_in(steps) else ()


def signs_from_moments(estimate: Estimate, steps: Steps) -> tuple[float, ...]:
    """The roots' signs where the rows are gone. An even power has lost its own."""
    column, moments = estimate.plan.response_column, estimate.moments
    v = np.array([moments.lowest[column], moments.highest[column]])
    if not np.isfinite(v).all():
        v = np.array([estimate.response_mean])
    signs = []
    with np.errstate(all="ignore"):
        for step in steps:
            if step.kind == "root":
                is_known = step.c % 2 == 1 and not estimate.plan.formula.offsets
                signs.append(common_sign(v) if is_known else 0.0)
                step = step._replace(sign=np.sign(v) if step.c % 2 == 1 else 1.0)
            v = undo_step(step, v)
    return tuple(signs)


ErrorPoints = list[tuple[Floats | float, float]]  # what is added to a fit, each with its share


@dataclass(frozen=True)
class Tables:
    """Averages over the errors, each tabulated once for all the rows that are predicted."""

    fits: tuple[float, float]  # the range that a table covers
    widest_error: float
    made: dict[str, Tabulated] = field(default_factory=dict)

    def by_fit(self, name: str, function: Callable[[Floats], Floats]) -> Tabulated:
        return self.made.setdefault(name, Tabulated(function, *self.fits))

    def by_error(self, name: str, function: Callable[[Floats], Floats]) -> Tabulated:
        return self.made.setdefault(name, Tabulated(function, 0.0, self.widest_error, 1.0))


@remembered
def tables_for(fit: Fitted, weighted: bool, weight: float) -> Tables:
    """What the tables hold depends on the residuals' rule and on the new rows' common weight."""
    estimate, root_weight = fit.estimate, math.sqrt(fit.estimate.moments.gram.weight)
    mean = float(estimate.response_mean)
    reach = REACH * math.hypot(estimate.explained_length, estimate.residual_length) / root_weight
    sigma = float(estimate.sigma) * math.sqrt(estimate.nobs) / root_weight
    return Tables((mean - reach, mean + reach), REACH * sigma)


def _errors_of(
    steps: Steps, smearing: Smearing, sigma: Floats | float, tables: Tables | None = None
) -> ErrorPoints:
    if not is_curved(steps):
        return [(0.0, 1.0)]
    if rate := rate_of(steps):  # exp(r·(v + e)) = exp(r·v)·exp(r·e), so one error stands for all

        def log_mean(sigma: Any) -> Any:
            return smearing.log_mean_at(sigma * rate)

        quick: Callable[[Any], Any] = tables.by_error("log", log_mean) if tables else log_mean
        return [(quick(sigma) / rate, 1.0)]
    return [(point * sigma, share) for point, share in zip(*smearing.rule)]


def _mean(steps: Steps, errors: ErrorPoints, centre: Floats) -> Floats:
    at = partial(undo, steps, squares=True)
    if len(errors) == 1:
        return at(centre + errors[0][0])
    return reduce(iadd, (imul(at(centre + error), share) for error, share in errors))


def _mean_with_slope(steps: Steps, errors: ErrorPoints, centre: Floats) -> tuple[Floats, Floats]:
    if len(errors) == 1:
        return with_slope(steps, centre + errors[0][0], squares=True)
    terms = ((share, *with_slope(steps, centre + error, squares=True)) for error, share in errors)
    share, mean, mean_slope = next(terms)
    mean, mean_slope = share * mean, share * mean_slope
    for share, value, slope in terms:
        mean += share * value
        mean_slope += share * slope
    return mean, mean_slope


def smeared_mean(steps: Steps, smearing: Smearing, fitted: Floats, sigma: float) -> Floats:
    """Duan's (1983) mean: the average of what the fit plus each residual turns back into."""
    with np.errstate(all="ignore"):
        steps = on_branches(steps, smearing.signs, fitted)
        return _mean(steps, _errors_of(steps, smearing, sigma), fitted)


def _enough_for(
    found: Predictions, steps: Steps, smearing: Smearing, sigma: Floats | float
) -> Smearing:
    """A shorter rule is quicker. Take it if it gives the same means right across these rows."""
    if rate_of(steps) or any(np.ndim(step.sign) for step in steps):
        return smearing
    if len(smearing.diagonal) < POINTS or len(found.fitted) < FEWEST_TO_SHORTEN:
        return smearing
    centres = np.linspace(np.fmin.reduce(found.lower), np.fmax.reduce(found.upper), 17)
    widest = float(np.fmax.reduce(np.ravel(sigma)))

    def means(rule: Smearing) -> Floats:
        points, shares = rule.rule
        return shares @ undo(steps, centres + widest * points[:, None])

    right = means(smearing)
    for size in (4, 6, 8, 12) if np.isfinite(right).all() else ():
        if (np.abs(means(short := smearing.shortened(size)) / right - 1) < 1e-13).all():
            return short
    return smearing


def _end_of_mean(steps: Steps, errors: ErrorPoints, end: Floats) -> Floats:
    mean = _mean(steps, errors, end)
    if (beyond := is_beyond(steps, end)).any():
        mean[beyond] = undo(steps, end)[beyond]
    return mean


def _defined_mean(steps: Steps, errors: ErrorPoints, fitted: Floats) -> tuple[Floats, Floats]:
    """The mean and its slope. The mean is NaN where there is none."""
    mean, slope = _mean_with_slope(steps, errors, fitted)
    if (undefined := np.isinf(mean) | is_beyond(steps, fitted)).any():
        mean[undefined] = np.nan
    return mean, slope


def on_original_scale(
    found: Predictions,
    steps: Steps,
    smearing: Smearing,
    sigma: Floats | float,
    interval: str,
    tables: Tables | None = None,
) -> Predictions:
    """`sigma` is the size of each row's error. A prediction interval's ends simply turn back."""
    with np.errstate(all="ignore"):
        steps = on_branches(steps, smearing.signs, found.fitted)
        is_by_row = bool(np.ndim(sigma)) or any(np.ndim(step.sign) for step in steps)
        enough = _enough_for(found, steps, smearing, sigma) if is_by_row else smearing
        errors = cache(partial(_errors_of, steps, enough, sigma, tables))

        def mean_at(v: Floats) -> tuple[Floats, Floats]:
            return _defined_mean(steps, errors(), v)

        def end_at(v: Floats) -> Floats:
            return undo(steps, v) if interval == "prediction" else _end_of_mean(steps, errors(), v)

        has_many_errors = not rate_of(steps) and len(smearing.diagonal) >= FEWEST_TO_TABULATE
        if tables and is_curved(steps) and has_many_errors and not is_by_row:
            fitted = tables.by_fit("mean", lambda v: mean_at(v)[0])(found.fitted)
            slope = tables.by_fit("slope", lambda v: mean_at(v)[1])(found.fitted)
            ends = [*map(tables.by_fit(interval, end_at), (found.lower, found.upper))]
        else:
            fitted, slope = mean_at(found.fitted)
            ends = [end_at(found.lower), end_at(found.upper)]
        std_error = np.abs(slope * found.std_error)
        lower, upper = np.minimum(*ends), np.maximum(*ends)
        if (undefined := np.isnan(fitted)).any():
            std_error[undefined] = np.nan
            if interval == "confidence":
                lower[undefined] = upper[undefined] = np.nan
    return found._replace(fitted=fitted, std_error=std_error, lower=lower, upper=upper)


@remembered
def errors_for(fit: Fitted, weighted: bool) -> Smearing | None:
    """The residuals' distribution, if the response is a transform that calls for it.

    Unless the new rows are `weighted`, a logarithm finds it much more quickly.
    """
    if fit.source is None or not is_curved(steps := inverse_of(fit.estimate.plan) or ()):
        return fit.known_errors
    return smearing_for(fit.estimate, fit.source, steps, weighted)
