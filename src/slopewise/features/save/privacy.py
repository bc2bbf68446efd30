"""What is taken out of a model before it is saved, so that it gives no row away."""

from dataclasses import replace

import numpy as np

from slopewise.features.save.encode import StoredModel
from slopewise.inference.estimate import Estimate
from slopewise.inference.prediction.inverse import inverse_of, rate_of
from slopewise.inference.prediction.original_scale import (
    points_for,
    signs_from_moments,
    smeared_mean,
)
from slopewise.inference.residuals import ResidualSums
from slopewise.inference.smearing import POINTS, Smearing

TOLERANCE = 1e-11


def without_traces(model: StoredModel) -> StoredModel:
    estimate, sums, smearing = model
    if smearing is not None and smearing.error is None:
        smearing = _shortest(estimate, smearing)
    if sums is not None:  # the first and last residuals serve only to join blocks
        sums = ResidualSums(sums.powers, sums.squared_steps)
    moments = estimate.moments
    lowest, highest = moments.lowest.copy(), moments.highest.copy()
    if estimate.response_varies:
        column = estimate.plan.response_column
        lowest[column], highest[column] = -np.inf, np.inf
    moments = moments._replace(lowest=lowest, highest=highest)
    return StoredModel(replace(estimate, moments=moments), sums, smearing)


def _shortest(estimate: Estimate, full: Smearing) -> Smearing:
    """The fewest moments that give the same means, and always too few to fix the residuals."""
    steps, sigma = inverse_of(estimate.plan) or (), estimate.sigma
    rate = sigma * rate_of(steps)
    signs = full.signs or signs_from_moments(estimate, steps)
    full = full._replace(rate=rate, log_mean=float(full.log_mean_at(rate)), signs=signs)
    weight = estimate.moments.gram.weight
    centres = estimate.response_mean + np.arange(-2, 3) * estimate.explained_length / weight**0.5
    weighted = estimate.plan.weights is not None
    if weighted:  # a row far lighter than the average has the widest errors
        sigma *= 3 * (estimate.nobs / weight) ** 0.5
    right = smeared_mean(steps, full, centres, sigma)

    def cut_to(size: int) -> Smearing:
        short = full.shortened(size)
        with np.errstate(all="ignore"):
            gaps = np.abs(smeared_mean(steps, short, centres, sigma) / right - 1)
        return short._replace(error=float(gaps[np.isfinite(right)].max(initial=0.0)))

    enough, most = points_for(steps, weighted), max(2, (estimate.moments.kept - 1) // 2)
    if enough < POINTS:
        return cut_to(min(enough, most))
    for size in range(2, min(POINTS, most) + 1):
        if ((short := cut_to(size)).error or 0.0) <= TOLERANCE:
            break
    return short
