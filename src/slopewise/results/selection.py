"""The outcome of a search for terms."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from slopewise.analysis.alternatives.overlap import Fitted
from slopewise.analysis.alternatives.refit import refit
from slopewise.analysis.alternatives.selection import SelectionStep
from slopewise.analysis.summary.notes import notes_on_data
from slopewise.errors import Note
from slopewise.formula.terms import Formula
from slopewise.present.document import Document
from slopewise.present.documents.selection import selection_document
from slopewise.present.language import word
from slopewise.present.printable import Printable
from slopewise.results.fit import Fit
from slopewise.results.tables import records_of, table_of

AFTER_SELECTION = Note("selection.optimistic")


@dataclass(frozen=True, repr=False)
class Selection(Printable):
    full: Fit  # with every candidate
    method: str
    criterion: str
    steps: tuple[SelectionStep, ...]
    lang: str = "en"

    @property
    def formula(self) -> str:
        """The chosen model, ready for `ols`."""
        return str(self._formula_of(self.steps[-1]))

    @property
    def terms(self) -> tuple[str, ...]:
        return tuple(term.label for term in self._formula_of(self.steps[-1]).terms)

    @cached_property
    def fit(self) -> Fit:
        """The chosen model, on the rows that the search used."""
        full = Fitted(self.full.estimate, self.full.rows)
        estimate, rows = refit(full, self._formula_of(self.steps[-1]))
        estimate = replace(estimate, remarks=(*estimate.remarks, AFTER_SELECTION))
        return Fit(estimate, rows, self.full.pandas)

    @property
    def notes(self) -> list[str]:
        return [str(word(note, self.lang)) for note in self._notes()]

    def tidy(self) -> Any:
        """A row for each step: what it did, and the model that it led to."""
        return table_of(self._columns(), self.full.pandas)

    def to_dict(self) -> dict[str, Any]:
        return {"formula": self.formula, "steps": records_of(self._columns()), "notes": self.notes}

    def document(self) -> Document:
        shown = self.method, self.criterion, self.formula, records_of(self._columns())
        return selection_document(*shown, self._notes(), self.lang)

    def _notes(self) -> list[Note]:
        return [*notes_on_data(self.full.estimate), AFTER_SELECTION]

    def _formula_of(self, step: SelectionStep) -> Formula:
        formula = self.full.estimate.plan.formula
        return replace(formula, terms=tuple(formula.terms[t] for t in sorted(step.model.terms)))

    def _columns(self) -> dict[str, Any]:
        terms, steps = self.full.estimate.plan.formula.terms, self.steps
        return {
            "step": np.arange(len(steps)),
            "action": [step.action for step in steps],
            "term": ["" if step.term is None else terms[step.term].label for step in steps],
            "coefficients": np.array([step.model.rank for step in steps]),
            self.criterion: np.array([step.criterion for step in steps]),
            "formula": [str(self._formula_of(step)) for step in steps],
        }
