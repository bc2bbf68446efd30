"""The fitted model that users hold. Each method hands its question to one feature.

A feature is imported when it is first asked, which keeps start-up short.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from slopewise.arguments import chosen_language, public_methods
from slopewise.inference.fitted import Fitted
from slopewise.inference.notes import notes_of
from slopewise.inference.tidy import glance_columns, tidy_columns
from slopewise.language.catalogue import word
from slopewise.language.characters import visible
from slopewise.present.labelled import Labelled
from slopewise.present.tables import table_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from slopewise.features.anova.result import AnovaSummary
    from slopewise.features.diagnose.result import Diagnosis
    from slopewise.features.effects.result import Effects
    from slopewise.features.explain.result import Explanation
    from slopewise.features.hypothesis.result import HypothesisTest
    from slopewise.features.report.result import Report
    from slopewise.features.summary.result import Summary
    from slopewise.features.transform.result import Transforms
    from slopewise.features.validate.result import CrossValidation
    from slopewise.present.files import PathLike


def _by_term(name: str, doc: str) -> Any:
    return property(lambda fit: Labelled(getattr(fit._fitted.estimate, name), fit.terms), doc=doc)


def _number(name: str, kind: type, doc: str) -> Any:
    return property(lambda fit: kind(getattr(fit._fitted.estimate, name)), doc=doc)


@public_methods
@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A fitted linear model. It cannot be changed: methods return new objects."""

    _fitted: Fitted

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
        """The model's formula, written out."""
        return self._fitted.formula

    @property
    def terms(self) -> tuple[str, ...]:
        """The coefficients' names."""
        return self._fitted.estimate.design.names

    @property
    def notes(self) -> list[str]:
        """What to know about this fit. `summary(lang)` has them in any language."""
        return [str(word(note, chosen_language())) for note in notes_of(self._fitted.estimate)]

    @property
    def resid(self) -> Any:
        """y − ŷ, for the rows that were fitted."""
        from slopewise.features.augment.result import residuals_of

        return residuals_of(self._fitted)

    @property
    def fittedvalues(self) -> Any:
        """ŷ with any offset, for the rows that were fitted."""
        from slopewise.features.augment.result import fitted_values_of

        return fitted_values_of(self._fitted)

    def cov_params(self) -> Labelled:
        """The coefficients' covariance matrix."""
        return Labelled(self._fitted.estimate.cov_params(), self.terms, self.terms)

    def conf_int(self, alpha: float = 0.05) -> Labelled:
        """A row for each term: the lower and upper ends of its 1 − alpha interval."""
        bounds = np.column_stack(self._fitted.estimate.conf_int(alpha))
        return Labelled(bounds, self.terms, ("lower", "upper"))

    def tidy(self, alpha: float = 0.05, *, adjust: str = "none") -> Any:
        """A row for each term: estimate, standard error, t, p and confidence interval.

        Args:
            alpha: intervals cover 1 − alpha.
            adjust: "holm", "bh" (Benjamini-Hochberg) or "bonferroni" corrects the p-values for
                the number of rows. The intervals stay as they are.

        Returns:
            A table: pandas if the data was, and otherwise polars.

        Example:
            >>> table = sw.ols("MEDV ~ RM + CRIM", "examples/boston.csv").tidy(adjust="holm")
        """
        return table_of(tidy_columns(self._fitted.estimate, alpha, adjust), self._fitted.pandas)

    def glance(self) -> Any:
        """One row of statistics on the whole model."""
        return table_of(glance_columns(self._fitted.estimate), self._fitted.pandas)

    def summary(
        self,
        lang: str | None = None,
        *,
        alpha: float = 0.05,
        style: str = "standard",
        adjust: str = "none",
    ) -> Summary:
        """Coefficients, model statistics and notes. The "thesis" style has B, SE, β and VIF."""
        from slopewise.features.summary.result import summary_of

        return summary_of(self._fitted, alpha, style, chosen_language(lang), adjust)

    def with_vcov(
        self, vcov: str | None = None, *, lags: int | None = None, cluster: Any = None
    ) -> Fit:
        """The same fit under another covariance, without solving again. Options are as in `ols`.

        With none, the covariance is the classical one. Any other takes one pass over the rows.
        """
        from slopewise.features.ols.covariance import under_covariance

        return Fit(under_covariance(self._fitted, vcov, lags, cluster))

    def test(
        self,
        hypothesis: str | Sequence[str] | None = None,
        alpha: float = 0.05,
        *,
        terms: str | Sequence[str] | None = None,
        lang: str | None = None,
    ) -> HypothesisTest:
        """Test a hypothesis about the coefficients, under the fit's covariance.

        Args:
            hypothesis: restrictions such as "x = 1" or "a = 0, b = c". With "x > 1" or "x < 1",
                the text is the alternative. One that is not linear, such as "a / b = 1", is
                tested by the delta method.
            alpha: the level of the test. Intervals cover 1 − alpha.
            terms: in place of a hypothesis, terms of the formula whose coefficients are all zero.
            lang: the language in which the result prints.

        Returns:
            The statistic, its p-value, and each restriction's estimate and interval.

        Example:
            >>> fit = sw.ols("MEDV ~ RM + C(RAD)", "examples/boston.csv")
            >>> test = fit.test(terms="RAD")
        """
        from slopewise.features.hypothesis.result import hypothesis_test

        return hypothesis_test(self._fitted, hypothesis, terms, alpha, chosen_language(lang))

    def anova(self, type: int | None = None) -> Any:
        """Regression, residual and total; or by type 1, 2 or 3, each term and the residual."""
        return self.anova_summary(type).tidy()

    def anova_summary(self, type: int | None = None, *, lang: str | None = None) -> AnovaSummary:
        """The table of `anova` to print or export, with partial η² and notes."""
        from slopewise.features.anova.result import anova_of

        return anova_of(self._fitted, type, chosen_language(lang))

    def effect_sizes(self, type: int = 2) -> Any:
        """Standardised coefficients, partial correlations, and partial η² by an ANOVA's type."""
        from slopewise.features.anova.result import effect_sizes_of

        return effect_sizes_of(self._fitted, type)

    def predict(
        self,
        new: Any = None,
        interval: str = "confidence",
        level: float = 0.95,
        *,
        scale: str = "model",
        weights: Any = None,
        **reading: Any,
    ) -> Any:
        """A row for each row of `new`: fitted, std_error, lower, upper and extrapolates.

        Args:
            new: a frame, a dict, a path, or an array for a fit made from arrays. By default, the
                data that was fitted.
            interval: "confidence" for the mean, or "prediction" for one new observation.
            level: the probability that the interval covers.
            scale: "original" undoes a transform of the response, such as log(y).
            weights: the new rows' analytic weights: a number, a column's name or a vector. By
                default, the fit's column of weights if `new` has it.
            reading: options for a file, as `read` takes them.

        Notes, such as that some rows are not estimable, come as a UserWarning.
        """
        from slopewise.features.predict.request import request_for
        from slopewise.features.predict.result import predictions_table

        request = request_for(self._fitted, new, interval, level, scale, weights, reading)
        return predictions_table(request, new, self._fitted.pandas)

    def slopes(
        self,
        variables: str | Sequence[str] | None = None,
        *,
        at: Mapping[str, Any] | None = None,
        by: str | Sequence[str] | None = None,
        weighted: bool = False,
        alpha: float = 0.05,
        lang: str | None = None,
    ) -> Effects:
        """How much the fit changes for a unit of each variable, on average over the fitted rows.

        Args:
            variables: columns of the data; by default, all. A factor's levels are compared with
                its base level.
            at: values to give some columns in every row, such as {"age": [30, 50]}.
            by: a factor, to average within each of its levels; or a numeric column, to set it to
                its mean and to one standard deviation either side, or to its values if it has two.
            weighted: count each row by its weight, as survey weights call for.
        """
        from slopewise.features.effects.result import slopes_of

        return slopes_of(self._fitted, variables, at, by, weighted, alpha, chosen_language(lang))

    def means(
        self,
        variables: str | Sequence[str] | None = None,
        *,
        at: Mapping[str, Any] | None = None,
        others: str = "balanced",
        weighted: bool = False,
        alpha: float = 0.05,
        lang: str | None = None,
    ) -> Effects:
        """The fitted mean at each combination of some variables, adjusted for the others.

        Args:
            variables: columns of the data. A numeric one takes values across its range.
            at: chosen values for any columns, such as {"age": [30, 50]}.
            others: "balanced" holds other numbers at their means and weighs the levels of other
                factors equally; "observed" averages over the fitted rows as they are.
            weighted: count each row by its weight, in those means and averages.
        """
        from slopewise.features.effects.result import means_of

        return means_of(self._fitted, variables, at, others, weighted, alpha, chosen_language(lang))

    def diagnose(self, lang: str | None = None, *, alpha: float = 0.05) -> Diagnosis:
        """Check the model's assumptions. Each finding has a number, a verdict and what to try.

        A test that rejects at `alpha` is never "ok". A "warning" needs far stronger evidence.
        """
        from slopewise.features.diagnose.result import diagnosis_of

        return diagnosis_of(self._fitted, alpha, chosen_language(lang))

    def augment(self, *, dfbetas: bool = False) -> Any:
        """For each row fitted: its fitted value, residuals, leverage, Cook's distance and DFFITS.

        `row` is the pandas index label, or else the row's number, from 1. With `dfbetas`, each
        coefficient adds a column `dfbetas_<term>`.
        """
        from slopewise.features.augment.result import augmented_table

        return augmented_table(self._fitted, dfbetas)

    def transforms(
        self, predictor: str | None = None, *, lang: str | None = None
    ) -> Transforms[Fit]:
        """Rank powers of the response and of one predictor at a time, as formulas to paste."""
        from slopewise.features.transform.result import transforms_of

        return transforms_of(self._fitted, predictor, Fit, chosen_language(lang))

    def cross_validate(
        self, folds: int | None = None, *, seed: int = 0, lang: str | None = None
    ) -> CrossValidation:
        """Leave-one-out error (PRESS, predicted R²), and k-fold error: ten folds by default."""
        from slopewise.features.validate.result import cross_validation_of

        return cross_validation_of(self._fitted, folds, seed, chosen_language(lang))

    def explain(
        self,
        lang: str | None = None,
        *,
        null: float = 0,
        alternative: str = "two-sided",
        alpha: float = 0.05,
        at: Any = None,
        term: str | None = None,
    ) -> Explanation:
        """The fit worked by hand, step by step, and checked by a second computation.

        Args:
            null: the coefficient's value under the null hypothesis.
            alternative: "two-sided", "greater" or "less".
            alpha: the level of the tests. Intervals cover 1 − alpha.
            at: where to predict: the only predictor's value, or a dict of values by column, in
                the data's own units. Whatever it leaves out comes from an observed row.
            term: the coefficient to test. By default, the first after the constant.
        """
        from slopewise.features.explain.result import Question, explanation_of

        question = Question(null, alternative, alpha, at, term)
        return explanation_of(self._fitted, question, chosen_language(lang))

    def plot(
        self,
        kind: str = "scatter",
        *,
        ax: Axes | None = None,
        lang: str | None = None,
        **options: Any,
    ) -> Figure:
        """A matplotlib figure: a new one, or the one that holds `ax`.

        The kinds, and the options that each takes:

            scatter, coefficients       term, alpha
            deviations, contour         term
            t                           term, null, alternative, alpha
            residuals, qq, scale_location, leverage, and diagnostics for all four
            added_variable, component_residual, matrix      term
        """
        from slopewise.features.plots.result import plot_of

        return plot_of(self._fitted, kind, options, ax, chosen_language(lang))

    def report(
        self,
        path: PathLike | None = None,
        lang: str | None = None,
        *,
        alpha: float = 0.05,
        at: Any = None,
        derivation: bool = True,
    ) -> Report:
        """The findings in words, then the plots, tables, assumptions and derivation.

        Args:
            path: a file to write as well: .html, .md, .tex or .docx.
            alpha: the level of tests; intervals cover 1 − alpha.
            at: where to predict: the only predictor's value, or values by name, as {"RM": 7}.
            derivation: whether to end with the worked solution.
        """
        from slopewise.features.report.result import report_of

        return report_of(self._fitted, path, chosen_language(lang), alpha, at, derivation)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, without its rows. `slopewise.load` reads it back."""
        from slopewise.features.save.result import save

        save(self._fitted, path)

    def update(
        self,
        new: Any = None,
        *,
        x: Any = None,
        y: Any = None,
        weights: Any = None,
        frequencies: Any = None,
        client: Any = None,
        **reading: Any,
    ) -> Fit:
        """The fit to the old rows and some new ones. The old rows are not needed.

        The arguments are as in `ols`. Weights and frequencies are by default the columns that the
        fit used. The result has no rows of its own, like a loaded model.
        """
        from slopewise.features.save.result import updated

        roles = {"weights": weights, "frequencies": frequencies}
        return Fit(updated(self._fitted, new, x, y, roles, client, reading))

    def __reduce__(self) -> tuple[Any, ...]:
        from slopewise.features.save.result import without_rows

        return Fit, (without_rows(self._fitted),)

    def __copy__(self) -> Fit:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Fit:
        """Nothing in a fit can change, so a copy shares it all, rows included."""
        return self

    def __repr__(self) -> str:
        return (
            f"<Fit {visible(self.formula)}: {self.nobs:,} observations, R² = {self.rsquared:.4g}>"
        )

    def __str__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().to_html(fragment=True)


def fitted_of(fit: Fit) -> Fitted:
    """What a fit holds, for the functions and commands that take one."""
    return fit._fitted
