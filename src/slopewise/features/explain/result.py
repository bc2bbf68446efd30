"""A fit's worked solution, to print or to export."""

from dataclasses import dataclass
from typing import Any

from slopewise.features.explain.compute.derive import Derivation, derive
from slopewise.features.explain.compute.question import Question
from slopewise.features.explain.document import explanation_document
from slopewise.inference.fitted import Fitted
from slopewise.present.document import Document
from slopewise.present.result import Result


@dataclass(frozen=True, repr=False, eq=False)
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


def explanation_of(fit: Fitted, question: Question, lang: str) -> Explanation:
    return Explanation(derive(fit.completed, fit.rows, question), lang=lang, _pandas=fit.pandas)
