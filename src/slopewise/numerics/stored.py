"""Columns in the form that a data frame stores them, which kernels read without a copy."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.lookups import Lookups

# A compiled kernel knows each type by its place here.
STORED_TYPES = tuple(map(np.dtype, ("float64", "int64", "float32", "int32", "bool")))
START, STOP, ORIGIN, SCALE, HIGHEST_POWER = range(5)  # in a row of a table of pieces
CUBIC = 4  # coefficients; compiled code is unrolled for this many, and lower degrees are padded


class Stored(NamedTuple):
    """Values of one of `STORED_TYPES`. Row i is missing if Arrow's bit `first_bit + i` is 0.

    With `pieces`, each value x is read as a piecewise polynomial of itself. A row of that table is
    a polynomial in (x − origin)·scale, for start ≤ x < stop. Outside all the pieces the value is 0.
    With `less`, each value is then read less its row's entries in one column of some tables.
    """

    values: NDArray[Any]
    valid: NDArray[np.uint8] | None = None
    first_bit: int = 0
    less: tuple[Lookups, int] | None = None
    pieces: NDArray[np.float64] | None = None

    def part(self, start: int, stop: int) -> "Stored":
        less = self.less and (self.less[0].part(start, stop), self.less[1])
        return Stored(
            self.values[start:stop], self.valid, self.first_bit + start, less, self.pieces
        )

    def floats(self) -> NDArray[np.float64]:
        """As float64, with NaN for a missing value. Copies only if it must."""
        if self.less is not None:
            (lookups, column), values = self.less, self._replace(less=None).floats()
            return values - sum(table[places, column] for table, places in lookups.places())
        if self.pieces is not None:
            return _on_pieces(self.pieces, self._replace(pieces=None).floats())
        if self.valid is None:
            return np.asarray(self.values, np.float64)
        byte, bit = divmod(self.first_bit, 8)
        flags = np.unpackbits(self.valid[byte:], count=bit + len(self.values), bitorder="little")
        return np.where(flags[bit:].view(np.bool_), self.values, np.float64("nan"))


def _on_pieces(pieces: NDArray[np.float64], x: NDArray[np.float64]) -> NDArray[np.float64]:
    with np.errstate(all="ignore"):
        values = x - x  # which keeps a missing value missing
        for start, stop, origin, scale, *coefficients in pieces.tolist():
            rows = np.flatnonzero((start <= x) & (x < stop))
            values[rows] = np.polyval(coefficients, (x[rows] - origin) * scale)
    return values
