"""A panel for each predictor: added-variable and component-plus-residual plots, and the matrix."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from slopewise.errors import ModelError, OptionError
from slopewise.features.plots.compute.sample import Variate
from slopewise.features.plots.compute.shapes import correlation
from slopewise.features.plots.plot.coefficients import strongest
from slopewise.features.plots.plot.marks import draw_trend, grid, name_rows, scale_for, spread_out
from slopewise.features.plots.plot.subject import Subject, Terms
from slopewise.language.characters import width
from slopewise.language.numbers import fixed, significant
from slopewise.present.plots.labels import (
    LETTERS_PER_INCH,
    MUTED,
    folded,
    set_figure_titles,
    set_titles,
    signed,
)
from slopewise.present.plots.style import BLUE, INK, VERMILION, draw_points, figure_of, triangle

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PANELS = 9
MOST_IN_MATRIX = 4  # predictors
MOST_CHOSEN = 24  # where the user names them


def added_variable(subject: Subject, ax: Any, size: Any, term: Terms = None) -> Figure:
    estimate, chosen = subject.estimate, subject.columns(term)
    columns, shortened = strongest(
        subject, _some(chosen or subject.slopes), MOST_CHOSEN if chosen else MOST_PANELS
    )
    sample = subject.sample_with(columns)
    points, up = sample.points, subject.say("given_others", name=subject.response)
    with grid(ax, len(columns), size) as axes:
        for each, j, x in zip(axes, columns, points.added.T):
            slope, ends = estimate.params[j], np.array([x.min(), x.max()])
            y = points.residual + slope * x
            draw_points(each, x, y, small=len(axes) > 1)
            each.plot(ends, slope * ends, color=VERMILION, lw=1.5)
            name_rows(each, subject, points.position, x, y, np.abs(x / np.ptp(x) * points.residual))
            across = subject.say("given_others", name=estimate.names[j])
            remarks = [subject.say("slope", slope=signed(significant(slope)))]
            if len(axes) == 1:
                remarks.append(subject.sampled(sample))
            set_titles(each, subject.say("added") if len(axes) == 1 else "", across, up, *remarks)
        if len(axes) > 1:
            set_figure_titles(axes, subject.say("added"), shortened, subject.sampled(sample))
    return figure_of(axes[0])


def component_residual(subject: Subject, ax: Any, size: Any, term: Terms = None) -> Figure:
    variates, shortened = _chosen(subject, term, MOST_PANELS)
    title, up = subject.say("component"), subject.say("partial_residual")
    remarks = [subject.say("component_lines"), _on_interactions(subject, variates)]
    remarks += [shortened, subject.sampled()]
    longest = max((width(level) for each in variates for level in each.levels or ()), default=0)
    foot = (
        0.3 + min(longest, 18) / LETTERS_PER_INCH
    )  # for the remarks, and levels that stand on end
    with grid(ax, len(variates), size, foot) as axes:
        for each, variate in zip(axes, variates):
            y, along, component = subject.surface.component(variate)
            draw_points(each, spread_out(variate), y, small=len(axes) > 1)
            if variate.levels:
                each.hlines(component, along - 0.3, along + 0.3, color=INK, lw=1.5, ls="--")
            else:
                each.plot(along, component, color=INK, lw=1.5, ls="--")
                draw_trend(each, subject.sample, variate.values, y, weighted=True)
            scale_for(each, variate)
            if len(axes) == 1:
                set_titles(each, title, variate.name, up, *remarks)
            else:
                set_titles(each, "", variate.name, up)
        if len(axes) > 1:
            set_figure_titles(axes, title, *remarks)
    return figure_of(axes[0])


def matrix(subject: Subject, ax: Any, size: Any, term: Terms = None) -> Figure:
    if ax is not None:
        raise OptionError("plots.error.matrix_on_axes")
    predictors, shortened = _chosen(subject, term, MOST_IN_MATRIX)
    variates = [*predictors, Variate(subject.response, "number", subject.sample.points.response)]
    places, shares = [spread_out(each) for each in variates], subject.sample.shares
    count = len(variates)
    side = max(5.0, 0.9 + 1.55 * count)
    with triangle(count, (side, side)) as axes:
        for (i, j), each in axes.items():
            across, up = variates[j], variates[i]
            if i == j:
                _histogram(each, across, shares)
            else:
                draw_points(each, places[j], places[i], small=True)
                scale_for(each, up, "y")
                r = math.nan
                if not (across.levels or up.levels):
                    r = correlation(across.values, up.values, shares)
                if not math.isnan(r):
                    text, place = f"r = {signed(fixed(r, 2))}", each.transAxes
                    each.text(1, 1.01, text, transform=place, ha="right", size=8, color=MUTED)
            scale_for(each, across)
            each.tick_params(labelsize=8, labelbottom=i == count - 1, labelleft=j == 0 < i)
            each.xaxis.get_offset_text().set_visible(i == count - 1)
            each.yaxis.get_offset_text().set_visible(j == 0 < i)
            if i == count - 1:
                each.set_xlabel(folded(across.name, 18))
            if j == 0:
                each.set_ylabel(folded(up.name, 18))
        set_figure_titles(list(axes.values()), subject.say("matrix"), shortened, subject.sampled())
    return figure_of(axes[0, 0])


def _histogram(ax: Axes, variate: Variate, shares: Any) -> None:
    low, high = variate.values.min(), variate.values.max()
    if variate.levels:
        edges = np.arange(len(variate.levels) + 1) - 0.5
    else:
        bins = min(30, max(4, round(math.sqrt(len(shares)))))
        edges = np.linspace(low, high, bins + 1) if high > low else low + np.array([-0.5, 0.5])
    heights = np.histogram(variate.values, edges, weights=shares)[0]
    gap = np.diff(edges) * (0.15 if variate.levels else 0.0)
    across = np.column_stack([edges[:-1] + gap, edges[1:] - gap]).repeat(2, axis=1)
    ax.fill(across.ravel(), np.outer(heights, [0, 1, 1, 0]).ravel(), color=BLUE, alpha=0.35, lw=0)
    ax.set(yticks=[], ylim=(0, 1.1 * heights.max()))
    ax.spines["left"].set_visible(False)
    ax.grid(False)


def _chosen(subject: Subject, term: Terms, most: int) -> tuple[list[Variate], str]:
    """The predictors that are named or else the strongest few, and a sentence on any left out."""
    named = subject.variates(term)
    variates = _some(named or subject.predictors)
    most = min(MOST_CHOSEN, 2 * most) if named else most
    if len(variates) <= most:
        return variates, ""
    leading = sorted(variates, key=lambda each: -subject.strengths.get(each.name, 0.0))[:most]
    names = {each.name for each in leading}
    remark = subject.say("strongest_predictors", shown=most, total=len(variates))
    return [each for each in variates if each.name in names], remark


def _some(predictors: list[Any]) -> list[Any]:
    if not predictors:
        raise ModelError("plots.error.no_predictor")
    return predictors


def _on_interactions(subject: Subject, variates: list[Variate]) -> str:
    reads = (term.columns for term in subject.estimate.spans)
    crossed = any(each.name in names for names in reads if names[1:] for each in variates)
    return subject.say("crossed") if crossed else ""
