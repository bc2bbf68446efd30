"""The Shapiro-Wilk test, by the approximations of Royston (1992, 1995)."""

import math

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import special

from slopewise.numerics.lanes import Floats

# Corrections to the two outermost coefficients, as polynomials in 1/√n.
OUTERMOST = (
    (0.0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056),
    (0.0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)


def shapiro_wilk_test(values: Floats) -> tuple[float, float]:
    """W and its p-value, for 4 to 5,000 values that are not all equal."""
    n, centred = len(values), np.sort(values) - values.mean()
    a = _coefficients(n)
    shortfall = float(np.square(centred - a * (a @ centred)).sum() / (centred @ centred))  # 1 − W
    y = math.log(max(shortfall, 1e-300))
    if n <= 11:
        room = polyval(n, (-2.273, 0.459)) - y
        y = -math.log(room) if room > 0 else math.inf
        mean = polyval(n, (0.544, -0.39978, 0.025054, -6.714e-4))
        log_deviation = polyval(n, (1.3822, -0.77857, 0.062767, -0.0020322))
    else:
        mean = polyval(math.log(n), (-1.5861, -0.31082, -0.083751, 0.0038915))
        log_deviation = polyval(math.log(n), (-0.4803, -0.082676, 0.0030302))
    return 1 - shortfall, float(special.ndtr((mean - y) / math.exp(log_deviation)))


def _coefficients(n: int) -> Floats:
    scores = -special.ndtri((np.arange(1, n // 2 + 1) - 0.375) / (n + 0.25))
    half, corrected = scores / math.sqrt(2 * (scores @ scores)), 2 if n > 5 else 1
    half[:corrected] += [polyval(1 / math.sqrt(n), each) for each in OUTERMOST[:corrected]]
    outer, inner = half[:corrected], half[corrected:]
    inner *= math.sqrt((0.5 - outer @ outer) / (inner @ inner))
    return np.concatenate((-half, np.zeros(n % 2), half[::-1]))
