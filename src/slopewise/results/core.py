"""What every part of a Fit stands on: its estimate, its rows, and its numbers by name."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from slopewise.analysis.summary.notes import notes_of
from slopewise.analysis.summary.residuals import ResidualSums, RowValues, residual_sums, row_values
from slopewise.design.rows import Rows
from slopewise.errors import ModelError
from slopewise.inference.estimate import Estimate
from slopewise.present.language import word
from slopewise.results.labelled import Labelled
from slopewise.results.tables import table_of, vector_of

if TYPE_CHECKING:
    from slopewise.analysis.prediction.smearing import Smearing


def _by_term(name: str, doc: str) -> Any:
    return property(lambda fit: Labelled(getattr(fit.estimate, name), fit.terms), doc=doc)


def _number(name: str, kind: type, doc: str) -> Any:
    return property(lambda fit: kind(getattr(fit.estimate, name)), doc=doc)


@dataclass(frozen=True, eq=False, repr=False)
class FitCore:
    estimate: Estimate
    source: Rows | None = None  # absent from a model that was loaded or unpickled
    pandas: bool = False  # tables come back as pandas
    known_sums: ResidualSums | None = None  # from an earlier pass, or from a saved model
    known_errors: "Smearing | None" = None  # likewise, for undoing a transform of the response

    params = _by_term("params", "The coefficients; NaN for a dropped column.")
    bse = _by_term("bse", "Their standard errors, under the fit's covariance.")
    tvalues = _by_term("tvalues", "Each coefficient over its standard error.")
    pvalues = _by_term("pvalues", "Two-sided p-values of the t statistics.")
    nobs = _number("nobs", int, "Observations used, each counted as often as its frequency.")
    df_model = _number("df_model", int, "Coefficients estimated, less one for a constant.")
    df_resid = _number("df_resid", int, "Observations less coefficients estimated.")
    rsquared = _number("rsquared", float, "R²; uncentred if the model spans no constant.")
    rsquared_adj = _number("rsquared_adj", float, "R², adjusted for degrees of freedom.")
    sigma = _number("sigma", float, "The residual standard error, √MSE.")
    fvalue = _number("fvalue", float, "The overall F; a Wald test under a robust covariance.")
    f_pvalue = _number("f_pvalue", float, "The p-value of the overall F.")
    llf = _number("llf", float, "The normal log-likelihood.")
    aic = _number("aic", float, "Akaike's criterion, counting coefficients but not σ².")
    bic = _number("bic", float, "Schwarz's criterion, counting coefficients but not σ².")
    digits = _number("digits", float, "A cautious count of the digits that hold.")

    @property
    def formula(self) -> str:
        return str(self.estimate.plan.formula)

    @property
    def terms(self) -> tuple[str, ...]:
        """The coefficients' names."""
        return self.estimate.design.names

    @property
    def notes(self) -> list[str]:
        """What to know about this fit, in English. `summary(lang)` has them in any language."""
        return [str(word(note, "en")) for note in notes_of(self.estimate)]

    @property
    def rows(self) -> Rows:
        """The fitted rows, for whatever needs another pass over them."""
        if self.source is None:
            raise ModelError(
                "This needs the rows that the model was fitted on, and a model that was loaded, "
                "unpickled or updated does not have them. Fit it again from the data."
            )
        return self.source

    @property
    def resid(self) -> Any:
        """y − ŷ, for the rows that were fitted."""
        return vector_of("resid", self._row_values.residuals, self._index)

    @property
    def fittedvalues(self) -> Any:
        """ŷ with any offset, for the rows that were fitted."""
        return vector_of("fitted", self._row_values.fitted, self._index)

    @cached_property
    def residual_sums(self) -> ResidualSums | None:
        if self.source is None or self.known_sums is not None:
            return self.known_sums
        return residual_sums(self.estimate, self.source)

    @cached_property
    def smearing(self) -> "Smearing | None":
        """The residuals' distribution, if the response is a transform that calls for it."""
        return self._smearing(weighted=True)

    @cached_property
    def unit_smearing(self) -> "Smearing | None":
        """The same for new rows of weight 1, which a logarithm finds much more quickly."""
        return self._smearing(weighted=False)

    def _smearing(self, weighted: bool) -> "Smearing | None":
        from slopewise.analysis.prediction.inverse import inverse_of, is_curved
        from slopewise.analysis.prediction.original_scale import smearing_for

        if self.source is None or not is_curved(steps := inverse_of(self.estimate.plan) or ()):
            return self.known_errors
        return smearing_for(self.estimate, self.source, steps, weighted)

    @cached_property
    def _row_values(self) -> RowValues:
        return row_values(self.estimate, self.rows)

    @property
    def _index(self) -> Any:
        index, kept = self.rows.table.index, self._row_values.kept
        return index if index is None or kept.all() else index[kept]

    def cov_params(self) -> Labelled:
        """The coefficients' covariance matrix."""
        return Labelled(self.estimate.cov_params(), self.terms, self.terms)

    def conf_int(self, alpha: float = 0.05) -> Labelled:
        """A row for each term: the lower and upper ends of its 1 − alpha interval."""
        bounds = np.column_stack(self.estimate.conf_int(alpha))
        return Labelled(bounds, self.terms, ("lower", "upper"))

    def tidy(self, alpha: float = 0.05) -> Any:
        """A row for each term: estimate, standard error, t, p and confidence interval."""
        return table_of(self.tidy_columns(alpha), self.pandas)

    def glance(self) -> Any:
        """One row of statistics on the whole model."""
        return table_of(self.glance_columns(), self.pandas)

    def tidy_columns(self, alpha: float) -> dict[str, Any]:
        numbers = self.estimate.tidy_columns(alpha)
        return {"term": list(self.terms), **{name: each.copy() for name, each in numbers.items()}}

    def glance_columns(self) -> dict[str, Any]:
        return {name: np.array([value]) for name, value in self.estimate.glance_columns().items()}
