"""Plots of average slopes and adjusted means, with their confidence intervals."""

import math
from typing import Any

import numpy as np

from slopewise.errors import LimitError, OptionError
from slopewise.features.effects.compute.estimates import SLOPE, EffectTable
from slopewise.features.effects.document import key_labels, kind_of, outcome_of, title_of
from slopewise.inference.estimate import Estimate
from slopewise.language.catalogue import say
from slopewise.language.numbers import percent
from slopewise.present.plots.style import (
    BLUE,
    DASHES,
    GREY,
    MARKERS,
    PALETTE,
    SIZE,
    canvas,
    figure_of,
    panels,
)
from slopewise.present.terms import labelled
from slopewise.typing import Axes, Figure

MOST_PANELS, MOST_LINES, MOST_ROWS = 12, 14, 120
MOST_ACROSS = 12  # levels whose names fit side by side


def plot_effects(
    estimate: Estimate, table: EffectTable, lang: str, alpha: float, curve: bool, ax: Axes | None
) -> Figure:
    """The first key runs along the axis, and the others tell lines apart.

    A `curve` is drawn with a band. Without a key, or with many levels, each estimate has a row.
    """
    numbers = table.numbers(alpha)
    ends = np.array([numbers[name] for name in ("estimate", "conf_low", "conf_high")])
    title = say(
        lang, "effects.plot_title", title=title_of(estimate, table, lang), level=percent(1 - alpha)
    )
    label = say(lang, f"effects.{kind_of(table)}_axis", response=outcome_of(estimate, table))
    first = next(iter(table.keys), None)
    if first is None or not (table.inputs[first].is_numeric or _few(table.keys[first])):
        return _rows(estimate, table, ends, title, label, lang, ax)
    terms = list(dict.fromkeys(table.terms))
    if len(terms) < 2:
        with canvas(ax) as ax:
            _lines(ax, estimate, table, ends, range(ends.shape[1]), curve, lang)
            ax.set(title=title, ylabel=f"{_term(estimate, terms[0])}: {label}" if terms else label)
        return figure_of(ax)
    if ax is not None:
        raise OptionError("effects.error.one_axes")
    _check_count(len(terms), MOST_PANELS, "panels")
    across = 3 if len(terms) in (3, 5, 6) or len(terms) > 8 else 2
    down = math.ceil(len(terms) / across)
    with panels(len(terms), across, (3.4 * across, 0.4 + 2.9 * down)) as axes:
        for place, (panel, term) in enumerate(zip(axes, terms)):
            chosen = [row for row, own in enumerate(table.terms) if own == term]
            _lines(panel, estimate, table, ends, chosen, curve, lang, legend=place == 0)
            panel.set(title=_term(estimate, term), ylabel="" if place % across else label)
        figure_of(axes[0]).suptitle(title, x=0.01, ha="left")
    return figure_of(axes[0])


def _lines(
    ax: Axes,
    estimate: Estimate,
    table: EffectTable,
    ends: Any,
    rows: Any,
    curve: bool,
    lang: str,
    legend: bool = True,
) -> None:
    first, *others = table.keys
    names = [key_labels(table, name, lang) for name in others]
    series: dict[str, list[int]] = {}
    for row in rows:
        series.setdefault(", ".join(each[row] for each in names), []).append(row)
    _check_count(len(series), MOST_LINES, "lines")
    x, gap = np.array(table.keys[first]), 0.0
    if not table.inputs[first].is_numeric:
        labels = key_labels(table, first, lang)
        levels = list(dict.fromkeys(labels))
        x, gap = np.array([levels.index(each) for each in labels], float), 0.3 / len(series)
        slanted = {"rotation": 35, "ha": "right"} if sum(map(len, levels)) > 45 else {}
        ax.set_xticks(range(len(levels)), levels, **slanted)  # type: ignore[arg-type]
        ax.set_xlim(-0.5, len(levels) - 0.5)
        ax.grid(False, axis="x")
    elif x.dtype == float:
        gap = 0.04 * np.ptp(x) / len(series) * (not curve)
        if table.landmarks.get(first):
            ax.set_xticks(x, key_labels(table, first, lang))
            ax.margins(x=0.15)
    drawn = []
    for place, own in enumerate(series.values()):
        own.sort(key=lambda row: x[row])
        (middle, low, high), color = ends[:, own], PALETTE[place % len(PALETTE)]
        at = x[own] + gap * (place - (len(series) - 1) / 2) if gap else x[own]
        dashes = DASHES[place % len(DASHES)]
        if curve:
            ax.fill_between(at, low, high, color=color, alpha=0.16, lw=0)
            drawn += ax.plot(at, middle, ls=dashes, color=color)
        else:
            joined = len(series) > 1 or table.inputs[first].is_numeric
            marker = MARKERS[place % len(MARKERS)]
            ax.vlines(at, low, high, color=color)
            drawn += ax.plot(at, middle, marker, ls=dashes if joined else "", color=color, lw=1)
    if table.terms:
        ax.axhline(0, color=GREY, lw=1, ls=":")
    if x.dtype == object:
        ax.tick_params(axis="x", labelrotation=30)
    if others and legend:  # labels are passed, since matplotlib skips any that starts with _
        title = ", ".join(labelled(estimate, name) for name in others)
        ax.legend(drawn, list(series), title=title, handlelength=3)
    ax.set_xlabel(labelled(estimate, first))


def _rows(
    estimate: Estimate,
    table: EffectTable,
    ends: Any,
    title: str,
    label: str,
    lang: str,
    ax: Axes | None,
) -> Figure:
    middle, low, high = ends
    _check_count(len(middle), MOST_ROWS, "rows")
    parts = [
        [f"{labelled(estimate, name)} = {each}" for each in key_labels(table, name, lang)]
        for name in table.keys
    ]
    parts[:0] = [[_term(estimate, term) for term in table.terms]] if table.terms else []
    names, places = [", ".join(row) for row in zip(*parts)] or [""], range(len(middle))
    with canvas(ax, (SIZE[0], 1.5 + 0.28 * len(middle))) as ax:
        if table.terms:
            ax.axvline(0, color=GREY, lw=1, ls=":")
        ax.hlines(places, low, high, color=BLUE)
        ax.plot(middle, places, "o", color=BLUE)
        ax.set_yticks(places, names)
        ax.set(title=title, xlabel=label, ylim=(len(middle) - 0.5, -0.5))
        ax.grid(False, axis="y")
    return figure_of(ax)


def _term(estimate: Estimate, term: tuple[str, str]) -> str:
    name = labelled(estimate, term[0])
    return name if term[1] == SLOPE else f"{name} ({term[1]})"


def _few(values: list[Any]) -> bool:
    return len(set(values)) <= MOST_ACROSS


def _check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise LimitError(f"effects.error.too_many_{things}", count=count, limit=limit).then(
            "effects.error.draw_fewer"
        )
