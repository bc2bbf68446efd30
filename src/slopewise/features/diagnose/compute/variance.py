"""Do the errors all have the same variance?"""

import math

from scipy import special

from slopewise.features.diagnose.compute.auxiliary import ExtraSquares
from slopewise.features.diagnose.compute.evidence import (
    MOST_FOR_WHITE,
    TOO_WIDE,
    Evidence,
    white_columns,
)
from slopewise.features.diagnose.compute.finding import (
    LEVEL,
    STRICT_LEVEL,
    UNRESOLVED,
    Finding,
    not_applicable,
    says,
    verdict_of,
)
from slopewise.features.diagnose.compute.unusual import robust_errors

VARIATION_THAT_MATTERS = 0.15  # the standard deviation of the rows' variances, over their mean


def breusch_pagan(evidence: Evidence) -> Finding:
    """Koenker's (1981) studentised form: n·R² of the squared residuals on the predictors."""
    spread = evidence.gathered.spread
    if evidence.obstacle or not spread:
        return evidence.obstacle or TOO_WIDE
    return _n_r_squared(evidence, spread.adding(1, 1 + _predictors(evidence)), LEVEL)


def white(evidence: Evidence) -> Finding:
    """White (1980): the same, with the predictors' squares and products."""
    spread, by_fitted = evidence.gathered.spread, evidence.gathered.spread_by_fitted
    if evidence.obstacle or not spread:
        return evidence.obstacle or TOO_WIDE
    remark = says("white_too_wide", {"most": MOST_FOR_WHITE})
    if _predictors(evidence) <= MOST_FOR_WHITE:
        extra = spread.adding(1, white_columns(_predictors(evidence)))
        if not by_fitted or extra.df + 1 < evidence.estimate.moments.kept:
            return _n_r_squared(evidence, extra, STRICT_LEVEL)
        remark = says("white_too_short")
    assert by_fitted is not None
    finding = _n_r_squared(evidence, by_fitted.adding(1, white_columns(1)), STRICT_LEVEL)
    return finding._replace(remark=remark)


def _predictors(evidence: Evidence) -> int:
    return evidence.estimate.rank - evidence.estimate.plan.formula.intercept


def _n_r_squared(evidence: Evidence, extra: ExtraSquares, level: float) -> Finding:
    estimate, total = evidence.estimate, extra.explained + extra.residual
    n = estimate.nobs
    if not extra.df:
        return not_applicable("no_predictors")
    if total <= 1e-20 * n:
        return not_applicable("equal_sizes")
    statistic = n * extra.explained / total
    p = float(special.chdtrc(extra.df, statistic))
    beyond_chance = max(0.0, extra.explained - extra.df * total / n)
    variation = math.sqrt(beyond_chance / n) / (estimate.df_resid / n)
    verdict = verdict_of(p, evidence.alpha, variation >= VARIATION_THAT_MATTERS, level)
    is_covered = estimate.covariance.allows_unequal_variance and not evidence.has_leverage_one
    if verdict in UNRESOLVED and is_covered:
        verdict = "handled"
    message = says(f"variance.{verdict}", {"percent": round(100 * variation)})
    remedy = robust_errors(evidence) if verdict in UNRESOLVED else None
    return Finding(verdict, message, statistic, p, extra.df, effect=variation, remedy=remedy)
