"""The coefficients of many fits: their paths over windows, and their intervals in groups."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from slopewise.language.catalogue import say
from slopewise.language.numbers import percent
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.present.plots.style import BLUE, GREY, PALETTE, figure_of, panels
from slopewise.typing import Axes, Figure

MOST_STEPS = 2000  # more than a figure has pixels across
MOST_PATHS = 200
MOST_NAMED = 40


class Bands(NamedTuple):
    """Arrays have a row for each term, and a column for each fit."""

    terms: Sequence[str]
    estimates: Floats
    low: Floats
    high: Floats
    level: float


class CoefficientSeries(NamedTuple):
    label: str
    fits: Indices  # in the order of time


def plot_paths(
    bands: Bands, across: Any, axis: str, paths: Sequence[CoefficientSeries], by: str, lang: str
) -> Figure:
    """A few groups have colours and bands. More are plain lines."""
    few, drawn = len(paths) <= len(PALETTE), paths[:: -(-len(paths) // MOST_PATHS)]
    count = len(bands.terms)
    with panels(count, 1, (7.2, 1.2 + 1.7 * count)) as axes:
        for ax, term, estimates, low, high in zip(axes, *bands[:4]):
            for number, (label, fits) in enumerate(drawn):
                color, weight, alpha = (PALETTE[number], 1.3, 1.0) if few else (BLUE, 0.6, 0.35)
                ends, line = _outline(estimates[fits])
                ax.plot(across[fits][ends], line, label=label, color=color, lw=weight, alpha=alpha)
                if few:
                    _band(ax, across[fits], low[fits], high[fits], color)
            _frame(ax, low, high)
            ax.set_title(term)
            if ax is not axes[-1]:
                ax.sharex(axes[-1])
                ax.tick_params(labelbottom=False)
        _label_time(axes[-1], across, axis)
        figure = figure_of(axes[0])
        if few and by:
            lines = axes[0].get_lines()[: len(paths)]
            figure.legend(lines, [p.label for p in paths], title=by, loc="outside right center")
        values = {"level": percent(bands.level), "shown": len(drawn), "count": len(paths)}
        figure.suptitle(say(lang, "groups.plot_paths" if few else "groups.plot_lines", **values))
    return figure


def plot_intervals(bands: Bands, labels: Sequence[str], by: str, lang: str) -> Figure:
    """Groups are named if they are few, and otherwise ranked by their estimates."""
    count, named = len(bands.terms), len(labels) <= MOST_NAMED
    columns = min(count, 3 if count != 4 else 2)
    rows, height = -(-count // columns), 1.1 + 0.22 * len(labels) if named else 2.8
    with panels(count, columns, (max(1.2 + 2.7 * columns, 5.6), 0.5 + rows * height)) as axes:
        for number, (ax, term, estimates, low, high) in enumerate(zip(axes, *bands[:4])):
            first = number % columns == 0
            if named:
                places = np.arange(len(labels))
                ax.hlines(places, low, high, color=BLUE, lw=1.4)
                ax.plot(estimates, places, "o", color=BLUE, ms=4.5)
                ax.set_yticks(places, labels if first else [""] * len(labels))
                ax.set(ylim=(len(labels) - 0.5, -0.5), ylabel=by if first else "")
                if (low < 0).any() and (high > 0).any():
                    ax.axvline(0, color=GREY, lw=0.8, zorder=1)
            else:
                order = np.argsort(estimates)[: np.count_nonzero(estimates == estimates)]
                ranks, (ends, line) = np.arange(1, len(order) + 1), _outline(estimates[order])
                ax.plot(ranks[ends], line, color=BLUE)
                _band(ax, ranks, low[order], high[order], BLUE, step="mid")
                _frame(ax, low, high, estimates[order])
                ax.set_xlabel(say(lang, "groups.rank", by=by))
            ax.set_title(term)
        figure = figure_of(axes[0])
        figure.suptitle(say(lang, "groups.plot_intervals", level=percent(bands.level)))
    return figure


def _steps(size: int) -> Indices:
    return np.arange(0, size, size // MOST_STEPS + 1)


def _outline(values: Floats) -> tuple[Indices, Floats]:
    """A long line as the least and greatest value in each step, so that no spike is lost."""
    steps = _steps(len(values))
    if len(steps) == len(values):
        return steps, values
    extremes = np.fmin.reduceat(values, steps), np.fmax.reduceat(values, steps)
    return np.repeat(steps, 2), np.column_stack(extremes).ravel()


def _band(ax: Axes, across: Any, low: Floats, high: Floats, color: str, step: Any = None) -> None:
    if len(steps := _steps(len(low))):
        low, high = np.fmin.reduceat(low, steps), np.fmax.reduceat(high, steps)
        ax.fill_between(across[steps], low, high, color=color, alpha=0.2, lw=0, step=step)


def _frame(ax: Axes, low: Floats, high: Floats, shown: Any = ()) -> None:
    """Fits to very few rows are wild, so the frame is set by the others and by what is `shown`."""
    if (known := np.isfinite(low)).any():
        steady = high - low <= 4 * np.median((high - low)[known])
        ends = np.concatenate((low[steady], high[steady], shown))
        bottom, top = ends.min(), ends.max()
        if top - bottom > 1e-9 * abs(top):
            ax.set_ylim(bottom - 0.05 * (top - bottom), top + 0.05 * (top - bottom))
        if bottom < 0 < top:
            ax.axhline(0, color=GREY, lw=0.8, zorder=1)


def _label_time(ax: Axes, across: Any, axis: str) -> None:
    ax.set_xlabel(axis)
    if across.dtype.kind == "M":
        from matplotlib import dates

        locator = dates.AutoDateLocator(maxticks=8, minticks=3)
        ax.xaxis.set_major_locator(locator)
