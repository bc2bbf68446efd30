"""A fit's report, to show or to save."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self, get_args

from slopewise.design.levels import Level, name_of
from slopewise.design.sharing import together
from slopewise.errors import Note, OptionError, check_choice, some
from slopewise.features.diagnose.result import findings_of
from slopewise.features.explain.compute.derive import derive
from slopewise.features.explain.compute.question import Question
from slopewise.features.explain.document.steps import explanation_blocks
from slopewise.features.plots.plot.subject import Subject
from slopewise.features.report.document.findings import Answers
from slopewise.features.report.document.page import added_columns, report_document
from slopewise.inference.fitted import Fitted
from slopewise.inference.notes import notes_of
from slopewise.inference.prediction.original_scale import errors_for
from slopewise.inference.statistics import check_probability
from slopewise.inference.tidy import tidy_columns
from slopewise.inference.variables import inputs_of
from slopewise.language.catalogue import say
from slopewise.present.document import Document, Heading
from slopewise.present.files import format_of
from slopewise.present.result import Result
from slopewise.typing import PathLike

FORMATS = ("html", "markdown", "latex", "docx", "text")
SectionName = Literal["findings", "plots", "tables", "assumptions", "derivation"]


class Report(Result):
    """A report, from `Fit.report`. `tidy` has a row for each coefficient."""

    _fit: Fitted
    _alpha: float
    _page: Document

    def section(self, name: SectionName) -> Self:
        """One section alone, with no title. Only its own plots are drawn.

        Args:
            name: which section. One that the report lacks is empty.

        Returns:
            A report of just that section.

        Example:
            >>> fit.report().section("findings").save("findings.docx")
        """
        check_choice("name", name, get_args(SectionName))
        wanted, is_inside, blocks = say(self.lang, f"report.{name}"), False, []
        for block in self._page.blocks:
            if isinstance(block, Heading) and block.level == 1:
                is_inside = block.text == wanted
            elif is_inside:
                blocks.append(block)
        return replace(self, _page=Document("", self.lang, blocks))

    def _document(self) -> Document:
        return self._page

    def _columns(self) -> dict[str, Any]:
        return tidy_columns(self._fit.estimate, self._alpha)

    def _notes(self) -> Sequence[Note]:
        return notes_of(self._fit.completed)


def report_of(
    fit: Fitted,
    path: PathLike | None,
    lang: str,
    alpha: float,
    at: Any,
    derivation: bool,
    command_line: bool = False,
) -> Report:
    check_probability("alpha", alpha)
    check_choice("derivation", derivation, (True, False))
    if path is not None:
        format_of(path, FORMATS)
    subject = Subject(fit.completed, lambda: fit.rows, lang)
    values = _values_at(subject, at)
    derives = derivation and fit.estimate.rank  # with no coefficient there is nothing to derive
    findings, _, errors, work = together(
        lambda: findings_of(fit, alpha),
        lambda: subject.sample_with(added_columns(subject)),
        lambda: errors_for(fit, True) if fit.estimate.can("mean_variance") else None,
        lambda: derives and derive(fit.completed, fit.rows, Question(alpha=alpha, at=at)),
    )
    answers = Answers(subject, findings, alpha, _point(subject, values), errors)
    steps = explanation_blocks(work, lang, level=2) if derives else []
    document = report_document(answers, fit.completed, steps, command_line)
    page = Report(fit, alpha, document, lang=lang, _pandas=fit.pandas)
    if path is not None:
        page.save(path)
    return page


def _values_at(subject: Subject, at: Any) -> dict[str, Level]:
    """The user's values by name. They are checked before any row is read."""
    inputs = inputs_of(subject.estimate)
    if at is None:
        return {}
    subject.estimate.require("at", "mean_variance")
    if not isinstance(at, Mapping):
        if len(inputs) != 1:
            raise OptionError("report.error.bad_at", at=repr(at))
        at = dict.fromkeys(inputs, at)
    for name in at:
        if name not in inputs:
            listed = ", ".join(list(inputs)[:20]) or "none"
            raise OptionError("report.error.no_such_predictor", name=repr(name), predictors=listed)
    return {name: inputs[name].value_of(given) for name, given in at.items()}


def _point(subject: Subject, values: Mapping[str, Level]) -> dict[str, float]:
    """The values to predict at, as plots hold them, with a level as its place."""
    point = {}
    for name, value in values.items():
        levels = subject.sample.predictors[name].levels
        if levels and name_of(value) not in levels:
            raise OptionError(
                "report.error.no_such_level", name=name, given=value, levels=some(levels)
            )
        point[name] = float(levels.index(name_of(value)) if levels else value)
    return point
