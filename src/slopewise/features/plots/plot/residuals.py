"""The four plots that check a model's assumptions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from slopewise.errors import ModelError, OptionError
from slopewise.features.plots.compute.shapes import cooks_contour, normal_quantiles
from slopewise.features.plots.plot.marks import draw_trend, name_rows
from slopewise.features.plots.plot.subject import Subject
from slopewise.present.plots.labels import MUTED, set_figure_titles, set_titles
from slopewise.present.plots.style import GREY, VERMILION, canvas, draw_points, figure_of, panels
from slopewise.typing import Axes, Figure

Panel = Callable[[Subject, Axes, str], None]  # the text is a remark to go under its title

COOKS_DISTANCES = (0.5, 1.0)


def residuals(subject: Subject, ax: Axes, remark: str) -> None:
    points = subject.sample.points
    x, y = points.fitted, points.residual * np.sqrt(points.weight)
    ax.axhline(0, color=GREY, lw=1)
    draw_points(ax, x, y)
    draw_trend(ax, subject.sample, x, y)
    name_rows(ax, subject, points.position, x, y, np.abs(y))
    up = "residual" if subject.estimate.plan.weights is None else "weighted_residual"
    set_titles(ax, subject.say("residuals"), subject.say("fitted"), subject.say(up), remark)


def qq(subject: Subject, ax: Axes, remark: str) -> None:
    points = _standardised(subject)
    order, x = normal_quantiles(subject.sample)
    y = points.std_resid[order]
    ax.plot(x[[0, -1]], x[[0, -1]], color=VERMILION, lw=1.5)
    draw_points(ax, x, y)
    name_rows(ax, subject, points.position[order], x, y, np.abs(y))
    set_titles(ax, subject.say("qq"), subject.say("quantile"), subject.say("std_resid"), remark)


def scale_location(subject: Subject, ax: Axes, remark: str) -> None:
    points = _standardised(subject)
    x, y = points.fitted, np.sqrt(np.abs(points.std_resid))
    draw_points(ax, x, y)
    draw_trend(ax, subject.sample, x, y)
    ax.set_ylim(0, 1.08 * np.nanmax(y))
    name_rows(ax, subject, points.position, x, y, y)
    title, up = subject.say("scale_location"), subject.say("root_resid")
    set_titles(ax, title, subject.say("fitted"), up, remark)


def leverage(subject: Subject, ax: Axes, remark: str) -> None:
    points = _standardised(subject)
    x, y = points.leverage, points.std_resid
    right, top = 1.08 * x[~np.isnan(y)].max() or 1.0, 1.15 * np.nanmax(np.abs(y))
    ax.axhline(0, color=GREY, lw=1)
    draw_points(ax, x, y)
    ax.set(xlim=(0, right), ylim=(-top, top))
    along = np.linspace(right / 200, min(right, 1), 100)
    for distance in COOKS_DISTANCES:
        bound = cooks_contour(subject.estimate.rank, distance, along)
        if bound[-1] < 0.9 * top:
            ax.plot(along, bound, along, -bound, color=VERMILION, lw=1, ls="--")
            text, at = subject.say("cook", distance=distance), int(np.argmax(bound < 0.9 * top))
            box = {"fc": "white", "ec": "none", "pad": 0.6}
            middle = (at + len(along)) // 2
            place = along[middle], bound[middle] * (1 if distance == 1 else -1)
            ax.text(*place, text, color=MUTED, size=8, ha="center", va="center", bbox=box)
    name_rows(ax, subject, points.position, x, y, points.cooks_d)
    pinned = [subject.row_name(int(at)) for at in points.position[x == 1][:6]]
    hidden = subject.say("pinned", rows=[*pinned[:5], *["…"][: len(pinned[5:])]]) if pinned else ""
    names = subject.say("leverage"), subject.say("leverage_axis"), subject.say("std_resid")
    set_titles(ax, *names, remark, hidden)


PANELS: dict[str, Panel] = {
    each.__name__: each for each in (residuals, qq, scale_location, leverage)
}


def alone(panel: Panel, subject: Subject, ax: Any, size: Any) -> Figure:
    with canvas(ax, size) as ax:
        panel(subject, ax, subject.sampled())
    return figure_of(ax)


def diagnostics(subject: Subject, ax: Any, size: Any) -> Figure:
    if ax is not None:
        raise OptionError("plots.error.four_panels", kinds=list(PANELS))
    with panels(4, 2, (8.6, 6.8)) as axes:
        for panel, each in zip(PANELS.values(), axes):
            panel(subject, each, "")
        set_figure_titles(axes, subject.say("diagnostics", y=subject.response), subject.sampled())
    return figure_of(axes[0])


def _standardised(subject: Subject) -> Any:
    if not subject.estimate.residual_length:
        raise ModelError("plots.error.perfect")
    return subject.sample.points
