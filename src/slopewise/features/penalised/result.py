"""A ridge, lasso or elastic-net fit, as users hold it."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np

from slopewise.arguments import chosen_language
from slopewise.errors import LimitError, ModelError, Note, check_choice
from slopewise.estimators.penalised.model import MOST_WORKED, PenalisedModel
from slopewise.estimators.penalised.tuning import Tuning
from slopewise.features.penalised.compute import notes_on_model, point_request
from slopewise.present.document import Document
from slopewise.present.files import DOCUMENT_FORMATS, SUFFIXES, OutputFormat
from slopewise.present.labelled import Labelled
from slopewise.present.result import Result
from slopewise.typing import Axes, DataFrame, DataOptions, Figure, Lang, NewData, PathLike, Unseen

INFERENCE = ("bse", "tvalues", "pvalues", "conf_int", "cov_params", "test", "anova")


class NoStandardErrors(ModelError, AttributeError):
    """A penalised fit lacks these attributes on purpose."""


class PenalisedFit(Result):
    """A model from `ridge` or `lasso`. It has no standard errors or p-values, and keeps no rows.

    `tidy` has term, estimate, and per_sd: the estimate times the column's standard deviation.
    """

    _model: PenalisedModel

    @property
    def formula(self) -> str:
        """The model's formula."""
        return str(self._model.plan.formula)

    @property
    def terms(self) -> tuple[str, ...]:
        """The names of the coefficients."""
        return self._model.design.names

    @property
    def params(self) -> Labelled:
        """The coefficients, in the data's units; 0 for a column that does not vary."""
        return Labelled(self._model.params, self.terms)

    @property
    def penalty(self) -> float:
        """λ, as it was given or chosen."""
        return self._model.penalty

    @property
    def penalty_min(self) -> float:
        """The λ with the least cross-validated error; NaN if the penalty was given."""
        return self._chosen_by("min")

    @property
    def penalty_1se(self) -> float:
        """The largest λ whose error is within one standard error of the least; NaN likewise."""
        return self._chosen_by("1se")

    @property
    def l1_ratio(self) -> float:
        """The lasso's share of the penalty: 0 for ridge."""
        return self._model.problem.l1_ratio

    @property
    def nobs(self) -> int:
        """Observations used, each counted as often as its frequency."""
        return self._model.nobs

    @property
    def rsquared(self) -> float:
        """1 − SSE/SST in the fitted rows."""
        return self._model.rsquared

    @property
    def df_model(self) -> float:
        """The effective degrees of freedom, without the intercept."""
        return self._model.df_model

    def path(self) -> DataFrame:
        """The coefficients at every penalty, from the largest down.

        Returns:
            A row for each penalty and term: penalty, term, estimate and per_sd.

        Example:
            >>> sw.lasso("MEDV ~ RM + LSTAT", boston).path().shape
            (300, 4)
        """
        penalties, solutions = self._model.path
        repeated = np.repeat(penalties, len(self.terms))
        return self._table({"penalty": repeated, **self._coefficients(solutions)})

    def validation(self) -> DataFrame:
        """The cross-validated error at every penalty, from the largest down.

        Returns:
            A row for each penalty: penalty, nonzero (slopes), mse and its std_error.

        Example:
            >>> sw.lasso("MEDV ~ RM + LSTAT", boston).validation()["nonzero"][0]
            0
        """
        tuning, unit = self._tuning(), self._model.problem.response_unit
        penalties, solutions = self._model.path
        return self._table(
            {
                "penalty": penalties.copy(),
                "nonzero": np.count_nonzero(solutions, axis=1),
                "mse": tuning.errors * unit * unit,
                "std_error": tuning.std_errors * unit * unit,
            }
        )

    def predict(
        self, new: NewData, *, unseen: Unseen = "error", **reading: Unpack[DataOptions]
    ) -> DataFrame:
        """Predict the response, on the model's scale. There are no intervals.

        Args:
            new: a frame, a dict, a path, or an array for a fit made from arrays.
            unseen: "missing" gives NaN for a new row with a level that was not fitted.
            reading: options for a file, as `read` takes them.

        Returns:
            A row for each row of `new`: fitted and extrapolates.

        Example:
            >>> shrunk = sw.ridge("MEDV ~ RM + LSTAT", boston, penalty=0.1)
            >>> shrunk.predict({"RM": [6, 7], "LSTAT": 10})["fitted"].round(1).to_list()
            [22.7, 27.6]
        """
        from slopewise.features.predict.result import predictions_table

        request = point_request(self._model, new, unseen, reading)
        return predictions_table(request, new, self._pandas)

    def plot(
        self,
        kind: Literal["trace", "cv"] = "trace",
        *,
        ax: Axes | None = None,
        lang: Lang | None = None,
    ) -> Figure:
        """Draw the coefficients, or the cross-validated error, against the penalty.

        Args:
            kind: "trace" for the coefficients, or "cv" for the error.
            ax: the axes to draw on.
            lang: the language of the labels.

        Returns:
            A new matplotlib figure, or the one that holds `ax`.

        Example:
            >>> sw.lasso("MEDV ~ .", boston).plot("cv").savefig("error.png")
        """
        from slopewise.features.penalised.plot import plot_trace, plot_tuning

        check_choice("kind", kind, ("trace", "cv"))
        if kind == "cv":
            return plot_tuning(self._model, self._tuning(), chosen_language(lang), ax)
        return plot_trace(self._model, chosen_language(lang), ax)

    def summary(self, lang: Lang | None = None) -> PenalisedFit:
        """The table of coefficients, as the fit itself prints it.

        Args:
            lang: the language of the result.

        Returns:
            The same fit, in that language.

        Example:
            >>> text = str(sw.ridge("MEDV ~ RM", boston).summary("ko"))
        """
        return PenalisedFit(self._model, _pandas=self._pandas)

    def explain(self, lang: Lang | None = None) -> WorkedRidge:
        """A ridge fit with up to six predictors, worked by hand in steps that a calculator redoes.

        Args:
            lang: the language of the steps.

        Returns:
            The steps, from the means, deviations and correlations to the coefficients.

        Example:
            >>> steps = sw.ridge("MEDV ~ RM + LSTAT", boston, penalty=0.1).explain()
        """
        model = self._model
        varies = model.problem.units[-1] and model.problem.units[:-1].any()
        if model.method != "ridge":
            raise ModelError("penalised.error.no_formula")
        if not model.has_intercept or not varies:
            raise ModelError("penalised.error.not_worked")
        if (count := len(model.predictors)) > MOST_WORKED:
            raise LimitError("penalised.error.too_many_to_work", count=count, limit=MOST_WORKED)
        return WorkedRidge(self, _pandas=self._pandas)

    def save(self, path: PathLike, format: OutputFormat | None = None) -> None:
        """Write the model as JSON, which `slopewise.load` reads back, or its table as a document.

        Args:
            path: a .txt, .md, .tex, .html, .docx, .xlsx or .csv file gets the table. Any other,
                such as a .json file, gets the model.
            format: write the table in this format, whatever the suffix.

        Example:
            >>> sw.lasso("MEDV ~ RM + LSTAT", boston).save("lasso.json")
        """
        from slopewise.features.save.files import write_model

        suffix = Path(path).suffix.lower() if isinstance(path, str | os.PathLike) else ""
        if format is None and SUFFIXES.get(suffix) not in {*DOCUMENT_FORMATS} - {"json"}:
            write_model(self._model, path)
        else:
            super().save(path, format)

    if not TYPE_CHECKING:  # so that editors still flag a name that does not exist

        def __getattr__(self, name: str) -> Any:
            if name not in INFERENCE:
                return object.__getattribute__(self, name)
            error = NoStandardErrors("penalised.error.no_inference", name=name)
            error.lang = self.lang
            raise error

    def _tuning(self) -> Tuning:
        if self._model.tuning is None:
            raise ModelError("penalised.error.not_tuned")
        return self._model.tuning

    def _chosen_by(self, rule: Literal["min", "1se"]) -> float:
        model = self._model
        return float(model.path.penalties[model.tuning.place(rule)]) if model.tuning else np.nan

    def _coefficients(self, solutions: np.ndarray) -> dict[str, Any]:
        model = self._model
        per_sd = model.standardised(solutions)
        per_sd = np.insert(per_sd, 0, np.nan, axis=1) if model.has_intercept else per_sd
        return {
            "term": list(self.terms) * len(solutions),
            "estimate": model.coefficients(solutions).ravel(),
            "per_sd": per_sd.ravel(),
        }

    def _columns(self) -> dict[str, Any]:
        return self._coefficients(self._model.solution[None])

    def _contents(self) -> dict[str, Any]:
        names = "formula", "nobs", "penalty", "penalty_min", "penalty_1se", "l1_ratio"
        facts = {name: getattr(self, name) for name in (*names, "rsquared", "df_model")}
        return {"model": facts, "coefficients": self._rows()}

    def _notes(self) -> list[Note]:
        return list(notes_on_model(self._model))

    def _document(self) -> Document:
        from slopewise.features.penalised.document.summary import penalised_document

        return penalised_document(self._model, self._notes(), self.lang)


class WorkedRidge(Result):
    """The steps of a ridge fit, from `PenalisedFit.explain`. `tidy` has its coefficients."""

    _fit: PenalisedFit

    def _columns(self) -> dict[str, Any]:
        return self._fit._columns()

    def _notes(self) -> list[Note]:
        return self._fit._notes()

    def _document(self) -> Document:
        from slopewise.features.penalised.document.worked import worked_ridge

        return worked_ridge(self._fit._model, self._notes(), self.lang)


def model_of(fit: PenalisedFit) -> PenalisedModel:
    """For the entry points that are built on a fit."""
    return fit._model
