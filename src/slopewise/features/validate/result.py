"""A model's errors in predicting rows that it did not see."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from slopewise.errors import Note
from slopewise.features.validate.compute import Validation, validate
from slopewise.features.validate.document import validation_document
from slopewise.inference.fitted import Fitted
from slopewise.inference.notes import notes_on_data
from slopewise.present.document import Document
from slopewise.present.result import Result
from slopewise.present.tables import records_of


@dataclass(frozen=True, repr=False, eq=False)
class CrossValidation(Result):
    fit: Fitted
    numbers: Validation

    @property
    def press(self) -> float:
        """The sum of squared leave-one-out errors."""
        return self.numbers.left_out_length * self.numbers.left_out_length

    @property
    def rsquared_pred(self) -> float:
        """Predicted R²: 1 − PRESS/SST."""
        return self.numbers.rsquared(self.numbers.left_out_length)

    @property
    def rmse(self) -> float:
        """The root mean squared error over the folds."""
        return self.numbers.rmse(self.numbers.folded_length)

    def folds(self) -> Any:
        """A row for each fold."""
        lengths, counts = self.numbers.fold_lengths, self.numbers.fold_counts
        numbers = np.arange(1, len(counts) + 1)
        columns = {"fold": numbers, "nobs": counts.astype(int), "rmse": lengths / np.sqrt(counts)}
        return self._table(columns)

    def _contents(self) -> dict[str, Any]:
        return {"errors": records_of(self._columns())}

    def document(self) -> Document:
        settings = {"folds": len(self.numbers.fold_counts), "seed": self.numbers.seed}
        rows = records_of(self._columns())
        return validation_document(self.fit.formula, rows, settings, self._notes(), self.lang)

    def _columns(self) -> dict[str, Any]:
        """A row for the fitted rows, for leaving one out, and for the folds."""
        numbers = self.numbers
        lengths = self.fit.estimate.residual_length, numbers.left_out_length, numbers.folded_length
        return {
            "method": ["fitted", "leave_one_out", "k_fold"],
            "sum_sq": np.array([length * length for length in map(float, lengths)]),
            "rmse": np.array([numbers.rmse(length) for length in lengths]),
            "rsquared": np.array([numbers.rsquared(length) for length in lengths]),
        }

    def _notes(self) -> list[Note]:
        lengths = {
            "lone_row": self.numbers.left_out_length,
            "lone_fold": self.numbers.folded_length,
        }
        own = [Note(f"validate.{key}") for key, length in lengths.items() if math.isnan(length)]
        return own + notes_on_data(self.fit.estimate)


def cross_validation_of(fit: Fitted, folds: int | None, seed: int, lang: str) -> CrossValidation:
    fit.estimate.require("cross_validate", "influence", "refitting")
    folds = min(10, fit.estimate.moments.kept) if folds is None else folds
    return CrossValidation(
        fit, validate(fit.estimate, fit.rows, folds, seed), lang=lang, _pandas=fit.pandas
    )
