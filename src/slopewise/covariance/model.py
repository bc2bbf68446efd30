"""All that a covariance may ask of an estimator.

A row's *score* is its columns times its residual, in units of σ. A model is one fit or a batch of
them, so every array here has the fits on its first axis, even where there is only one.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from slopewise.covariance.totals import Totals
from slopewise.engines.engine import Output
from slopewise.errors import Phrase, SlopewiseError
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.sources.keys import Codes
from slopewise.sources.table import Column
from slopewise.sources.timeline import Timeline


class Squares(NamedTuple):
    sums: Floats  # (fits, width, width), in the lower triangles at least
    complement: Floats  # each fit's least 1 − leverage, or 1 if leverages were not needed
    place: Phrase = ""  # where the row with a leverage of 1 is, if there is one


class WhitenedRows(NamedTuple):
    """Values are times the root of the row's weight and frequency. A row left out holds NaN."""

    columns: Floats  # (width, rows), orthonormal over all of a fit's rows
    residuals: Floats
    weights: Floats | None  # the analytic weights themselves
    frequencies: Floats | None
    constant: Any = None  # the constant column, which absorbed effects need
    absorbed_leverage: Floats | None = None  # what effects add, if the kind `needs_leverage`

    @property
    def leverages(self) -> Floats:
        """The leverage of one of each row's observations."""
        total = np.einsum("ij,ij->j", self.columns, self.columns)
        if self.absorbed_leverage is not None:
            total += self.absorbed_leverage
        return total if self.frequencies is None else total / np.maximum(self.frequencies, 1.0)


class Scores(Protocol):
    """The scores of one block of rows."""

    @property
    def fits(self) -> Column | None:
        """The fit that each row is in. It is None where the model is one fit."""

    def labels(self, name: str) -> Column:
        """Each row's label in one of the covariance's `labels`."""

    def squared(self, power: int) -> Squares:
        """Σ ssᵀ/(1 − leverage)^power, over the observations of each fit.

        A power above 0 is for a covariance that `needs_leverage`.
        """

    def totals(self, codes: Codes, count: int) -> tuple[Totals, Any]:
        """The total for each code that a fitted row has, and an index of those codes.

        Rows that share a code must be in the same fit.
        """

    def each(self, reach: int = 0) -> Totals:
        """The score of each fitted row, fit by fit and in order.

        On a timeline, zeros stand for up to `reach` of the periods that are missing before a row.
        """

    def whitened(self) -> WhitenedRows:
        """The rows themselves, for a covariance that `needs_whitened_rows`."""


class ScoredModel(Protocol):
    nobs: Indices
    df_resid: Indices
    has_frequencies: bool
    has_weights: bool  # analytic ones
    absorbed: tuple[tuple[str, ...], ...]  # the columns of labels of each absorbed effect
    timeline: Timeline | None  # for a covariance that `follows_order`, if the model has one
    width: int  # the columns of a score
    cell_sets: int  # how many of a score's sparse columns one row fills
    rounding: float  # a bound on the rounding error of a leverage

    def sum(
        self,
        visit: Callable[[Scores], Output],
        merge: Callable[[Output, Output], Output],
        room: int = 0,
    ) -> Output:
        """A pass over the rows: what `visit` makes of each block, merged in order.

        Both functions must pickle. `room` is how many bytes `visit` allocates for each row.
        """

    def refuse(self, fits: NDArray[np.bool_], status: str, error: SlopewiseError) -> None:
        """The covariance is undefined for these fits. One fit raises; a batch gives the status."""


def least_complement(rounding: float) -> float:
    """A leverage that is nearer to 1 than this cannot be told from 1."""
    return 32 * rounding
