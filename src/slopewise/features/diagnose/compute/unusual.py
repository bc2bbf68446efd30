"""Do a few rows stand apart, or decide the fit?"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from slopewise.features.diagnose.compute.evidence import Evidence
from slopewise.features.diagnose.compute.extremes import COOKS_D, LEVERAGE, RESIDUAL
from slopewise.features.diagnose.compute.finding import (
    LEVEL,
    TOO_FEW_ROWS,
    Finding,
    Remedy,
    Verdict,
    not_applicable,
    options_remedy,
    says,
    verdict_of,
)
from slopewise.features.diagnose.compute.leverage_points import (
    count_leverage_points,
    logarithm_remedy,
)
from slopewise.inference.influence import constants_of, studentised
from slopewise.inference.missing_codes import likely_codes
from slopewise.numerics.lanes import Floats
from slopewise.sources.columns.codes import plain
from slopewise.sources.memory import MemoryTable

MOST_NAMED = 10
OUTLIER_LEVEL = 2 * LEVEL
GROSS_RESIDUAL = 8.0  # A studentised residual this large always matters.
SHARE_THAT_MATTERS = 0.002  # A smaller one must hold this share of the SSE.
NOTABLE_LEVERAGE, HIGH_LEVERAGE = 0.2, 0.5  # Huber's (1981) "risky" and "to be avoided"
LARGE_COOKS_D = 0.5


def missing_codes(evidence: Evidence) -> Finding | None:
    """Repeated values far from the rest of their column. It is listed only if there are any."""
    found = [
        {"name": name, "value": f"{value:.15g}", "count": count}
        for name, ends in evidence.gathered.codes.by_column.items()
        for value, count in likely_codes(ends, evidence.estimate.nobs)
    ]
    if not found:
        return None
    codes = [says("codes.one", each) for each in found]
    return Finding("warning", says("codes.warning", {"codes": codes}))


def outliers(evidence: Evidence) -> Finding:
    """The largest studentised residual, with Bonferroni's p-value for the largest of n."""
    estimate, rows = evidence.estimate, evidence.gathered.extremes.ranked(RESIDUAL)
    if evidence.obstacle:
        return evidence.obstacle
    r = rows.measures[RESIDUAL]
    p = np.minimum(estimate.nobs * _two_sided(r, estimate.df_resid), 1.0)
    t = float(studentised(r[0], estimate.df_resid, constants_of(estimate).rounding))
    share = r[0] ** 2 / estimate.df_resid
    matters = r[0] >= GROSS_RESIDUAL or share >= SHARE_THAT_MATTERS
    verdict = verdict_of(p[0], evidence.alpha, matters, OUTLIER_LEVEL)
    level = evidence.alpha if verdict == "suspect" else min(evidence.alpha, OUTLIER_LEVEL)
    key = "outliers.alone" if math.isnan(t) else f"outliers.{verdict}"
    finding = _naming(evidence, verdict, key, t, rows.positions, p < level)
    return finding._replace(p_value=float(p[0]), df=estimate.df_resid - 1, effect=float(share))


def leverage(evidence: Evidence) -> Finding:
    """The largest leverage. A skewed predictor always has large ones, so alarm only at a gap."""
    estimate, rows = evidence.estimate, evidence.gathered.extremes.ranked(LEVERAGE)
    h, mean = rows.measures[LEVERAGE], estimate.rank / estimate.nobs
    if estimate.df_resid < 3:
        return TOO_FEW_ROWS._replace(statistic=float(h[0]))
    flagged = h == 1 if h[0] == 1 else np.arange(len(h)) < count_leverage_points(h, estimate)
    verdict: Verdict = "warning"
    if not flagged.any():
        flagged = h > min(max(HIGH_LEVERAGE, 3 * mean), max(NOTABLE_LEVERAGE, 10 * mean))
        verdict = "minor" if flagged.any() else "ok"
    key = "leverage.one" if h[0] == 1 else f"leverage.{verdict}"
    finding = _naming(evidence, verdict, key, float(h[0]), rows.positions, flagged)
    if verdict != "ok" and h[0] < 1 and not (verdict == "warning" and _can_leave_out(evidence)):
        finding = finding._replace(remedy=logarithm_remedy(float(h[0]), estimate) or finding.remedy)
    return finding._replace(effect=float(h[0] / mean) if mean else math.nan)


def influence(evidence: Evidence) -> Finding:
    """The largest Cook's distance. It alarms if the row also disagrees with the others.

    Each row is tested at its share h/k of the level, and the shares add up to 1.
    """
    estimate, rows = evidence.estimate, evidence.gathered.extremes.ranked(COOKS_D)
    if evidence.obstacle or not len(rows.positions):
        return evidence.obstacle or TOO_FEW_ROWS
    r, h, d = rows.measures
    disagrees = _two_sided(r, estimate.df_resid) < OUTLIER_LEVEL * h / estimate.rank
    flagged = disagrees & (d >= LARGE_COOKS_D)
    verdict: Verdict = "warning"
    if not flagged.any():
        flagged = d > 2 * LARGE_COOKS_D
        verdict = "minor" if flagged.any() else "ok"
    if verdict == "ok" and evidence.has_leverage_one:
        return not_applicable("leverage_one")._replace(statistic=float(d[0]), effect=float(d[0]))
    key = f"influence.{verdict}"
    finding = _naming(evidence, verdict, key, float(d[0]), rows.positions, flagged)
    return finding._replace(effect=float(d[0]))


def robust_errors(evidence: Evidence) -> Remedy | None:
    """HC3, unless the errors are robust already, or a leverage of 1 defeats every sandwich."""
    if evidence.is_robust or evidence.has_leverage_one:
        return None
    return options_remedy(vcov="HC3" if evidence.estimate.can("influence") else "HC1")


def _two_sided(std_resid: Floats, df: int) -> Floats:
    """The p-value of t, from r²/ν ~ Beta(½, (ν − 1)/2), which holds where t is infinite too."""
    return special.betaincc(0.5, (df - 1) / 2, np.minimum(np.square(std_resid) / df, 1.0))


def _naming(
    evidence: Evidence,
    verdict: Verdict,
    key: str,
    statistic: float,
    positions: NDArray[np.int64],
    flagged: NDArray[np.bool_],
) -> Finding:
    chosen = positions[flagged][:MOST_NAMED].tolist()
    placed = not evidence.rows.order_varies
    labels = tuple(_label(evidence, position) if placed else "?" for position in chosen)
    how = "row.numbered" if evidence.rows.table.index is None else "row.labelled"
    names: list[Any] = [says(how, {"row": str(label)}) for label in labels]
    names += ["..."] * int(flagged.sum() > MOST_NAMED)
    message = says(key, {"rows": names, "value": statistic})
    remedy = None
    if verdict == "warning":
        remedy = _without(evidence, chosen) if _can_leave_out(evidence) else robust_errors(evidence)
    return Finding(verdict, message, statistic, remedy=remedy, rows=labels if placed else ())


def _label(evidence: Evidence, position: int) -> Any:
    label = evidence.rows.table.name_of_row(position)
    return tuple(map(plain, label)) if isinstance(label, tuple) else plain(label)


def _can_leave_out(evidence: Evidence) -> bool:
    """Rows are left out by a vector of weights or frequencies, which only data in memory takes."""
    plan = evidence.estimate.plan
    takes_frequencies = plan.frequencies is None and evidence.lags is None
    is_free = plan.weights is None or takes_frequencies
    return isinstance(evidence.rows.table, MemoryTable) and is_free


def _without(evidence: Evidence, positions: list[int]) -> Remedy:
    size, first = evidence.gathered.extremes.size, int(evidence.rows.table.index is None)
    places = sorted(position + first for position in positions)
    test = f"i != {places[0]}" if len(places) == 1 else f"i not in {tuple(places)}"
    span = f"1, {size + 1}" if first else size
    option = "weights" if evidence.estimate.plan.weights is None else "frequencies"
    return Remedy(keywords=f"{option}=[{test} for i in range({span})]")
