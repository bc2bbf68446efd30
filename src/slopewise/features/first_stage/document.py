"""Each first stage's table, the tests of the instruments, and what they say."""

import math
from collections.abc import Iterator

from slopewise.errors import Note
from slopewise.estimators.instrumented.checks import (
    WEAK_F,
    InstrumentCheck,
    InstrumentFindings,
    allowing_for_effects,
)
from slopewise.estimators.instrumented.estimate import TwoStage
from slopewise.estimators.instrumented.wording import label_of, on_confidence_set
from slopewise.inference.tidy import t_columns
from slopewise.language.catalogue import say, word
from slopewise.language.numbers import count, fixed, p_value, percent, significant
from slopewise.present.document import Bullets, Cell, DocumentBlock, Tabular
from slopewise.present.estimates import estimate_columns


def first_stage_tables(
    estimate: TwoStage, findings: InstrumentFindings, alpha: float, lang: str
) -> Iterator[Tabular]:
    terms = say(lang, "summary.term"), estimate.stages.instrument_names
    for stage in findings.first_stages:
        numbers = t_columns(stage.estimates, stage.std_errors, stage.df, alpha)
        caption = say(lang, "first_stage.stage", name=stage.response)
        yield Tabular.of_columns([terms, *estimate_columns(numbers, lang, alpha)], caption=caption)
    if findings.checks:
        yield _checks_table(estimate, findings, lang)


def first_stage_blocks(
    estimate: TwoStage, findings: InstrumentFindings, alpha: float, lang: str
) -> Iterator[DocumentBlock]:
    yield from first_stage_tables(estimate, findings, alpha, lang)
    said = [*on_strength(estimate, findings), *on_confidence_set(findings, alpha)]
    yield Bullets(word(note, lang) for note in (*said, *on_tests(estimate, findings, alpha)))


def _checks_table(estimate: TwoStage, findings: InstrumentFindings, lang: str) -> Tabular:
    def cells(check: InstrumentCheck) -> tuple[Cell, ...]:
        df = [each for each in (check.df, check.df_denominator) if math.isfinite(each)]
        return (
            word(label_of(check, estimate.covariance.is_robust), lang),
            check.term,
            significant(check.statistic),
            "; ".join(fixed(each, 1) if each % 1 else count(int(each)) for each in df),
            p_value(check.p_value) if df else None,
        )

    names = ("check", "column", "statistic", "df", "p")
    covariance = word(estimate.covariance.label, lang)
    return Tabular(
        [say(lang, f"first_stage.header.{name}") for name in names],
        (cells(each) for each in findings.checks if each.df != 0),
        align="llrrr",
        caption=say(lang, "first_stage.checks"),
        footnotes=[
            say(lang, "first_stage.covariance", covariance=covariance),
            *(say(lang, "first_stage.at_zero") for _ in findings.named("anderson_rubin")),
        ],
    )


def on_strength(estimate: TwoStage, findings: InstrumentFindings) -> Iterator[Note]:
    """Weak instruments have a note of their own, which goes wherever the fit does."""
    for each in findings.strengths:
        if each.statistic >= WEAK_F:
            label = label_of(each, estimate.covariance.is_robust)
            values = {"name": each.term, "check": label, "f": each.statistic}
            yield Note("first_stage.strong", {**values, "enough": int(WEAK_F)})


def on_tests(estimate: TwoStage, findings: InstrumentFindings, alpha: float) -> Iterator[Note]:
    for each in findings.named("wu_hausman", "sargan"):
        values = {"check": label_of(each, estimate.covariance.is_robust), "alpha": percent(alpha)}
        if each.check == "sargan" and (own := allowing_for_effects(each, estimate)) is not each:
            each, values["check"] = own, Note("first_stage.allowing", {"check": values["check"]})
        if each.p_value >= 0:
            verdict = "rejects" if each.p_value < alpha else "passes"
            yield Note(f"first_stage.{each.check}.{verdict}", values)
            if each.check == "wu_hausman" and verdict == "passes" and findings.weak:
                yield Note("first_stage.wu_hausman.powerless")
        elif each.check == "sargan" and not each.df:
            yield Note("first_stage.sargan.exact")
