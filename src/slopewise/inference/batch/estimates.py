"""The numbers of many fits of one model, with the fits along a last axis."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.covariance import CLASSICAL, Covariance
from slopewise.covariance.wald import overall_f
from slopewise.engines.threads import THREADS
from slopewise.inference.statistics import PROMISED_DIGITS, Statistics, ratio, two_sided
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats

ARITHMETIC_ERROR = 2.0**-100  # relative, in a cross-product once it is summed and eliminated


class Status(IntEnum):
    """How one fit went. Where several apply, it gets the one with the highest number."""

    OK = 0
    PERFECT_FIT = 1
    CONSTANT_RESPONSE = 2
    COLLINEAR = 3
    ABSENT_LEVEL = 4
    OTHER_BASE_LEVEL = 5
    FEW_DIGITS = 6
    NO_ROBUST_VARIANCE = 7
    TOO_MANY_LAGS = 8
    LEVERAGE_ONE = 9
    ONE_CLUSTER = 10
    NO_RESIDUAL_DF = 11
    # From here on there are no coefficients.
    OUT_OF_RANGE = 12
    NO_BASE_LEVEL = 13
    TOO_FEW_ROWS = 14
    NO_ROWS = 15
    WINDOW_NOT_FULL = 16
    MISSING_KEY = 17

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


class Sandwiches(NamedTuple):
    """As `Sandwich`, with the fits first. A dropped column has zeros throughout."""

    meat: Floats  # (fits, k, k); NaN where it is undefined
    inflation: Floats  # (fits, k): each coefficient's robust variance over its classical one
    effects: Floats  # (fits, k): zᵢᵀy
    constant: Floats  # (fits, k): the constant's direction, if the columns span one
    df: Indices
    # Under a covariance with a `reference`: the factor of the overall F, the degrees of freedom of
    # its denominator, and those of each coefficient. Otherwise this has no columns.
    tests: Floats

    @classmethod
    def blank(cls, count: int, k: int, covariance: Covariance) -> "Sandwiches":
        inflation, effects, constant = np.empty((3, count, k))
        df = np.empty(count, np.int64)
        tests = np.empty((count, k + 2 if covariance.reference else 0))
        return cls(np.empty((count, k, k)), inflation, effects, constant, df, tests)


@dataclass(eq=False)
class Batch(Statistics):
    """The statistics of many fits. Its arrays are filled in parts, before any statistic is read."""

    terms: tuple[str, ...]
    params: Floats
    unscaled_errors: Floats
    residual_length: Floats
    explained_length: Floats
    error: Floats
    nobs: Indices
    rank: Indices
    log_weight: Floats
    has_constant: NDArray[np.bool_]
    status: NDArray[np.int8]
    is_weighted: bool
    covariance: Covariance = CLASSICAL
    sandwiches: Sandwiches | None = None

    @classmethod
    def blank(cls, terms: tuple[str, ...], count: int, is_weighted: bool) -> "Batch":
        by_term, by_fit = np.empty((2, len(terms), count)), np.empty((3, count))
        others = [np.zeros(count, kind) for kind in (np.int64, np.int64, float, bool, np.int8)]
        arrays: dict[str, Any] = dict(zip(_ARRAYS, (*by_term, *by_fit, *others)))
        return cls(terms, **arrays, is_weighted=is_weighted)

    def put(self, places: Indices, part: "Batch") -> None:
        for name in _ARRAYS:
            getattr(self, name)[..., places] = getattr(part, name)
        for whole, own in zip(self.sandwiches or (), part.sandwiches or ()):
            whole[places] = own

    def take(self, places: Indices | slice) -> "Batch":
        each = self.sandwiches and Sandwiches._make(array[places] for array in self.sandwiches)
        whole = [getattr(self, name) for name in _ARRAYS]
        if isinstance(places, slice):
            parts = [array[..., places] for array in whole]
        else:
            parts = list(THREADS.map(lambda array: array.take(places, axis=-1), whole))
        return replace(self, **dict(zip(_ARRAYS, parts)), sandwiches=each)

    def flag(self, chosen: NDArray[np.bool_], status: Status) -> None:
        """Give some fits a status, and blank out the numbers that it leaves undefined."""
        fits = np.flatnonzero(chosen)
        if not len(fits):
            return
        self.status[fits] = np.maximum(self.status[fits], status)
        if status >= Status.NO_RESIDUAL_DF:
            self.residual_length[fits] = self.explained_length[fits] = np.nan
        if status > Status.NO_RESIDUAL_DF:
            self.params[:, fits] = self.unscaled_errors[:, fits] = self.error[fits] = np.nan
            self.rank[fits], self.has_constant[fits] = 0, False

    @property
    def is_imprecise(self) -> NDArray[np.bool_]:
        return self.error > 10.0**-PROMISED_DIGITS

    @property
    def df_tests(self) -> Indices:
        return self.df_resid if self.sandwiches is None else self.sandwiches.df

    @property
    def _tests(self) -> Floats | None:
        return self.sandwiches.tests.T if self.sandwiches and self.covariance.reference else None

    @property
    def df_params(self) -> Any:
        return self.df_tests if self._tests is None else self._tests[2:]

    @property
    def df_overall(self) -> Any:
        return self.df_tests if self._tests is None else self._tests[1]

    def standard_errors(self) -> Floats:
        classical = super().standard_errors()
        if self.sandwiches is None:
            return classical
        return classical * np.sqrt(self.sandwiches.inflation.T)

    @cached_property
    def pvalues(self) -> Floats:
        """A t distribution's tail takes longer than a fit, so the threads share the work."""
        t, df = self.tvalues, self.df_params
        parts = [slice(start, start + 4096) for start in range(0, len(self.nobs), 4096)]
        tails = THREADS.map(lambda fits: two_sided(df[..., fits], t[:, fits]), parts)
        return np.hstack(list(tails))

    @property
    def fvalue(self) -> Floats:
        if self.sandwiches is None:
            return super().fvalue
        meat, _, effects, constant, *_ = self.sandwiches
        kept = ~np.isnan(self.params.T)
        fvalue = overall_f(ratio(effects, self.sigma[:, None]), meat, constant, kept)
        return fvalue if self._tests is None else fvalue * self._tests[0]


_ARRAYS = (
    *("params", "unscaled_errors", "residual_length", "explained_length", "error"),
    *("nobs", "rank", "log_weight", "has_constant", "status"),
)
