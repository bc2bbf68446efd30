"""Predictions of y itself, from a model of a transform of y."""

from functools import partial, reduce

import numpy as np

from slopewise.design.rows import Rows
from slopewise.features.predict.compute.inverse import (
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
from slopewise.features.predict.compute.predictor import Predictions
from slopewise.inference.estimate import Estimate
from slopewise.inference.fitted import Fitted, remembered
from slopewise.inference.smearing import POINTS, Smearing, common_sign, smearing_of
from slopewise.numerics.lanes import Floats

FEWEST_TO_SHORTEN = 2000  # rows, below which trying shorter rules costs more than it saves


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


def _errors_of(steps: Steps, smearing: Smearing, sigma: Floats | float) -> ErrorPoints:
    if not is_curved(steps):
        return [(0.0, 1.0)]
    if rate := rate_of(steps):  # exp(r·(v + e)) = exp(r·v)·exp(r·e), so one error stands for all
        return [(smearing.log_mean_at(sigma * rate) / rate, 1.0)]
    return [(point * sigma, share) for point, share in zip(*smearing.rule)]


def _mean(steps: Steps, errors: ErrorPoints, centre: Floats) -> Floats:
    at = partial(undo, steps, squares=True)
    if len(errors) == 1:
        return at(centre + errors[0][0])
    return reduce(np.add, (share * at(centre + error) for error, share in errors))


def _mean_with_slope(steps: Steps, errors: ErrorPoints, centre: Floats) -> tuple[Floats, Floats]:
    if len(errors) == 1:
        return with_slope(steps, centre + errors[0][0], squares=True)
    mean, mean_slope = np.zeros((2, len(centre)))
    for error, share in errors:
        value, slope = with_slope(steps, centre + error, squares=True)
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
    per_row = any(np.ndim(step.sign) for step in steps)
    if per_row or len(smearing.diagonal) < POINTS or len(found.fitted) < FEWEST_TO_SHORTEN:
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


def on_original_scale(
    found: Predictions, steps: Steps, smearing: Smearing, sigma: Floats | float, interval: str
) -> Predictions:
    """`sigma` is the size of each row's error. A prediction interval's ends simply turn back."""
    with np.errstate(all="ignore"):
        steps = on_branches(steps, smearing.signs, found.fitted)
        errors = _errors_of(steps, _enough_for(found, steps, smearing, sigma), sigma)

        def end_of(end: Floats) -> Floats:
            if interval == "prediction":
                return undo(steps, end)
            mean = _mean(steps, errors, end)
            if (beyond := is_beyond(steps, end)).any():
                mean[beyond] = undo(steps, end)[beyond]
            return mean

        fitted, slope = _mean_with_slope(steps, errors, found.fitted)
        std_error = np.abs(slope * found.std_error)
        ends = end_of(found.lower), end_of(found.upper)
        lower, upper = np.minimum(*ends), np.maximum(*ends)
        if (undefined := ~np.isfinite(fitted) | is_beyond(steps, found.fitted)).any():
            fitted[undefined] = std_error[undefined] = np.nan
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
