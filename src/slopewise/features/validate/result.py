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
from slopewise.typing import DataFrame


@dataclass(frozen=True, repr=False, eq=False)
class CrossValidation(Result):
    """Errors of prediction, from `Fit.cross_validate`.

    `tidy` has a row for the fitted rows, one for leaving one out, and one for the folds.
    """

    _fit: Fitted
    _numbers: Validation

    @property
    def press(self) -> float:
        """The sum of squared leave-one-out errors."""
        return self._numbers.left_out_length * self._numbers.left_out_length

    @property
    def rsquared_pred(self) -> float:
        """Predicted R²: 1 − PRESS/SST."""
        return float(self._numbers.rsquared(self._numbers.left_out_length))

    @property
    def rmse(self) -> float:
        """The root mean squared error over the folds."""
        return self._numbers.rmse(self._numbers.folded_length)

    def folds(self) -> DataFrame:
        """The error in each fold.

        Returns:
            A row for each: fold, nobs and rmse.

        Example:
            >>> fit.cross_validate(2).folds()["nobs"].to_list()
            [253, 253]
        """
        lengths, counts = self._numbers.fold_lengths, self._numbers.fold_counts
        numbers = np.arange(1, len(counts) + 1)
        columns = {"fold": numbers, "nobs": counts.astype(int), "rmse": lengths / np.sqrt(counts)}
        return self._table(columns)

    def _contents(self) -> dict[str, Any]:
        return {"errors": records_of(self._columns())}

    def _document(self) -> Document:
        settings = {"folds": len(self._numbers.fold_counts), "seed": self._numbers.seed}
        rows = records_of(self._columns())
        return validation_document(self._fit.formula, rows, settings, self._notes(), self.lang)

    def _columns(self) -> dict[str, Any]:
        numbers = self._numbers
        lengths = self._fit.estimate.residual_length, numbers.left_out_length, numbers.folded_length
        return {
            "method": ["fitted", "leave_one_out", "k_fold"],
            "sum_sq": np.array([length * length for length in map(float, lengths)]),
            "rmse": np.array([numbers.rmse(length) for length in lengths]),
            "rsquared": np.array([numbers.rsquared(length) for length in lengths]),
        }

    def _notes(self) -> list[Note]:
        lengths = {
            "lone_row": self._numbers.left_out_length,
            "lone_fold": self._numbers.folded_length,
        }
        own = [Note(f"validate.{key}") for key, length in lengths.items() if math.isnan(length)]
        return own + notes_on_data(self._fit.estimate)


def cross_validation_of(fit: Fitted, folds: int | None, seed: int, lang: str) -> CrossValidation:
    fit.estimate.require("cross_validate", "influence", "refitting")
    folds = min(10, fit.estimate.moments.kept) if folds is None else folds
    return CrossValidation(
        fit, validate(fit.estimate, fit.rows, folds, seed), lang=lang, _pandas=fit.pandas
    )
