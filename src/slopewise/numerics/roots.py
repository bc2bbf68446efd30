"""Where a function of one number changes its sign."""

from collections.abc import Callable

import numpy as np

from slopewise.numerics.lanes import Floats

PIECES, ROUNDS = 16, 15  # these narrow a bracket by 2⁶⁰, which is past float64's last digit


def crossings(function: Callable[[Floats], Floats], grid: Floats) -> Floats:
    """One root between each two neighbours of an ascending grid whose values differ in sign.

    The function takes an array. No root is sought beside a point where it is NaN.
    """
    values = function(grid)
    is_positive, is_known = values > 0, ~np.isnan(values)
    (starts,) = np.nonzero((is_positive[:-1] != is_positive[1:]) & is_known[:-1] & is_known[1:])
    low, high, each = grid[starts], grid[starts + 1], np.arange(len(starts))
    for _ in range(ROUNDS if len(starts) else 0):
        points = np.linspace(low, high, PIECES + 1)
        has_crossed = (function(points.ravel()).reshape(points.shape) > 0) != is_positive[starts]
        has_crossed[0], has_crossed[-1] = False, True
        first = has_crossed.argmax(axis=0)
        low, high = points[first - 1, each], points[first, each]
    return low / 2 + high / 2
