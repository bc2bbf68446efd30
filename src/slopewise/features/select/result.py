"""The outcome of a search for terms."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from slopewise.errors import Note
from slopewise.estimators.refit import refit
from slopewise.features.select.compute.criteria import MEASURES
from slopewise.features.select.compute.f_to_enter import Thresholds
from slopewise.features.select.compute.search import SelectionStep, TermSearch
from slopewise.features.select.compute.submodels import Submodel
from slopewise.features.select.document import selection_document, subsets_blocks
from slopewise.fit import Fit
from slopewise.formula.terms import Formula
from slopewise.inference.fitted import Fitted
from slopewise.inference.notes import notes_on_data
from slopewise.present.document import Document
from slopewise.present.result import Result
from slopewise.present.tables import records_of
from slopewise.typing import DataFrame

AFTER_SELECTION = Note("select.optimistic")
MOST_FOR_TABLE = 20  # candidates; with more, the best of each size is found only when asked for


class Selection(Result):
    """A search for terms, from `select`. `tidy` has each step, and the model that it led to."""

    _full: Fitted  # with every candidate
    _search: TermSearch
    _method: str
    _thresholds: Thresholds | None  # for selection by F
    _steps: tuple[SelectionStep, ...]

    @property
    def formula(self) -> str:
        """The chosen model, ready for `ols`."""
        return str(self._formula_of(self._steps[-1].model))

    @property
    def terms(self) -> tuple[str, ...]:
        """The chosen terms."""
        return tuple(term.label for term in self._formula_of(self._steps[-1].model).terms)

    @cached_property
    def fit(self) -> Fit:
        """The chosen model, on the rows that the search used."""
        chosen = refit(self._full, self._formula_of(self._steps[-1].model))
        remarks = (*chosen.estimate.remarks, AFTER_SELECTION)
        return Fit(replace(chosen, estimate=replace(chosen.estimate, remarks=remarks)))

    def subsets(self) -> DataFrame:
        """Find the best subset of each size, whatever the method of the search was.

        Returns:
            A row for each number of coefficients, with the model that has the least SSE:
            coefficients, sse, rsquared, adjr2, cp, aic, bic and formula.

        Example:
            >>> sw.select("MEDV ~ RM + LSTAT + INDUS", boston).subsets()["formula"].to_list()[1:3]
            ['MEDV ~ LSTAT', 'MEDV ~ RM + LSTAT']
        """
        return self._table(self._subset_columns)

    @cached_property
    def _subset_columns(self) -> dict[str, Any]:
        models, criteria = self._search.best_of_each_size(), self._search.criteria
        return {
            "coefficients": np.array([model.rank for model in models]),
            "sse": np.square([model.residual_length for model in models]),
            **{
                name: np.array([*map(getattr(criteria, name), models)])
                for name in ("rsquared", *MEASURES)
            },
            "formula": [str(self._formula_of(model)) for model in models],
        }

    @property
    def _shows_subsets(self) -> bool:
        candidates = self._search.submodels.everything - self._search.kept
        return self._method == "best" and len(candidates) <= MOST_FOR_TABLE

    def _contents(self) -> dict[str, Any]:
        contents = {"formula": self.formula, "steps": self._rows()}
        if self._shows_subsets:
            contents["subsets"] = records_of(self._subset_columns)
        return contents

    def _document(self) -> Document:
        contents, how = self._contents(), (self._method, self._search.criterion, self._thresholds)
        more = subsets_blocks(contents.get("subsets", ()), self._steps[-1].model.rank, self.lang)
        steps, notes = contents["steps"], self._notes()
        return selection_document(*how, self.formula, steps, more, notes, self.lang)

    def _notes(self) -> list[Note]:
        return [*notes_on_data(self._full.estimate), AFTER_SELECTION]

    def _formula_of(self, model: Submodel) -> Formula:
        formula = self._full.estimate.plan.formula
        return replace(formula, terms=tuple(formula.terms[t] for t in sorted(model.terms)))

    def _columns(self) -> dict[str, Any]:
        terms, steps = self._full.estimate.plan.formula.terms, self._steps
        return {
            "step": np.arange(len(steps)),
            "action": [step.action for step in steps],
            "term": ["" if step.term is None else terms[step.term].label for step in steps],
            "coefficients": np.array([step.model.rank for step in steps]),
            **self._criterion_columns(),
            "formula": [str(self._formula_of(step.model)) for step in steps],
        }

    def _criterion_columns(self) -> dict[str, Any]:
        name, steps = self._search.criterion, self._steps
        if name == "f":
            tests = np.array([(step.criterion, step.p_value) for step in steps])
            return {"statistic": tests[:, 0], "p_value": tests[:, 1]}
        measure = getattr(self._search.criteria, name)
        return {name: np.array([measure(step.model) for step in steps])}
