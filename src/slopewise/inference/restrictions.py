"""Linear restrictions Rβ = r on a solution, restated for its whitened columns.

There the coefficients are uncorrelated, so a restriction is a direction, and the sum of squares
that it costs is the square of a gap. Nothing like R(XᵀX)⁻¹Rᵀ is ever formed or inverted.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.errors import ModelError
from slopewise.inference.solution import Solution
from slopewise.numerics.eliminate import LENGTH
from slopewise.numerics.gram import Indices, safe_scale
from slopewise.numerics.lanes import Floats
from slopewise.numerics.matrices import in_two_words, matrix_product

CANCELLED = 1e-11  # a sum this small, relative to its terms, is only their rounding error
MAGNIFICATION_IN_FLOATS = 1e3  # up to this much, float64 leaves 13 digits
LARGEST = 1e290  # beyond this, a double-double product overflows


class Departure(NamedTuple):
    """How far the fit is from some restrictions, along orthonormal directions taken in order."""

    directions: Floats  # rank × restrictions
    gaps: Floats  # in the response's units: their squares add up to the rise in the SSE


class Whitener:
    """Restates restrictions on one solution. Their matrices have a column for each kept column."""

    def __init__(self, solution: Solution) -> None:
        self.solution = solution
        columns = np.append(solution.kept, len(solution.gram.shift) - 1)
        self.scale = solution.gram.scale[columns]
        self.lengths = solution.facts[LENGTH, solution.kept, None]
        self.factor = solution.factor[:, columns[:, None], columns]
        if (shift := solution.gram.shift[columns]).any():
            self.factor[:, :, :1] = _times(self.factor, np.append(1.0, -shift[1:])[:, None])

    def each(self, matrix: Floats, values: Floats) -> tuple[Floats, Floats]:
        """Each row's direction, of length √(R(XᵀX)⁻¹Rᵀ)ᵢᵢ, and its Rβ − r."""
        images, units = self._images(matrix, values)
        directions, gaps = self._split(images[0])
        return directions / units, self._cleaned(gaps, np.linalg.norm(directions, axis=0)) / units

    def together(self, matrix: Floats, values: Floats | None = None) -> Departure:
        """The rows must be independent. The first few directions span the first few rows."""
        if not len(matrix):
            return Departure(np.empty((self.solution.rank, 0)), np.empty(0))
        images, _ = self._images(matrix, np.zeros(len(matrix)) if values is None else values)
        directions, gaps = self._split(images[0])
        mixing = _orthonormalising(directions)
        magnification = np.sqrt(np.square(directions).sum(axis=0) @ np.square(mixing))
        if magnification.max() > MAGNIFICATION_IN_FLOATS:
            directions, gaps = self._split(_times(images, mixing)[0])
            mixing = _orthonormalising(directions)
        return Departure(directions @ mixing, self._cleaned(gaps @ mixing, 1.0))

    def _images(self, matrix: Floats, values: Floats) -> tuple[Floats, Floats]:
        """A restriction is treated as a row of data, x = Rᵢ and y = rᵢ, scaled to be near 1."""
        with np.errstate(over="ignore"):
            rows = np.column_stack((matrix, values)) * self.scale
            units = safe_scale(np.abs(rows[:, :-1]).max(axis=1))
            scaled = rows.T * units
        if not np.abs(scaled).max() < LARGEST:
            raise ModelError("model.huge_hypothesis")
        return _times(self.factor, scaled), units

    def _split(self, images: Floats) -> tuple[Floats, Floats]:
        return images[:-1] / self.lengths, -images[-1] / self.scale[-1]

    def _cleaned(self, gaps: Floats, unscaled_errors: Floats | float) -> Floats:
        """A gap that is only rounding is reported as zero, as such a coefficient is."""
        negligible = self.solution.rounding * (2.0**-44 if self.solution.residual_length else 1.0)
        return np.where(np.abs(gaps) <= negligible * unscaled_errors, 0.0, gaps)


def are_estimable(solution: Solution, contrasts: Floats) -> NDArray[np.bool_]:
    """Whether each column of `contrasts` keeps every relation that made a column redundant."""
    relations = (solution.factor[0, solution.dropped] * solution.gram.scale)[:, :-1]
    tolerance = 1e-7 * np.abs(relations[:, contrasts.any(axis=1)]).max(axis=1, initial=0.0)
    return (np.abs(relations @ contrasts) <= np.maximum(tolerance, 1e-9)[:, None]).all(axis=0)


def _orthonormalising(columns: Floats) -> Floats:
    """The upper triangular M for which columns·M is orthonormal."""
    return np.triu(np.linalg.inv(np.linalg.qr(columns, mode="r")))


def _times(left: Floats, right: Floats) -> Floats:
    """left·right in double-double, where `left` has two words and `right` is often sparse."""
    return matrix_product(left, in_two_words(right), exact=True)


def echelon(matrix: Floats, width: int) -> tuple[Indices, Floats]:
    """Gaussian elimination on the first `width` columns, taking the rows in order.

    Gives the rows that are independent there, and what is left of each of the others.
    """
    rows, independent = matrix.copy(), []
    for i, row in enumerate(rows):
        if row[:width].any():
            independent.append(i)
            pivot = np.abs(row[:width]).argmax()
            later = i + 1 + np.flatnonzero(rows[i + 1 :, pivot])
            taken = np.outer(rows[later, pivot] / row[pivot], row)
            left = rows[later] - taken
            rows[later] = np.where(np.abs(left) > CANCELLED * np.abs(taken), left, 0.0)
    return np.array(independent, np.int64), np.delete(rows, independent, axis=0)


class ColumnSpace:
    """Some columns, as combinations of a solution's kept ones, from which to pick submodels."""

    def __init__(self, combinations: Floats) -> None:
        self.combinations = combinations  # kept × columns
        self.is_single = np.count_nonzero(combinations, axis=0) == 1
        self.leading = (combinations != 0).argmax(axis=0) if len(combinations) else self.is_single

    def restrictions(self, chosen: Indices) -> Floats:
        """The independent rows R for which Rβ = 0 says that the chosen columns are enough."""
        rank, single = len(self.combinations), self.is_single[chosen]
        free = np.setdiff1d(np.arange(rank), self.leading[chosen[single]])
        mixed = self.combinations[np.ix_(free, chosen[~single])]
        _, left = echelon(np.hstack((mixed, np.eye(len(free)))), mixed.shape[1])
        matrix = np.zeros((len(left), rank))
        matrix[:, free] = left[:, mixed.shape[1] :]
        return matrix


def untied_columns(solution: Solution) -> set[int]:
    """The columns in no exact relation: they were kept, and no dropped column is made from them."""
    tied = [np.flatnonzero(solution.relation(j)).tolist() for j in solution.dropped]
    return set(solution.kept.tolist()).difference(*tied)


def combinations_in(solution: Solution) -> Floats:
    """Each of a solution's columns, as a combination of those that it kept."""
    combinations = np.eye(len(solution.gram.shift) - 1)
    for j in solution.dropped:
        combinations[:, j] = solution.relation(j)
    return combinations[solution.kept]
