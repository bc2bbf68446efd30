"""The outcome of a search for terms."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from slopewise.arguments import chosen_language
from slopewise.errors import Note
from slopewise.estimators.refit import refit
from slopewise.features.select.compute.search import SelectionStep
from slopewise.features.select.document import selection_document
from slopewise.fit import Fit
from slopewise.formula.terms import Formula
from slopewise.inference.fitted import Fitted
from slopewise.inference.notes import notes_on_data
from slopewise.present.document import Document
from slopewise.present.result import Result
from slopewise.present.tables import records_of

AFTER_SELECTION = Note("select.optimistic")


@dataclass(frozen=True, repr=False, eq=False)
class Selection(Result):
    """A search for terms, from `select`. `tidy` has each step, and the model that it led to."""

    _full: Fitted  # with every candidate
    _method: str
    _criterion: str
    _steps: tuple[SelectionStep, ...]

    @property
    def formula(self) -> str:
        """The chosen model, ready for `ols`."""
        return str(self._formula_of(self._steps[-1]))

    @property
    def terms(self) -> tuple[str, ...]:
        """The chosen terms."""
        return tuple(term.label for term in self._formula_of(self._steps[-1]).terms)

    @cached_property
    def fit(self) -> Fit:
        """The chosen model, on the rows that the search used."""
        chosen = refit(self._full, self._formula_of(self._steps[-1]))
        remarks = (*chosen.estimate.remarks, AFTER_SELECTION)
        lang = chosen_language(self.lang)
        return Fit(replace(chosen, estimate=replace(chosen.estimate, remarks=remarks)), lang)

    def _contents(self) -> dict[str, Any]:
        return {"formula": self.formula, "steps": records_of(self._columns())}

    def _document(self) -> Document:
        shown = self._method, self._criterion, self.formula, records_of(self._columns())
        return selection_document(*shown, self._notes(), self.lang)

    def _notes(self) -> list[Note]:
        return [*notes_on_data(self._full.estimate), AFTER_SELECTION]

    def _formula_of(self, step: SelectionStep) -> Formula:
        formula = self._full.estimate.plan.formula
        return replace(formula, terms=tuple(formula.terms[t] for t in sorted(step.model.terms)))

    def _columns(self) -> dict[str, Any]:
        terms, steps = self._full.estimate.plan.formula.terms, self._steps
        return {
            "step": np.arange(len(steps)),
            "action": [step.action for step in steps],
            "term": ["" if step.term is None else terms[step.term].label for step in steps],
            "coefficients": np.array([step.model.rank for step in steps]),
            self._criterion: np.array([step.criterion for step in steps]),
            "formula": [str(self._formula_of(step)) for step in steps],
        }
