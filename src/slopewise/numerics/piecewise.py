"""Several piecewise polynomials on the same breaks. Kernels evaluate one as they read it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from slopewise.numerics.blocks import new_block, room_for
from slopewise.numerics.kernel import Kernel, blocks_in
from slopewise.numerics.lanes import HIGH, Columns, Floats, block_rows, fetch, load, store, width
from slopewise.numerics.stored import CUBIC, Stored


@dataclass(frozen=True, eq=False)
class PiecewisePolynomials:
    """Piece 0 lies below the first break, and piece p starts at break p − 1.

    Each is a polynomial in (x − its start)/unit. Piece 0 also starts at the first break.
    """

    breaks: Floats
    unit: float
    coefficients: Floats  # by piece, column and power

    @cached_property
    def derivative(self) -> "PiecewisePolynomials":
        powers = np.arange(self.coefficients.shape[2])
        lowered = np.roll(self.coefficients * powers / self.unit, -1, axis=2)
        return PiecewisePolynomials(self.breaks, self.unit, lowered)

    def of(self, x: Floats, column: int) -> Stored:
        """One of them, as a column that takes no memory. A missing x gives a missing value."""
        return Stored(x, pieces=self._pieces[column])

    @cached_property
    def _pieces(self) -> list[Floats]:
        """Each column's table, as `Stored` takes it, without the pieces on which it is zero."""
        edges, origins = [-np.inf, *self.breaks, np.inf], [self.breaks[0], *self.breaks]
        places = np.array([edges[:-1], edges[1:], origins, [1 / self.unit] * len(origins)]).T
        missing = max(CUBIC - self.coefficients.shape[2], 0)
        padded = np.pad(self.coefficients, ((0, 0), (0, 0), (0, missing)))
        tables = (
            np.hstack((places, own[:, ::-1]))[own.any(axis=1)] for own in padded.swapaxes(0, 1)
        )
        return list(map(np.ascontiguousarray, tables))


def written_out(column: Stored) -> Floats:
    """As `Stored.floats`, but quicker for a long curve."""
    size = len(column.values)
    values = room_for(1, size)
    _write_out(size, Columns([column], [None]), values, steps=20 * blocks_in(size))
    return values[0, :size]


@Kernel
def _write_out(size: int, columns: Columns, values: Floats) -> None:
    block = new_block(1)
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        fetch(columns, 0, HIGH, start, count, block)
        for at in range(0, count, width()):
            store(values, 0, start + at, load(block, 0, at))
