"""The summary of a fit: its coefficients, its statistics and its notes."""

import math
from collections.abc import Iterable, Iterator, Sequence

from slopewise.errors import Note
from slopewise.inference.collinearity import condition_number
from slopewise.inference.estimate import Estimate
from slopewise.inference.fitted import Fitted
from slopewise.inference.residuals import ResidualSums, normality_p
from slopewise.language.catalogue import say, word
from slopewise.language.numbers import count, exact_p, fixed, p_value, rounded_p, significant
from slopewise.present.document import Cell, Document, DocumentBlock, Facts, Notes
from slopewise.present.estimates import (
    STATISTIC_FORMATS,
    PFormat,
    coefficient_table,
    covariance_name,
    model_line,
)


def summary_document(
    fit: Fitted, notes: Sequence[Note], lang: str, alpha: float, adjust: str, alone: bool
) -> Document:
    """Alone, it writes p-values as statsmodels does, so that the two can be read side by side."""
    rounded, exact = (rounded_p, exact_p) if alone else (p_value, p_value)
    estimate, checks = fit.completed, list(_on_residuals(fit.residual_sums, rounded, exact))
    checks.append(("condition", significant(condition_number(estimate), 3)))
    blocks: list[DocumentBlock] = [
        model_line(estimate.plan.formula, lang),
        coefficient_table(estimate, lang, alpha, adjust, rounded),
        model_facts(estimate, lang, exact),
        Facts(_labelled(checks, lang)),
        Notes(notes),
    ]
    return Document(say(lang, "summary.title"), lang, blocks)


def model_facts(estimate: Estimate, lang: str, show_p: PFormat = p_value) -> Facts:
    """The model's statistics, and then those that its estimator adds."""
    styles = STATISTIC_FORMATS | {"p_value": show_p}
    own = [
        (word(label, lang), styles[style](value)) for label, value, style in estimate.statistics()
    ]
    return Facts([*_labelled(_on_model(estimate, lang, show_p), lang), *own])


def _labelled(lines: Iterable[tuple[str, Cell]], lang: str) -> Iterator[tuple[str, Cell]]:
    return ((say(lang, f"summary.{key}"), value) for key, value in lines)


def _on_model(estimate: Estimate, lang: str, show_p: PFormat) -> Iterator[tuple[str, Cell]]:
    centring = "" if estimate.is_centred else "_uncentred"
    no_f = say(lang, "summary.undefined") if math.isnan(estimate.fvalue) else None
    yield "nobs", count(estimate.nobs)
    yield "rsquared" + centring, fixed(estimate.rsquared)
    yield "df_resid", count(estimate.df_resid)
    yield "rsquared_adj" + centring, fixed(estimate.rsquared_adj)
    yield "df_model", count(estimate.df_model)
    yield "wald_f" if estimate.covariance.is_robust else "f", no_f or significant(estimate.fvalue)
    yield "covariance", covariance_name(estimate, lang)
    yield "f_pvalue", no_f or show_p(estimate.f_pvalue)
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
