"""Whether a model's assumptions hold.

One pass gathers the `Evidence`. A check is a function from that to a `Finding`: to add one, write
it, list it in `CHECKS`, and word it in the `diagnose` catalogues. A check that concerns only some
data returns None for the rest.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from slopewise.design.rows import Rows
from slopewise.errors import Note
from slopewise.features.diagnose.compute import (
    collinearity,
    independence,
    instruments,
    linearity,
    normality,
    unusual,
)
from slopewise.features.diagnose.compute import variance as equal_variance
from slopewise.features.diagnose.compute.evidence import Evidence, gather
from slopewise.features.diagnose.compute.finding import Finding
from slopewise.inference.collinearity import TermInflation
from slopewise.inference.estimate import Ability, Estimate
from slopewise.inference.notes import notes_on_covariance
from slopewise.sources.timeline import Calendar

Check: TypeAlias = Callable[[Evidence], Finding | None]

# By assumption, in the order in which to mend them: a curve alone can fail all that follow.
CHECKS: dict[str, tuple[Check, ...]] = {
    "instruments": (instruments.weak_instruments, instruments.overidentification),
    "linearity": (linearity.reset, linearity.curvature, linearity.lack_of_fit),
    "unusual_rows": (unusual.missing_codes, unusual.outliers, unusual.leverage, unusual.influence),
    "variance": (equal_variance.breusch_pagan, equal_variance.white),
    "independence": (
        independence.durbin_watson,
        independence.breusch_godfrey,
        independence.within_units,
    ),
    "normality": (normality.shapiro_wilk, normality.jarque_bera, normality.omnibus),
    "collinearity": (collinearity.vif, collinearity.condition_index),
}
# What a check needs of the estimator. Without that it is not applicable, and says why.
NEEDS: dict[Check, Ability] = {
    **dict.fromkeys(CHECKS["linearity"], "refitting"),
    **dict.fromkeys(CHECKS["unusual_rows"][1:], "influence"),
}
FEW_DF = 25  # With fewer residual degrees of freedom, the tests find only gross departures.


class Findings(NamedTuple):
    by_assumption: dict[str, dict[str, Finding]]  # then by the check's name
    inflation: dict[str, TermInflation]  # by term
    condition_indices: list[float]
    notes: list[Note]
    alpha: float
    calendar: Calendar | None = None  # which says what rows are neighbours

    @property
    def by_check(self) -> dict[str, Finding]:
        return {name: each for some in self.by_assumption.values() for name, each in some.items()}


def diagnose(estimate: Estimate, rows: Rows, alpha: float = 0.05, order: int = 1) -> Findings:
    evidence = gather(estimate, rows.in_time_order(strict=False), alpha, order)
    found = {
        assumption: own
        for assumption, checks in CHECKS.items()
        if (own := {check.__name__: each for check in checks if (each := _run(check, evidence))})
    }
    terms = [term.label for term in estimate.plan.formula.terms]
    notes = []
    if estimate.df_resid < FEW_DF and estimate.residual_length:
        notes.append(Note("diagnose.few_rows", {"count": estimate.nobs}))
    if estimate.plan.weights is not None:
        notes.append(Note("diagnose.weighted"))
    if estimate.plan.formula.instrumented:
        notes.append(Note("diagnose.instrumented"))
    if evidence.is_robust and evidence.has_leverage_one:
        notes.append(Note("diagnose.understated"))
    notes += notes_on_covariance(estimate)
    if rows.order_varies:
        notes.append(Note("rows.no_numbers"))
    if rows.table.index is None and any(each.rows for each in found["unusual_rows"].values()):
        notes.append(Note("diagnose.counted_from_one"))
    inflation = dict(zip(terms, evidence.inflation))
    return Findings(found, inflation, evidence.condition_indices, notes, alpha, evidence.calendar)


def _run(check: Check, evidence: Evidence) -> Finding | None:
    if check in NEEDS and not evidence.estimate.can(NEEDS[check]):
        return Finding("not_applicable", Note(evidence.estimate.lacks[NEEDS[check]]))
    return check(evidence)
