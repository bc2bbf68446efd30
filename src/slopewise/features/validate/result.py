"""A model's errors in predicting rows that it did not see."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from slopewise.errors import Note, OptionError, check_seed
from slopewise.estimators.absorbed.estimate import Absorbed
from slopewise.features.inputs import with_column
from slopewise.features.new_data import rows_to_add
from slopewise.features.validate.compute import errors
from slopewise.features.validate.compute.errors import FoldErrors, PredictionError
from slopewise.features.validate.document import validation_document
from slopewise.inference.fitted import Fitted
from slopewise.inference.notes import notes_on_data, without_folder
from slopewise.inference.prediction.predictor import predictor_of
from slopewise.moments import splits
from slopewise.present.document import Document
from slopewise.present.result import Result
from slopewise.typing import DataFrame


class CrossValidation(Result):
    """Errors of prediction, from `Fit.cross_validate`.

    `tidy` has a row for the fitted rows, one for leaving one out, and one for the folds. With
    `new`, it has one for the fitted rows and one for the new rows.
    """

    _fit: Fitted
    _errors: Mapping[str, PredictionError]  # by method; the last is the one that was asked for
    _folds: FoldErrors
    _settings: Mapping[str, Any]  # for the methods' names

    @property
    def press(self) -> float:
        """The sum of squared leave-one-out errors; NaN in a score on new rows."""
        error = self._errors.get("leave_one_out")
        return error.length * error.length if error else math.nan

    @property
    def rsquared_pred(self) -> float:
        """Predicted R²: 1 − PRESS/SST."""
        error = self._errors.get("leave_one_out")
        return error.rsquared if error else math.nan

    @property
    def rmse(self) -> float:
        """The root mean squared error over the folds, or over the new rows."""
        return self._folds.together.rmse

    @property
    def rsquared(self) -> float:
        """1 − SSE/SST over the same rows."""
        return self._folds.together.rsquared

    def folds(self) -> DataFrame:
        """The error in each fold.

        Returns:
            A row for each: fold, nobs and rmse. New rows are one fold.

        Example:
            >>> fit.cross_validate(2).folds()["nobs"].to_list()
            [253, 253]
        """
        _, lengths, counts = self._folds
        numbers = np.arange(1, len(counts) + 1)
        rmse = np.divide(lengths, np.sqrt(counts))
        return self._table({"fold": numbers, "nobs": np.array(counts), "rmse": rmse})

    def _contents(self) -> dict[str, Any]:
        return {"errors": self._rows()}

    def _document(self) -> Document:
        formula, notes = self._fit.formula, self._notes()
        return validation_document(formula, self._rows(), self._settings, notes, self.lang)

    def _columns(self) -> dict[str, Any]:
        found = self._errors.values()
        return {
            "method": list(self._errors),
            "sum_sq": np.array([each.length * each.length for each in found]),
            "rmse": np.array([each.rmse for each in found]),
            "rsquared": np.array([each.rsquared for each in found]),
        }

    def _notes(self) -> list[Note]:
        causes = {"leave_one_out": "lone_row", "forward": "short_past"}
        undefined = [
            Note(f"validate.{causes.get(method, 'lone_fold')}")
            for method, error in self._errors.items()
            if math.isnan(error.length)
        ]
        return [*undefined, *self._remarks, *notes_on_data(self._fit.estimate)]


def cross_validation_of(
    fit: Fitted,
    folds: int | None,
    seed: int,
    by: Any,
    forward: Any,
    new: Any,
    reading: Mapping[str, Any],
) -> CrossValidation:
    check_seed(seed)
    if isinstance(forward, bool):
        timing = fit.estimate.plan.timing
        if forward and timing is None:
            raise OptionError("validate.error.no_times")
        forward = timing.calendar.time if forward and timing else None
    ways = sum(each is not None for each in (by, forward, new))
    if ways > 1 or (new is not None and folds is not None):
        raise OptionError("validate.error.one_way")
    if new is not None:
        return _score_of(fit, new, reading)
    if reading:
        raise OptionError("validate.error.no_new_rows", name=next(iter(reading)))
    estimate = fit.estimate
    estimate.require("cross_validate", "influence", "refitting")
    method, split, name = _split(fit, folds, seed, by, forward)
    found = {
        "fitted": errors.error_of_fitted(estimate),
        "leave_one_out": errors.error_leaving_one_out(estimate, fit.rows),
    }
    rows = fit.rows._replace(checked=not fit.rows.table.in_memory)
    by_fold = errors.errors_of_folds(estimate, rows, split)
    settings = {"folds": split.folds, "seed": seed, "name": name}
    found[method] = by_fold.together
    return CrossValidation(fit, found, by_fold, settings, _pandas=fit.pandas)


def _split(
    fit: Fitted, folds: int | None, seed: int, by: Any, forward: Any
) -> tuple[str, splits.Split, str]:
    """The method, its folds, and the column that they follow."""
    kept = fit.estimate.moments.kept
    if by is None and forward is None:
        return "k_fold", splits.split_at_random(kept, folds, seed), ""
    role, labels = ("by", by) if forward is None else ("forward", forward)
    table, name = with_column(fit.rows.table, role, labels)
    rows = fit.rows._replace(table=table)
    if forward is None:
        return "by_group", splits.split_by_group(rows, kept, folds, seed, name), name
    return "forward", splits.split_in_time(rows, kept, folds, name), name


def _score_of(fit: Fitted, new: Any, reading: Mapping[str, Any]) -> CrossValidation:
    estimate = fit.estimate
    for role in ("weights", "frequencies"):
        if getattr(estimate.plan, role) == f"({role})":
            raise OptionError("validate.error.unnamed_weights", role=role)
    # A subset of the new rows takes the place of the fit's, which may be its very opposite.
    in_subset = reading.get("subset") is None
    rows = rows_to_add(estimate, new, None, None, {}, None, reading, in_subset)
    rows = rows._replace(layout=estimate.layout)
    error, unscored = errors.error_of_new_rows(predictor_of(fit), rows)
    remarks = [Note("validate.unscored", {"count": unscored})] if unscored else []
    # Under AR(1) errors, the fit's own sum of squares is of transformed rows.
    fitted = {} if estimate.plan.errors else {"fitted": errors.error_of_fitted(estimate)}
    if fitted and isinstance(estimate, Absorbed):  # as for the new rows, R² includes the effects
        fitted["fitted"] = fitted["fitted"]._replace(
            total_length=estimate.absorption.response_length
        )
    return CrossValidation(
        fit,
        {**fitted, "new_rows": error},
        FoldErrors(error, [error.length], [error.nobs]),
        {"count": error.nobs},
        _remarks=(*remarks, *map(without_folder, rows.table.notes)),
        _pandas=fit.pandas,
    )
