"""An interaction: the fit along one predictor, with a line for each value of its moderator."""

from itertools import product
from typing import Any

import numpy as np

from slopewise.features.effects.document import landmark_label
from slopewise.features.plots.plot.marks import grid, scale_for
from slopewise.features.plots.plot.subject import Subject, value_text
from slopewise.features.report.compute.interactions import Interaction
from slopewise.language.numbers import percent
from slopewise.present.plots.labels import legend, set_figure_titles, set_titles
from slopewise.present.plots.style import DASHES, MARKERS, PALETTE, figure_of
from slopewise.typing import Axes, Figure

DODGE = 0.3  # how much of a level's width its lines share


def plot_interaction(subject: Subject, interaction: Interaction, size: Any) -> Figure:
    """The first moderator tells the lines apart, and any others the panels."""
    focal, (by, *others) = interaction.focal, interaction.moderators
    values = interaction.moderators
    cells = [dict(zip(others, each)) for each in product(*[values[name] for name in others])]
    title = subject.say("against", y=subject.response, x=focal.name)
    remarks = [
        subject.say("with_confidence", level=percent(1 - interaction.alpha)),
        subject.held([focal.name, *values]),
    ][bool(focal.levels) :]
    moderator = interaction.variates[1]
    marks = interaction.landmarks(moderator)
    labels = [
        f"{by} = {landmark_label(value_text(moderator, value), marks.get(value), subject.lang)}"
        for value in values[by]
    ]
    with grid(None, len(cells), size, foot=0.5) as axes:
        for ax, cell in zip(axes, cells):
            lines = [
                _draw_line(ax, interaction, {**cell, by: value}, place, len(labels))
                for place, value in enumerate(values[by])
            ]
            scale_for(ax, focal)
            if others:
                ax.sharey(axes[0])
                name = ", ".join(subject.settings(cell))
                set_titles(ax, name, focal.name, subject.response if ax is axes[0] else "")
            else:
                set_titles(ax, title, focal.name, subject.response, *remarks)
        if others:
            axes[0].autoscale(axis="y")
            set_figure_titles(axes, title, *remarks)
        legend(axes[-1], lines, labels)
    return figure_of(axes[0])


def _draw_line(
    ax: Axes, interaction: Interaction, where: dict[str, float], place: int, count: int
) -> Any:
    """A group's line spans only the values that the group has."""
    surface, focal, rows = interaction.surface, interaction.focal, interaction.rows_at(where)
    if focal.levels:
        x = np.array(interaction.values_of(focal))
    else:
        x = surface.grid(focal, rows if rows.any() else slice(None))
    fit = surface.at({**where, focal.name: x}, level=1 - interaction.alpha, strict=True)
    style: dict[str, Any] = {"color": PALETTE[place], "marker": MARKERS[place], "ms": 5}
    style["ls"] = DASHES[place % len(DASHES)]
    if focal.levels:
        x = x + DODGE * ((place + 0.5) / count - 0.5)
        ax.vlines(x, fit.lower, fit.upper, color=PALETTE[place])
        return ax.plot(x, fit.fitted, lw=1.2, **style)[0]
    ax.fill_between(x, fit.lower, fit.upper, color=PALETTE[place], alpha=0.16, lw=0)
    return ax.plot(x, fit.fitted, markevery=[0, -1], **style)[0]
