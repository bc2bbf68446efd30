"""The summary of many fits: a table of their coefficients, and one of their statistics."""

from collections.abc import Mapping, Sequence
from numbers import Integral

import numpy as np

from slopewise.errors import Note
from slopewise.features.groups.tables import KeyedBatch
from slopewise.inference.batch.estimates import Batch, Status
from slopewise.language.catalogue import say
from slopewise.language.numbers import column, count, fixed, p_value
from slopewise.numerics.gram import Indices
from slopewise.present.document import Cell, Document, DocumentBlock, Notes, Paragraph, Tabular
from slopewise.present.estimates import estimate_columns, model_line, term_column

Labels = Mapping[str, Sequence[str]]  # columns that tell the fits apart


def fits_document(
    fits: KeyedBatch, shown: Indices, notes: Sequence[Note], lang: str, alpha: float
) -> Document:
    batch, keys = fits.batch.take(shown), fits.fit_keys
    columns = keys.in_polars().columns(shown)
    labels = {name: ["" if v is None else str(v) for v in c] for name, c in columns.items()}
    blocks: list[DocumentBlock] = [
        model_line(fits.formula, lang),
        Paragraph(_described(fits, lang)),
        _coefficients(labels, batch, keys.rolling, lang, alpha),
        _statistics(labels, batch, lang),
        Notes(notes),
    ]
    title = "groups.title_windows" if keys.rolling else "groups.title_groups"
    return Document(say(lang, title), lang, blocks)


def _described(fits: KeyedBatch, lang: str) -> str:
    keys = fits.fit_keys
    if not keys.rolling:
        return say(lang, "groups.groups", by=list(keys.labels), count=len(fits))
    if isinstance(keys.window, Integral):
        described = say(lang, "groups.rows", count=keys.window)
    else:
        described = say(lang, "groups.expanding") if keys.window is None else str(keys.window)
    for key, names in (("groups.on", keys.times), ("groups.within", keys.labels)):
        described = say(lang, key, window=described, names=list(names)) if names else described
    return say(lang, "groups.window", window=described)


def _coefficients(labels: Labels, batch: Batch, rolling: bool, lang: str, alpha: float) -> Tabular:
    fits = np.flatnonzero(batch.status <= Status.NO_RESIDUAL_DF).tolist()
    numbers = {name: each[:, fits].T.ravel() for name, each in batch.tidy_columns(alpha).items()}
    keys = ([each[fit] for fit in fits for _ in batch.terms] for each in labels.values())
    columns = [*zip(_header(labels, lang), keys), term_column(batch.terms * len(fits), lang)]
    errors = "groups.window_errors" if rolling else "groups.errors"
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
