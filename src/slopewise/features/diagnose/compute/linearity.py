"""Is the mean response what the formula says?"""

import math

import numpy as np

from slopewise.features.diagnose.compute.auxiliary import ExtraSquares
from slopewise.features.diagnose.compute.evidence import TOO_WIDE, Evidence
from slopewise.features.diagnose.compute.finding import (
    TOO_FEW_ROWS,
    UNRESOLVED,
    Finding,
    not_applicable,
    says,
    verdict_of,
)
from slopewise.features.diagnose.compute.replicates import MOST_DISTINCT
from slopewise.inference.statistics import f_tail

SHARE_THAT_MATTERS = 0.01  # of the residual variance: a misfit of a tenth of σ


def reset(evidence: Evidence) -> Finding:
    """Ramsey (1969): do the fitted values' squares and cubes add to the model?"""
    curve, estimate = evidence.gathered.curve, evidence.estimate
    if evidence.obstacle or not curve:
        return evidence.obstacle or TOO_WIDE
    extra = curve.adding(estimate.rank, estimate.rank + 2)
    if not extra.df:
        return not_applicable("cannot_bend")
    return _f_test(evidence, "reset", extra)


def curvature(evidence: Evidence) -> Finding:
    """The best of the predictors' squares. RESET misses a U, which has no slope to put in ŷ."""
    curve, rank = evidence.gathered.curve, evidence.estimate.rank
    if evidence.obstacle or not curve:
        return evidence.obstacle or TOO_WIDE
    extras = curve.adding_each(rank, [[rank + 2 + j] for j in range(len(evidence.squared))])
    tried = [(extra, x) for extra, x in zip(extras, evidence.squared) if extra.df]
    if not tried:
        return not_applicable("no_squares")
    extra, x = max(tried, key=lambda each: each[0].explained)
    finding = _f_test(evidence, "curvature", extra, best_of=len(tried), term=x.variable.label)
    return finding._replace(
        remark=says("best_square", {"count": len(tried)}) if tried[1:] else None
    )


def lack_of_fit(evidence: Evidence) -> Finding:
    """Where x repeats: do the means miss the fit by more than rows with the same x differ?"""
    groups, estimate = evidence.gathered.replicates, evidence.estimate
    if evidence.obstacle or not groups:
        return evidence.obstacle or TOO_FEW_ROWS
    if groups.too_many:
        return not_applicable("too_many_values", most=MOST_DISTINCT)
    if len(groups.keys) == estimate.nobs:
        return not_applicable("no_repeats")
    if len(groups.keys) <= estimate.rank:
        return not_applicable("cannot_bend")
    if groups.pure_error <= 1e-20 * estimate.df_resid:
        return not_applicable("no_pure_error")
    misfit = float((groups.weights * np.square(groups.means)).sum())
    extra = ExtraSquares(len(groups.keys) - estimate.rank, misfit, groups.pure_error)
    finding = _f_test(evidence, "lack_of_fit", extra)
    if finding.df_denominator < 3 and finding.verdict == "ok":
        return finding._replace(verdict=TOO_FEW_ROWS.verdict, message=says("why.few_repeats"))
    return finding


def _f_test(
    evidence: Evidence, name: str, extra: ExtraSquares, best_of: int = 1, term: str = ""
) -> Finding:
    """The sums of squares are in units of σ², so they add up to the residual degrees of freedom."""
    total = evidence.estimate.df_resid
    df = total - extra.df
    remaining = extra.residual / df if extra.residual > 1e-20 * total else 0.0
    f = extra.explained / extra.df / remaining if remaining else math.inf
    p, share = min(1.0, best_of * float(f_tail(extra.df, df, f))), max(0.0, 1 - remaining)
    verdict = verdict_of(p, evidence.alpha, share >= SHARE_THAT_MATTERS)
    message = says(f"{name}.{verdict}", {"percent": 100 * share, "term": term})
    can_search = verdict in UNRESOLVED and share >= SHARE_THAT_MATTERS and evidence.gathered.curve
    remedy = evidence.better_formula if can_search else None
    return Finding(verdict, message, f, p, extra.df, df, share, remedy)
