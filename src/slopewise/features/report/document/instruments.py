"""The questions of a fit with instruments: what is the effect, and can they be trusted?"""

from collections.abc import Iterator

from slopewise.errors import Note
from slopewise.estimators.instrumented.estimate import TwoStage
from slopewise.estimators.instrumented.wording import on_confidence_set, on_weakness
from slopewise.features.first_stage.document import on_strength, on_tests
from slopewise.features.report.document.findings import MOST_LISTED, Answers
from slopewise.language.catalogue import word
from slopewise.language.numbers import significant
from slopewise.present.document import DocumentBlock


def instrument_findings(answers: Answers, estimate: TwoStage) -> Iterator[DocumentBlock]:
    findings, alpha = estimate.findings, answers.alpha
    if findings is None or not findings.first_stages:
        return

    def worded(*notes: Note) -> list[str]:
        return [word(note, answers.subject.lang) for note in notes]

    effects = [*_effects(answers, estimate), *worded(*on_confidence_set(findings, alpha))]
    yield answers.answer("effect", *effects)
    if said := worded(*on_weakness(estimate, findings), *on_strength(estimate, findings)):
        yield answers.answer("strong", *said)
    if said := worded(*on_tests(estimate, findings, alpha)):
        yield answers.answer("valid", *said)


def _effects(answers: Answers, estimate: TwoStage) -> Iterator[str]:
    (low, high), ordinary = estimate.conf_int(answers.alpha), estimate.stages.ordinary.coefficients
    for j in estimate.stages.instrumented[:MOST_LISTED]:
        numbers = {"estimate": estimate.params[j], "ordinary": ordinary[j]}
        shown = {name: significant(value) for name, value in numbers.items()}
        yield answers.say("instrumented.coefficient", x=estimate.names[j], **shown)
        if high[j] > low[j]:
            key = "instrumented.unclear" if low[j] <= 0 <= high[j] else "instrumented.clear"
            yield answers.say(key, low=significant(low[j]), high=significant(high[j]))
