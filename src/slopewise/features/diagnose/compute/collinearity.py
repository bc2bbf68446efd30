"""Do the predictors repeat one another?

The statistics are those of the model as written. The verdicts leave out what the formula itself
repeats, as x² repeats x: centring would remove that, and change no fitted value.
"""

import math
from dataclasses import replace

from slopewise.errors import FEW, some
from slopewise.features.diagnose.compute.evidence import Evidence
from slopewise.features.diagnose.compute.finding import (
    Finding,
    Remedy,
    Verdict,
    not_applicable,
    says,
)
from slopewise.features.diagnose.compute.predictors import formula_remedy
from slopewise.formula.terms import Term
from slopewise.inference.collinearity import condition_indices, generalised_vif
from slopewise.inference.notes import HIGH_VIF

HIGH_CONDITION = 30.0  # Belsley, Kuh and Welsch (1980)


def vif(evidence: Evidence) -> Finding:
    """The largest VIF. A term of several columns counts as GVIF^(1/df)."""
    estimate = evidence.estimate
    terms = estimate.plan.formula.terms
    if not terms:
        return not_applicable("no_predictors")
    largest = max((each.per_column for each in evidence.inflation if each.df), default=math.nan)
    inflated = _inflated(evidence)
    effect = math.sqrt(max(inflated.values(), default=1.0))
    high = {term: value for term, value in inflated.items() if value > HIGH_VIF}
    dropped = [term for term, each in zip(terms, evidence.inflation) if not each.df]
    if dropped:
        message = says("vif.dropped", {"terms": [term.label for term in dropped]})
        return Finding("warning", message, largest, remedy=_without(evidence, dropped))
    solution, names = estimate.solution, estimate.names
    aliased = [names[j] for j in solution.dropped if solution.norms[j] > 0]
    if aliased:
        return Finding("warning", says("vif.aliased", {"columns": some(aliased, FEW)}), largest)
    if high:
        values = {"terms": [term.label for term in high], "factor": round(effect, 1)}
        remedy = _without(evidence, [_worst(high)])
        return Finding(
            "warning", says("vif.warning", values), largest, effect=effect, remedy=remedy
        )
    if empty := [names[j] for j in solution.dropped]:
        return Finding(
            "minor", says("vif.empty", {"columns": some(empty, FEW)}), largest, effect=effect
        )
    verdict: Verdict = "minor" if largest > HIGH_VIF else "ok"
    return Finding(verdict, says(f"vif.{verdict}", {"value": largest}), largest, effect=effect)


def condition_index(evidence: Evidence) -> Finding:
    """The largest condition index. The verdict goes by that of the centred predictors."""
    if evidence.estimate.df_model < 1:
        return not_applicable("no_predictors")
    largest = evidence.condition_indices[-1]
    centred = float(condition_indices(evidence.distinct_predictors, centred=True).max(initial=1.0))
    values = {"value": largest, "centred": centred}
    inflated = _inflated(evidence) if centred > HIGH_CONDITION else {}
    if max(inflated.values(), default=1.0) > HIGH_VIF:
        message, remedy = says("condition.warning", values), _without(evidence, [_worst(inflated)])
        return Finding("warning", message, largest, effect=centred, remedy=remedy)
    if len(evidence.estimate.dropped):
        return not_applicable("singular")._replace(statistic=largest, effect=centred)
    if centred > HIGH_CONDITION:
        return Finding("minor", says("condition.minor", values), largest, effect=centred)
    remark = says("condition.harmless", values) if largest > HIGH_CONDITION else None
    return Finding("ok", says("condition.ok", values), largest, effect=centred, remark=remark)


def _inflated(evidence: Evidence) -> dict[Term, float]:
    terms = evidence.estimate.plan.formula.terms
    distinct = evidence.distinct_predictors
    inflation = evidence.inflation if distinct is evidence.estimate else generalised_vif(distinct)
    return {term: each.per_column for term, each in zip(terms, inflation) if each.df}


def _worst(inflated: dict[Term, float]) -> Term:
    """The term with the highest VIF. Of two that are about equal, the later is chosen."""
    highest = max(inflated.values())
    return [term for term, value in inflated.items() if value > 0.99 * highest][-1]


def _without(evidence: Evidence, terms: list[Term]) -> Remedy | None:
    """The formula without some terms, or any later ones that are built on them."""
    formula = evidence.estimate.plan.formula
    kept = tuple(
        term
        for at, term in enumerate(formula.terms)
        if not any(
            gone in formula.terms[: at + 1] and {*gone.columns} <= {*term.columns} for gone in terms
        )
    )
    if not set(formula.instrumented) <= set(kept):  # the instruments would have to change too
        return None
    return formula_remedy(replace(formula, terms=kept)) if kept or formula.intercept else None
