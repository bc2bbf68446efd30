"""Many fits, to print, to export or to plot."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from slopewise.errors import LimitError, Note, OptionError
from slopewise.features.columns import dates_of
from slopewise.features.groups.document import fits_document
from slopewise.features.groups.tables import KeyedBatch
from slopewise.inference.batch.estimates import Status
from slopewise.language.catalogue import say
from slopewise.present.document import Document
from slopewise.present.labelled import Labelled
from slopewise.present.result import Result
from slopewise.present.terms import shown_term
from slopewise.sources.keys import grouped, labels_of, sorting_order, taken
from slopewise.typing import DataFrame, Figure

MOST_SHOWN, SHOWN_OF_MANY = 30, 8
MOST_LINES = 100_000
MOST_PANELS = 12


class FitsSummary(Result):
    """Many fits as tables, from `Fits.summary`."""

    _fits: KeyedBatch
    _alpha: float
    _full: bool

    def _document(self) -> Document:
        fits, keys, notes = self._fits, self._fits.fit_keys, self._notes()
        shown = np.arange(len(fits))
        if not self._full and len(fits) > MOST_SHOWN:
            shown = shown[-SHOWN_OF_MANY:] if keys.rolling else shown[:SHOWN_OF_MANY]
            code = "groups.last_shown" if keys.rolling else "groups.first_shown"
            notes.insert(0, Note(code, {"shown": len(shown), "count": len(fits)}))
        if (lines := len(shown) * len(fits.terms)) > MOST_LINES:
            raise LimitError("groups.error.too_long", lines=lines, limit=MOST_LINES)
        return fits_document(fits, shown, notes, self.lang, self._alpha)

    def tidy(self) -> DataFrame:
        """The coefficients of all the fits.

        Returns:
            A row for each fit and term, as `Fits.tidy` gives.

        Example:
            >>> len(fits.summary().tidy())
            4
        """
        return self._fits.tidy(self._alpha)

    def _columns(self) -> dict[str, Any]:
        return self._plain.tidy(self._alpha).to_dict(as_series=False)

    @property
    def _plain(self) -> KeyedBatch:
        """The same fits, with tables in polars."""
        return replace(self._fits, fit_keys=self._fits.fit_keys.in_polars())

    def _notes(self) -> list[Note]:
        batch = self._fits.batch
        notes, counts = list(self._fits.remarks), np.bincount(batch.status)
        if (~batch.has_constant & (batch.rank > 0)).any():
            notes.append(Note("fit.uncentred"))
        for status in map(Status, (np.flatnonzero(counts[1:]) + 1).tolist()):
            key, count = status.name.lower(), int(counts[status])
            values = {"status": Note(f"groups.status.{key}"), "why": Note(f"groups.why.{key}")}
            notes.append(Note("groups.with_status", {"count": count, **values}))
        tested = batch.df_tests[batch.status < Status.TOO_MANY_LAGS]
        if len(tested):
            notes += batch.covariance.cautions(int(tested.min()))
        return notes

    def _contents(self) -> dict[str, Any]:
        """`terms` has the rows of `tidy`, and `model` those of `glance`."""
        return {
            "formula": self._fits.formula,
            "terms": self._rows(),
            "model": self._plain.glance().to_dicts(),
        }


def plot_of(fits: KeyedBatch, terms: str | Sequence[str] | None, alpha: float, lang: str) -> Figure:
    from slopewise.features.groups.plot import Bands, CoefficientSeries, plot_intervals, plot_paths

    wanted = list(fits.terms if terms is None else [terms] if isinstance(terms, str) else terms)
    if not 0 < len(wanted) <= MOST_PANELS:
        values = {"count": len(wanted), "example": str(list(fits.terms[-2:]))}
        raise OptionError("groups.error.too_many_terms", limit=MOST_PANELS, **values)
    places = Labelled(np.arange(len(fits.terms)), fits.terms)[wanted]
    low, high = fits.batch.conf_int(alpha)
    names, keys = [shown_term(fits.terms[place], lang) for place in places], fits.fit_keys
    bands = Bands(names, fits.batch.params[places], low[places], high[places], 1 - alpha)
    by = ", ".join(keys.labels)
    if not keys.rolling:
        return plot_intervals(bands, [_label(key) for key in keys.of_groups], by, lang)
    axis, across = say(lang, "groups.row"), np.arange(len(fits))
    for name, times in keys.times.items():
        axis, across = name, dates_of(times.values) if times.kind == "date" else times.values
        if times.kind == "text":  # numbers too long for a float, which were kept exact
            across = np.array(labels_of(times), float)
    rows = np.argsort(across, kind="stable")
    rows = rows[fits.batch.status[rows] != Status.MISSING_KEY]
    paths = [CoefficientSeries("", rows)]
    if keys.labels:
        codes, groups = grouped([taken(column, rows) for column in keys.labels.values()])
        parts = np.split(rows[np.argsort(codes, kind="stable")], np.bincount(codes).cumsum()[:-1])
        paths = [
            CoefficientSeries(_label(keys.of_groups[parts[g][0]]), parts[g])
            for g in sorting_order(groups)
        ]
    return plot_paths(bands, across, axis, paths, by, lang)


def _label(key: Any) -> str:
    return ", ".join(map(str, key)) if isinstance(key, tuple) else str(key)
