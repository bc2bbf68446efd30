"""The most likely power of the response, and its profile-likelihood interval."""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import special

from slopewise.design.rows import Rows
from slopewise.features.transform.compute.ladder import GRID, STEP, PowerBase
from slopewise.features.transform.compute.sums import power_sums
from slopewise.inference.estimate import Estimate
from slopewise.numerics.lanes import Floats

NODES = np.cos(np.pi * (np.arange(12) + 0.5) / 12)


class BoxCox(NamedTuple):
    power: float
    low: float  # the 95% profile-likelihood interval; NaN where it runs off the grid
    high: float


def box_cox_of(estimate: Estimate, rows: Rows, response: PowerBase, on_grid: Floats) -> BoxCox:
    """Refine the best power and the interval's ends, which the grid gives only roughly.

    The SSE is smooth in λ, so one pass at Chebyshev points around them gives many digits.
    """
    best, allowed = int(on_grid.argmin()), math.exp(special.chdtri(1, 0.05) / estimate.nobs)
    inside = GRID[on_grid <= on_grid[best] * allowed]
    ends_near = (inside.min() - STEP / 2, inside.max() + STEP / 2) if len(inside) > 1 else ()
    centres = sorted({GRID[best], *ends_near})
    powers = np.concatenate([centre + 1.5 * STEP * NODES for centre in centres])
    squares = power_sums(estimate, rows, response._replace(powers=powers.tolist()), []).residual
    curves = [
        Chebyshev.fit(at, values, len(NODES) - 1)
        for at, values in zip(*(np.split(each, len(centres)) for each in (powers, squares)))
    ]
    middle = curves[centres.index(GRID[best])]
    turns = np.array([*_roots(middle.deriv()), GRID[best]])
    power = float(turns[middle(turns).argmin()])
    ends = [root for curve in curves for root in _roots(curve - max(middle(power), 0) * allowed)]
    low = max((end for end in ends if end < power), default=math.nan)
    high = min((end for end in ends if end > power), default=math.nan)
    return BoxCox(power, low, high)


def _roots(curve: Chebyshev) -> list[float]:
    low, high = curve.domain
    roots = curve.roots().astype(complex).tolist()
    return [root.real for root in roots if abs(root.imag) < 1e-9 and low <= root.real <= high]
