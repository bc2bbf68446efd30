"""The residuals in the order of the rows, and their histogram."""

import math
from typing import Any

import numpy as np

from slopewise.errors import ModelError
from slopewise.features.plots.compute.sample import sample_of
from slopewise.features.plots.plot.marks import draw_trend
from slopewise.features.plots.plot.subject import Subject
from slopewise.present.plots.labels import set_titles
from slopewise.present.plots.style import BLUE, GREY, VERMILION, canvas, draw_points, figure_of
from slopewise.typing import Figure

MOST_JOINED = 300  # points; lines between more would hide them
FEWEST_FOR_TREND = 30
MOST_BINS = 80


def in_order(subject: Subject, ax: Any, size: Any) -> Figure:
    """Plot the residuals in time order if the fit has one, and otherwise as the rows came."""
    rows, timing = subject.rows(), subject.estimate.plan.timing
    if rows.order_varies and timing is None:
        raise ModelError("plots.error.no_order")
    ordered = rows.in_time_order(strict=False)
    sample = sample_of(subject.estimate, ordered)
    points = sample.points
    x, y = points.position.astype(np.float64) + 1, points.residual * np.sqrt(points.weight)
    across = "row" if ordered.table is rows.table else "time_order"
    if timing is not None and timing.calendar.unit is not None and across != "row":
        across = "panel_order"
    with canvas(ax, size) as ax:
        ax.axhline(0, color=GREY, lw=1)
        if len(x) <= MOST_JOINED:
            ax.plot(x, y, color=BLUE, lw=0.8, alpha=0.6)
        draw_points(ax, x, y)
        if len(x) >= FEWEST_FOR_TREND:
            draw_trend(ax, sample, x, y)
        ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        names = subject.say("order"), subject.say(across), _residual_name(subject)
        set_titles(ax, *names, subject.say("runs"), subject.sampled(sample))
    return figure_of(ax)


def histogram(subject: Subject, ax: Any, size: Any) -> Figure:
    """Plot the residuals' histogram under the normal curve that the model assumes."""
    if not subject.estimate.residual_length:
        raise ModelError("plots.error.perfect")
    sample, sigma = subject.sample, float(subject.estimate.sigma)
    e = sample.points.residual * np.sqrt(sample.points.weight)
    n, shares = subject.estimate.nobs, sample.shares
    # Scott's width, with one bar centred on zero. A far outlier widens the bars, and still shows.
    width = max(min(3.5 * n ** (-1 / 3), 1.0) * sigma, np.ptp(e) / MOST_BINS)
    first, last = math.floor(e.min() / width + 0.5), math.floor(e.max() / width + 0.5)
    edges = width * (np.arange(first, last + 2) - 0.5)
    # A row that was kept for being extreme stands only for itself.
    counts = np.where(shares, shares * n / shares.sum(), sample.points.frequency)
    z = np.linspace(min(edges[0] / sigma, -3.2), max(edges[-1] / sigma, 3.2), 400)
    expected = n * width / sigma * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    with canvas(ax, size) as ax:
        ax.hist(e, edges, weights=counts, color=BLUE, alpha=0.55, edgecolor="white")
        ax.plot(sigma * z, expected, color=VERMILION, lw=1.5)
        ax.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        names = subject.say("histogram"), _residual_name(subject), subject.say("frequency")
        set_titles(ax, *names, subject.say("normal_curve"), subject.sampled())
    return figure_of(ax)


def _residual_name(subject: Subject) -> str:
    return subject.say("residual" if subject.estimate.plan.weights is None else "weighted_residual")
