"""A slope across the range of its moderator, with its confidence band."""

from typing import Any

import numpy as np

from slopewise.features.johnson_neyman.compute import Moderation
from slopewise.features.johnson_neyman.document import names_of, value_label
from slopewise.language.catalogue import say
from slopewise.language.numbers import percent
from slopewise.present.plots.labels import legend, set_titles, signed
from slopewise.present.plots.style import BLUE, DASHES, GREY, INK, canvas, figure_of
from slopewise.typing import Axes, Figure

POINTS = 60  # in each region


def plot_regions(found: Moderation, lang: str, ax: Axes | None) -> Figure:
    """The line is solid where the slope is significant, and dashed where it is not."""
    names, drawn = names_of(found, lang), dict[str, Any]()
    with canvas(ax) as ax:
        for region in found.regions:
            at = np.linspace(region.low, region.high, POINTS)
            slope, low, high = found.line.band(at, found.alpha)
            color, dashes = (BLUE, DASHES[0]) if region.sign else (GREY, DASHES[1])
            ax.fill_between(at, low, high, color=color, alpha=0.28 if region.sign else 0.13, lw=0)
            key = "johnson_neyman.significant" if region.sign else "johnson_neyman.not_significant"
            (drawn[say(lang, key, alpha=found.alpha)],) = ax.plot(at, slope, color=color, ls=dashes)
        ax.axhline(0, color=INK, lw=0.8)
        for place, region in enumerate(found.regions[1:]):
            _mark_bound(ax, found, region.low, place)
        ax.set_xlim(found.line.lowest, found.line.highest)
        ax.margins(y=0.14)
        title = say(lang, "johnson_neyman.title", **names)
        band = say(lang, "johnson_neyman.band", level=percent(1 - found.alpha), **names)
        set_titles(ax, title, names["by"], names["effect"], band)
        legend(ax, list(drawn.values()), list(drawn))
    return figure_of(ax)


def _mark_bound(ax: Axes, found: Moderation, bound: float, place: int) -> None:
    """Draw a bound. Each label faces the middle and is set lower, so that none overlap."""
    side = 1 if bound < found.line.lowest + found.line.half_range else -1
    ax.axvline(bound, color=INK, lw=1, ls=":")
    ax.annotate(
        signed(value_label(found, bound)),
        (bound, 1),
        (4 * side, -3 - 13 * place),
        xycoords=("data", "axes fraction"),
        textcoords="offset points",
        ha="left" if side > 0 else "right",
        va="top",
    )
