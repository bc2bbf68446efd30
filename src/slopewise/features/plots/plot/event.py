"""The event-study plot, with time running across."""

from typing import Any

import numpy as np

from slopewise.errors import OptionError
from slopewise.features.plots.compute.event_study import event_study
from slopewise.features.plots.plot.coefficients import about_errors
from slopewise.features.plots.plot.subject import Subject, Terms
from slopewise.language.numbers import percent
from slopewise.present.plots.labels import set_titles, signed
from slopewise.present.plots.style import BLUE, GREY, VERMILION, canvas, figure_of
from slopewise.typing import Figure

LETTERS_ACROSS = 70  # of the periods' names, side by side


def event(subject: Subject, ax: Any, size: Any, term: Terms = None, alpha: float = 0.05) -> Figure:
    if not isinstance(term, str | None):
        raise OptionError("plots.error.bad_term", term=repr(term))
    time, periods, reference, estimates, margins = event_study(subject.estimate, term, alpha)
    are_numbers = all(type(level) in (int, float) for level in periods.values)
    x = np.array(periods.values, float) if are_numbers else np.arange(len(estimates))
    names = [signed(name) for name in periods.names] if are_numbers else periods.names
    others = np.isfinite(estimates) & (np.arange(len(x)) != reference)
    lacking = [name for name, value in zip(names, estimates) if np.isnan(value)]
    with canvas(ax, size) as ax:
        ax.axhline(0, color=GREY, lw=1)
        ax.axvline(x[reference], color=VERMILION, lw=1, ls="--", zorder=1.5)
        ax.vlines(x, estimates - margins, estimates + margins, color=BLUE, lw=2)
        faces = np.where(np.abs(estimates) > margins, BLUE, "white")[others].tolist()
        ax.scatter(x[others], estimates[others], 36, faces, edgecolors=BLUE, lw=1.5, zorder=3)
        ax.plot(x[reference], 0, "D", color=VERMILION, ms=6, zorder=4)
        # A code for the never treated, such as −1000, has no estimate and is left off the axis.
        first, last = np.flatnonzero(np.isfinite(estimates))[[0, -1]].tolist()
        width = 2 + max(map(len, names[first : last + 1]))
        stride = -(-(last + 1 - first) * width // LETTERS_ACROSS)
        shown = slice(first + (reference - first) % stride, last + 1, stride)
        ax.set_xticks(x[shown], names[shown])
        ax.grid(False, axis="x")
        remarks = [
            subject.say("event_reference", period=names[reference]),
            subject.say("filled"),
            about_errors(subject),
            subject.say("event_lacking", periods=lacking[:10]) if lacking else "",
        ]
        title = subject.say("event", level=percent(1 - alpha))
        set_titles(ax, title, time, subject.say("event_effect", y=subject.response), *remarks)
    return figure_of(ax)
