"""Several piecewise polynomials on the same breaks, evaluated together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.kernel import Kernel, blocks_in
from slopewise.numerics.lanes import Floats, each

CUBIC = 4  # coefficients; the kernel is unrolled for this many, and lower degrees are padded
FEW_BREAKS = 32  # up to here, comparing with each is quicker than a binary search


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
        x = np.require(x, np.float64, ["C", "W"])
        if len(self.breaks) > FEW_BREAKS:
            pieces = np.searchsorted(self.breaks, x, "right").astype(np.uint16)
        else:
            passed = np.zeros(len(x), np.uint8)
            for point in self.breaks:
                passed += (x >= point).view(np.uint8)
            pieces = passed.astype(np.uint16)
        starts, coefficients = np.append(self.breaks[0], self.breaks), self._padded
        values = np.empty((coefficients.shape[1], len(x)))
        steps = 4 * len(values) * blocks_in(len(x))
        _horner(len(x), x, pieces, starts, 1 / self.unit, coefficients, values, steps=steps)
        return values

    @cached_property
    def _padded(self) -> Floats:
        missing = max(CUBIC - self.coefficients.shape[2], 0)
        return np.ascontiguousarray(np.pad(self.coefficients, ((0, 0), (0, 0), (0, missing))))


@Kernel
def _horner(
    size: int,
    x: Floats,
    pieces: NDArray[np.uint16],
    starts: Floats,
    scale: float,
    c: Floats,
    values: Floats,
) -> None:
    for row in each(size):
        p = pieces[row]
        t = (x[row] - starts[p]) * scale
        for j in range(c.shape[1]):
            value = c[p, j, c.shape[2] - 1]
            if c.shape[2] > 4:  # tested apart, so that a cubic pays nothing for the loop
                for power in range(c.shape[2] - 2, 2, -1):
                    value = value * t + c[p, j, power]
            values[j, row] = ((value * t + c[p, j, 2]) * t + c[p, j, 1]) * t + c[p, j, 0]
