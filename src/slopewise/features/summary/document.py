"""The summary of a fit: its coefficients, its statistics and its notes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from slopewise.errors import Note
from slopewise.inference.estimate import Estimate
from slopewise.inference.multiplicity import adjusted
from slopewise.inference.residuals import ResidualSums, normality_p
from slopewise.language.catalogue import say, word
from slopewise.language.numbers import (
    Number,
    column,
    count,
    exact_p,
    fixed,
    interval_ends,
    p_value,
    percent,
    rounded_p,
    significant,
)
from slopewise.present.document import (
    Cell,
    Code,
    Document,
    DocumentBlock,
    Facts,
    Notes,
    Paragraph,
    Tabular,
)
from slopewise.present.terms import shown_term

PFormat = Callable[[float], Number]
STYLES: dict[str, Callable[..., Cell]] = {
    style.__name__: style for style in (count, fixed, significant, p_value)
}


def summary_document(
    estimate: Estimate,
    residuals: ResidualSums | None,
    condition: float,
    notes: Sequence[Note],
    lang: str,
    alpha: float = 0.05,
    adjust: str = "none",
    alone: bool = True,
) -> Document:
    """Alone, it writes p-values as statsmodels does, so that the two can be read side by side."""
    rounded, exact = (rounded_p, exact_p) if alone else (p_value, p_value)
    blocks: list[DocumentBlock] = [
        Paragraph(say(lang, "summary.model", formula=Code(str(estimate.plan.formula)))),
        coefficient_table(estimate, lang, alpha, adjust, rounded),
        model_facts(estimate, lang, exact),
        Facts(
            _labelled(
                [
                    *_on_residuals(residuals, rounded, exact),
                    ("condition", significant(condition, 3)),
                ],
                lang,
            )
        ),
        Notes(notes),
    ]
    return Document(say(lang, "summary.title"), lang, blocks)


def coefficient_table(
    estimate: Estimate,
    lang: str,
    alpha: float = 0.05,
    adjust: str = "none",
    show_p: PFormat = p_value,
) -> Tabular:
    low, high = estimate.conf_int(alpha)
    own_df = own_df_column(estimate, estimate.df_params, len(low))
    names = ("term", "estimate", "std_error", "t", *["df"] * len(own_df), "p")
    header = [say(lang, f"summary.{name}") for name in names]
    return Tabular(
        [*header, percent(alpha / 2), percent(1 - alpha / 2)],
        zip(
            [shown_term(name, lang) for name in estimate.design.names],
            column(estimate.params, 4),
            column(estimate.bse),
            map(fixed, estimate.tvalues),
            *own_df,
            map(show_p, adjusted(estimate.pvalues, adjust)),
            *interval_ends(low, high),
        ),
        footnotes=method_footnotes(estimate, lang),
    )


def own_df_column(estimate: Estimate, df: Any, rows: int) -> list[list[Cell]]:
    """A column of degrees of freedom if each test has its own, and otherwise no column."""
    return [[fixed(each, 2) for each in np.full(rows, df)]] * estimate.covariance.has_own_df


def covariance_name(estimate: Estimate, lang: str) -> str:
    return word(estimate.covariance.label, lang)


def method_footnotes(estimate: Estimate, lang: str) -> Iterator[str]:
    plan, covariance = estimate.plan, estimate.covariance
    for role, name in (("weights", plan.weights), ("frequencies", plan.frequencies)):
        if name is not None:
            yield say(lang, f"summary.{role}", name=name)
    if plan.timing and (calendar := plan.timing.calendar).step:
        key = "time.panel" if calendar.unit else "time.series"
        yield say(lang, key, time=calendar.time, unit=calendar.unit, step=calendar.step.note)
    for note in (*estimate.footnotes(), *covariance.footnotes(estimate.df_tests)):
        yield word(note, lang)


def model_facts(estimate: Estimate, lang: str, show_p: PFormat = p_value) -> Facts:
    """The model's statistics, and then those that its estimator adds."""
    styles = STYLES | {"p_value": show_p}
    own = [
        (word(label, lang), styles[style](value)) for label, value, style in estimate.statistics()
    ]
    return Facts([*_labelled(_on_model(estimate, lang, show_p), lang), *own])


def _labelled(lines: Iterable[tuple[str, Cell]], lang: str) -> Iterator[tuple[str, Cell]]:
    return ((say(lang, f"summary.{key}"), value) for key, value in lines)


def _on_model(estimate: Estimate, lang: str, show_p: PFormat) -> Iterator[tuple[str, Cell]]:
    centring = "" if estimate.is_centred else "_uncentred"
    yield "nobs", count(estimate.nobs)
    yield "rsquared" + centring, fixed(estimate.rsquared)
    yield "df_resid", count(estimate.df_resid)
    yield "rsquared_adj" + centring, fixed(estimate.rsquared_adj)
    yield "df_model", count(estimate.df_model)
    yield "wald_f" if estimate.covariance.is_robust else "f", significant(estimate.fvalue)
    yield "covariance", covariance_name(estimate, lang)
    yield "f_pvalue", show_p(estimate.f_pvalue)
    yield "sigma", significant(estimate.sigma)
    if estimate.can("likelihood"):
        yield "llf", significant(estimate.llf, 5)
        yield "aic", significant(estimate.aic)
        yield "bic", significant(estimate.bic)


def _on_residuals(
    sums: ResidualSums | None, rounded: PFormat, exact: PFormat
) -> Iterator[tuple[str, Cell]]:
    if sums is not None:
        omnibus, jarque_bera = sums.omnibus, sums.jarque_bera
        yield "omnibus", fixed(omnibus)
        yield "omnibus_p", rounded(normality_p(omnibus))
        yield "jarque_bera", fixed(jarque_bera)
        yield "jarque_bera_p", exact(normality_p(jarque_bera))
        yield "skew", fixed(sums.skew)
        yield "kurtosis", fixed(sums.kurtosis)
        yield "durbin_watson", fixed(sums.durbin_watson)
