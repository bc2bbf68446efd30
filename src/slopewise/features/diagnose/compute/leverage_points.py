"""Tell a leverage point from a row that is merely the last of a long tail.

The thresholds come from simulation: normal, exponential and lognormal predictors should seldom
pass them, and a row planted a dozen standard deviations out usually should.
"""

import math
from collections.abc import Iterator

import numpy as np

from slopewise.features.diagnose.compute.finding import Remedy
from slopewise.features.diagnose.compute.predictors import (
    NumericPredictor,
    formula_remedy,
    numeric_predictors,
    with_variable,
)
from slopewise.formula.names import variable_of
from slopewise.formula.terms import Call, Name
from slopewise.inference.estimate import Estimate
from slopewise.numerics.lanes import Floats

MOST_APART = 3  # rows that may stand apart together
LEAST_LEVERAGE = 0.05
FEW_ROWS_EACH = 10  # for each coefficient
USUAL_GAPS = 6.0  # A gap sets rows apart if it is this many times the usual gap,
WIDE_GAP = 3.2  # or if it is this wide.
GAP_IN_A_TAIL = 5.5  # At the end of a skewed predictor it must be this wide.
SHORT_SIDE = 1.35  # standard deviations from the mean to the near end: 1.7 if uniform, 1 if skewed


def count_leverage_points(leverages: Floats, estimate: Estimate) -> int:
    """How many of the largest leverages, given in falling order, lie beyond a gap in log odds.

    In a tail the i-th gap shrinks as 1/i, so i times it is steady and gives the usual gap.
    """
    h, n = leverages[leverages > 0], estimate.nobs
    gaps = -np.diff(np.log(h / (1 - h)))
    steady = gaps * np.arange(1, len(h))
    for count in range(min(MOST_APART, len(gaps) // 3), 0, -1):
        usual = float(steady[count : max(len(h) * 2 // 3, count + 1)].mean())
        # A designed experiment has no gaps, and in a small sample a far row hides the others'.
        usual = max(usual, (0.3 + min(5 / n, 0.3)) / math.sqrt(max(estimate.df_model, 1)))
        if h[count - 1] >= LEAST_LEVERAGE and gaps[count - 1] > min(USUAL_GAPS * usual, WIDE_GAP):
            responsible = list(_responsible(float(h[0]), estimate))
            if not responsible and _has_small_levels(estimate):
                return 0
            in_tail = any(_is_skewed(x, n) for x in responsible)
            return 0 if in_tail and gaps[count - 1] < GAP_IN_A_TAIL else count
    return 0


def logarithm_remedy(leverage: float, estimate: Estimate) -> Remedy | None:
    """The logarithm of the positive predictor whose largest value gives the leverage, if any."""
    for x in _responsible(leverage, estimate):
        if x.lowest > 0 and x.highest - x.mean > x.mean - x.lowest and isinstance(x.piece, Name):
            logged = variable_of(Call("log", x.piece))
            return formula_remedy(with_variable(estimate.plan.formula, x.variable, logged))
    return None


def _has_small_levels(estimate: Estimate) -> bool:
    """Levels with their own slopes and few rows each, whose end rows stand apart by chance."""
    return bool(estimate.plan.carriers) and estimate.nobs < FEW_ROWS_EACH * estimate.rank


def _responsible(leverage: float, estimate: Estimate) -> Iterator[NumericPredictor]:
    """The predictors whose far end accounts for much of a leverage."""
    return (
        x for x in numeric_predictors(estimate) if _ends(x)[1] ** 2 > estimate.nobs * leverage / 3
    )


def _ends(x: NumericPredictor) -> list[float]:
    """How many standard deviations the near and far ends lie from the mean."""
    return sorted(((x.mean - x.lowest) / x.length, (x.highest - x.mean) / x.length))


def _is_skewed(x: NumericPredictor, n: int) -> bool:
    """Whether the predictor is skewed even without its farthest value."""
    near, far = _ends(x)
    variance = (n - far**2 * n / (n - 1)) / (n - 1)
    return near - far / (n - 1) < SHORT_SIDE * math.sqrt(max(variance, 0.0))
