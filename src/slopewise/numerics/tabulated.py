"""A costly function of one number, looked up in a table of short polynomials."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from slopewise.numerics.kernel import Kernel, blocks_in
from slopewise.numerics.lanes import Floats, anywhere, each, where

PIECES = 1024
TOLERANCE = 1e-13
NODES = np.cos(np.pi * (np.arange(6) + 0.5) / 6)  # Chebyshev's, for a polynomial of degree five
CHECKS = np.array([-1.0, 0.0, 1.0])  # where such a polynomial is furthest from the function
WORTH_A_TABLE = PIECES * (len(NODES) + len(CHECKS))  # values: as many as it takes to make one


class Tabulated:
    """The same values as `function`, to within `TOLERANCE` of their size or of `least_size`.

    The function itself is called for a few values, for any outside the range, and in any piece
    whose polynomial failed its check, as it does near a pole or a kink.
    """

    def __init__(
        self, function: Callable[[Floats], Floats], low: float, high: float, least_size: float = 0.0
    ) -> None:
        self.function, self.low, self.high, self.least_size = function, low, high, least_size

    def __call__(self, x: Floats) -> Floats:
        if np.size(x) < WORTH_A_TABLE or not 0 < self.high - self.low < np.inf:
            return self.function(x)
        x, values = np.require(x, np.float64, ["C", "W"]), np.empty(len(x))
        scale, steps = PIECES / (self.high - self.low), 20 * blocks_in(len(x))
        table = self.low, scale, self._coefficients
        if _look_up_polynomials(len(x), x, *table, values, steps=steps):
            rows = np.flatnonzero(np.isnan(values) & ~np.isnan(x))
            values[rows] = self.function(x[rows])
        return values

    @cached_property
    def _coefficients(self) -> Floats:
        """By piece and power of t, which runs from −1 to 1. One more piece, of NaN, is the rest."""
        places = np.arange(PIECES)[:, None] + (1 + np.append(NODES, CHECKS)) / 2
        x = self.low + (self.high - self.low) / PIECES * places
        with np.errstate(all="ignore"):
            at_nodes, right = np.hsplit(self.function(x.ravel()).reshape(x.shape), [len(NODES)])
            middle = right[:, 1:2]  # taken off, so that rounding touches only the small rest
            inverse = np.linalg.inv(np.vander(NODES, increasing=True))
            coefficients = np.einsum("pn,kn->pk", at_nodes - middle, inverse)
            coefficients[:, :1] += middle
            powers = np.vander(CHECKS, len(NODES), increasing=True)
            errors = np.abs(np.einsum("pk,ck->pc", coefficients, powers) - right)
            is_good = (errors <= TOLERANCE * np.maximum(np.abs(right), self.least_size)).all(axis=1)
        coefficients[~is_good] = np.nan
        return np.vstack((coefficients, np.full(len(NODES), np.nan)))


@Kernel
def _look_up_polynomials(
    size: int, x: Floats, low: float, scale: float, c: Floats, values: Floats
) -> bool:
    """Returns whether the table had no answer for some number."""
    lacks = False
    for row in each(size):
        place = (x[row] - low) * scale
        p = np.uint32(where((place >= 0.0) & (place < PIECES), place, float(PIECES)))
        t = 2.0 * (place - p) - 1.0
        square = t * t
        higher = (c[p, 2] + c[p, 3] * t) + (c[p, 4] + c[p, 5] * t) * square
        values[row] = value = c[p, 0] + (c[p, 1] * t + higher * square)
        lacks |= anywhere((value != value) & (place == place))
    return lacks
