"""The data and the fit: with the bands around it, or with the deviations from it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from slopewise.errors import OptionError
from slopewise.features.plots.compute.curves import FittedCurve
from slopewise.features.plots.compute.sample import Variate
from slopewise.features.plots.compute.shapes import squared_deviations
from slopewise.features.plots.plot.marks import scale_for, spread_out
from slopewise.features.plots.plot.subject import Subject, Terms
from slopewise.formula.terms import Name
from slopewise.language.numbers import fixed, percent, significant
from slopewise.numerics.lanes import Floats
from slopewise.present.plots.labels import legend, set_titles, signed
from slopewise.present.plots.style import (
    BLUE,
    GREY,
    INK,
    MARKERS,
    MOST_POINTS,
    PALETTE,
    VERMILION,
    canvas,
    draw_points,
    figure_of,
)
from slopewise.typing import Axes, Figure

MOST_DEVIATIONS = 600
_DODGE = 0.7  # how much of a level's width the groups within it share


class ScatterView(NamedTuple):
    """The predictor along the x axis, and the factor, if any, that has a curve for each level."""

    along: Variate
    by: Variate | None

    @property
    def names(self) -> list[str]:
        return [each.name for each in self if each is not None]


class Group(NamedTuple):
    """The rows of one curve."""

    place: int
    rows: Any
    x: Floats
    curve: FittedCurve


def view_of(subject: Subject, term: Terms = None) -> ScatterView | None:
    """What to draw along x. With None, no one predictor stands out, and ŷ takes its place."""
    predictors, chosen = subject.predictors, subject.variates(term)
    if not chosen:
        chosen = sorted(predictors, key=lambda each: bool(each.levels))
    if len(chosen) == 1 or (len(chosen) == 2 and 0 < len(chosen[1].levels) <= len(PALETTE)):
        return ScatterView(chosen[0], chosen[1] if chosen[1:] else None)
    if term is not None:
        raise OptionError("plots.error.scatter_terms", most=len(PALETTE))
    return None


def scatter(
    subject: Subject, ax: Any, size: Any, term: Terms = None, alpha: float = 0.05
) -> Figure:
    view = view_of(subject, term)
    if view is None:
        return _against_fitted(subject, ax, size, deviating=False)
    y, groups = _responses(subject, view), list(_groups(subject, view, 1 - alpha))
    level = percent(1 - alpha)
    with canvas(ax, size) as ax:
        _draw_rows(ax, view, groups, y)
        handles = [_draw_fit(ax, view, group, banded=True) for group in groups]
        remarks = [_equation(subject, view), subject.held(view.names), subject.sampled()]
        if view.by is None:
            keys = ("mean" if view.along.levels else "fit", "confidence", "prediction")
            labels = [subject.say(key, level=level) for key in keys]
            if subject.estimate.plan.weights is not None:
                remarks.append(subject.say("at_weight", weight=subject.surface.weight))
        else:
            remarks.insert(0, subject.say("with_confidence", level=level))
        title = subject.say("against", y=subject.response, x=view.along.name)
        _label(ax, subject, view, title, remarks)
        if view.by is None:
            legend(ax, handles[0], labels)
        else:
            _name_groups(ax, view.by, groups)
    return figure_of(ax)


def deviations(subject: Subject, ax: Any, size: Any, term: Terms = None) -> Figure:
    view = view_of(subject, term)
    if view is None:
        return _against_fitted(subject, ax, size, deviating=True)
    y, groups = _responses(subject, view), list(_groups(subject, view, 0.95))
    with canvas(ax, size) as ax:
        _draw_rows(ax, view, groups, y)
        x = np.empty(len(y))
        for group in groups:
            x[group.rows] = group.x
            _draw_fit(ax, view, group, banded=False)
        remarks = _draw_deviations(ax, subject, x, y, GREY if view.by else VERMILION)
        remarks.append(subject.held(view.names))
        _label(ax, subject, view, subject.say("deviations"), remarks)
        if view.by is not None:
            _name_groups(ax, view.by, groups)
    return figure_of(ax)


def _responses(subject: Subject, view: ScatterView) -> Floats:
    if subject.held(view.names):
        return subject.surface.adjusted(view.names)
    return subject.sample.points.response


def _groups(subject: Subject, view: ScatterView, level: float) -> Iterator[Group]:
    (along, by), surface = view, subject.surface
    count = len(by.levels) if by else 1
    x = spread_out(along)
    for place in range(count):
        rows = by.values == place if by else np.ones(len(x), np.bool_)
        if rows.any():
            grid = surface.grid(along, rows)
            curve = surface.curve(along.name, grid, level, {by.name: place} if by else {})
            shift = _DODGE * ((place + 0.5) / count - 0.5) if along.levels else 0.0
            moved = along.values + (x - along.values) / count + shift
            yield Group(place, rows, moved[rows], curve._replace(x=grid + shift))


def _draw_rows(ax: Axes, view: ScatterView, groups: list[Group], y: Floats) -> None:
    if view.by is None or len(y) > MOST_POINTS:
        x = np.concatenate([group.x for group in groups])
        y = np.concatenate([y[group.rows] for group in groups])
        draw_points(ax, x, y, color=GREY if view.by else BLUE)
        return
    for place, rows, x, _ in groups:
        draw_points(ax, x, y[rows], color=PALETTE[place], marker=MARKERS[place], among=len(y))


def _draw_fit(ax: Axes, view: ScatterView, group: Group, banded: bool) -> list[Any]:
    """The fit, then its confidence band, then its prediction band if it is the only curve."""
    x, mean, new = group.curve
    colour = PALETTE[group.place] if view.by else VERMILION if banded else INK
    line: dict[str, Any] = {"color": colour, "zorder": 3}
    if view.along.levels:
        half = 0.25 / (len(view.by.levels) if view.by else 1)
        handles: list[Any] = [ax.hlines(mean.fitted, x - half, x + half, lw=2, **line)]
    else:
        handles = ax.plot(x, mean.fitted, **line)
    bands = [(mean, 0.22), (new, 0.08)][: 0 if not banded else 1 if view.by else 2]
    for band, opacity in bands:
        fill: dict[str, Any] = {"color": colour, "alpha": opacity, "lw": 0, "zorder": 0.8}
        if view.along.levels:
            across = (x[:, None] + [-half, half, np.nan]).ravel()
            handles.append(ax.fill_between(across, *np.repeat(band[2:4], 3, axis=1), **fill))
        else:
            handles.append(ax.fill_between(x, band.lower, band.upper, **fill))
            if band is new:  # its edges must show over a density
                ax.plot(x, new.lower, x, new.upper, color=colour, lw=0.7, alpha=0.6)
    return handles


def _draw_deviations(ax: Axes, subject: Subject, x: Floats, y: Floats, colour: str) -> list[str]:
    """The lines from the fit to the points, and what there is to say of them."""
    points = subject.sample.points
    rows = np.flatnonzero(points.drawn)
    few = len(rows) > MOST_DEVIATIONS
    if few:
        rows = np.random.default_rng(0).choice(rows, MOST_DEVIATIONS // 3, replace=False)
    thickness, opacity = (1.4, 0.9) if len(rows) <= 100 else (0.6, 0.55)
    ends = y[rows] - points.residual[rows], y[rows]
    ax.vlines(x[rows], *ends, color=colour, lw=thickness, alpha=opacity, zorder=0.95)
    plan, sse = subject.estimate.plan, squared_deviations(subject.estimate, 0.0)
    key = "least" if plan.weights is None and plan.frequencies is None else "least_weighted"
    remarks = [subject.say(key, sse=significant(sse, 5, trim=True)), subject.sampled()]
    return [*remarks, subject.say("some_deviations", count=len(rows)) if few else ""]


def _against_fitted(subject: Subject, ax: Any, size: Any, deviating: bool) -> Figure:
    points = subject.sample.points
    if subject.predictors:
        x, across = points.fitted, subject.say("fitted")
    else:
        x, across = points.position.astype(float) + 1, subject.say("row")
    ends = [x.argmin(), x.argmax()]
    with canvas(ax, size) as ax:
        draw_points(ax, x, points.response)
        ax.plot(x[ends], points.fitted[ends], color=INK if deviating else VERMILION, zorder=3)
        if deviating:
            title = subject.say("deviations")
            remarks = _draw_deviations(ax, subject, x, points.response, VERMILION)
        else:
            title = subject.say("observed", y=subject.response)
            remarks = [subject.say("on_the_line"), subject.sampled()]
        set_titles(ax, title, across, subject.response, *remarks)
    return figure_of(ax)


def _equation(subject: Subject, view: ScatterView) -> str:
    """The fitted equation, or nothing if the model is not a straight line."""
    estimate = subject.estimate
    formula, params = estimate.plan.formula, estimate.params
    plain = estimate.plan.dense == ((Name(view.along.name),),) and view.along.kind == "number"
    if not plain or estimate.plan.factors or formula.offsets or not np.isfinite(params).all():
        return ""
    line = f"{signed(significant(params[-1], trim=True))} x"
    if formula.intercept:
        sign = "−" if params[1] < 0 else "+"
        line = f"{signed(significant(params[0], trim=True))} {sign} {line.removeprefix('−')}"
    centred = estimate.has_constant and estimate.rsquared >= 0
    return f"ŷ = {line}" + (f",  R² = {fixed(estimate.rsquared)}." if centred else ".")


def _label(ax: Axes, subject: Subject, view: ScatterView, title: str, remarks: list[str]) -> None:
    scale_for(ax, view.along)
    held = subject.held(view.names)
    up = subject.say("adjusted", y=subject.response) if held else subject.response
    set_titles(ax, title, view.along.name, up, *remarks)


def _name_groups(ax: Axes, by: Variate, groups: list[Group]) -> None:
    from matplotlib.lines import Line2D

    places = [group.place for group in groups]
    keys = [Line2D([], [], color=PALETTE[at], marker=MARKERS[at], ms=5) for at in places]
    legend(ax, keys, [f"{by.name} = {by.levels[at]}" for at in places])
