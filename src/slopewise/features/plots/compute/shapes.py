"""The lines that are drawn through points: a trend, normal quantiles and contours."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import special

from slopewise.features.plots.compute.sample import EXTREMES, PlottedRows
from slopewise.inference.estimate import Estimate
from slopewise.numerics.lanes import Floats

FEWEST_FOR_TREND = 20  # with fewer, a smooth curve shows only chance
SPAN = 2 / 3
MOST_QUANTILES = 1000
_GROUPS, _KNOTS = 400, 50


def trend(x: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Local linear regression (Cleveland, 1979) on group means, or nothing for too few points."""
    usable = np.flatnonzero(np.isfinite(x) & np.isfinite(y) & (weights > 0))
    order = usable[np.argsort(x[usable])]
    x, y, weights = x[order], y[order], weights[order]
    if len(x) < FEWEST_FOR_TREND or np.count_nonzero(np.diff(x) > 1e-9 * np.ptp(x)) < 4:
        return np.empty(0), np.empty(0)
    starts = np.linspace(0, len(x), min(len(x), _GROUPS), endpoint=False).astype(int)
    mass = np.add.reduceat(weights, starts)
    x, y = (np.add.reduceat(weights * each, starts) / mass for each in (x, y))
    # Only at the data: in a gap, the curve would swing with whichever side is nearer.
    knots = np.unique(x[np.searchsorted(x[:-1], np.linspace(x[0], x[-1], _KNOTS))])
    gaps = (x - knots[:, None]) / (np.ptp(x) or 1.0)
    reach = 1.001 * np.quantile(np.abs(gaps), SPAN, axis=1, keepdims=True) + 1e-12
    near = mass * np.clip(1 - np.abs(gaps / reach) ** 3, 0, None) ** 3
    near /= near.sum(axis=1, keepdims=True)
    centre = (near * gaps).sum(axis=1, keepdims=True)
    slope = (near * (gaps - centre)) @ y / ((near * (gaps - centre) ** 2).sum(axis=1) + 1e-12)
    return knots, near @ y - slope * centre[:, 0]


def normal_quantiles(sample: PlottedRows) -> tuple[NDArray[np.intp], Floats]:
    """Some rows in the order of their standardised residuals, and what a normal law expects there.

    A sample holds both tails whole, so their ranks are exact, and the middle stands for the rest.
    """
    residuals, counts = sample.points.std_resid, sample.points.frequency.copy()
    order = np.argsort(residuals)[: np.count_nonzero(~np.isnan(residuals))]
    if not sample.is_whole:
        middle = order[EXTREMES:-EXTREMES]
        drawn = sample.points.drawn[middle]
        counts[middle] *= drawn * (sample.total - 2 * EXTREMES) / max(drawn.sum(), 1)
        order = order[counts[order] > 0]
    counts = counts[order]
    n, ranks = counts.sum(), np.cumsum(counts) - (counts - 1) / 2
    a = 3 / 8 if n <= 10 else 1 / 2  # as R's ppoints
    expected = special.ndtri((ranks - a) / (n + 1 - 2 * a))
    if len(order) <= MOST_QUANTILES:
        return order, expected
    steps = np.linspace(expected[0], expected[-1], MOST_QUANTILES)
    shown = np.unique(np.searchsorted(expected, steps))
    return order[shown], expected[shown]


def cooks_contour(rank: int, distance: float, leverage: Floats) -> Floats:
    """The size of standardised residual at which Cook's distance is `distance`."""
    return np.sqrt(distance * rank * (1 - leverage) / leverage)


def contours(
    estimate: Estimate, columns: Sequence[int], radii: Sequence[float]
) -> list[tuple[float, Floats]]:
    """For each radius, D = SSE + radius², and the pairs of coefficients at which D has that value.

    Any other coefficients are at their best for each pair.
    """
    stretch = np.linalg.qr(estimate.root[:, columns]).R.T
    angles = np.linspace(0, 2 * np.pi, 121)
    ellipse = stretch @ np.array([np.cos(angles), np.sin(angles)])
    centre = estimate.params[columns, None]
    return [(squared_deviations(estimate, radius), centre + radius * ellipse) for radius in radii]


def squared_deviations(estimate: Estimate, radius: float) -> float:
    """D, where the fitted values are `radius` away from the best."""
    length = math.hypot(estimate.residual_length, radius)
    return length * length


def t_density(df: float, t: Floats) -> Floats:
    return np.exp(-(df + 1) / 2 * np.log1p(t**2 / df) - special.betaln(0.5, df / 2)) / np.sqrt(df)


def correlation(x: Floats, y: Floats, weights: Floats) -> float:
    """Pearson's r, or NaN if either never varies."""
    if not (np.ptp(x) and np.ptp(y)):
        return math.nan
    u, v = ((each - np.average(each, weights=weights)) / np.ptp(each) for each in (x, y))
    spread = math.sqrt((weights * u * u).sum() * (weights * v * v).sum())
    return float((weights * u * v).sum() / spread) if spread else math.nan
