"""The trace of the coefficients, and the error of cross-validation, against the penalty."""

from __future__ import annotations

import numpy as np

from slopewise.estimators.penalised.model import PenalisedModel
from slopewise.estimators.penalised.tuning import Tuning
from slopewise.language.catalogue import say
from slopewise.language.numbers import significant
from slopewise.present.plots.style import BLUE, GREY, INK, PALETTE, VERMILION, canvas, figure_of
from slopewise.typing import Axes, Figure

COLOURS = PALETTE[:-1]  # the last marks the chosen penalty
MOST_NAMED = 2 * len(COLOURS)
MOST_MARKED = 20  # penalties, up to which each has a dot


def plot_trace(model: PenalisedModel, lang: str, ax: Axes | None) -> Figure:
    """The largest coefficients are named, and the rest are grey."""
    penalties, solutions = model.path
    lines = model.standardised(solutions)
    peaks = np.abs(solutions).max(axis=0)
    order = np.lexsort((-peaks, -np.abs(model.solution)))[: np.count_nonzero(peaks)]
    named, others = order[:MOST_NAMED], order[MOST_NAMED:]
    with canvas(ax, (7.2, 4.2)) as ax:
        ax.axhline(0, color=GREY, lw=1)
        rest = ax.plot(penalties, lines[:, others], color=GREY, lw=0.7, alpha=0.5)
        drawn, labels = [], [model.predictors[j] for j in named]
        for place, j in enumerate(named):
            style = _marker(model) + ("-" if place < len(COLOURS) else "--")
            drawn += ax.plot(penalties, lines[:, j], style, color=COLOURS[place % len(COLOURS)])
        drawn += [*rest[:1], ax.axvline(model.penalty, color=INK, lw=1.2, ls=":")]
        labels += [say(lang, "penalised.plot.others", count=len(others))] * bool(rest)
        labels.append(f"λ = {significant(model.penalty, trim=True)}")
        ax.legend(drawn, labels, loc="upper left", bbox_to_anchor=(1, 1))
        _set_penalty_axis(ax, model, lang)
        title = say(lang, f"penalised.plot.trace_of_{model.method}")
        ax.set(title=title, ylabel=say(lang, "penalised.plot.per_deviation"))
    return figure_of(ax)


def plot_tuning(model: PenalisedModel, tuning: Tuning, lang: str, ax: Axes | None) -> Figure:
    penalties, unit = model.path.penalties, model.problem.response_unit
    errors, margins = tuning.errors * unit * unit, tuning.std_errors * unit * unit
    with canvas(ax) as ax:
        band = say(lang, "penalised.plot.band")
        low, high = errors - margins, errors + margins
        ax.fill_between(penalties, low, high, color=BLUE, alpha=0.16, lw=0, label=band)
        ax.plot(penalties, errors, _marker(model) + "-", color=BLUE)
        for rule, colour, dashes in (("min", INK, ":"), ("1se", VERMILION, "--")):
            penalty = penalties[tuning.place(rule)]  # type: ignore[arg-type]
            label = f"{say(lang, f'penalised.rule.{rule}')}: λ = {significant(penalty, trim=True)}"
            ax.axvline(penalty, color=colour, lw=1.2, ls=dashes, label=label)
        ax.legend()
        _set_penalty_axis(ax, model, lang)
        title = say(lang, "penalised.plot.tuning", folds=tuning.folds)
        ax.set(title=title, ylabel=say(lang, "penalised.plot.mse"))
    return figure_of(ax)


def _marker(model: PenalisedModel) -> str:
    return "o" if len(model.path.penalties) <= MOST_MARKED else ""


def _set_penalty_axis(ax: Axes, model: PenalisedModel, lang: str) -> None:
    """A logarithmic axis, with a short straight stretch if it has to reach zero."""
    penalties = model.path.penalties
    if penalties[-1]:
        ax.set_xscale("log")
    else:
        ax.set_xscale("symlog", linthresh=penalties[penalties > 0].min(initial=1.0))
        ax.set_xlim(left=0)
    ax.set_xlabel(say(lang, "penalised.penalty"))
