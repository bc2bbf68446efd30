"""A fit's report, to show or to save."""

from collections.abc import Mapping
from typing import Any

from slopewise.analysis.derivation.question import Question
from slopewise.analysis.effects.settings import inputs_of
from slopewise.design.levels import name_of
from slopewise.errors import OptionError, check_choice
from slopewise.inference.statistics import check_probability
from slopewise.present.documents.report import report_document
from slopewise.present.documents.report_findings import Answers
from slopewise.present.explain import derive, explanation_blocks
from slopewise.present.files import PathLike, format_of
from slopewise.present.language import check_language
from slopewise.present.output import SUFFIXES
from slopewise.present.plots.subject import Subject
from slopewise.present.printable import Page

FORMATS = ("html", "markdown", "latex", "docx", "text")


def report_of(
    fit: Any,
    path: PathLike | None,
    lang: str,
    alpha: float,
    at: Any,
    derivation: bool,
    command_line: bool = False,
) -> Page:
    check_language(lang)
    check_probability("alpha", alpha)
    check_choice("derivation", derivation, (True, False))
    if path is not None:
        format_of(path, {suffix: name for suffix, name in SUFFIXES.items() if name in FORMATS})
    subject = Subject(fit.estimate, lambda: fit.rows, lang)
    point, findings = _point(subject, at), fit.diagnose(lang, alpha=alpha).findings
    answers = Answers(subject, findings, alpha, point, lambda: fit.smearing)
    summary = fit.summary(lang, alpha=alpha).document()
    steps = []
    if derivation:
        work = derive(fit.estimate, fit.rows, Question(alpha=alpha, at=at))
        steps = explanation_blocks(work, lang, level=2)
    page = Page(report_document(answers, summary, steps, command_line))
    if path is not None:
        page.save(path)
    return page


def _point(subject: Subject, at: Any) -> dict[str, float]:
    """The user's values as plots hold them, with a level as its place."""
    inputs, point = inputs_of(subject.estimate), {}
    if at is None:
        return {}
    if not isinstance(at, Mapping):
        if len(inputs) != 1:
            raise OptionError(f"at cannot be {at!r} for this model. Name each predictor to set.")
        at = dict.fromkeys(inputs, at)
    for name, given in at.items():
        if name not in inputs:
            listed = ", ".join(list(inputs)[:20]) or "none"
            raise OptionError(f"at cannot set {name!r}. The model's predictors are: {listed}.")
        value, levels = inputs[name].value_of(given), subject.sample.predictors[name].levels
        if levels and name_of(value) not in levels:
            raise OptionError(f"'{name}' is never '{given}'. Choose from {', '.join(levels[:20])}.")
        point[name] = float(levels.index(name_of(value)) if levels else value)
    return point
