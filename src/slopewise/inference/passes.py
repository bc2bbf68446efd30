"""A further pass over the rows, for what moments cannot give: residuals and leverages.

`Rows` checks each column of every pass. A replay also checks the length of the residuals, which
shows that the columns still belong together where a query's rows may come in any order.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.design.block import Block
from slopewise.design.levels import cell_starts
from slopewise.design.rows import Rows
from slopewise.engines.engine import Output, merge_pairs
from slopewise.inference.estimate import Estimate
from slopewise.numerics.combine import Combinations, combine, combine_and_square
from slopewise.numerics.gram import Indices, LinearMap
from slopewise.numerics.lanes import Floats
from slopewise.sources.record import changed
from slopewise.sources.timed import carryover_in

CANCELLATION_IN_FLOATS = 1e3  # up to this much, float64 leaves a whitened column 13 digits


class Scored(NamedTuple):
    """A block with its residuals. Rows that were left out hold NaN.

    Here w is a row's analytic weight times its frequency.
    """

    block: Block
    residuals: Floats  # √w·e; exactly 0 in a perfect fit
    leverages: Floats | None = None  # w·xᵀ(XᵀWX)⁻¹x
    whitened: Floats | None = None  # √w·z, as (rank, rows): over all rows, these are orthonormal

    @property
    def is_fitted(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.residuals)

    @property
    def kept(self) -> Indices | slice:
        """An index of the fitted rows. It is a slice if they all are, which copies nothing."""
        left_out = np.isnan(self.residuals)
        return np.flatnonzero(~left_out) if left_out.any() else slice(None)

    @property
    def raw_residuals(self) -> Floats:
        """y − ŷ."""
        carried = carryover_in(self.block.source.partition)
        if carried is not None and carried.residuals is not None:
            return carried.residuals
        weights = self.block.matrix.weights
        return self.residuals if weights is None else self.residuals / np.sqrt(weights)

    @property
    def whole_errors(self) -> Floats:
        """`residuals`, together with any part that is carried over from earlier rows."""
        if not self.block.source.plan.has_ar1_errors:
            return self.residuals
        weights = self.block.given_weights
        return self.raw_residuals * (1.0 if weights is None else np.sqrt(weights))


class Seen(NamedTuple):
    """What a pass found in the rows, to be compared with what was fitted."""

    rows: int
    residual_length: float

    def merged(self, other: "Seen") -> "Seen":
        return Seen(self.rows + other.rows, math.hypot(self[1], other[1]))


def combinations_of(estimate: Estimate, columns: LinearMap | None = None) -> Combinations:
    """Weights on the raw columns for the residual, and then for some `columns` once whitened.

    Those are the estimate's `score_columns` for a sandwich, or its `regressors` for a prediction.
    """
    solution, width = estimate.solution, len(estimate.moments.gram.shift)
    weights = solution.residual_weights(estimate.regressors, width)
    if columns is not None:
        weights = np.concatenate((weights, solution.whitening_weights(columns, width)), axis=1)
    return _on_raw_columns(estimate, weights)


def relations_of(estimate: Estimate) -> Combinations:
    """One combination that is near zero in any row that keeps the relations among the columns."""
    width = len(estimate.moments.gram.shift)
    return _on_raw_columns(estimate, estimate.solution.relation_weights(estimate.regressors, width))


def _on_raw_columns(estimate: Estimate, weights: Floats) -> Combinations:
    raw, plan = estimate.moments.gram, estimate.plan
    dense = plan.response_column + 1
    shift, scale = np.zeros(1 + len(plan.products)), np.ones(1 + len(plan.products))
    shift[:dense], scale[:dense] = raw.shift[:dense], raw.scale[:dense]
    starts = cell_starts(plan, estimate.moments.layout)
    scale[plan.carrier_columns] = raw.scale[starts[:-1]]
    if plan.has_dense_cells:
        shift, scale = raw.shift, raw.scale
    cancellation = (np.abs(weights[0, 1:]) * np.sqrt(raw.sums[0].diagonal())).max(initial=0.0)
    exact = 1 if cancellation <= CANCELLATION_IN_FLOATS else weights.shape[1]
    return Combinations(weights, shift, scale, exact)


class Replay:
    """The fitted rows once more, as `Scored` blocks. The options are as for `Rows`."""

    def __init__(
        self, estimate: Estimate, rows: Rows, *, leverages: bool = False, whitened: bool = False
    ) -> None:
        self.estimate, self.rows = estimate, rows
        columns = estimate.score_columns if leverages or whitened else None
        combinations = combinations_of(estimate, columns)
        unit = estimate.residual_length or estimate.solution.rounding or 1.0
        perfect = estimate.residual_length == 0
        self._score = _Scorer(id(estimate), combinations, unit, perfect, leverages, whitened)
        self._room = 48 + 8 * estimate.rank * whitened

    def map(self, visit: Callable[[Scored], Output], *, in_order: bool = True) -> Iterator[Output]:
        """What `visit` makes of each block. The check comes after the last."""
        seen, on_block = Seen(0, 0.0), partial(self._score, visit)
        for result, part in self.rows.map(on_block, self._room, in_order=in_order):
            seen = seen.merged(part)
            yield result
        check_unchanged(self.estimate, self.rows, seen)

    def reduce(
        self,
        visit: Callable[[Scored], Output],
        merge: Callable[[Output, Output], Output],
        room: int = 0,
    ) -> Output:
        """What `visit` makes of each block, merged in order."""
        result, seen = self._reduce(visit, merge, room)
        check_unchanged(self.estimate, self.rows, seen)
        return result

    def residual_length(self) -> float:
        """√SSE, summed from the residuals themselves, where the moments have lost its digits."""
        return self._reduce(len, max)[1].residual_length

    def _reduce(
        self,
        visit: Callable[[Scored], Output],
        merge: Callable[[Output, Output], Output],
        room: int = 0,
    ) -> tuple[Output, Seen]:
        merge_both = partial(merge_pairs, merge, Seen.merged)
        return self.rows.reduce(partial(self._score, visit), merge_both, self._room + room)


def check_unchanged(estimate: Estimate, rows: Rows, seen: Seen) -> None:
    fitted = estimate.residual_length
    tolerance = fitted * max(1e-9, 10 ** (1 - estimate.digits))
    tolerance = tolerance or 128 * estimate.solution.rounding
    if seen.rows != estimate.moments.kept or not abs(seen.residual_length - fitted) <= tolerance:
        raise changed(rows.table.title)


class _Computed(NamedTuple):
    residuals: Floats
    leverages: Floats | None
    whitened: Floats | None
    seen: Seen


@dataclass(frozen=True, eq=False)
class _Scorer:
    """Scores a block for a visit. Replays that share a pass also share their scores."""

    estimate_id: int
    combinations: Combinations
    unit: float
    perfect: bool
    leverages: bool
    whitened: bool

    def __call__(self, visit: Callable[[Scored], Output], block: Block) -> tuple[Output, Seen]:
        found = block.source.scores.get(self.estimate_id)
        if found is None or not self._suffice(found):
            found = block.source.scores[self.estimate_id] = self._scores(block)
        leverages = found.leverages if self.leverages else None
        whitened = found.whitened if self.whitened else None
        return visit(Scored(block, found.residuals, leverages, whitened)), found.seen

    def _suffice(self, found: _Computed) -> bool:
        lacks_leverages = self.leverages and found.leverages is None
        return not (lacks_leverages or (self.whitened and found.whitened is None))

    def _scores(self, block: Block) -> _Computed:
        leverages = whitened = None
        if self.leverages and not self.whitened:
            residuals, leverages = combine_and_square(block.matrix, self.combinations, 1)
        else:
            outputs = combine(block.matrix, self.combinations)
            residuals, whitened = outputs[0], outputs[1:] if self.whitened else None
            if self.leverages:
                leverages = np.einsum("ij,ij->j", outputs[1:], outputs[1:])
        for values in (residuals, whitened) if block.flipped is not None else ():
            if values is not None:
                values[..., block.flipped] *= -1
        kept = ~np.isnan(residuals)
        relative = residuals / self.unit
        squares = np.fmax(np.square(relative, out=relative), 0.0, out=relative)  # NaN becomes 0
        seen = Seen(int(np.count_nonzero(kept)), self.unit * math.sqrt(squares.sum()))
        if self.perfect:
            residuals[kept] = 0.0
        return _Computed(residuals, leverages, whitened, seen)
