"""Are the instruments strong, and do they agree? These are listed only if there are any."""

import math

from slopewise.errors import some
from slopewise.estimators.instrumented.checks import (
    WEAK_F,
    InstrumentFindings,
    allowing_for_effects,
)
from slopewise.estimators.instrumented.estimate import TwoStage
from slopewise.features.diagnose.compute.evidence import Evidence
from slopewise.features.diagnose.compute.finding import (
    TOO_FEW_ROWS,
    Finding,
    not_applicable,
    says,
    verdict_of,
)


def weak_instruments(evidence: Evidence) -> Finding | None:
    """The least first-stage F: conditional for several columns, and effective if robust."""
    if (findings := _findings(evidence)) is None:
        return None
    weak = findings.weak
    if not weak and any(math.isnan(each.statistic) for each in findings.strengths):
        return TOO_FEW_ROWS
    least = min(each.statistic for each in weak or findings.strengths)
    values = {"names": some([str(each.term) for each in weak]), "f": least, "enough": int(WEAK_F)}
    if weak:
        return Finding("warning", says("weak_instruments.warning", values), least)
    return Finding("ok", says("weak_instruments.ok", values), least)


def overidentification(evidence: Evidence) -> Finding | None:
    """Sargan's test, or under a robust covariance Hansen's."""
    if (findings := _findings(evidence)) is None:
        return None
    (test,) = findings.named("sargan")
    if not test.df:
        return not_applicable("just_identified")
    if not evidence.estimate.residual_length:
        return not_applicable("perfect")
    if math.isnan(test.statistic):
        return TOO_FEW_ROWS
    test = allowing_for_effects(test, evidence.estimate)
    verdict = verdict_of(test.p_value, evidence.alpha, matters=True)
    message = says(f"overidentification.{verdict}")
    return Finding(verdict, message, test.statistic, test.p_value, test.df)


def _findings(evidence: Evidence) -> InstrumentFindings | None:
    findings = evidence.estimate.findings if isinstance(evidence.estimate, TwoStage) else None
    return findings if findings and findings.first_stages else None
