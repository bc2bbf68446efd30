"""Are the errors of neighbouring rows, or of the rows of one unit, correlated?"""

import math

import numpy as np
from scipy import special

from slopewise.covariance.cluster import FEW_CLUSTERS
from slopewise.covariance.newey_west import default_lags
from slopewise.design.crossed import with_crossed
from slopewise.design.roles import label_columns
from slopewise.features.diagnose.compute.evidence import TOO_WIDE, Evidence
from slopewise.features.diagnose.compute.finding import (
    LEVEL,
    UNRESOLVED,
    Finding,
    Remedy,
    Verdict,
    not_applicable,
    options_remedy,
    says,
    verdict_of,
)
from slopewise.features.diagnose.compute.first_rows import labelled
from slopewise.features.diagnose.compute.lagged import Products
from slopewise.features.diagnose.compute.panel import Units, crosses_boundaries
from slopewise.features.diagnose.compute.predictors import formula_remedy, with_terms
from slopewise.features.diagnose.compute.unit_effects import corrected_test
from slopewise.formula.names import variable_of
from slopewise.formula.terms import Factor, Name, Term
from slopewise.inference.residuals import ResidualSums
from slopewise.numerics.lanes import Floats
from slopewise.sources.keys import grouped
from slopewise.sources.timed import TimedTable

CORRELATION_THAT_MATTERS = 0.1
DESIGN_EFFECT_THAT_MATTERS = 1.2  # the factor by which the variance of a mean is understated
MOST_BEYOND_LAGS = 0.5  # the correlation that may be left just beyond Newey and West's last lag
NEARLY_ALL = 0.9
NO_NEIGHBOURS = not_applicable("no_neighbours")


def durbin_watson(evidence: Evidence) -> Finding:
    """d = uᵀAu/uᵀu, taken as normal with its exact mean and variance for this design.

    The p-value is one-sided, for positive correlation, as is usual. An alarm, and any finding of
    negative correlation, goes by the two-sided p-value.
    """
    sums, lagged, estimate = evidence.gathered.sums, evidence.gathered.lagged, evidence.estimate
    if evidence.serial_obstacle or not sums:
        return evidence.serial_obstacle or TOO_WIDE
    d, df = float(sums.durbin_watson), estimate.df_resid
    # Its distribution comes from the hat matrix of least squares.
    if estimate.plan.formula.instrumented or (estimate.df_absorbed and estimate.is_weighted):
        return not_applicable("no_distribution")._replace(statistic=d)
    if math.isnan(d):
        return NO_NEIGHBOURS
    if not lagged:
        return TOO_WIDE._replace(statistic=d)
    trace, trace_of_square = _traces(evidence, lagged.products)
    mean = trace / df
    variance = 2 * (trace_of_square - trace * mean) / (df * (df + 2))
    if variance < 1e-12 / df:  # as where each unit has two rows and an effect of its own
        return NO_NEIGHBOURS._replace(statistic=d)
    z = (d - mean) / math.sqrt(variance)
    one_sided, two_sided = float(special.ndtr(z)), 2 * float(special.ndtr(-abs(z)))
    correlation = 1 - d / mean if evidence.calendar else _correlation(sums)
    level = LEVEL / 2 if z < 0 else LEVEL
    finding = _judged(evidence, correlation, min(one_sided, two_sided), level)
    is_negative = z > 0 and finding.verdict not in ("ok", "not_applicable")
    remark = says("one_sided_negative", {"p": two_sided}) if is_negative else says("one_sided")
    return finding._replace(statistic=d, p_value=one_sided, remark=remark)


def _traces(evidence: Evidence, products: Products) -> tuple[float, float]:
    """The traces of MA and of its square, for the residual maker M = I − ZZᵀ.

    Absorbed effects belong in Z. One that is constant within units has no differences, and adds
    nothing. Each period's effect is counted as it would be in a balanced panel.
    """
    pairs, chains, zaz, zaaz, _ = products
    trace = 2 * pairs - zaz.trace()
    trace_of_square = 4 * pairs + 2 * chains - 2 * zaaz + np.square(zaz).sum()
    formula, calendar = evidence.estimate.plan.formula, evidence.calendar
    if calendar and any(calendar.time in names for names in formula.absorbed_columns):
        units = _unit_count(evidence) if evidence.gathered.placed else 1
        periods = max(evidence.estimate.df_absorbed - units, 0)
        return trace - 2 * periods, trace_of_square - 6 * periods + 2
    return trace, trace_of_square


def breusch_godfrey(evidence: Evidence) -> Finding:
    """n·R² of the residuals on the model's columns and earlier residuals, which start at 0."""
    sums, lagged, order = evidence.gathered.sums, evidence.gathered.lagged, evidence.order
    if evidence.gathered.placed and not evidence.serial_obstacle:
        return _with_unit_effects(evidence)
    if evidence.serial_obstacle or not sums or not lagged:
        return evidence.serial_obstacle or TOO_WIDE
    on_model, (with_residual,), squares = np.split(lagged.products.with_lags, [-order - 1, -order])
    if not squares.any():
        return NO_NEIGHBOURS
    values, vectors = np.linalg.eigh(squares - on_model.T @ on_model)  # of what is new in the lags
    new = values > 1e-12 * squares.max()
    explained = float((np.square(with_residual @ vectors[:, new]) / values[new]).sum())
    statistic, df = evidence.estimate.nobs * explained / float(sums.powers[2]), max(new.sum(), 1)
    p = float(special.chdtrc(df, statistic))
    scale = np.maximum(squares.diagonal(), 1e-300) if evidence.calendar else sums.powers[2]
    finding = _judged_by_strongest(evidence, with_residual / scale, p)
    return finding._replace(statistic=statistic, p_value=p, df=int(df))


def _with_unit_effects(evidence: Evidence) -> Finding:
    assert evidence.gathered.placed is not None
    test = corrected_test(evidence.gathered.placed, evidence.order)
    if test is None:
        return not_applicable("few_units")
    return _judged_by_strongest(evidence, test.correlations, test.p_value)._replace(
        statistic=test.f,
        p_value=test.p_value,
        df=evidence.order,
        df_denominator=test.df_denominator,
        remark=says("serial.corrected"),
    )


def _judged_by_strongest(evidence: Evidence, correlations: Floats, p: float) -> Finding:
    at = int(np.abs(correlations).argmax())
    return _judged(evidence, float(np.clip(correlations[at], -1, 1)), p, LEVEL, at + 1)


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


def _judged(
    evidence: Evidence, correlation: float, p: float, level: float, lag: int = 1
) -> Finding:
    estimate = evidence.estimate
    if estimate.nobs > estimate.moments.kept:
        return Finding("not_applicable", says("why.no_order"), effect=correlation)
    verdict = verdict_of(p, evidence.alpha, abs(correlation) >= CORRELATION_THAT_MATTERS, level)
    values = {"correlation": correlation}
    if evidence.calendar or evidence.order > 1:
        return _judged_in_time(evidence, verdict, correlation, lag)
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
    remedy = (
        _for_units(evidence, units) if units else _for_series(evidence, _lags_needed(correlation))
    )
    return Finding(verdict, says(f"independence.{key}", values), effect=correlation, remedy=remedy)


def _judged_in_time(evidence: Evidence, verdict: Verdict, correlation: float, lag: int) -> Finding:
    """Where the user has said that the rows are in time, nothing about them has to be guessed."""
    unit = evidence.calendar and evidence.calendar.unit
    values = {"correlation": correlation, "lag": lag, "lags": evidence.lags, "unit": unit}
    key: str = verdict
    remedy, reach = None, lag * _lags_needed(correlation)
    if verdict in UNRESOLVED:
        if unit and _units_are_clustered(evidence, unit):
            verdict, key = "handled", "within_clusters"
        elif evidence.lags and evidence.lags >= reach:
            verdict, key = "handled", "within_lags"
        elif unit and _unit_count(evidence) >= FEW_CLUSTERS and not evidence.has_leverage_one:
            remedy = options_remedy(evidence.is_robust, cluster=unit)
        else:
            remedy = _for_series(evidence, reach)
    return Finding(verdict, says(f"serial.{key}", values), effect=correlation, remedy=remedy)


def _units_are_clustered(evidence: Evidence, unit: str) -> bool:
    """Whether each unit lies within one of the fit's clusters."""
    if unit in evidence.clusters or not evidence.clusters:
        return bool(evidence.clusters)
    table = evidence.rows.table
    assert isinstance(table, TimedTable)
    chunk = table.held.load((), label_columns([unit, *evidence.clusters]))
    labels = with_crossed(chunk, evidence.clusters).labels
    pairs = (grouped([labels[unit], labels[way]])[1] for way in evidence.clusters)
    return any(len(np.unique(own.values)) == len(own.values) for own, _ in pairs)


def _unit_count(evidence: Evidence) -> int:
    table = evidence.rows.table
    return table.timeline.unit_count if isinstance(table, TimedTable) else 1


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


def _for_series(evidence: Evidence, lags: int) -> Remedy | None:
    """Newey and West's errors, unless the correlation reaches across much of the sample."""
    nobs = evidence.estimate.nobs // _unit_count(evidence)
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
