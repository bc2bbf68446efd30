"""The simple regression model as textbooks draw it: a normal curve at each of some x."""

from typing import Any

import numpy as np

from slopewise.errors import ModelError
from slopewise.estimators.least_squares import LeastSquares
from slopewise.features.plots.plot.subject import Subject
from slopewise.inference.estimate import Estimate
from slopewise.language.numbers import significant
from slopewise.present.plots.labels import set_titles
from slopewise.present.plots.style import BLUE, GREY, VERMILION, canvas, figure_of
from slopewise.typing import Figure

PLACES = (-1.2, -0.4, 0.4, 1.2)  # in standard deviations of x from its mean
HEIGHT = 0.5  # of a curve, in the same units


def has_normal_curves(estimate: Estimate) -> bool:
    """Whether it is a straight line in one number, with the same error variance in every row."""
    plan = estimate.plan
    is_line = plan.formula.intercept and len(estimate.params) == estimate.rank == 2
    is_numeric = not plan.factors and set(plan.kinds.values()) == {"number"}
    is_plain = estimate.name == LeastSquares.name and not (plan.weights or plan.formula.offsets)
    return bool(is_line and is_numeric and is_plain and estimate.sigma > 0)


def normal_curves(subject: Subject, ax: Any, size: Any) -> Figure:
    """Draw the line, with a normal curve at each of four values of x. This needs no rows."""
    estimate = subject.estimate
    if not has_normal_curves(estimate):
        raise ModelError("plots.error.not_a_line")
    (intercept, slope), sigma = estimate.params, float(estimate.sigma)
    mean, spread = estimate.mean_of(1), estimate.centred_length(1) / estimate.nobs**0.5
    z, ends = np.linspace(-3.2, 3.2, 129), mean + spread * np.array([-1.6, 1.9])
    with canvas(ax, size) as ax:
        for x in mean + spread * np.array(PLACES):
            centre = intercept + slope * x
            up, across = centre + sigma * z, x + HEIGHT * spread * np.exp(-z * z / 2)
            ax.fill_betweenx(up, x, across, color=BLUE, alpha=0.18, lw=0)
            ax.plot(across, up, color=BLUE, lw=1.4)
            ax.plot([x, x], up[[0, -1]], color=GREY, lw=0.8)
            ax.plot([x, across.max()], [centre, centre], color=GREY, lw=0.8, ls="--")
            ax.plot(x, centre, "o", color=VERMILION, ms=5, zorder=4)
        ax.plot(ends, intercept + slope * ends, color=VERMILION, zorder=3)
        title = subject.say("normal_curves", y=subject.response, x=estimate.names[1])
        remark = subject.say("same_spread", sigma=significant(sigma, 3))
        set_titles(ax, title, estimate.names[1], subject.response, remark)
    return figure_of(ax)
