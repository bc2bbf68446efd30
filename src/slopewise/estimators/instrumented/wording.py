"""What a summary says of the instruments, as catalogue keys with their values."""

import math
from collections.abc import Iterator

from slopewise.errors import FEW, Note, some
from slopewise.estimators.instrumented.checks import (
    WEAK_F,
    InstrumentCheck,
    InstrumentFindings,
    allowing_for_effects,
)
from slopewise.inference.estimate import Estimate, Statistic


def label_of(check: InstrumentCheck, is_robust: bool) -> Note:
    name = "hansen" if check.check == "sargan" and is_robust else check.check
    return Note(f"instruments.check.{name}")


def statistics_of(estimate: Estimate, findings: InstrumentFindings | None) -> Iterator[Statistic]:
    if findings is None:
        return
    is_robust = estimate.covariance.is_robust
    for each in findings.named("first_stage_f", "effective_f", "conditional_f"):
        values = {"check": label_of(each, is_robust), "name": each.term}
        yield Statistic(Note("instruments.of_column", values), each.statistic)
    for each in findings.named("wu_hausman", "sargan"):
        if each.df:
            label = label_of(each, is_robust)
            yield Statistic(label, each.statistic)
            yield Statistic(Note("instruments.p_of", {"check": label}), each.p_value, "p_value")


def footnotes_of(estimate: Estimate, findings: InstrumentFindings | None) -> Iterator[Note]:
    formula = estimate.plan.formula
    instrumented = some((term.label for term in formula.instrumented), FEW)
    instruments = some((term.label for term in formula.instruments), FEW)
    yield Note("instruments.method", {"instrumented": instrumented, "instruments": instruments})
    yield from on_confidence_set(findings, 0.05)


def on_confidence_set(findings: InstrumentFindings | None, alpha: float) -> Iterator[Note]:
    if findings is None or findings.anderson_rubin is None:
        return
    intervals = findings.anderson_rubin.confidence_set(alpha)
    values = {"name": findings.first_stages[0].response, "level": f"{100 * (1 - alpha):.10g}%"}
    if not intervals:
        shape = "empty"
    elif intervals == [(-math.inf, math.inf)]:
        shape = "everything"
    elif math.isinf(intervals[0][0]) or math.isinf(intervals[-1][1]):
        shape = "unbounded"
    else:
        shape = "bounded"
    yield Note(f"instruments.set.{shape}", {**values, "intervals": [*map(_interval, intervals)]})


def _interval(ends: tuple[float, float]) -> Note:
    low, high = ends
    key = "below" if math.isinf(low) else "above" if math.isinf(high) else "between"
    return Note(f"instruments.set.{key}", {"low": low, "high": high})


def on_weakness(estimate: Estimate, findings: InstrumentFindings) -> Iterator[Note]:
    for each in findings.weak:
        label = label_of(each, estimate.covariance.is_robust)
        values = {"name": each.term, "check": label, "f": each.statistic, "enough": int(WEAK_F)}
        key = "instruments.weak" + "_use_set" * (findings.anderson_rubin is not None)
        yield Note(key, values)
    if any(math.isnan(each.statistic) for each in findings.named("first_stage_f")):
        yield Note("instruments.untestable")


def notes_on_instruments(
    estimate: Estimate, findings: InstrumentFindings | None, redundant: list[str]
) -> Iterator[Note]:
    if redundant:
        yield Note("instruments.redundant", {"names": some(redundant, FEW)})
    if estimate.rsquared < 0:
        yield Note("instruments.negative_rsquared")
    if findings is None:
        return
    yield from on_weakness(estimate, findings)
    for each in findings.named("sargan"):
        if each.statistic >= 0 and (own := allowing_for_effects(each, estimate)) is not each:
            values = {"check": label_of(each, estimate.covariance.is_robust), "p": own.p_value}
            yield Note("instruments.inflated", {**values, "statistic": own.statistic})
