"""The Durbin-Watson test, with its exact p-value and the bounds of the printed tables.

d = eᵀAe/eᵀe, where A takes differences. The cosine transform makes A diagonal.
"""

from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import scipy

from slopewise.design.timing import shifts_in
from slopewise.errors import ModelError, check_choice
from slopewise.features.explain.compute.sums import decimal
from slopewise.features.topics.compute.ratios import chance_negative, quantile
from slopewise.features.topics.compute.rows import check_scatter, check_size
from slopewise.formula.terms import Node, columns_in
from slopewise.inference.fitted import Fitted
from slopewise.inference.hypotheses import RELATIONS
from slopewise.inference.passes import Replay, Scored
from slopewise.numerics.lanes import Floats


class SerialTest(NamedTuple):
    residuals: Floats  # in order, each times the root of its weight
    squared_steps: Decimal
    sse: Decimal
    alternative: str  # about ρ, so "greater" is positive autocorrelation
    alpha: float
    below: float  # the chance of so small a d, if the errors are independent
    above: float
    lower: float
    upper: float
    has_constant: bool  # which the usual tables assume

    @property
    def statistic(self) -> Decimal:
        return self.squared_steps / self.sse

    @property
    def is_lower_tail(self) -> bool:
        is_smaller = self.below <= self.above
        return is_smaller if self.alternative == "two-sided" else self.alternative == "greater"

    @property
    def p_value(self) -> float:
        tail = self.below if self.is_lower_tail else self.above
        return min(1.0, 2 * tail) if self.alternative == "two-sided" else tail

    @property
    def is_mirrored(self) -> bool:
        """Whether it is 4 − d that is compared with the bounds."""
        return self.alternative == "less" or (self.alternative != "greater" and self.statistic > 2)

    @property
    def by_bounds(self) -> str:
        compared = 4 - self.statistic if self.is_mirrored else self.statistic
        return "below" if compared < self.lower else "above" if compared > self.upper else "between"

    def columns(self) -> dict[str, Any]:
        return {
            "statistic": [float(self.statistic)],
            "p_value": [self.p_value],
            "d_lower": [self.lower],
            "d_upper": [self.upper],
            "alternative": [self.alternative],
        }


def durbin_watson(fit: Fitted, alpha: float, alternative: str = "greater") -> SerialTest:
    check_choice("alternative", alternative, tuple(RELATIONS))
    estimate, rows = fit.estimate, fit.rows
    _check_series(fit)
    blocks = Replay(estimate, rows.in_time_order(), whitened=True).map(_kept)
    residuals, *columns = np.hstack(list(blocks))
    relative = residuals / estimate.residual_length
    d = float(np.square(np.diff(relative)).sum() / np.square(relative).sum())
    by_calendar = fit.residual_sums if estimate.plan.timing else None
    if by_calendar is not None and not np.isclose(d, by_calendar.durbin_watson, rtol=1e-9):
        raise ModelError("topics.error.gaps")
    values = eigenvalues(len(residuals)) - d
    removed = scipy.fft.dct(np.reshape(columns, (-1, len(residuals))), norm="ortho").T
    tails = chance_negative(values, removed), chance_negative(-values, removed)
    has_constant = estimate.has_constant and estimate.plan.weights is None
    tail = alpha / 2 if alternative == "two-sided" else alpha
    ends = bounds(len(residuals), estimate.rank, tail, has_constant)
    sse = decimal(estimate.residual_length) ** 2
    steps = decimal(d) * sse
    return SerialTest(residuals, steps, sse, alternative, alpha, *tails, *ends, has_constant)


def eigenvalues(n: int) -> Floats:
    return 2 - 2 * np.cos(np.pi * np.arange(n) / n)


def bounds(n: int, k: int, tail: float, has_constant: bool = True) -> tuple[float, float]:
    """dL and dU for k coefficients: the critical values of the two most extreme designs.

    A constant takes the first eigenvalue. Without one, dL is lower (Farebrother, 1980).
    """
    values = eigenvalues(n)
    return quantile(values[int(has_constant) :][: n - k], tail), quantile(values[k:], tail)


def _kept(scored: Scored) -> Floats:
    assert scored.whitened is not None
    return np.vstack((scored.residuals, scored.whitened))[:, scored.is_fitted]


def _shifted(nodes: list[Node]) -> set[str]:
    """The columns that these take lags or differences of."""
    shifts = (each.shift for each in shifts_in(nodes) if each.shift)
    return {name for shift in shifts for name in columns_in(shift.argument)}


def _check_series(fit: Fitted) -> None:
    estimate, plan = fit.estimate, fit.estimate.plan
    check_scatter(estimate)
    check_size(estimate)
    if estimate.nobs > estimate.moments.kept or (fit.rows.order_varies and plan.timing is None):
        raise ModelError("topics.error.no_order")
    if plan.timing is not None and plan.timing.calendar.unit is not None:
        raise ModelError("topics.error.panel")
    response = plan.formula.response.node
    lagged = _shifted([each.node for term in plan.formula.terms for each in term.variables])
    if lagged & {*columns_in(response), *_shifted([response])}:
        raise ModelError("topics.error.lagged_response")
    if estimate.df_resid < 2:
        raise ModelError("topics.error.too_short")
