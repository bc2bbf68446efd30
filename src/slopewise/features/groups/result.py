"""Many fits of one model: one for each group, or for each row's window."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import field, replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from slopewise.arguments import Public, asked_language, chosen_language
from slopewise.errors import ModelError, Note, SlopewiseError, some
from slopewise.estimators.least_squares import LeastSquares
from slopewise.features.groups.keys import FitKeys
from slopewise.features.groups.tables import STATUSES, KeyedBatch
from slopewise.fit import Fit
from slopewise.inference.batch.estimates import Status
from slopewise.inference.batch.groups import GroupFits
from slopewise.inference.batch.windows import WindowFits
from slopewise.inference.fitted import Fitted
from slopewise.inference.notes import notes_on_plan, notes_on_rows
from slopewise.inference.robust import with_covariance
from slopewise.inference.statistics import check_probability
from slopewise.language.characters import visible
from slopewise.present.labelled import Labelled
from slopewise.sources.keys import composed_label
from slopewise.sources.record import changed
from slopewise.typing import DataFrame, Figure, Lang

if TYPE_CHECKING:
    from slopewise.features.groups.summary import FitsSummary


class UnknownKey(SlopewiseError, KeyError):
    """No fit has this key."""


def _by_term(name: str, doc: str) -> Labelled:
    def values(fits: "Fits") -> Labelled:
        return Labelled(getattr(fits._keyed.batch, name).T, None, fits.terms)

    return cast(Labelled, property(values, doc=doc))  # editors show what the property gives


def _by_fit(name: str) -> Labelled:
    def values(fits: "Fits") -> Labelled:
        return Labelled(getattr(fits._keyed.batch, name))

    return cast(Labelled, property(values, doc=f"Each fit's `{name}`, as in `Fit`."))


class Fits(Public):
    """A fit for each group, from `ols_by`, or for each row's window, from `rolling`.

    `fits[key]` is one group's full `Fit`. The key of a window is its row's position.
    """

    _keyed: KeyedBatch
    _source: GroupFits | WindowFits | None  # absent once unpickled
    lang: Lang | None = field(default_factory=asked_language)  # of whatever is given no `lang=`

    params = _by_term("params", "The coefficients: a row for each fit, a column for each term.")
    bse = _by_term("bse", "Their standard errors.")
    tvalues = _by_term("tvalues", "Each coefficient over its standard error.")
    pvalues = _by_term("pvalues", "Two-sided p-values of the t statistics.")
    nobs, df_model, df_resid, sigma = map(_by_fit, ("nobs", "df_model", "df_resid", "sigma"))
    rsquared, rsquared_adj, digits = map(_by_fit, ("rsquared", "rsquared_adj", "digits"))
    fvalue, f_pvalue, llf, aic, bic = map(_by_fit, ("fvalue", "f_pvalue", "llf", "aic", "bic"))

    @property
    def formula(self) -> str:
        """The formula that all the fits share."""
        return self._keyed.formula

    @property
    def terms(self) -> tuple[str, ...]:
        """The coefficients' names."""
        return self._keyed.batch.terms

    @property
    def status(self) -> np.ndarray:
        """For each fit, "ok" or what is the matter with it."""
        return np.array(STATUSES, object)[self._keyed.batch.status]

    @property
    def notes(self) -> list[str]:
        """What to know about these fits."""
        return self.summary().notes

    def tidy(self, alpha: float = 0.05) -> DataFrame:
        """The coefficients of all the fits.

        Args:
            alpha: intervals cover 1 − alpha.

        Returns:
            A row for each fit and term: the keys, the columns of `Fit.tidy`, and the status.

        Example:
            >>> fits.tidy()["CHAS"].to_list()
            [0, 0, 1, 1]
        """
        return self._keyed.tidy(alpha)

    def glance(self) -> DataFrame:
        """The statistics of all the fits.

        Returns:
            A row for each fit: the keys, the columns of `Fit.glance`, and the status.

        Example:
            >>> fits.glance()["nobs"].to_list()
            [471, 35]
        """
        return self._keyed.glance()

    def summary(
        self, lang: Lang | None = None, *, alpha: float = 0.05, full: bool = False
    ) -> "FitsSummary":
        """The fits as tables, with notes.

        Args:
            lang: the language of the result.
            alpha: intervals cover 1 − alpha.
            full: whether to show every fit. Otherwise, of many, only some are shown.

        Returns:
            The summary, to print or to export.

        Example:
            >>> fits.summary(full=True).save("groups.html")
        """
        from slopewise.features.groups.summary import FitsSummary

        check_probability("alpha", alpha)
        return FitsSummary(self._keyed, alpha, full)

    def plot(
        self,
        terms: str | Sequence[str] | None = None,
        *,
        alpha: float = 0.05,
        lang: Lang | None = None,
    ) -> Figure:
        """Draw each term's path with a confidence band, or its interval in each group.

        Args:
            terms: the terms to draw; by default, all.
            alpha: intervals cover 1 − alpha.
            lang: the language of the labels.

        Returns:
            A matplotlib figure, with a panel for each term.

        Example:
            >>> fits.plot("RM").savefig("groups.png")
        """
        from slopewise.features.groups.summary import plot_of

        return plot_of(self._keyed, terms, alpha, chosen_language())

    def keys(self) -> Sequence[Hashable]:
        """The labels of the groups, or the positions of the windows.

        Returns:
            The keys, in the order of the rows of `params`.

        Example:
            >>> fits.keys()
            [0, 1]
        """
        keys = self._keyed.fit_keys
        return range(len(self)) if keys.rolling else list(keys.of_groups)

    def items(self) -> Iterator[tuple[Hashable, Fit]]:
        """Go through the full fits. This holds the model's columns in memory.

        Returns:
            Each key with its `Fit`, where it has one.

        Example:
            >>> {key: each.nobs for key, each in fits.items()}
            {0: 471, 1: 35}
        """
        for place, key in enumerate(self.keys()):
            if self._keyed.batch.status[place] < Status.TOO_MANY_LAGS:
                yield key, self._fit(place, hold=True)

    def __len__(self) -> int:
        return len(self._keyed.batch.nobs)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.keys())

    def __contains__(self, key: Hashable) -> bool:
        return self._place(key) is not None

    def __getitem__(self, key: Hashable) -> Fit:
        place = self._place(key)
        if place is None:
            keys = some(map(repr, self.keys()), 5)
            raise UnknownKey("groups.error.no_such_key", key=repr(key), count=len(self), keys=keys)
        status = Status(self._keyed.batch.status[place])
        if status >= Status.TOO_MANY_LAGS:
            error = ModelError("groups.error.no_full_fit", key=repr(key), status=status.label)
            raise error.then(f"groups.why.{status.name.lower()}")
        return self._fit(place, hold=False)

    def _place(self, key: Any) -> int | None:
        if self._keyed.fit_keys.rolling:
            is_row = isinstance(key, Integral) and -len(self) <= int(key) < len(self)
            return int(key) % len(self) if is_row else None
        if isinstance(key, tuple) and len(key) == 1:
            key = key[0]
        is_many = isinstance(key, list | slice | np.ndarray)
        return None if is_many else self._places.get(composed_label(key))

    @cached_property
    def _places(self) -> dict[Any, int]:
        keys = map(composed_label, self._keyed.fit_keys.of_groups)
        return {key: place for place, key in enumerate(keys)}

    def _fit(self, place: int, hold: bool) -> Fit:
        if self._source is None:
            raise ModelError("groups.error.unpickled")
        estimate, rows = LeastSquares.fit(self._source.rows_of(place, hold), precise=True)
        expected = self._keyed.batch.take(np.array([place]))
        params = Labelled(expected.params[:, 0], self.terms)[list(estimate.names)]
        tolerance = 1e-8 + 100 * float(expected.error[0])
        scale = np.fmax(
            np.abs(params), estimate.bse + estimate.solution.rounding * estimate.unscaled_errors
        )
        moved = np.abs(estimate.params - params) > tolerance * scale
        if estimate.nobs != expected.nobs[0] or moved.any():
            raise changed(rows.table.title)
        estimate = with_covariance(estimate, rows, self._keyed.batch.covariance)
        return Fit(Fitted(estimate, rows, self._keyed.fit_keys.pandas), self.lang)

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self, _source=None))

    def __repr__(self) -> str:
        noun = "windows" if self._keyed.fit_keys.rolling else "groups"
        fine = np.count_nonzero(self._keyed.batch.status == Status.OK)
        return f"<Fits {visible(self.formula)}: {len(self):,} {noun}, {fine:,} ok>"

    def __str__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().to_html(fragment=True)


def fits_of(source: GroupFits | WindowFits, keys: FitKeys, notes: tuple[Note, ...]) -> Fits:
    plan, census = source.rows.plan, source.census
    notes = (*source.rows.table.notes, *notes, *notes_on_plan(plan), *census.notes)
    notes += tuple(notes_on_rows(census))
    notes += tuple(
        Note("fit.date", {"name": n}) for n, kind in plan.kinds.items() if kind == "date"
    )
    notes += (Note("groups.learned"),) if plan.learned else ()
    return Fits(KeyedBatch(source.batch, str(plan.formula), keys, notes), source)
