"""The test of Anderson and Rubin (1949), which keeps its level however weak the instruments are.

If b is the true coefficient of the instrumented column x, the excluded instruments explain nothing
of y − b·x. The values that this test does not reject make a confidence set. Write b = β + unit·t.
Then the instruments' effects are linear in t and their covariance is quadratic in it, so the set's
ends are the eigenvalues of one small matrix, and no grid is searched.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from slopewise.covariance.wald import wald
from slopewise.estimators.instrumented.auxiliary import AuxiliaryFit, AuxiliaryFitter, WaldTest
from slopewise.estimators.instrumented.stages import Stages
from slopewise.inference.statistics import f_critical
from slopewise.numerics.lanes import Floats
from slopewise.numerics.matrices import in_two_words


class AndersonRubin(NamedTuple):
    estimate: float  # β
    unit: float
    effects: Floats  # the coefficients of 1 and t
    variances: Floats  # those of 1, t and t²
    df_denominator: float

    def test(self, value: float) -> WaldTest:
        statistic = self._f((value - self.estimate) / self.unit)
        return WaldTest(statistic, self.effects.shape[1], self.df_denominator)

    def confidence_set(self, alpha: float) -> list[tuple[float, float]]:
        """The set's intervals, in order. There may be none or several, and ends may be infinite."""
        count = self.effects.shape[1]
        critical = f_critical(count, self.df_denominator, alpha)
        ends = self._crossings(count * critical)
        reach = 1 + 2 * max(map(abs, ends), default=0.0)
        inside = [-reach, *((low + high) / 2 for low, high in pairwise(ends)), reach]
        bounds = [-math.inf, *(self.estimate + self.unit * t for t in ends), math.inf]
        intervals: list[tuple[float, float]] = []
        for (low, high), t in zip(pairwise(bounds), inside):
            if not self._f(t) > critical:
                joins = intervals and intervals[-1][1] == low
                intervals.append((intervals.pop()[0] if joins else low, high))
        return intervals

    def _f(self, t: float) -> float:
        shrink = max(1.0, abs(t))  # which cancels in the ratio, and keeps a far value in range
        one, t = 1 / shrink, t / shrink
        variance = np.tensordot([one * one, one * t, t * t], self.variances, 1)
        return wald(np.array([one, t]) @ self.effects, variance)

    def _crossings(self, critical: float) -> list[float]:
        """Where gᵀV⁻¹g = c, which is where c·V − ggᵀ is singular. The eigenvalues are 1/t."""
        (a, b), count = self.effects, self.effects.shape[1]
        outer = np.array([np.outer(a, a), np.outer(a, b) + np.outer(b, a), np.outer(b, b)])
        constant, linear, square = critical * self.variances - outer
        top = -np.linalg.solve(constant, np.hstack((linear, square)))
        values = np.linalg.eigvals(np.vstack((top, np.eye(count, 2 * count))))
        return sorted((1 / values.real[(values.imag == 0) & (values != 0)]).tolist())


def anderson_rubin(
    stages: Stages, fitter: AuxiliaryFitter, first: AuxiliaryFit
) -> AndersonRubin | None:
    """The test for one instrumented column, given its first stage, or None if it is undefined."""
    count, column = stages.excluded, stages.observed.take(stages.instrumented)
    at_estimate = fitter.fit(stages.instruments.beside(stages.residual))
    sigma, meat = at_estimate.sigma, at_estimate.last_meat(count)
    if not sigma > 0 or math.isnan(wald(np.ones(count), meat)):
        return None
    slopes = first.last_effects(count)
    unit = sigma / (first.sigma or math.hypot(*slopes))
    square = (first.sigma * unit / sigma) ** 2 * first.last_meat(count)

    # The term in t is what the covariance at t = 1 has beyond the other two.
    step = unit * stages.residual.scale[0] / column.scale[0]
    moved = column.beside(stages.residual).combined(in_two_words(np.array([-step, 1.0])))
    at_one = fitter.fit(stages.instruments.beside(moved))
    linear = (at_one.sigma / sigma) ** 2 * at_one.last_meat(count) - meat - square
    scale, df = at_estimate.reference(np.eye(count))
    return AndersonRubin(
        float(stages.second.coefficients[stages.instrumented[0]]),
        float(unit),
        np.array([at_estimate.last_effects(count), -unit * slopes]) / sigma,
        np.array([meat, linear * bool(first.sigma), square]) / scale,
        df,
    )
