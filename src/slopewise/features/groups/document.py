"""The summary of many fits: a table of their coefficients, and one of their statistics."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from slopewise.errors import Note
from slopewise.inference.batch.estimates import Batch, Status
from slopewise.language.catalogue import say
from slopewise.language.numbers import column, count, fixed, p_value
from slopewise.present.document import Cell, Document, DocumentBlock, Notes, Paragraph, Tabular
from slopewise.present.estimates import estimate_columns, model_line, term_column

Labels = Mapping[str, Sequence[str]]  # columns that tell the fits apart


class BatchDescription(NamedTuple):
    formula: str
    by: list[str]
    window: Any  # None for groups, and "" for an expanding window
    on: list[str]
    fits: int


def fits_document(
    heading: BatchDescription,
    labels: Labels,
    batch: Batch,
    notes: Sequence[Note],
    lang: str,
    alpha: float,
) -> Document:
    blocks: list[DocumentBlock] = [
        model_line(heading.formula, lang),
        *map(Paragraph, _described(heading, lang)),
        _coefficients(heading, labels, batch, lang, alpha),
        _statistics(labels, batch, lang),
        Notes(notes),
    ]
    title = "groups.title_groups" if heading.window is None else "groups.title_windows"
    return Document(say(lang, title), lang, blocks)


def _described(heading: BatchDescription, lang: str) -> Iterator[str]:
    _, by, window, on, fits = heading
    if window is None:
        yield say(lang, "groups.groups", by=by, count=fits)
        return
    if isinstance(window, Integral):
        described = say(lang, "groups.rows", count=window)
    else:
        described = str(window) or say(lang, "groups.expanding")
    for key, names in (("groups.on", on), ("groups.within", by)):
        described = say(lang, key, window=described, names=names) if names else described
    yield say(lang, "groups.window", window=described)


def _coefficients(
    heading: BatchDescription, labels: Labels, batch: Batch, lang: str, alpha: float
) -> Tabular:
    fits = np.flatnonzero(batch.status <= Status.NO_RESIDUAL_DF).tolist()
    numbers = {name: each[:, fits].T.ravel() for name, each in batch.tidy_columns(alpha).items()}
    keys = ([each[fit] for fit in fits for _ in batch.terms] for each in labels.values())
    columns = [*zip(_header(labels, lang), keys), term_column(batch.terms * len(fits), lang)]
    errors = "groups.errors" if heading.window is None else "groups.window_errors"
    footnote = say(lang, errors, kind=batch.covariance.label)
    return Tabular.of_columns(
        [*columns, *estimate_columns(numbers, lang, alpha)],
        caption=say(lang, "groups.coefficients"),
        footnotes=[footnote] if batch.covariance.is_robust else [],
    )


def _statistics(labels: Labels, batch: Batch, lang: str) -> Tabular:
    numbers: dict[str, Sequence[Cell]] = {
        "nobs": [*map(count, batch.nobs)],
        "rsquared": [*map(fixed, batch.rsquared)],
        "sigma": column(batch.sigma),
        "f_pvalue": [*map(p_value, batch.f_pvalue)],
    }
    words = [say(lang, f"groups.status.{status.name.lower()}") for status in Status]
    header = [say(lang, f"summary.{name}") for name in numbers]
    return Tabular(
        [*_header(labels, lang), *header, say(lang, "groups.status_header")],
        zip(*labels.values(), *numbers.values(), [words[status] for status in batch.status]),
        caption=say(lang, "groups.statistics"),
    )


def _header(labels: Labels, lang: str) -> list[str]:
    return [say(lang, "groups.row") if name == "row" else name for name in labels]
