"""Are the errors normal?"""

import math
from collections.abc import Callable
from dataclasses import replace

from slopewise.features.diagnose.compute.evidence import MOST_FOR_SHAPIRO, Evidence
from slopewise.features.diagnose.compute.finding import (
    LEVEL,
    STRICT_LEVEL,
    TOO_FEW_ROWS,
    Finding,
    Remedy,
    not_applicable,
    says,
    verdict_of,
)
from slopewise.features.diagnose.compute.predictors import formula_remedy
from slopewise.features.diagnose.compute.shapiro import shapiro_wilk_test
from slopewise.features.diagnose.compute.unusual import robust_errors
from slopewise.formula.names import variable_of
from slopewise.formula.terms import Call, Name
from slopewise.inference.residuals import FEWEST_FOR_OMNIBUS, ResidualSums, normality_p

SKEW_THAT_MATTERS = 0.5  # an excess kurtosis of twice this matters as much


def shapiro_wilk(evidence: Evidence) -> Finding:
    sample = evidence.gathered.sample
    if evidence.obstacle or not sample:
        return evidence.obstacle or not_applicable("too_long", most=MOST_FOR_SHAPIRO)
    if len(sample.errors) < 4:
        return TOO_FEW_ROWS
    return _judged(evidence, lambda _: shapiro_wilk_test(sample.errors), LEVEL)


def jarque_bera(evidence: Evidence) -> Finding:
    return _judged(evidence, lambda sums: _chi_squared(sums.jarque_bera), STRICT_LEVEL, df=2)


def omnibus(evidence: Evidence) -> Finding:
    if evidence.estimate.nobs < FEWEST_FOR_OMNIBUS:
        return evidence.obstacle or TOO_FEW_ROWS
    return _judged(evidence, lambda sums: _chi_squared(sums.omnibus), STRICT_LEVEL, df=2)


def _chi_squared(statistic: float) -> tuple[float, float]:
    return float(statistic), normality_p(statistic)


def _judged(
    evidence: Evidence,
    test: Callable[[ResidualSums], tuple[float, float]],
    level: float,
    df: float = math.nan,
) -> Finding:
    sums = evidence.gathered.sums
    if evidence.obstacle or not sums:
        return evidence.obstacle or TOO_FEW_ROWS
    skew, kurtosis = float(sums.skew), float(sums.kurtosis)
    if math.isnan(skew):
        return not_applicable("equal_sizes")
    statistic, p = test(sums)
    departure = max(abs(skew), abs(kurtosis - 3) / 2)
    verdict = verdict_of(p, evidence.alpha, departure >= SKEW_THAT_MATTERS, level)
    message = says(f"normality.{verdict}", {"skew": skew, "kurtosis": kurtosis})
    remedy = _remedy(evidence, skew) if verdict == "warning" else None
    return Finding(verdict, message, statistic, p, df, effect=departure, remedy=remedy)


def _remedy(evidence: Evidence, skew: float) -> Remedy | None:
    """A logarithm or a root shortens a long right tail, if the response allows one."""
    plan = evidence.estimate.plan
    lowest, _ = evidence.estimate.range_of(plan.response_column)
    if skew >= SKEW_THAT_MATTERS and isinstance(plan.response, Name) and lowest >= 0:
        response = variable_of(Call("log" if lowest else "sqrt", plan.response))
        return formula_remedy(replace(plan.formula, response=response))
    return robust_errors(evidence)
