"""Plots that need no rows: the coefficients, the test of one, and the contours of D."""

import math
from typing import Any

import numpy as np

from slopewise.errors import ModelError, OptionError, some
from slopewise.features.explain.compute.question import Question
from slopewise.features.plots.compute.shapes import contours, squared_deviations, t_density
from slopewise.features.plots.plot.subject import Subject, Terms
from slopewise.inference.hypotheses import LinearTest, coefficient_test
from slopewise.language.numbers import fixed, p_value, percent, significant
from slopewise.present.estimates import covariance_name
from slopewise.present.plots.labels import MUTED, folded, legend, set_titles, signed
from slopewise.present.plots.style import BLUE, GREY, INK, VERMILION, canvas, figure_of
from slopewise.present.terms import shown_term
from slopewise.typing import Axes, Figure

MOST_COEFFICIENTS = 60
FARTHEST_T = 8.0  # past this, the density would be squeezed into a spike
_SHADES = ("#4D9CC9", "#8CBFDC", "#BFDCEC", "#E5F1F7")


def strongest(subject: Subject, columns: list[int], most: int) -> tuple[list[int], str]:
    """At most so many columns, and a sentence that says so if some are left out."""
    if len(columns) <= most:
        return columns, ""
    order = np.argsort(-np.abs(subject.estimate.tvalues[columns]), kind="stable")
    kept = [columns[at] for at in sorted(order[:most])]
    return kept, subject.say("strongest", shown=most, total=len(columns))


def _usual(subject: Subject) -> list[int]:
    """The columns to show when none is named: the slopes, or the constant if it is alone."""
    if not (kept := subject.estimate.kept.tolist()):
        raise ModelError("model.no_coefficient")
    return subject.slopes or kept


def coefficients(
    subject: Subject, ax: Any, size: Any, term: Terms = None, alpha: float = 0.05
) -> Figure:
    estimate = subject.estimate
    columns, shortened = strongest(
        subject, subject.columns(term) or _usual(subject), MOST_COEFFICIENTS
    )
    values = estimate.params[columns]
    low, high = (ends[columns] for ends in estimate.conf_int(alpha))
    names = [folded(shown_term(estimate.names[j], subject.lang), 26) for j in columns]
    lines = max((1 + name.count("\n") for name in names), default=1)
    places, clear = np.arange(len(columns)), (low > 0) | (high < 0)
    with canvas(ax, (size[0], 1.6 + len(columns) * (0.1 + 0.17 * lines))) as ax:
        ax.axvline(0, color=GREY, lw=1)
        ax.hlines(places, low, high, color=BLUE, lw=2)
        faces = np.where(clear, BLUE, "white").tolist()
        ax.scatter(values, places, 36, faces, edgecolors=BLUE, lw=1.5, zorder=3)
        ax.set_yticks(places, names)
        ax.set_ylim(len(columns) - 0.4, -0.6)
        ax.tick_params(axis="y", length=0)
        beside: dict[str, Any] = {"xycoords": ax.get_yaxis_transform(), "va": "center", "size": 9}
        for place, value in zip(places.tolist(), values):
            text = signed(significant(value))
            ax.annotate(text, (1, place), (6, 0), textcoords="offset points", color=MUTED, **beside)
        title = subject.say("coefficients", level=percent(1 - alpha))
        remarks = subject.say("filled"), about_errors(subject), shortened
        set_titles(ax, title, subject.say("estimate"), "", *remarks, room=0.8)
    return figure_of(ax)


def t_test(
    subject: Subject,
    ax: Any,
    size: Any,
    term: Terms = None,
    null: float = 0.0,
    alternative: str = "two-sided",
    alpha: float = 0.05,
) -> Figure:
    name, test = _test(subject, term, Question(null, alternative, alpha))
    t, critical, df = test.statistic, abs(test.critical), test.df_denom
    edge = max(4.0, 1.35 * critical)
    edge = max(edge, 1.15 * abs(t)) if abs(t) <= max(FARTHEST_T, edge) else edge
    low = -edge if test.relation == ">" else -critical if test.relation == "=" else test.critical
    high = edge if test.relation == "<" else test.critical
    regions = [(start, stop) for start, stop in ((-edge, low), (high, edge)) if start < stop]
    x = edge * np.sinh(np.linspace(-3, 3, 201)) / np.sinh(3)
    peak = float(t_density(df, np.zeros(1))[0])
    with canvas(ax, size) as ax:
        ax.plot(x, t_density(df, x), color=BLUE)
        inside = np.linspace(low, high, 201)
        handles = [ax.fill_between(inside, t_density(df, inside), color=BLUE, alpha=0.1, lw=0)]
        for start, stop in regions:
            tail, cut = np.linspace(start, stop, 60), stop if start == -edge else start
            shade = ax.fill_between(tail, t_density(df, tail), color=VERMILION, alpha=0.7, lw=0)
            ax.axvspan(start, stop, color=VERMILION, alpha=0.06, lw=0)
            ax.axvline(cut, ymax=0.86, color=VERMILION, lw=1, ls="--")
            ax.text(cut, 1.14 * peak, signed(fixed(cut)), color=VERMILION, ha="center", size=9)
        _mark_observed(ax, t, edge, peak)
        ax.set(xlim=(-edge, edge), ylim=(0, 1.3 * peak))
        ax.grid(False)
        value = signed(significant(null, 6, trim=True))
        other = "≠" if test.relation == "=" else test.relation
        verdict = "rejected" if test.p_value < alpha else "retained"
        remarks = [
            subject.say("hypotheses", null=value, relation=other),
            subject.say(verdict, p=p_value(test.p_value), alpha=percent(alpha)),
        ]
        across, up = subject.say("t_axis", df=df), subject.say("density")
        set_titles(ax, subject.say("t", name=name), across, up, *remarks, about_errors(subject))
        labels = [subject.say("acceptance"), subject.say("rejection", alpha=percent(alpha))]
        legend(ax, [*handles, shade], labels)
    return figure_of(ax)


def _test(subject: Subject, term: Terms, question: Question) -> tuple[str, LinearTest]:
    estimate = subject.estimate
    j, *others = subject.columns(term) or _usual(subject)[:1]
    names = [estimate.names[column] for column in (j, *others)]
    if others:
        raise OptionError("plots.error.one_coefficient", names=some(names))
    if not estimate.bse[j] > 0:
        key = "plots.error.no_standard_error" if estimate.sigma else "plots.error.no_t"
        raise ModelError(key, name=names[0])
    asked = question.null, question.alternative, question.alpha
    test = coefficient_test(estimate.params[j], estimate.bse[j], estimate.df_of_param(j), *asked)
    return shown_term(names[0], subject.lang), test


def _mark_observed(ax: Axes, t: float, edge: float, peak: float) -> None:
    """A line at t, or an arrow towards it if it is off the scale."""
    text, side = f"t = {signed(fixed(t))}", math.copysign(1, t)
    box = {"boxstyle": "round,pad=0.25", "fc": "white", "ec": INK, "lw": 0.8}
    if abs(t) < edge:
        ax.vlines(t, 0, 0.55 * peak, color=INK, lw=1.8, zorder=4)
        ax.plot(t, 0, "o", color=INK, ms=6, clip_on=False, zorder=4)
        align = "center" if abs(t) < 0.8 * edge else "right" if t > 0 else "left"
        ax.text(t, 0.55 * peak, text, ha=align, va="bottom", bbox=box, zorder=5)
    else:
        text, align = (f"{text} →", "right") if t > 0 else (f"← {text}", "left")
        ax.text(0.98 * side * edge, 0.4 * peak, text, ha=align, bbox=box, zorder=5)


def contour(subject: Subject, ax: Any, size: Any, term: Terms = None) -> Figure:
    estimate, chosen = subject.estimate, subject.columns(term)
    kept = estimate.kept.tolist()
    if len(chosen) > 2 or not kept:
        raise OptionError("plots.error.contour_terms")
    others = [j for j in (kept if len(kept) <= 2 or chosen else subject.slopes) if j not in chosen]
    columns = chosen if len(chosen) == 2 else sorted([*chosen, *others][:2])
    names = [subject.say("coefficient_of", name=estimate.names[j]) for j in columns]
    if columns[0] == 0 and estimate.plan.formula.intercept:
        names[0] = subject.say("intercept")
    best, least = estimate.params[columns], squared_deviations(estimate, 0.0)
    unit = float(estimate.sigma or estimate.total_length / 10 or 1.0)
    digits = 3 + len(str(estimate.df_resid))  # enough to tell the contours apart
    found = [signed(significant(value)) for value in best]
    remarks = [subject.say("minimum", sse=significant(least, digits, trim=True), at=found)]
    with canvas(ax, size) as ax:
        if len(columns) == 1:
            radii = np.linspace(-4, 4, 81) * unit
            heights = [squared_deviations(estimate, radius) for radius in radii]
            ax.plot(best + radii * estimate.unscaled_errors[columns], heights, color=BLUE)
            ax.plot(best, least, "o", color=VERMILION)
            set_titles(ax, subject.say("parabola"), names[0], "D", *remarks)
            return figure_of(ax)
        rings, handles = contours(estimate, columns, [unit * step for step in (1, 2, 3, 4)]), []
        for place, ((_, ring), shade) in enumerate(zip(rings, _SHADES)):
            handles += ax.fill(*ring, fc=shade, ec=BLUE, lw=0.7, zorder=1.9 - place / 10)
        ax.axvline(best[0], color=GREY, lw=0.8, ls=":")
        ax.axhline(best[1], color=GREY, lw=0.8, ls=":")
        ax.plot(*best, "o", color=VERMILION, mec="white", ms=7)
        remarks += [subject.say("profiled")] if len(kept) > 2 else []
        set_titles(ax, subject.say("contour"), names[0], names[1], *remarks)
        legend(ax, handles, [f"D ≤ {significant(height, digits - 1)}" for height, _ in rings])
    return figure_of(ax)


def about_errors(subject: Subject) -> str:
    if not subject.estimate.covariance.is_robust:
        return ""
    return subject.say("errors", kind=covariance_name(subject.estimate, subject.lang))
