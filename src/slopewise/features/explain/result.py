"""A fit's worked solution, to print or to export."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from slopewise.features.explain.compute.derive import Derivation, derive, derive_from_summary
from slopewise.features.explain.compute.question import Question
from slopewise.features.explain.document.steps import explanation_document
from slopewise.features.topics.result import WorkedTopic, worked_topic
from slopewise.inference.fitted import Fitted
from slopewise.present.document import Document
from slopewise.present.result import Result


class Explanation(Result):
    """A worked solution, from `Fit.explain`.

    `tidy` has its closing check: quantity, term, textbook, engine, and the digits that agree.
    """

    _work: Derivation

    def _document(self) -> Document:
        return explanation_document(self._work, self.lang)

    def _columns(self) -> dict[str, Any]:
        rows, names = self._work.agreement.comparisons, self._work.names
        return {
            "quantity": [row.quantity for row in rows],
            "term": [None if row.column is None else names[row.column] for row in rows],
            "textbook": [float(row.textbook) for row in rows],
            "engine": [float(row.engine) for row in rows],
            "digits": [row.digits for row in rows],
        }


def explanation_of(
    fit: Fitted, topic: str | None, alpha: float, asked: Mapping[str, Any]
) -> Explanation | WorkedTopic:
    """`asked` has the other keywords of `explain`, at their defaults where they were not given."""
    options = {name: value for name, value in asked.items() if value is not None}
    question = Question(asked["null"], alpha=alpha)
    if topic is not None:
        if not question.null:
            del options["null"]
        return worked_topic(fit, topic, alpha, options)
    question = replace(question, **options)
    if fit.source is None and (given := fit.summary_form):
        work = derive_from_summary(fit.estimate, question, given)
    else:
        work = derive(fit.completed, fit.rows, question)
    return Explanation(work, _pandas=fit.pandas)
