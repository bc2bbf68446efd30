"""The auxiliary regressions of the tests, which are summed a block at a time.

Their columns are products of the model's whitened columns, so they hold rounding errors that the
fit's own rank rule would take for data. NumPy's SVD finds their span at a looser tolerance.
It also spares a small job the compiled code that eliminating White's many columns would need.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from slopewise.numerics.lanes import Floats
from slopewise.numerics.monomials import Monomials, cross_products, expanded

QR_UP_TO = 1 << 27  # rows × columns², up to which a QR decomposition takes little time
CELLS_AT_ONCE = 1 << 18
ONE_THREAD_CELLS = 8000  # BLAS starts no threads for this, so it cannot contend with ours


class ExtraSquares(NamedTuple):
    """The extra sum of squares that some columns explain, and the residual sum that they leave."""

    df: int
    explained: float
    residual: float


class Auxiliary(NamedTuple):
    """Columns, of which the last is the response: as the R of their QR, or as cross-products.

    Cross-products are several times quicker, and suffice because the model's columns come whitened.
    """

    matrix: Floats
    is_triangle: bool

    def merged(self, other: "Auxiliary") -> "Auxiliary":
        if self.is_triangle:
            return Auxiliary(_triangle(np.vstack((self.matrix, other.matrix))), True)
        return Auxiliary(self.matrix + other.matrix, False)

    def adding(self, start: int, stop: int) -> ExtraSquares:
        """What the columns from `start` to `stop` add to those before them."""
        return next(self.adding_each(start, [range(start, stop)]))

    def adding_each(self, given: int, groups: Sequence[Sequence[int]]) -> Iterator[ExtraSquares]:
        """What each group of columns would add, by itself, to the first `given`."""
        columns, lengths = self._unit_columns()
        basis = self._basis(columns[:, :given])
        columns -= basis @ (basis.T @ columns)
        response = columns[:, -1] * lengths[-1]
        for group in groups:
            basis = self._basis(columns[:, list(group)])
            effects = basis.T @ response
            residuals = response - basis @ effects
            yield ExtraSquares(len(effects), float(effects @ effects), float(residuals @ residuals))

    def _unit_columns(self) -> tuple[Floats, Floats]:
        """Short columns of length 1 with the same angles as the real ones, and the real lengths."""
        squares = np.square(self.matrix).sum(axis=0) if self.is_triangle else self.matrix.diagonal()
        lengths = np.sqrt(squares)
        units = np.where(lengths > 0, lengths, 1.0)
        if self.is_triangle:
            return self.matrix / units, lengths
        values, vectors = np.linalg.eigh(self.matrix / units / units[:, None])
        return (vectors * np.sqrt(np.maximum(values, 0.0))).T, lengths

    def _basis(self, columns: Floats) -> Floats:
        """An orthonormal basis of their span, without the directions that are only rounding."""
        vectors, values, _ = np.linalg.svd(columns, full_matrices=False)
        return vectors[:, values > (1e-8 if self.is_triangle else 1e-6)]


def auxiliary_of(columns: Sequence[Floats], monomials: Monomials, all_rows: int) -> Auxiliary:
    """The regression's columns are products of these. `all_rows` counts those of every block."""
    width = len(monomials)
    if all_rows * width**2 > QR_UP_TO:
        return Auxiliary(cross_products(columns, monomials), False)
    stride = CELLS_AT_ONCE // width
    pieces = (
        [each[at : at + stride] for each in columns] for at in range(0, len(columns[0]), stride)
    )
    parts = (Auxiliary(_triangle(expanded(piece, monomials).T), True) for piece in pieces)
    return reduce(Auxiliary.merged, parts)


def _triangle(rows: Floats) -> Floats:
    """The R of a QR decomposition, built up from those of a few rows at a time."""
    width = rows.shape[1]
    height = max(ONE_THREAD_CELLS // width, 4 * width)
    while len(rows) > height:
        whole = len(rows) - len(rows) % height
        triangles = np.asarray(np.linalg.qr(rows[:whole].reshape(-1, height, width), mode="r"))
        rows = np.vstack((triangles.reshape(-1, width), rows[whole:]))
    return np.asarray(np.linalg.qr(rows, mode="r"))
