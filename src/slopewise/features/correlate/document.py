"""Correlations: their matrix, and each pair's test and interval."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from slopewise.errors import Note
from slopewise.features.correlate.compute.coefficients import Correlations
from slopewise.language.catalogue import say
from slopewise.language.numbers import count, fixed, p_value, percent
from slopewise.present.document import Cell, Document, DocumentBlock, Notes, Paragraph, Tabular
from slopewise.present.significance import STARS

MOST_IN_MATRIX = 40  # columns
MOST_PAIRS = 45  # all the pairs of ten columns


def correlation_document(
    correlations: Correlations,
    labels: Mapping[str, str],
    notes: Sequence[Note],
    lang: str,
    brief: bool,
) -> Document:
    """A brief one has only the matrix, if there is one."""
    title = say(lang, f"correlate.{correlations.method}{'_partial' if correlations.given else ''}")
    blocks: list[DocumentBlock] = []
    if correlations.given:
        given = [labels[name] for name in correlations.given]
        blocks.append(Paragraph(say(lang, "correlate.given", names=given)))
    has_matrix = 2 < len(correlations.names) <= MOST_IN_MATRIX
    if has_matrix:
        blocks.append(_matrix(correlations, labels, lang))
    if not (brief and has_matrix):
        blocks.append(_pairs(correlations, labels, lang))
    return Document(title, lang, [*blocks, Notes(notes)])


def _matrix(correlations: Correlations, labels: Mapping[str, str], lang: str) -> Tabular:
    """The lower triangle, with numbered columns."""
    names, r, p = correlations.names, correlations.coefficients.r, correlations.pvalues
    rows: list[list[Cell]] = [[f"{i}. {labels[name]}"] for i, name in enumerate(names, 1)]
    for i, row in enumerate(rows):
        for j in range(len(names)):
            row.append(STARS.beside(fixed(r[i, j]), p[i, j]) if j < i else "—" * (j == i))
    header = [str(j) for j in range(1, len(names) + 1)]
    return Tabular(
        [say(lang, "tables.variable"), *header],
        rows,
        align="l" + "r" * len(names),
        caption=say(lang, "correlate.matrix"),
        footnotes=[STARS.legend()],
    )


def _pairs(correlations: Correlations, labels: Mapping[str, str], lang: str) -> Tabular:
    columns, alpha = correlations.columns(), correlations.alpha
    shown = np.arange(len(columns["x"]))
    footnotes = [say(lang, f"correlate.tests_{correlations.method}")]
    if len(shown) > MOST_PAIRS:
        footnotes.append(say(lang, "correlate.strongest", shown=MOST_PAIRS, count=len(shown)))
        shown = np.argsort(-np.abs(columns["estimate"]), kind="stable")[:MOST_PAIRS]
    symbol = "r" if correlations.method == "pearson" else say(lang, "correlate.rho")
    formats: list[tuple[str, str, Callable[[Any], Cell]]] = [
        ("x", "x", labels.get),
        ("y", "y", labels.get),
        (symbol, "estimate", fixed),
        ("n", "nobs", count),
        (say(lang, "summary.t"), "statistic", fixed),
        (say(lang, "anova.df"), "df", count),
        (say(lang, "anova.p"), "p_value", p_value),
        (percent(alpha / 2), "conf_low", fixed),
        (percent(1 - alpha / 2), "conf_high", fixed),
    ]
    cells = [(heading, [show(columns[name][i]) for i in shown]) for heading, name, show in formats]
    return Tabular.of_columns(cells, caption=say(lang, "correlate.pairs"), footnotes=footnotes)
