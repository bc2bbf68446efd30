"""Several piecewise polynomials on the same breaks, evaluated together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from slopewise.numerics.blocks import new_block, new_rows, room_for
from slopewise.numerics.kernel import Kernel, blocks_in
from slopewise.numerics.lanes import (
    HIGH,
    Columns,
    Floats,
    block_rows,
    each,
    fetch,
    get,
    load,
    multiply_add,
    splat,
    store,
    where,
    width,
)
from slopewise.numerics.lines import across, leading, line, new_table, put_line, transpose

CUBIC = 4  # coefficients; the kernel is unrolled for this many, and lower degrees are padded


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

    def at(self, x: Floats) -> Floats:
        """A row for each polynomial. A missing x gives missing values."""
        values = room_for(self.coefficients.shape[1], len(x))
        steps = (4 * len(values) + len(self.breaks)) * blocks_in(len(x))
        points = Columns([np.asarray(x, np.float64)], [None])
        _horner(len(x), points, self.breaks, 1 / self.unit, self._table, values, steps=steps)
        return values[:, : len(x)]

    @cached_property
    def _table(self) -> Floats:
        """A row of coefficients for each piece and power."""
        pieces, columns, powers = self.coefficients.shape
        table = new_table(pieces, max(powers, CUBIC), columns)
        table[:, :powers, :columns] = self.coefficients.transpose(0, 2, 1)
        return table.reshape(-1, table.shape[2])


@Kernel
def _horner(
    size: int, points: Columns, breaks: Floats, scale: float, table: Floats, values: Floats
) -> None:
    """The rows' pieces are found side by side. Then each row's polynomials are evaluated so."""
    powers, order = len(table) // (len(breaks) + 1), table.shape[1]
    offsets, firsts = new_block(1), new_block(1)
    by_row, by_column, offset_by_row = new_rows(order), new_block(order), offsets.reshape((-1, 1))
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        fetch(points, 0, HIGH, start, count, offsets)
        for at in range(0, count, width()):
            x, origin, piece = load(offsets, 0, at), splat(breaks[0]), splat(0.0)
            for point in breaks:
                origin, piece = (
                    where(x >= point, point, origin),
                    where(x >= point, piece + 1.0, piece),
                )
            store(offsets, 0, at, (x - origin) * scale)
            store(firsts, 0, at, piece * powers)
        for at in across(table):
            for r in each(count):
                t, first = leading(offset_by_row, r), np.int64(get(firsts, 0, r))
                value = line(table, first + powers - 1, at)
                if powers > CUBIC:  # tested apart, so that a cubic pays nothing for the loop
                    for power in range(powers - 2, 2, -1):
                        value = multiply_add(value, t, line(table, first + power, at))
                for power in range(2, -1, -1):
                    value = multiply_add(value, t, line(table, first + power, at))
                put_line(by_row, r, at, value)
        transpose(by_row, count, order, by_column)
        for j in range(len(values)):
            for at in range(0, count, width()):
                store(values, j, start + at, load(by_column, j, at))
