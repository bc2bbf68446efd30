"""The range of k normal means over their standard error, which Tukey's comparisons rest on.

SciPy's own integrates one value at a time, which takes minutes for the pairs of fifty levels.
"""

from typing import Any

import numpy as np
from scipy import special

from slopewise.inference.statistics import t_critical
from slopewise.numerics.lanes import Floats

# Both integrands are smooth and die away, so sums over even steps converge very quickly.
LARGEST_MEAN = np.linspace(-8.5, 8.5, 101)
SCALES, NEGLECTED = 240, 1e-13


def range_tail(q: Any, means: int, df: Any) -> Floats:
    """P(Q > q)."""
    return np.vectorize(_tail, otypes=[float])(q, means, df)


def range_critical(tail: float, means: int, df: Any) -> Floats:
    """The q with P(Q > q) = tail. It is sought between one pair's value and Bonferroni's bound."""
    from scipy.optimize.elementwise import find_root

    bracket = t_critical(df, tail / 2), 1.5 * t_critical(df, tail / (means * (means - 1)))
    return find_root(lambda q, own: range_tail(q, means, own) - tail, bracket, args=(df,)).x


def _tail(q: float, means: int, df: float) -> float:
    """Average, over s = σ̂/σ and the largest mean z, the chance that another is below z − q·s."""
    if np.isnan(q + df):
        return np.nan
    least, most = np.log(special.chdtri(df, [1 - NEGLECTED, NEGLECTED]) / df) / 2
    log_s = np.linspace(least, most, SCALES)
    s_density = np.exp(df * (log_s - np.expm1(2 * log_s) / 2))
    below = special.ndtr(LARGEST_MEAN)
    z_density = np.exp(-(LARGEST_MEAN**2) / 2) * below ** (means - 1)
    far_below = special.ndtr(LARGEST_MEAN - q * np.exp(log_s)[:, None]) / below
    chance = 1 - (1 - far_below) ** (means - 1)
    return float(min(s_density @ chance @ z_density / (s_density.sum() * z_density.sum()), 1.0))
