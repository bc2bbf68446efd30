"""Many fits of one model: one for each group, or for each row's window."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from slopewise.analysis.summary.batch_notes import notes_on_batch
from slopewise.errors import ModelError, Note, SlopewiseError
from slopewise.inference.batch.estimates import Batch, Status
from slopewise.inference.batch.groups import Groups
from slopewise.inference.batch.windows import Rolls
from slopewise.inference.fitting import fit_learned_rows
from slopewise.inference.robust import with_covariance
from slopewise.inference.statistics import check_probability
from slopewise.present.characters import visible
from slopewise.present.language import check_language, say, word
from slopewise.results.batch.keys import FitKeys
from slopewise.results.fit import Fit
from slopewise.results.labelled import Labelled
from slopewise.results.tables import table_of
from slopewise.sources.record import changed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from slopewise.results.batch.summary import FitsSummary

STATUSES = [status.label for status in Status]


class UnknownKey(SlopewiseError, KeyError):
    __str__ = Exception.__str__


def _by_term(name: str, doc: str) -> Any:
    return property(lambda fits: Labelled(getattr(fits.batch, name).T, None, fits.terms), doc=doc)


def _by_fit(name: str) -> Any:
    doc = f"Each fit's `{name}`, as in `Fit`."
    return property(lambda fits: Labelled(getattr(fits.batch, name)), doc=doc)


@dataclass(frozen=True, eq=False, repr=False)
class Fits:
    """`fits[key]` is one group's full `Fit`. The key of a window is its row's position."""

    batch: Batch
    formula: str
    fit_keys: FitKeys
    remarks: tuple[Note, ...]
    source: Groups | Rolls | None  # absent once unpickled

    params = _by_term("params", "The coefficients: a row for each fit, a column for each term.")
    bse = _by_term("bse", "Their standard errors.")
    tvalues = _by_term("tvalues", "Each coefficient over its standard error.")
    pvalues = _by_term("pvalues", "Two-sided p-values of the t statistics.")
    nobs, df_model, df_resid, sigma = map(_by_fit, ("nobs", "df_model", "df_resid", "sigma"))
    rsquared, rsquared_adj, digits = map(_by_fit, ("rsquared", "rsquared_adj", "digits"))
    fvalue, f_pvalue, llf, aic, bic = map(_by_fit, ("fvalue", "f_pvalue", "llf", "aic", "bic"))

    @classmethod
    def of(cls, source: Groups | Rolls, keys: FitKeys, notes: tuple[Note, ...]) -> "Fits":
        plan = source.rows.plan
        notes = (*source.rows.table.notes, *notes, *notes_on_batch(plan, source.census))
        return cls(source.batch, str(plan.formula), keys, notes, source)

    @property
    def terms(self) -> tuple[str, ...]:
        return self.batch.terms

    @property
    def status(self) -> Any:
        """For each fit, "ok" or what is the matter with it."""
        return np.array(STATUSES, object)[self.batch.status]

    @property
    def notes(self) -> list[str]:
        """What to know about these fits, in English."""
        return [str(word(note, "en")) for note in self.summary().notes()]

    def tidy(self, alpha: float = 0.05) -> Any:
        """A row for each fit and term: the keys, the columns of `Fit.tidy`, and the status."""
        numbers, size = self.batch.tidy_columns(alpha), len(self.terms)
        columns = {
            "term": self.fit_keys.text(self.terms, np.tile(np.arange(size), len(self))),
            **{name: values.T.flatten() for name, values in numbers.items()},
        }
        return self._table(np.repeat(np.arange(len(self)), size), columns)

    def glance(self) -> Any:
        """A row for each fit: the keys, the columns of `Fit.glance`, and the status."""
        columns = {name: values.copy() for name, values in self.batch.glance_columns().items()}
        columns["vcov"] = self.fit_keys.text(
            [self.batch.covariance.kind], np.zeros(len(self), np.int64)
        )
        return self._table(np.arange(len(self)), columns)

    def _table(self, fits: Any, columns: dict[str, Any]) -> Any:
        keys = self.fit_keys
        columns["status"] = keys.text(STATUSES, self.batch.status[fits])
        named = {
            f"{name}_key" if name in columns else name: values
            for name, values in keys.columns(fits).items()
        }
        index = None if keys.index is None else keys.index[fits]
        return table_of(named | columns, keys.pandas, index)

    def summary(
        self, lang: str = "en", *, alpha: float = 0.05, full: bool = False
    ) -> "FitsSummary":
        """The fits as tables. Of many, only some are shown, unless `full`."""
        from slopewise.results.batch.summary import FitsSummary

        check_language(lang)
        check_probability("alpha", alpha)
        return FitsSummary(self, lang, alpha, full)

    def plot(
        self, terms: str | Sequence[str] | None = None, *, alpha: float = 0.05, lang: str = "en"
    ) -> "Figure":
        """A panel for each term: its path with a confidence band, or its interval in each group."""
        from slopewise.results.batch.summary import plot_of

        check_language(lang)
        return plot_of(self, terms, alpha, lang)

    def keys(self) -> Sequence[Any]:
        """In the order of the rows of `params`."""
        return range(len(self)) if self.fit_keys.rolling else list(self.fit_keys.of_groups)

    def items(self) -> Iterator[tuple[Any, Fit]]:
        """Each key with its `Fit`, where it has one. This holds the model's columns in memory."""
        for place, key in enumerate(self.keys()):
            if self.batch.status[place] < Status.TOO_MANY_LAGS:
                yield key, self._fit(place, hold=True)

    def __len__(self) -> int:
        return len(self.batch.nobs)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys())

    def __contains__(self, key: Any) -> bool:
        return self._place(key) is not None

    def __getitem__(self, key: Any) -> Fit:
        place = self._place(key)
        if place is None:
            listed = ", ".join(map(repr, self.keys()[:5])) + (", ..." if len(self) > 5 else "")
            raise UnknownKey(f"There is no fit for {key!r}. The {len(self):,} keys are {listed}.")
        status = Status(self.batch.status[place])
        if status >= Status.TOO_MANY_LAGS:
            reason = say("en", f"fits.why.{status.name.lower()}")
            raise ModelError(f"There is no full fit for {key!r} ({status.label}). {reason}")
        return self._fit(place, hold=False)

    def _place(self, key: Any) -> int | None:
        if self.fit_keys.rolling:
            is_row = isinstance(key, Integral) and -len(self) <= int(key) < len(self)
            return int(key) % len(self) if is_row else None
        if isinstance(key, tuple) and len(key) == 1:
            key = key[0]
        return None if isinstance(key, list | slice | np.ndarray) else self._places.get(key)

    @cached_property
    def _places(self) -> dict[Any, int]:
        return {key: place for place, key in enumerate(self.fit_keys.of_groups)}

    def _fit(self, place: int, hold: bool) -> Fit:
        if self.source is None:
            raise ModelError("One fit needs its rows, which unpickled fits lack. Fit them again.")
        estimate, rows = fit_learned_rows(self.source.rows_of(place, hold), precise=True)
        expected = self.batch.take(np.array([place]))
        params = Labelled(expected.params[:, 0], self.terms)[list(estimate.design.names)]
        slack = 1e-8 + 100 * float(expected.error[0])
        scale = np.fmax(
            np.abs(params), estimate.bse + estimate.solution.rounding * estimate.spreads
        )
        moved = np.abs(estimate.params - params) > slack * scale
        if estimate.nobs != expected.nobs[0] or moved.any():
            raise changed(rows.table.title)
        return Fit(
            with_covariance(estimate, rows, self.batch.covariance), rows, self.fit_keys.pandas
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self, source=None))

    def __repr__(self) -> str:
        noun = "windows" if self.fit_keys.rolling else "groups"
        fine = np.count_nonzero(self.batch.status == Status.OK)
        return f"<Fits {visible(self.formula)}: {len(self):,} {noun}, {fine:,} ok>"

    def __str__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().to_html(fragment=True)
