"""The scores of many fits at once, as a covariance asks for them.

They are in each fit's own whitened columns and in units of its σ, so a meat is near the identity
however ill-conditioned the fit is. Summing them also measures an SSE that cancelled in the moments.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from slopewise.covariance import Covariance
from slopewise.covariance.kind import Meat
from slopewise.covariance.model import Scores, Squares, WhitenedRows
from slopewise.covariance.reference import all_but
from slopewise.covariance.sandwich import errors_of, inflation_of
from slopewise.covariance.totals import Totals, regrouped, square_segments
from slopewise.errors import SlopewiseError
from slopewise.inference.batch.estimates import Batch, Sandwiches, Status
from slopewise.inference.batch.solution import BatchWhitening
from slopewise.inference.statistics import ratio
from slopewise.numerics.eliminate import EPSILON
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.numerics.segments import PackedRows, SegmentWeights, combine_segments
from slopewise.sources.keys import Codes, taken
from slopewise.sources.table import Column
from slopewise.sources.timeline import Timeline

Result = TypeVar("Result")


class Segments(NamedTuple):
    """A run of packed rows for each fit. A fit that has none of these rows has an empty one."""

    rows: PackedRows
    starts: Indices
    stops: Indices
    places: Callable[[], Indices]  # where the runs' rows, laid end to end, are in their block
    frequencies: Floats | None  # of the block's rows
    weights: Floats | None
    labels: Mapping[str, Column]


@dataclass(eq=False)
class RunScores:
    """The `Scores` of some runs, laid end to end."""

    runs: Segments
    weights: SegmentWeights  # for each fit's residual, and then any whitened columns

    def __post_init__(self) -> None:
        rows, starts, stops, *_ = self.runs
        self.sizes = stops - starts
        combined = combine_segments(rows, starts, stops, self.weights)
        self.residuals, self.columns = combined[0], combined[1:]

    def squared_residuals(self) -> Floats:
        return square_segments(self.residuals[None], self.sizes)[:, 0, 0]

    @cached_property
    def fits(self) -> Column:
        numbers: Any = np.arange(len(self.sizes), dtype=np.int32)
        return Column("text", np.repeat(numbers, self.sizes), numbers)

    def labels(self, name: str) -> Column:
        return taken(self.runs.labels[name], self.runs.places())

    def squared(self, power: int) -> Squares:
        # A row that stands for f observations has f times their leverage, and √f times their
        # columns and their residual.
        frequencies, least = self.runs.frequencies, np.ones(len(self.sizes))
        divisors = 1.0 if frequencies is None else frequencies[self.runs.places()]
        if power:
            complement = 1 - np.einsum("ij,ij->j", self.columns, self.columns) / divisors
            filled = np.flatnonzero(self.sizes)
            least[filled] = np.minimum.reduceat(
                complement, (np.cumsum(self.sizes) - self.sizes)[filled]
            )
            divisors = divisors * np.maximum(complement, EPSILON) ** power
        scores = self.columns * (self.residuals / np.sqrt(divisors))
        return Squares(square_segments(scores, self.sizes), least)

    def totals(self, codes: Codes, count: int) -> tuple[Totals, Any]:
        return regrouped([self.each()], codes, count, self.fits), slice(None)

    def each(self, reach: int = 0) -> Totals:
        return Totals((self.columns * self.residuals).T, fits=self.fits)

    def whitened(self) -> WhitenedRows:
        weights = None if self.runs.weights is None else self.runs.weights[self.runs.places()]
        return WhitenedRows(np.nan_to_num(self.columns), np.nan_to_num(self.residuals), weights)


class ScoredBatch:
    """The `Model` that a covariance sees in a batch. A subclass says how to reach the rows."""

    timeline: Timeline | None = None
    cell_sets, rounding = 0, 4 * EPSILON
    absorbed: tuple[tuple[str, ...], ...] = ()

    def __init__(
        self, batch: Batch, whitening: BatchWhitening, has_frequencies: bool, has_weights: bool
    ) -> None:
        self.has_weights = has_weights
        self.batch, self.whitening, self.has_frequencies = batch, whitening, has_frequencies
        self.nobs, self.df_resid, self.width = batch.nobs, batch.df_resid, len(batch.terms)
        self.unit, self.outputs = np.nan_to_num(batch.sigma), 1
        self.variance = np.ones(len(self.nobs))  # the measured σ², over the square of `unit`

    def visit_rows(
        self,
        weights: SegmentWeights,
        visit: Callable[[RunScores], Result],
        merge: Callable[[Result, Result], Result],
    ) -> tuple[Result, Floats]:
        """The merged result, and each fit's sum of squared residuals."""
        raise NotImplementedError

    def complete(self, covariance: Covariance) -> None:
        """Give the batch its covariance, and an SSE that is summed from the residuals."""
        batch, directions = self.batch, self.whitening.directions
        batch.covariance = covariance
        if covariance.is_robust:
            self.outputs += self.width
            meat = covariance.meat(self)
        else:
            self.sum(bool, max)  # a pass that keeps nothing but the residuals' squares
        batch.residual_length *= np.sqrt(self.variance)
        batch.error = np.minimum(batch.error, self.whitening.remeasured_error)
        if not covariance.is_robust:
            return
        sums = np.tril(meat.sums) + np.tril(meat.sums, -1).swapaxes(1, 2)
        matrix = np.ascontiguousarray(ratio(sums, self.variance[:, None, None]))
        matrix[self.unit == 0] = np.eye(self.width)  # a perfect fit's residuals are only rounding
        matrix[batch.status >= Status.TOO_MANY_LAGS] = np.nan
        inflation = inflation_of(directions, matrix)
        effects, constant = self.whitening.effects, self.whitening.constant
        tests = self._tests(meat) if covariance.reference else np.empty((len(matrix), 0))
        if covariance.reference:
            inflation[np.isnan(tests[:, 2:])] = np.nan
        batch.sandwiches = Sandwiches(matrix, inflation, effects, constant, meat.df, tests)
        gross = ratio(meat.gross, self.variance[:, None])
        batch.error += errors_of(meat, gross, directions, inflation, self.rounding).worst
        lost = np.isnan(inflation.T) & ~np.isnan(batch.params)
        batch.flag(np.count_nonzero(lost, axis=0) > 0, Status.NO_ROBUST_VARIANCE)

    def _tests(self, meat: Meat) -> Floats:
        """As `Sandwiches` holds them."""
        tests = np.repeat(meat.df[:, None].astype(float), self.width + 2, axis=1)
        tests[:, 0], kept = 1.0, ~np.isnan(self.batch.params.T)
        for fits, reference in meat.references:
            tested = all_but(np.nan_to_num(self.whitening.constant[fits]), kept[fits])
            tests[fits, 0], tests[fits, 1] = reference.joint(tested)
            tests[fits, 2:] = reference.each(self.whitening.directions[fits])
        return tests

    def sum(
        self,
        visit: Callable[[Scores], Result],
        merge: Callable[[Result, Result], Result],
        room: int = 0,
    ) -> Result:
        each = self.whitening.combinations
        factors = each.factors[:, : self.outputs].copy()
        factors[:, 0] = np.where(self.unit > 0, ratio(factors[:, 0], self.unit), 0.0)
        weights = each._replace(weights=each.weights[:, :, : self.outputs], factors=factors)
        result, squares = self.visit_rows(weights, visit, merge)
        self.variance = self.variance_of(squares)
        return result

    def variance_of(self, squares: Floats) -> Floats:
        return np.where(self.unit > 0, ratio(squares, self.df_resid), 1.0)

    def refuse(self, fits: NDArray[np.bool_], status: str, error: SlopewiseError) -> None:
        self.batch.flag(fits, Status[status.upper()])
