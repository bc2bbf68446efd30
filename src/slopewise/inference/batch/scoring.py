"""The scores of many fits at once, as a covariance asks for them.

They are in each fit's own whitened columns and in units of its σ, so a meat is near the identity
however ill-conditioned the fit is. Summing them also measures an SSE that cancelled in the moments.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slopewise.covariance import Covariance
from slopewise.covariance.kind import Meat
from slopewise.covariance.model import Scores, Squares, WhitenedRows
from slopewise.covariance.reference import all_but
from slopewise.covariance.sandwich import errors_of, inflation_of
from slopewise.covariance.totals import Totals, ranges, regrouped, square_segments
from slopewise.design.plan import Plan
from slopewise.engines.engine import Output, merge_pairs
from slopewise.errors import SlopewiseError
from slopewise.inference.batch.estimates import Batch, Sandwiches, Status
from slopewise.inference.batch.solution import BatchWhitening
from slopewise.inference.statistics import ratio
from slopewise.moments.batch import Segments
from slopewise.numerics.eliminate import EPSILON
from slopewise.numerics.gram import Indices, symmetric
from slopewise.numerics.lanes import Floats
from slopewise.numerics.segments import SegmentWeights, combine_segments
from slopewise.sources.keys import Codes, taken
from slopewise.sources.table import Column
from slopewise.sources.timeline import Timeline


class SegmentScores:
    """The `Scores` of some segments, laid end to end.

    The `weights` give each fit's residual, and then any whitened columns.
    """

    def __init__(self, segments: Segments, weights: SegmentWeights) -> None:
        self.segments, self.block = segments, segments.block
        self.sizes = segments.stops - segments.starts
        combined = combine_segments(segments.packed, segments.starts, segments.stops, weights)
        self.residuals, self.columns = combined[0], combined[1:]

    @cached_property
    def places(self) -> Indices:
        """Where each row is in the block."""
        rows, order = ranges(self.segments.starts, self.sizes), self.segments.order
        return rows if order is None else order[rows]

    @cached_property
    def fits(self) -> Column:
        numbers: Any = np.arange(len(self.sizes), dtype=np.int32)
        return Column("text", np.repeat(numbers, self.sizes), numbers)

    def labels(self, name: str) -> Column:
        return taken(self.block.source.chunk.labels[name], self.places)

    def squared(self, power: int) -> Squares:
        # A row that stands for f observations has f times their leverage, and √f times their
        # columns and their residual.
        frequencies, least = self._at_rows(self.block.frequencies), np.ones(len(self.sizes))
        divisors = 1.0 if frequencies is None else frequencies
        if power:
            complement = 1 - WhitenedRows(self.columns, self.residuals, None, frequencies).leverages
            filled, starts = np.flatnonzero(self.sizes), np.cumsum(self.sizes) - self.sizes
            least[filled] = np.minimum.reduceat(complement, starts[filled])
            divisors = divisors * np.maximum(complement, EPSILON) ** power
        scores = self.columns * (self.residuals / np.sqrt(divisors))
        return Squares(square_segments(scores, self.sizes), least)

    def totals(self, codes: Codes, count: int) -> tuple[Totals, Any]:
        return regrouped([self.each()], codes, count, self.fits), slice(None)

    def each(self, reach: int = 0) -> Totals:
        return Totals((self.columns * self.residuals).T, fits=self.fits)

    def whitened(self) -> WhitenedRows:
        counts = map(self._at_rows, (self.block.weights, self.block.frequencies))
        return WhitenedRows(np.nan_to_num(self.columns), np.nan_to_num(self.residuals), *counts)

    def _at_rows(self, values: Floats | None) -> Floats | None:
        return None if values is None else values[self.places]


class ScoredBatch:
    """The `ScoredModel` of a batch. A subclass says how to reach the rows."""

    timeline: Timeline | None = None
    cell_sets, rounding = 0, 4 * EPSILON
    absorbed: tuple[tuple[str, ...], ...] = ()

    def __init__(self, batch: Batch, whitening: BatchWhitening, plan: Plan) -> None:
        self.batch, self.whitening = batch, whitening
        self.has_weights = plan.weights is not None
        self.has_frequencies = plan.frequencies is not None
        self.nobs, self.df_resid, self.width = batch.nobs, batch.df_resid, len(batch.terms)
        self.unit, self.outputs = np.nan_to_num(batch.sigma), 1
        self.variance = np.ones(len(self.nobs))  # the measured σ², over the square of `unit`

    def reduce(self, visit: Callable[[Segments], Any], merge: Callable[[Any, Any], Any]) -> Any:
        """A pass over the rows: what `visit` makes of each block's segments, merged in order."""
        raise NotImplementedError

    def check(self, nobs: Floats) -> None:
        """Refuse a pass that met other rows than were fitted, if the rows can change."""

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
        matrix = np.ascontiguousarray(ratio(symmetric(meat.sums), self.variance[:, None, None]))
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
        """The field `tests` of `Sandwiches`."""
        tests = np.repeat(meat.df[:, None].astype(float), self.width + 2, axis=1)
        tests[:, 0], kept = 1.0, ~np.isnan(self.batch.params.T)
        for fits, reference in meat.references:
            tested = all_but(np.nan_to_num(self.whitening.constant[fits]), kept[fits])
            tests[fits, 0], tests[fits, 1] = reference.joint(tested)
            tests[fits, 2:] = reference.each(self.whitening.directions[fits])
        return tests

    def sum(
        self,
        visit: Callable[[Scores], Output],
        merge: Callable[[Output, Output], Output],
        room: int = 0,
    ) -> Output:
        each = self.whitening.combinations
        factors = each.factors[:, : self.outputs].copy()
        factors[:, 0] = np.where(self.unit > 0, ratio(factors[:, 0], self.unit), 0.0)
        weights = each._replace(weights=each.weights[:, :, : self.outputs], factors=factors)
        merge_both = partial(merge_pairs, merge, np.add)
        result, (nobs, squares) = self.reduce(partial(_visit, weights, visit), merge_both)
        self.variance = np.where(self.unit > 0, ratio(squares, self.df_resid), 1.0)
        self.check(nobs)
        return result

    def refuse(self, fits: NDArray[np.bool_], status: str, error: SlopewiseError) -> None:
        self.batch.flag(fits, Status[status.upper()])


def _visit(
    weights: SegmentWeights, visit: Callable[[Scores], Output], segments: Segments
) -> tuple[Output, Floats]:
    """What `visit` makes of the scores, and each fit's observations and squared residuals."""
    scores = SegmentScores(segments, weights)
    squares = square_segments(scores.residuals[None], scores.sizes)[:, 0, 0]
    return visit(scores), np.array([segments.nobs, squares])
