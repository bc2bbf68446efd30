"""Which of a report's claims hold: on the relation, on each term, and on what the checks doubt."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from slopewise.features.anova.compute.table import anova
from slopewise.features.diagnose.compute import Findings
from slopewise.features.diagnose.compute.finding import Finding
from slopewise.features.effects.compute.interpretations import Interpretation, interpretations_of
from slopewise.features.effects.compute.meanings import term_of
from slopewise.features.report.compute.interactions import Interaction, is_interaction
from slopewise.formula.terms import Expansion
from slopewise.inference.estimate import Estimate
from slopewise.inference.hypotheses import SourceOfVariation

CLOSENESS = ((0.64, "close"), (0.25, "moderate"), (-math.inf, "loose"))  # R², so |r| of 0.8, 0.5
MANY_ROWS = 100  # from here on, estimates are near normal unless the errors are very skewed
DOMINANT_SHARE = 0.2  # of the SSE: one outlier that holds this much sways a test of any size

OverallFinding: TypeAlias = Literal[
    "no_predictors", "constant", "exact", "untestable", "related", "not_shown"
]
# What a failed check puts in doubt. Collinearity and leverage leave p-values as they should be.
Harm: TypeAlias = Literal["tests", "new_values", "precision", "few_rows"]


class TermVerdicts(NamedTuple):
    """The type II tests of the terms that can be judged alone, by rising p-value."""

    clear: list[SourceOfVariation]
    unclear: list[SourceOfVariation]


def relation_of(estimate: Estimate, alpha: float) -> OverallFinding:
    if not estimate.df_model:
        return "no_predictors"
    if not estimate.total_length:
        return "constant"
    if not estimate.residual_length:
        return "exact"
    if math.isnan(estimate.f_pvalue):
        return "untestable"
    return "related" if estimate.f_pvalue < alpha else "not_shown"


def closeness_of(estimate: Estimate, adjusted: bool = True) -> str:
    """Grade the fit by adjusted R², since with few rows R² is high by chance alone."""
    share = estimate.rsquared_adj if adjusted else estimate.rsquared
    return next(grade for least, grade in CLOSENESS if share >= least)


def misses_a_pattern(findings: Findings) -> bool:
    """Whether a check of linearity failed. The tests and R² then understate the relation."""
    return any(each.verdict == "warning" for each in findings.by_assumption["linearity"].values())


def term_verdicts(
    estimate: Estimate, alpha: float, interactions: Sequence[Interaction]
) -> TermVerdicts:
    """A term is not judged if another builds on it, as x:g and x² do on x."""
    terms = estimate.plan.formula.terms
    if len(terms) < 2:
        return TermVerdicts([], [])
    reads = [frozenset(term.columns) for term in terms]
    sources = anova(estimate, 2).tested
    joined = [names for names, source in zip(reads, sources) if len(names) > 1 and source.df]
    last = {names: t for t, names in enumerate(reads)}
    tested_apart = [term for each in interactions if not each.is_nested for term in each.terms]
    tests = [
        source
        for t, (source, names) in enumerate(zip(sources, reads))
        if last[names] == t and not any(names < other for other in joined)
        if terms[t] not in tested_apart and source.p_value >= 0
    ]
    tests.sort(key=lambda each: each.p_value)
    clear = [each for each in tests if each.p_value < alpha]
    return TermVerdicts(clear, tests[len(clear) :])


def curved_predictors(estimate: Estimate) -> list[str]:
    """The predictors outside any interaction that have several columns, and so no one slope."""
    plan, sizes = estimate.plan, Counter[str]()
    terms = plan.formula.terms
    joined = {name for term in terms if is_interaction(term, terms) for name in term.columns}
    for term, span in estimate.spans.items():
        estimated = int(np.isfinite(estimate.params[span]).sum())
        is_basis = isinstance(term.variables[0].node, Expansion)
        sizes.update(dict.fromkeys(term.columns, estimated if is_basis else min(estimated, 1)))
    return [name for name, size in sizes.items() if size > 1 and name not in joined]


def readings_to_tell(
    estimate: Estimate, alpha: float, verdicts: TermVerdicts
) -> list[Interpretation]:
    """The coefficients to put into words. If there are several, each must be significant.

    So must its term, and the whole model.
    """
    readings = sorted(interpretations_of(estimate, alpha), key=lambda each: -abs(each.t))
    readings = [each for each in readings if each.difference]
    if estimate.df_model == 1:
        return readings
    unclear = {each.term for each in verdicts.unclear}
    return [
        each
        for each in readings
        if relation_of(estimate, alpha) in ("related", "exact")
        and (each.low > 0 or each.high < 0)
        and term_of(estimate, each.column).label not in unclear
    ]


def harms_of(estimate: Estimate, findings: Findings) -> dict[Harm, list[str]]:
    """The assumptions that raised an alarm, by what each puts in doubt."""
    skews = [each.message.values.get("skew", 0.0) for each in findings.by_check.values()]
    # Cochran's (1977) rule for when the mean of skewed values is near enough to normal.
    has_many = estimate.df_resid >= max(MANY_ROWS, 25 * max(np.square(skews)))

    def harm_of(assumption: str, check: str, finding: Finding) -> Harm:
        if assumption == "collinearity":
            return "precision"
        if check == "leverage" and not estimate.covariance.is_robust:  # A sandwich suffers from it.
            return "few_rows"
        is_tail = check == "outliers" and finding.effect < DOMINANT_SHARE
        return "new_values" if has_many and (is_tail or assumption == "normality") else "tests"

    harms: dict[Harm, list[str]] = {harm: [] for harm in get_args(Harm)}
    for assumption, checks in findings.by_assumption.items():
        for check, finding in checks.items():
            # A dropped column has a note of its own, and inflates no standard error.
            if finding.verdict == "warning" and finding.message.code != "diagnose.vif.dropped":
                harms[harm_of(assumption, check, finding)].append(assumption)
    if harms["tests"]:  # Every interval is in doubt already.
        harms["new_values"] = []
    return {harm: list(dict.fromkeys(found)) for harm, found in harms.items() if found}


def suspect_assumptions(findings: Findings) -> list[str]:
    """The assumptions that a test rejects at the report's level, but without an alarm."""
    verdicts = {
        assumption: {each.verdict for each in checks.values()}
        for assumption, checks in findings.by_assumption.items()
    }
    return [
        name for name, found in verdicts.items() if "suspect" in found and "warning" not in found
    ]
