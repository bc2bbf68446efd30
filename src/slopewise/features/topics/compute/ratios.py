"""The exact distribution of d = Σνⱼzⱼ²/Σzⱼ², for independent normal zⱼ.

P(d ≤ c) = P(Σ(νⱼ − c)zⱼ² ≤ 0), which comes from inverting that sum's moment generating function
(Imhof, 1961). The path of the integral goes through the saddle point, so that a tiny probability
keeps its digits.
"""

import math
from itertools import count

import numpy as np
import scipy

from slopewise.numerics.lanes import Floats

STEP = 0.05  # of the trapezoid rule, whose error falls exponentially with it
NEGLIGIBLE = 1e-14


def chance_negative(weights: Floats, removed: Floats | None = None) -> float:
    """P(Σ weightⱼ·zⱼ² < 0), where z is held orthogonal to the orthonormal columns of `removed`."""
    if weights.min() >= 0:
        return 0.0

    def log_integrand(s: complex) -> complex:
        """log(E[exp(−sQ)]/s). Removing columns multiplies the determinant by a small one."""
        factors = 1 + 2 * s * weights
        log_determinant = np.log(np.abs(factors)).sum() + 1j * np.angle(factors).sum()
        if removed is not None:
            small = np.linalg.eigvals(removed.T @ (removed / factors[:, None]))
            log_determinant += np.log(small + 0j).sum()
        return complex(-log_determinant / 2 - np.log(s))

    edge = -0.5 / weights.min()  # the function exists only short of this
    search = scipy.optimize.minimize_scalar(
        lambda log_s: log_integrand(math.exp(log_s)).real,
        bounds=(math.log(edge) - 25, math.log(0.98 * edge)),
        options={"xatol": 0.01},
    )
    saddle, peak = math.exp(search.x), search.fun
    curvature = 2 * np.square(weights / (1 + 2 * saddle * weights)).sum() + saddle**-2
    width, total = curvature**-0.5, 0.5
    for step in count(1):
        u = step * STEP
        term = np.exp(log_integrand(saddle + 1j * width * math.sinh(u)) - peak) * math.cosh(u)
        total += term.real
        if not abs(term) > NEGLIGIBLE:
            break
    return min(max(math.exp(peak) * width * STEP * total / math.pi, 0.0), 1.0)


def quantile(values: Floats, probability: float) -> float:
    """A quantile of d, when the νⱼ are these values."""
    mean, size = values.mean(), len(values)
    spread = math.sqrt(2 * values.var() / (size + 2))
    # By Cantelli's inequality, no distribution has its quantile outside these.
    low = max(mean - spread * math.sqrt(1 / probability - 1), values.min())
    high = min(mean + spread * math.sqrt(probability / (1 - probability)), values.max())
    root = scipy.optimize.brentq(
        lambda c: chance_negative(values - c) - probability, low, high, xtol=1e-9
    )
    return float(root)
