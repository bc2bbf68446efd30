"""Are the errors of neighbouring rows, or of the rows of one unit, correlated?"""

import math

import numpy as np
from scipy import special

from slopewise.covariance.cluster import FEW_CLUSTERS
from slopewise.covariance.newey_west import default_lags
from slopewise.features.diagnose.compute.evidence import TOO_WIDE, Evidence
from slopewise.features.diagnose.compute.finding import (
    LEVEL,
    UNRESOLVED,
    Finding,
    Remedy,
    options_remedy,
    says,
    verdict_of,
)
from slopewise.features.diagnose.compute.first_rows import labelled
from slopewise.features.diagnose.compute.panel import Units, crosses_boundaries
from slopewise.features.diagnose.compute.predictors import formula_remedy, with_terms
from slopewise.formula.names import variable_of
from slopewise.formula.terms import Factor, Name, Term
from slopewise.inference.residuals import ResidualSums

CORRELATION_THAT_MATTERS = 0.1
DESIGN_EFFECT_THAT_MATTERS = 1.2  # the factor by which the variance of a mean is understated
MOST_BEYOND_LAGS = 0.5  # the correlation that may be left just beyond Newey and West's last lag
NEARLY_ALL = 0.9


def durbin_watson(evidence: Evidence) -> Finding:
    """d = uᵀAu/uᵀu, taken as normal with its exact mean and variance for this design.

    The p-value is one-sided, for positive correlation, as is usual. An alarm, and any finding of
    negative correlation, goes by the two-sided p-value.
    """
    sums, lagged, estimate = evidence.gathered.sums, evidence.gathered.lagged, evidence.estimate
    if evidence.serial_obstacle or not sums:
        return evidence.serial_obstacle or TOO_WIDE
    d, n, df = float(sums.durbin_watson), estimate.nobs, estimate.df_resid
    if not lagged:
        return TOO_WIDE._replace(statistic=d)
    zaz = lagged.differences[:-1, :-1]
    ends = np.square(np.diff(lagged.first[:-1])) + np.square(np.diff(lagged.last[:-1]))
    trace = 2 * (n - 1) - zaz.trace()  # of MA, for the residual maker M = I − ZZᵀ
    zaaz = lagged.second_differences + ends.sum()
    trace_of_square = 2 * (3 * n - 4) - 2 * zaaz + np.square(zaz).sum()
    mean = trace / df
    z = (d - mean) / math.sqrt(max(2 * (trace_of_square - trace * mean) / (df * (df + 2)), 1e-24))
    one_sided, two_sided = float(special.ndtr(z)), 2 * float(special.ndtr(-abs(z)))
    finding = _judged(evidence, sums, min(one_sided, two_sided), LEVEL / 2 if z < 0 else LEVEL)
    is_negative = z > 0 and finding.verdict not in ("ok", "not_applicable")
    remark = says("one_sided_negative", {"p": two_sided}) if is_negative else says("one_sided")
    return finding._replace(statistic=d, p_value=one_sided, remark=remark)


def breusch_godfrey(evidence: Evidence) -> Finding:
    """n·R² of the residuals on the model's columns and the residual before, which starts at 0."""
    sums, lagged = evidence.gathered.sums, evidence.gathered.lagged
    if evidence.serial_obstacle or not sums or not lagged:
        return evidence.serial_obstacle or TOO_WIDE
    # This is Σzᵢuᵢ₋₁, since Σzᵢuᵢ = 0.
    along_model = -lagged.with_residual_steps - lagged.first[:-1, 0] * sums.first
    new_in_lag = float(sums.powers[2] - sums.last**2 - along_model @ along_model)
    r_squared = _correlation(sums) ** 2 * sums.powers[2] / new_in_lag if new_in_lag > 1e-12 else 0.0
    statistic = evidence.estimate.nobs * float(r_squared)
    p = float(special.chdtrc(1, statistic))
    return _judged(evidence, sums, p, LEVEL)._replace(statistic=statistic, p_value=p, df=1)


def within_units(evidence: Evidence) -> Finding | None:
    """In a panel, the F test of the residuals between units. It is listed only if it rejects."""
    units = _unclustered(evidence) or next(iter(evidence.units), None)
    if units is None:
        return None
    verdict = verdict_of(units.p_value, evidence.alpha, units.f >= DESIGN_EFFECT_THAT_MATTERS)
    if verdict == "ok":
        return None
    if units.is_clustered:
        verdict = "handled"
    message = says(f"units.{verdict}", {"name": units.name, "correlation": units.correlation})
    remedy = _for_units(evidence, units) if verdict in UNRESOLVED else None
    remark = None
    if remedy and remedy.keywords and units.number < FEW_CLUSTERS:
        remark = says("units.few", {"name": units.name, "count": units.number})
    test = units.f, units.p_value, units.number - 1, units.df_denominator
    return Finding(verdict, message, *test, units.correlation, remedy, remark=remark)


def _correlation(sums: ResidualSums) -> float:
    """Σuᵢuᵢ₋₁/Σuᵢ²."""
    return float(1 - (sums.squared_steps + sums.first**2 + sums.last**2) / (2 * sums.powers[2]))


def _judged(evidence: Evidence, sums: ResidualSums, p: float, level: float) -> Finding:
    estimate, correlation = evidence.estimate, _correlation(sums)
    if estimate.nobs > estimate.moments.kept:
        return Finding("not_applicable", says("why.no_order"), effect=correlation)
    verdict = verdict_of(p, evidence.alpha, abs(correlation) >= CORRELATION_THAT_MATTERS, level)
    values = {"correlation": correlation}
    if verdict not in UNRESOLVED:
        return Finding(verdict, says(f"independence.{verdict}", values), effect=correlation)
    units = _unclustered(evidence)
    units = units if units and units.is_sorted and correlation > 0 else None
    if evidence.clusters and not units and _clusters_cover(evidence, correlation):
        message = says("independence.within_clusters", values)
        return Finding("handled", message, effect=correlation)
    if evidence.lags and evidence.lags >= _lags_needed(correlation) and not units:
        message = says("independence.within_lags", {**values, "lags": evidence.lags})
        return Finding("handled", message, effect=correlation)
    key: str = verdict
    if verdict == "warning" and (evidence.clusters or evidence.lags is not None):
        key = "across_clusters" if evidence.clusters else "beyond_lags"
    remedy = _for_units(evidence, units) if units else _for_series(evidence, correlation)
    return Finding(verdict, says(f"independence.{key}", values), effect=correlation, remedy=remedy)


def _unclustered(evidence: Evidence) -> Units | None:
    """Units within which the errors are correlated, and which the covariance does not join."""
    correlated = (each for each in evidence.units if each.p_value < evidence.alpha)
    return next((each for each in correlated if not each.is_clustered), None)


def _clusters_cover(evidence: Evidence, correlation: float) -> bool:
    """Whether the neighbours that are correlated are also in the same cluster."""
    u, _, labels = labelled(evidence.gathered.first_rows, evidence.rows, evidence.clusters)
    together = np.logical_or.reduce([np.diff(way.values) == 0 for way in labels.values()])
    sign = math.copysign(1.0, correlation)
    products = sign * u[1:] * u[:-1]
    if products[together].sum() <= max(products[~together].sum(), 0.0):
        return False
    return together.mean() >= NEARLY_ALL or not crosses_boundaries(u, together, sign)


def _lags_needed(correlation: float) -> int:
    """Under first-order autocorrelation ρ, rows that are L apart are correlated at ρᴸ."""
    size = min(max(abs(correlation), MOST_BEYOND_LAGS), 1 - 1e-12)
    return max(1, math.floor(math.log(MOST_BEYOND_LAGS) / math.log(size)))


def _for_series(evidence: Evidence, correlation: float) -> Remedy | None:
    """Newey and West's errors, unless the correlation reaches across much of the sample."""
    lags, nobs = _lags_needed(correlation), evidence.estimate.nobs
    if evidence.has_leverage_one or lags > max(nobs / 4, default_lags(nobs)):
        return None
    more = {"lags": 2 * lags} if lags > default_lags(nobs) else {}
    return options_remedy(evidence.is_robust, vcov="HAC", **more)


def _for_units(evidence: Evidence, units: Units) -> Remedy | None:
    """Clusters. A few labels that cut across the rows' order or clusters are better as a factor."""
    if units.number < FEW_CLUSTERS and (evidence.clusters or not units.is_sorted):
        factor = Term((variable_of(Factor(Name(units.name))),))
        return formula_remedy(with_terms(evidence.estimate.plan.formula, factor))
    if evidence.has_leverage_one or not units.can_cluster:
        return None
    # Clusters that are needed stay, as a second way, if they cut across the units.
    kept = [
        each.name
        for each in evidence.units
        if each.name in evidence.clusters
        and each.p_value < evidence.alpha
        and not (each.is_sorted and units.is_sorted)
    ][:1]
    return options_remedy(evidence.is_robust, cluster=[*kept, units.name] if kept else units.name)
