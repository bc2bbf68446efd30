"""The columns in which a pass sums scores: the cheapest ones that float64 can be trusted with.

Raw columns cost nothing, and keep a factor sparse. But a sum of their products loses digits as
the square of how much they cancel in making a whitened column. Where that is too much, some or
all of them are first replaced, row by row and in double-double, with columns that do not cancel.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from slopewise.design.levels import cell_starts
from slopewise.inference.estimate import Estimate
from slopewise.inference.passes import combinations_of
from slopewise.moments.whole import SMALL
from slopewise.numerics.blocks import Matrix
from slopewise.numerics.combine import Combinations, combine
from slopewise.numerics.double import add, divide, multiply
from slopewise.numerics.eliminate import EPSILON
from slopewise.numerics.gram import Indices, symmetric
from slopewise.numerics.lanes import Columns, Floats

CANCELLATION_IN_PRODUCTS = 50.0  # leaves 12 digits
CANCELLATION_AMONG_CELLS = 400.0  # leaves 10. Crossed factors cancel as the root of their levels
PARTS_CAUTION = 8  # the parts' errors are random, so adding their sizes overstates them this much


class Basis(NamedTuple):
    """How to turn a block's matrix into the *working* columns in which its scores are summed."""

    residual: Combinations  # on the working columns, in units of σ
    replacements: Combinations | None = None  # the residual, and then the new dense columns
    sparse: bool = True  # cells stay as they are
    order: Indices | None = None  # of the raw columns, where they are not taken as they come

    def working(self, matrix: Matrix) -> Matrix:
        if self.order is not None:
            words = ([word[j] for j in self.order] for word in matrix.columns.words)
            return matrix._replace(columns=Columns(*words))
        if self.replacements is None:
            return matrix
        (weights, *high), (_, *low) = matrix.columns.words
        unweighted = matrix._replace(columns=Columns([None, *high], [None, *low]))
        residuals, *columns = combine(unweighted, self.replacements)
        dense = len(columns) + 2
        carriers = slice(matrix.dense - 1 if self.sparse else len(high), None)
        working = Columns(
            [weights, *columns, residuals, *high[carriers]], [None] * dense + low[carriers]
        )
        if not self.sparse:
            return Matrix(matrix.size, working, dense, dense)
        moved = dense - matrix.dense
        places = np.where(matrix.carriers > 0, matrix.carriers + moved, 0)
        return Matrix(
            matrix.size, working, dense, matrix.width + moved, matrix.cells + moved, places
        )


class Whitening(NamedTuple):
    """The way back, from the working columns to the whitened ones."""

    weights: Floats  # (rank, working columns)
    cancellation: float

    @property
    def rounding(self) -> float:
        """A bound on the rounding error of a leverage."""
        return 4 * EPSILON * self.cancellation**2

    def meat(self, lower: Floats) -> Floats:
        """The whitened meat, from the lower triangle of a sum of squared working scores."""
        meat = self.weights @ symmetric(lower) @ self.weights.T
        return (meat + meat.T) / 2

    def gross(self, diagonal: Floats, meat: Floats) -> Floats:
        """The size of what makes up each entry of a meat's diagonal, from the working columns'."""
        return np.maximum(self.weights**2 @ diagonal / PARTS_CAUTION, np.abs(meat.diagonal()))


def unit_of(estimate: Estimate) -> float:
    """What residuals are divided by: σ, or in a perfect fit the size of their rounding."""
    return estimate.sigma or estimate.solution.rounding or 1.0


def bases_of(estimate: Estimate) -> Iterator[tuple[Basis, Whitening]]:
    """The bases to try, from the cheapest to the most accurate."""
    raw, moments = combinations_of(estimate, estimate.score_columns), estimate.moments
    norms = np.sqrt(moments.gram.sums[0].diagonal())
    rank, dense, unit = estimate.rank, estimate.plan.response_column + 1, unit_of(estimate)
    residual, whitened = raw.weights[:, :1], raw.weights[:, 1:]

    # A precise fit skips the raw columns: it is either small, or has residuals that cancel.
    cancellation = _cancellation(whitened[0], norms)
    has_dense_cells = estimate.plan.has_dense_cells
    if not moments.precise and cancellation <= CANCELLATION_IN_PRODUCTS:
        # The kernels take the response to be the last of the dense columns.
        order = np.r_[: dense - 1, dense : len(norms), dense - 1] if has_dense_cells else None
        at = slice(None) if order is None else order
        on_residual = np.ascontiguousarray(residual[..., at] / unit)
        basis = Basis(Combinations(on_residual, raw.shift[at], raw.scale[at], 0), order=order)
        yield basis, Whitening(whitened[0][:, at], cancellation)

    if not has_dense_cells and rank > 3 * dense:  # a factor's columns are worth keeping sparse
        pivots, multipliers, rest = _peel(whitened, dense)
        shifts, rest, lengths = _centred(estimate, rest, norms)
        cancellation = _cancellation(rest, lengths)
        is_large = moments.kept * rank**2 > SMALL
        if cancellation <= (CANCELLATION_AMONG_CELLS if is_large else CANCELLATION_IN_PRODUCTS):
            replacements = raw._replace(weights=np.concatenate((residual, pivots), axis=1))
            yield _replaced(replacements, unit, multipliers, rest, shifts, cancellation)
            return
    yield _replaced(raw, unit, np.eye(rank), np.zeros((rank, 0)), np.zeros(0), 1.0)


def whitened_basis(estimate: Estimate, columns: Combinations) -> tuple[Basis, Whitening]:
    """The basis for a pass that takes the whitened rows themselves.

    The `columns` are the residual and then the whitened ones, and may go on to any others.
    """
    size = columns.weights.shape[1] - 1
    none = np.zeros((size, 0)), np.zeros(0)
    basis, _ = _replaced(columns, unit_of(estimate), np.eye(size), *none, 1.0)
    return basis, Whitening(np.eye(size), 1.0)


def _cancellation(weights: Floats, norms: Floats) -> float:
    """The size of the parts that add up to a column of length 1, in the worst row of weights."""
    return float(np.linalg.norm(weights * norms, axis=1).max(initial=1.0))


def _centred(estimate: Estimate, rest: Floats, norms: Floats) -> tuple[Floats, Floats, Floats]:
    """Take each carrier's mean off it, where plain cells of the same factors can put it back.

    In `g * date`, a level's date is nearly a multiple of its dummy, and the two would cancel.
    `rest` is weights on the cells, in two words. Returns each carrier's shift, and then the weights
    on the shifted cells and their lengths.
    """
    plan, sums = estimate.plan, estimate.moments.gram.sums[0]
    starts = cell_starts(plan, estimate.moments.layout)
    dense, (high, low), lengths = starts[0], rest.copy(), norms.copy()
    cells = {each: np.arange(*ends) for each, ends in zip(plan.cell_sets, pairwise(starts))}
    shifts = np.zeros(len(plan.carriers))
    for at, carrier in enumerate(plan.carriers):
        sets = [each for each in cells if each.carrier == carrier]
        plain_sets = [each._replace(carrier=()) for each in sets]
        if not all(each in cells for each in plain_sets):
            continue
        own, plain = cells[sets[0]], cells[plain_sets[0]]
        shifts[at] = mean = sums[own, plain].sum() / sums[0, 0]
        for own, plain in zip(map(cells.__getitem__, sets), map(cells.__getitem__, plain_sets)):
            source, target = own - dense, plain - dense
            moved = multiply((high[:, source], low[:, source]), (mean, 0.0))
            high[:, target], low[:, target] = add((high[:, target], low[:, target]), moved)
            squares = sums[own, own] - mean * (2 * sums[own, plain] - mean * sums[plain, plain])
            lengths[own] = np.sqrt(np.abs(squares) + 4 * EPSILON * sums[own, own])
    return shifts, high, lengths[dense:]


def _replaced(
    replacements: Combinations,
    unit: float,
    on_dense: Floats,
    on_cells: Floats,
    carrier_shifts: Floats,
    cancellation: float,
) -> tuple[Basis, Whitening]:
    """The basis of the constant, the replacements, the residual and any cells."""
    dense, sparse = on_dense.shape[1] + 2, on_cells.shape[1] > 0
    unused = np.zeros((len(on_dense), 1))
    weights = np.hstack((unused, on_dense, unused, on_cells))
    carrier_scales = replacements.scale[len(replacements.scale) - len(carrier_shifts) :]
    shift = np.append(np.zeros(dense), carrier_shifts)
    scale = np.append(np.ones(dense), carrier_scales)
    residual = np.zeros((2, 1, weights.shape[1]))
    residual[0, 0, dense - 1] = 1 / unit
    basis = Basis(Combinations(residual, shift, scale, 0), replacements, sparse)
    return basis, Whitening(weights, cancellation)


def _peel(whitened: Floats, dense: int) -> tuple[Floats, Floats, Floats]:
    """Write the whitened columns as multipliers × a few pivots + a rest that is only of cells.

    This is Gaussian elimination of the dense columns. Partial pivoting keeps the multipliers
    within ±1, so the pivots and the rest are about as long as whitened columns are.
    """
    high, low = whitened.copy()
    pivots, multipliers = [], []
    for j in range(dense):
        if high[:, j].any():
            k = np.abs(high[:, j]).argmax()
            pivots.append((high[k].copy(), low[k].copy()))
            ratios = divide((high[:, j], low[:, j]), (high[k, j], low[k, j]))
            multipliers.append(ratios[0])
            rows, columns = np.flatnonzero(ratios[0]), np.flatnonzero(high[k])
            part = np.ix_(rows, columns)
            column = -ratios[0][rows, None], -ratios[1][rows, None]
            step = multiply(column, (high[k, columns], low[k, columns]))
            high[part], low[part] = add((high[part], low[part]), step)
            high[:, j] = low[:, j] = high[k] = low[k] = 0.0
    in_words = np.reshape(pivots, (len(pivots), 2, high.shape[1])).swapaxes(0, 1)
    on_pivots = np.reshape(multipliers, (len(pivots), len(high))).T
    return in_words, on_pivots, np.array((high, low))[..., dense:]
