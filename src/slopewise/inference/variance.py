"""The variance of a fitted value, row by row: σ²·zᵀ·meat·z, for the row's whitened columns z."""

from typing import NamedTuple

import numpy as np

from slopewise.covariance.sandwich import ENTRY_ERROR, Sandwich, least_inflation
from slopewise.numerics.blocks import Matrix
from slopewise.numerics.combine import Combinations, combine_and_square
from slopewise.numerics.lanes import HIGH, Floats
from slopewise.numerics.matrices import floats_of, in_two_words, matrix_product


class SumOfSquares(NamedTuple):
    """Σₖ (weightsₖ·x)² + cᵀ·among_cells·c, where c is the part of a row x that is in cells."""

    combinations: Combinations
    among_cells: Floats | None = None

    def of(self, matrix: Matrix, total: Floats | None = None) -> Floats:
        """Its value in each row, times the weight. A known first sum, `total`, is added to."""
        total = combine_and_square(matrix, self.combinations, 0)[0] if total is None else total
        if self.among_cells is None:
            return total
        columns, scale = matrix.columns.words[HIGH], self.combinations.scale
        carried = [floats_of(columns[j]) * scale[j] if j else 1.0 for j in matrix.carriers]
        if matrix.weights is not None:
            carried = [each * np.sqrt(matrix.weights) for each in carried]
        places = matrix.cells - matrix.dense
        for s, (row, left) in enumerate(zip(places, carried)):
            total += self.among_cells.diagonal().take(row) * (left * left)
            for column, right in zip(places[:s], carried):
                entries = self.among_cells.take(row * len(self.among_cells) + column)
                total += entries * (2 * left * right)
        return total


class Variance(NamedTuple):
    """A fitted value's variance, over σ². A two-way clustered meat may add a negative part."""

    positive: SumOfSquares
    negative: SumOfSquares | None = None
    # A variance below this many times the leverage is mostly rounding. It is 0 if none can be.
    least_inflation: float = 0.0

    def of(self, matrix: Matrix, squares: Floats | None = None) -> Floats:
        total = self.positive.of(matrix, squares)
        return total if self.negative is None else total - self.negative.of(matrix)


def variance_of(whitening: Combinations, sandwich: Sandwich | None, dense: int) -> Variance:
    """How to find each row's variance. With no sandwich, that is its leverage."""
    if sandwich is None:
        return Variance(_shortened(whitening, dense))
    meat = sandwich.meat
    if not np.isfinite(meat).all():  # undefined, and so is every variance
        return Variance(SumOfSquares(whitening._replace(weights=whitening.weights * np.nan)))
    sizes, directions = np.linalg.eigh(meat)
    roots = (directions * np.sqrt(np.abs(sizes))).T
    largest = np.abs(sizes).max(initial=0)
    positive, negative = roots[sizes > 0], roots[sizes < -ENTRY_ERROR * largest]
    least = float(least_inflation(sandwich.gross.max(initial=largest)))
    return Variance(
        _shortened(_mixed(positive, whitening), dense),
        _shortened(_mixed(negative, whitening), dense) if len(negative) else None,
        least if (sizes < least).any() else 0.0,
    )


def _mixed(mixing: Floats, combinations: Combinations) -> Combinations:
    """New outputs, as sums of the old. Double-double is kept only where it was needed."""
    exact = bool(combinations.exact)
    mixed = matrix_product(in_two_words(mixing), combinations.weights, exact)
    return combinations._replace(weights=mixed, exact=len(mixed[0]) * exact)


def _shortened(combinations: Combinations, dense: int) -> SumOfSquares:
    """Rotate the outputs until only a few read the dense columns. The rest are looked up.

    A row then costs the same however many levels its factors have.
    """
    weights = combinations.weights[0]
    if combinations.exact or not len(weights):
        return SumOfSquares(combinations)
    basis, triangle = np.linalg.qr(weights[:, :dense])
    cells = weights[:, dense:]
    along = basis.T @ cells
    across = cells - basis @ along
    rotated = np.hstack([triangle, along])
    shortened = combinations._replace(weights=in_two_words(rotated))
    return SumOfSquares(shortened, across.T @ across if cells.size else None)
