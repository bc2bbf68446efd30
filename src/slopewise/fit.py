"""The fitted model that users hold. Each method hands its question to one feature.

A feature is imported when it is first asked, which keeps start-up short. A method's `lang` is not
passed on, since `arguments.public` makes it the language of the whole call.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np

from slopewise.arguments import Public, asked_language, chosen_language
from slopewise.inference.fitted import Fitted
from slopewise.inference.notes import notes_of
from slopewise.inference.tidy import glance_columns, tidy_columns
from slopewise.language.catalogue import word
from slopewise.language.characters import visible
from slopewise.present.labelled import Labelled
from slopewise.present.tables import table_of
from slopewise.typing import (
    Adjustment,
    Axes,
    ColumnLike,
    ColumnsLike,
    DaskClient,
    DataFrame,
    DataOptions,
    Figure,
    Lang,
    MatrixLike,
    NewData,
    PathLike,
    PlotKind,
    PlotOptions,
    Series,
    Settable,
    TableOptions,
    TableStyle,
    Tail,
    Topic,
    Unseen,
    Value,
    Vcov,
    VectorLike,
)

if TYPE_CHECKING:
    from slopewise.features.anova.result import AnovaSummary
    from slopewise.features.calibrate.result import Calibration
    from slopewise.features.diagnose.result import Diagnosis
    from slopewise.features.effects.result import Effects
    from slopewise.features.explain.result import Explanation
    from slopewise.features.first_stage.result import FirstStage
    from slopewise.features.hypothesis.result import HypothesisTest
    from slopewise.features.johnson_neyman.result import JohnsonNeyman
    from slopewise.features.report.result import Report
    from slopewise.features.summary.result import Summary
    from slopewise.features.topics.result import WorkedTopic
    from slopewise.features.transform.result import Transforms
    from slopewise.features.validate.result import CrossValidation


class Fit(Public):
    """A fitted linear model. It cannot be changed: methods return new objects.

    An undefined statistic is NaN, and `notes` says why.
    """

    _fitted: Fitted
    lang: Lang | None = field(default_factory=asked_language)  # of whatever is given no `lang=`

    @property
    def params(self) -> Labelled:
        """The coefficients; NaN for a dropped column."""
        return Labelled(self._fitted.estimate.params, self.terms)

    @property
    def bse(self) -> Labelled:
        """Their standard errors, under the fit's covariance."""
        return Labelled(self._fitted.estimate.bse, self.terms)

    @property
    def tvalues(self) -> Labelled:
        """Each coefficient over its standard error."""
        return Labelled(self._fitted.estimate.tvalues, self.terms)

    @property
    def pvalues(self) -> Labelled:
        """Two-sided p-values of the t statistics."""
        return Labelled(self._fitted.estimate.pvalues, self.terms)

    @property
    def nobs(self) -> int:
        """Observations used, each counted as often as its frequency."""
        return int(self._fitted.estimate.nobs)

    @property
    def df_model(self) -> int:
        """Coefficients estimated, less one for a constant."""
        return int(self._fitted.estimate.df_model)

    @property
    def df_resid(self) -> int:
        """Observations less coefficients estimated."""
        return int(self._fitted.estimate.df_resid)

    @property
    def rsquared(self) -> float:
        """R²; uncentred if the model spans no constant."""
        return float(self._fitted.estimate.rsquared)

    @property
    def rsquared_adj(self) -> float:
        """R², adjusted for degrees of freedom."""
        return float(self._fitted.estimate.rsquared_adj)

    @property
    def rho(self) -> float:
        """The errors' autocorrelation, in a fit with errors="AR1"."""
        from slopewise.estimators.prais_winsten import rho_of

        return rho_of(self._fitted.estimate)

    @property
    def rsquared_within(self) -> float:
        """R² for the variation that is left once the absorbed effects are taken off."""
        from slopewise.features.fixed_effects.result import absorbed_estimate

        return float(absorbed_estimate(self._fitted.estimate, "rsquared_within").rsquared_within)

    @property
    def sigma(self) -> float:
        """The residual standard error, √MSE."""
        return float(self._fitted.estimate.sigma)

    @property
    def fvalue(self) -> float:
        """The overall F; a Wald test under a robust covariance."""
        return float(self._fitted.estimate.fvalue)

    @property
    def f_pvalue(self) -> float:
        """The p-value of the overall F."""
        return float(self._fitted.estimate.f_pvalue)

    @property
    def llf(self) -> float:
        """The normal log-likelihood."""
        return float(self._fitted.estimate.llf)

    @property
    def aic(self) -> float:
        """Akaike's criterion, counting coefficients but not σ²."""
        return float(self._fitted.estimate.aic)

    @property
    def bic(self) -> float:
        """Schwarz's criterion, counting coefficients but not σ²."""
        return float(self._fitted.estimate.bic)

    @property
    def digits(self) -> float:
        """A cautious count of the digits that hold."""
        return float(self._fitted.estimate.digits)

    @property
    def formula(self) -> str:
        """The model's formula, written out."""
        return self._fitted.formula

    @property
    def terms(self) -> tuple[str, ...]:
        """The coefficients' names."""
        return self._fitted.estimate.names

    @property
    def notes(self) -> list[str]:
        """What to know about this fit. `summary(lang)` has them in any language."""
        return [str(word(note, chosen_language())) for note in notes_of(self._fitted.completed)]

    @property
    def resid(self) -> Series:
        """y − ŷ, for the rows that were fitted."""
        from slopewise.features.augment.result import residuals_of

        return residuals_of(self._fitted)

    @property
    def fittedvalues(self) -> Series:
        """ŷ with any offset, for the rows that were fitted."""
        from slopewise.features.augment.result import fitted_values_of

        return fitted_values_of(self._fitted)

    def cov_params(self) -> Labelled:
        """The coefficients' covariance matrix, under the fit's `vcov`.

        Returns:
            A row and a column for each term.

        Example:
            >>> print(fit.cov_params()["RM", "RM"].round(4))
            0.1975
        """
        return Labelled(self._fitted.estimate.cov_params(), self.terms, self.terms)

    def conf_int(self, alpha: float = 0.05) -> Labelled:
        """The coefficients' confidence intervals.

        Args:
            alpha: intervals cover 1 − alpha.

        Returns:
            A row for each term, with its lower and upper ends.

        Example:
            >>> fit.conf_int(0.01)["RM"].round(2).tolist()
            [3.95, 6.24]
        """
        bounds = np.column_stack(self._fitted.estimate.conf_int(alpha))
        return Labelled(bounds, self.terms, ("lower", "upper"))

    def tidy(self, alpha: float = 0.05, *, adjust: Adjustment = "none") -> DataFrame:
        """The coefficients as a table.

        Args:
            alpha: intervals cover 1 − alpha.
            adjust: "holm", "bh" (Benjamini-Hochberg) or "bonferroni" corrects the p-values for the
                number of rows. The intervals stay as they are.

        Returns:
            A row for each term: term, estimate, std_error, statistic, p_value, conf_low, conf_high.

        Example:
            >>> fit.tidy()["term"].to_list()
            ['const', 'RM', 'LSTAT']
        """
        return table_of(tidy_columns(self._fitted.estimate, alpha, adjust), self._fitted.pandas)

    def glance(self) -> DataFrame:
        """The statistics of the whole model as a table.

        Returns:
            One row, whose columns are named as the attributes are.

        Example:
            >>> fit.glance()["nobs"].item()
            506
        """
        return table_of(glance_columns(self._fitted.estimate), self._fitted.pandas)

    def summary(
        self,
        lang: Lang | None = None,
        *,
        alpha: float = 0.05,
        style: TableStyle = "standard",
        adjust: Adjustment = "none",
        **layout: Unpack[TableOptions],
    ) -> Summary:
        """Coefficients, model statistics and notes.

        Args:
            lang: the language of the result.
            alpha: intervals cover 1 − alpha.
            style: "thesis" is one table of B, SE, β, t, p, tolerance and VIF, and a paragraph.
            adjust: corrects the p-values, as in `tidy`.
            layout: for the thesis style, `keep`, `drop`, `labels` and the rest, as in `compare`.

        Returns:
            The summary, to print or to export.

        Example:
            >>> fit.summary("ko", style="thesis").save("table.html")
        """
        from slopewise.features.summary.result import summary_of

        return summary_of(self._fitted, alpha, style, adjust, layout)

    def with_vcov(
        self,
        vcov: Vcov | None = None,
        *,
        lags: int | None = None,
        cluster: ColumnsLike | None = None,
    ) -> Fit:
        """Change the covariance without solving again. A robust one takes a pass over the rows.

        Args:
            vcov, lags, cluster: as in `ols`. With none of them, the covariance is the classical
                one.

        Returns:
            The same fit under that covariance.

        Example:
            >>> print(fit.with_vcov("HC3").bse["RM"].round(4))
            0.7939
        """
        from slopewise.features.ols.covariance import under_covariance

        return Fit(under_covariance(self._fitted, vcov, lags, cluster))

    def test(
        self,
        hypothesis: str | Sequence[str] | None = None,
        alpha: float = 0.05,
        *,
        terms: str | Sequence[str] | None = None,
        bootstrap: int | None = None,
        seed: int = 0,
        lang: Lang | None = None,
    ) -> HypothesisTest:
        """Test a hypothesis about the coefficients, under the fit's covariance.

        Args:
            hypothesis: restrictions such as "x = 1" or "a = 0, b = c". With "x > 1" or "x < 1", the
                text is the alternative. One that is not linear, such as "a / b = 1", is tested by
                the delta method.
            alpha: the level of the test. Intervals cover 1 − alpha.
            terms: in place of a hypothesis, terms of the formula whose coefficients are all zero.
            bootstrap: a number of draws, such as 9999, for the wild bootstrap by the fit's
                clusters. The p-value and the interval then come from those.
            seed: decides the draws.
            lang: the language in which the result prints.

        Returns:
            A t test of one restriction, or an F test of several.

        Example:
            >>> round(fit.test("RM = 5").p_value, 3)
            0.831
        """
        from slopewise.features.hypothesis.result import hypothesis_test

        return hypothesis_test(self._fitted, hypothesis, terms, alpha, bootstrap, seed)

    def anova(self, type: Literal[1, 2, 3] | None = None) -> DataFrame:
        """The analysis of variance, as a table.

        Args:
            type: 1 takes the terms in order, 2 takes each after those that do not contain it, and 3
                takes each after all the others.

        Returns:
            Rows for the regression, residual and total; or with a type, for each term and the
            residual.

        Example:
            >>> fit.anova(2)["df"].to_list()
            [1, 1, 503]
        """
        return self.anova_summary(type).tidy()

    def anova_summary(
        self, type: Literal[1, 2, 3] | None = None, *, lang: Lang | None = None
    ) -> AnovaSummary:
        """The table of `anova`, with partial η² and notes.

        Args:
            type: as in `anova`.
            lang: the language of the result.

        Returns:
            The analysis, to print or to export.

        Example:
            >>> fit.anova_summary(2).save("anova.md")
        """
        from slopewise.features.anova.result import anova_of

        return anova_of(self._fitted, type)

    def effect_sizes(self, type: Literal[1, 2, 3] = 2) -> DataFrame:
        """How large each effect is, on scales that have no units.

        Args:
            type: the type of `anova` that partial η² comes from.

        Returns:
            A table of standardised coefficients, partial correlations and partial η².

        Example:
            >>> fit.effect_sizes()["partial_eta_sq"].round(2).to_list()
            [0.21, 0.3]
        """
        from slopewise.features.anova.result import effect_sizes_of

        return effect_sizes_of(self._fitted, type)

    def predict(
        self,
        new: NewData | None = None,
        interval: Literal["confidence", "prediction"] = "confidence",
        level: float = 0.95,
        *,
        scale: Literal["model", "original"] = "model",
        weights: float | ColumnLike | None = None,
        unseen: Unseen = "error",
        **reading: Unpack[DataOptions],
    ) -> DataFrame:
        """Predict, with intervals. A note, such as that a row is not estimable, is a warning.

        Args:
            new: a frame, a dict, a path, or an array for a fit made from arrays. By default, the
                data that was fitted.
            interval: "confidence" for the mean, or "prediction" for one new observation.
            level: the probability that the interval covers.
            scale: "original" undoes a transform of the response, such as log(y).
            weights: the new rows' analytic weights: a number, a column's name or a vector. By
                default, the fit's column of weights if `new` has it.
            unseen: "missing" gives NaN for a new row with a level that was not fitted.
            reading: options for a file, as `read` takes them.

        Returns:
            A row for each row of `new`: fitted, std_error, lower, upper and extrapolates.
            With absorbed effects, whose own errors are not estimated, the middle three are NaN.

        Example:
            >>> fit.predict({"RM": [6, 7], "LSTAT": 10})["fitted"].round(1).to_list()
            [22.8, 27.9]
        """
        from slopewise.features.predict.request import request_for
        from slopewise.features.predict.result import predictions_table

        request = request_for(self._fitted, new, interval, level, scale, weights, unseen, reading)
        return predictions_table(request, new, self._fitted.pandas)

    def calibrate(
        self,
        y: float | VectorLike,
        level: float = 0.95,
        *,
        new_weight: float | None = None,
        lang: Lang | None = None,
    ) -> Calibration:
        """Estimate the one predictor from a new response, by inverting the prediction band.

        Args:
            y: a new observation in the data's own units, or several that are read one by one.
            level: the probability that the interval covers.
            new_weight: the new observation's weight, which a weighted fit needs.
            lang: the language of the result.

        Returns:
            The `estimate`, with `conf_low` and `conf_high`.

        Example:
            >>> round(sw.ols("MEDV ~ RM", boston).calibrate(25).estimate, 2)
            6.56
        """
        from slopewise.features.calibrate.result import calibration_of

        return calibration_of(self._fitted, y, level, new_weight)

    def slopes(
        self,
        variables: str | Sequence[str] | None = None,
        *,
        at: Settable | None = None,
        by: str | Sequence[str] | None = None,
        weighted: bool = False,
        alpha: float = 0.05,
        lang: Lang | None = None,
    ) -> Effects:
        """How much the fit changes for a unit of each variable, on average over the fitted rows.

        Args:
            variables: columns of the data; by default, all. A factor's levels are compared with its
                base level.
            at: values to give some columns in every row, such as {"age": [30, 50]}.
            by: a factor, to average within each of its levels; or a numeric column, to set it to
                its mean and to one standard deviation either side, or to its values if it has two.
            weighted: count each row by its weight, as survey weights call for.
            alpha: intervals cover 1 − alpha.
            lang: the language of the result.

        Returns:
            The average slopes, with tests and intervals.

        Example:
            >>> fit.slopes("RM").tidy()["estimate"].round(2).to_list()
            [5.09]
        """
        from slopewise.features.effects.result import slopes_of

        return slopes_of(self._fitted, variables, at, by, weighted, alpha)

    def means(
        self,
        variables: str | Sequence[str] | None = None,
        *,
        at: Settable | None = None,
        others: Literal["balanced", "observed"] = "balanced",
        scale: Literal["model", "original"] = "model",
        weighted: bool = False,
        alpha: float = 0.05,
        lang: Lang | None = None,
    ) -> Effects:
        """The fitted mean at each combination of some variables, adjusted for the others.

        Args:
            variables: columns of the data. A numeric one takes values across its range.
            at: chosen values for any columns, such as {"age": [30, 50]}.
            others: "balanced" holds other numbers at their means and weighs the levels of other
                factors equally; "observed" averages over the fitted rows as they are.
            scale: "original" undoes a transform of the response, as in `predict`.
            weighted: count each row by its weight, in those means and averages.
            alpha: intervals cover 1 − alpha.
            lang: the language of the result.

        Returns:
            The adjusted means, with intervals. Their `pairs()` compares them.

        Example:
            >>> fit.means(at={"RM": [6, 7]}).tidy()["estimate"].round(1).to_list()
            [21.1, 26.2]
        """
        from slopewise.features.effects.result import means_of

        return means_of(self._fitted, variables, at, others, scale, weighted, alpha)

    def johnson_neyman(
        self,
        variable: str,
        by: str,
        *,
        weighted: bool = False,
        alpha: float = 0.05,
        lang: Lang | None = None,
    ) -> JohnsonNeyman:
        """Find where along a moderator a slope is significant, under the fit's covariance.

        Args:
            variable: the column whose slope is moderated: a number, or a factor of two levels.
            by: the numeric moderator. Bounds are in its own units, even if the formula centres it.
            weighted: count each row by its weight, as in `slopes`.
            alpha: the level of the tests. Intervals cover 1 − alpha.
            lang: the language of the result.

        Returns:
            The `bounds`, the simple slopes at the moderator's mean and ± 1 SD, and their `plot`.

        Example:
            >>> regions = sw.ols("MEDV ~ RM * LSTAT", boston).johnson_neyman("RM", by="LSTAT")
            >>> [round(bound, 1) for bound in regions.bounds]
            [18.1, 22.4]
        """
        from slopewise.features.johnson_neyman.result import johnson_neyman_of

        return johnson_neyman_of(self._fitted, variable, by, weighted, alpha)

    def diagnose(
        self, lang: Lang | None = None, *, alpha: float = 0.05, order: int = 1
    ) -> Diagnosis:
        """Check the model's assumptions.

        Args:
            lang: the language of the result.
            alpha: a test that rejects at this level is never "ok". A "warning" needs far stronger
                evidence.
            order: how many lags Breusch-Godfrey tests at once.

        Returns:
            The findings, each with a number, a verdict and what to try.

        Example:
            >>> "normality" in fit.diagnose().tidy()["assumption"]
            True
        """
        from slopewise.features.diagnose.result import diagnosis_of

        return diagnosis_of(self._fitted, alpha, order)

    def fixed_effects(self) -> DataFrame:
        """Recover the effects that the formula absorbs after `|`.

        The first effect carries the constant. In each later one, the first level of each connected
        set is zero. A fitted value is the row's terms plus its levels' estimates.

        Returns:
            A row for each level that was fitted: effect, level (as text) and estimate.

        Example:
            >>> towns = sw.ols("MEDV ~ RM | RAD", "examples/boston.csv")
            >>> towns.fixed_effects()["level"].to_list()
            ['1', '2', '3', '4', '5', '6', '7', '8', '24']
        """
        from slopewise.features.fixed_effects.result import fixed_effects_table

        return fixed_effects_table(self._fitted)

    def augment(self, *, dfbetas: bool = False) -> DataFrame:
        """Measure the influence of each row that was fitted.

        Args:
            dfbetas: whether to add a column `dfbetas_<term>` for each coefficient.

        Returns:
            A row for each: its fitted value, residuals, leverage, Cook's distance and DFFITS. `row`
            is the pandas index label, or else the row's number, from 1.

        Example:
            >>> round(fit.augment()["leverage"].max(), 3)
            0.063
        """
        from slopewise.features.augment.result import augmented_table

        return augmented_table(self._fitted, dfbetas)

    def transforms(
        self, predictor: str | None = None, *, lang: Lang | None = None
    ) -> Transforms[Fit]:
        """Rank powers of the response and of one predictor at a time.

        Args:
            predictor: the one predictor whose powers to try. By default, each is tried in turn.
            lang: the language of the result.

        Returns:
            The candidates, best first, as formulas to paste.

        Example:
            >>> fit.transforms("LSTAT").formula
            'sqrt(MEDV) ~ RM + log(LSTAT)'
        """
        from slopewise.features.transform.result import transforms_of

        return transforms_of(self._fitted, predictor, Fit)

    def first_stage(self, *, alpha: float = 0.05, lang: Lang | None = None) -> FirstStage:
        """Show the first stage of a fit with instruments, and test the instruments.

        Args:
            alpha: the level of the tests. Intervals and the Anderson-Rubin set cover 1 − alpha.
            lang: the language of the result.

        Returns:
            Each first stage's coefficients, the strength of the instruments, the Wu-Hausman and
            Sargan tests, and the Anderson-Rubin set, all under the fit's covariance.

        Example:
            >>> demand = sw.ols("log(packs) ~ 1 | log(price) ~ excise", "examples/cigarettes.csv")
            >>> demand.first_stage().tidy()["check"].to_list()
            ['first_stage_f', 'partial_rsquared', 'wu_hausman', 'sargan', 'anderson_rubin']
        """
        from slopewise.features.first_stage.result import first_stage_of

        return first_stage_of(self._fitted, alpha)

    def cross_validate(
        self,
        folds: int | None = None,
        *,
        seed: int = 0,
        by: ColumnLike | None = None,
        forward: ColumnLike | None = None,
        new: NewData | None = None,
        lang: Lang | None = None,
        **reading: Unpack[DataOptions],
    ) -> CrossValidation:
        """Estimate the error in predicting rows that the model has not seen.

        Args:
            folds: how many parts to split the rows into; ten by default.
            seed: fixes which rows fall in each part.
            by: labels of groups, which stay whole in their folds. A column's name or a vector.
            forward: the rows' times, so that each fold is predicted from earlier rows alone. A
                column's name or a vector.
            new: rows with a response, on which to score the model in place of folds.
            lang: the language of the result.
            reading: for the `new` rows, as `predict` takes them.

        Returns:
            The leave-one-out error (PRESS and predicted R²) and the k-fold error.

        Example:
            >>> round(fit.cross_validate(5).rsquared_pred, 3)
            0.63
        """
        from slopewise.features.validate.result import cross_validation_of

        return cross_validation_of(self._fitted, folds, seed, by, forward, new, reading)

    def explain(
        self,
        lang: Lang | None = None,
        *,
        null: float = 0,
        alternative: Tail | None = None,
        alpha: float = 0.05,
        at: Value | Mapping[str, Value] | None = None,
        term: str | Sequence[str] | None = None,
        topic: Topic | None = None,
    ) -> Explanation | WorkedTopic:
        """The fit worked by hand, step by step, and checked by a second computation.

        Args:
            lang: the language of the result.
            null: the coefficient's value under the null hypothesis.
            alternative: "two-sided" (the default), "greater" or "less". For "durbin_watson" it is
                about the autocorrelation, and is "greater" by default.
            alpha: the level of the tests. Intervals cover 1 − alpha.
            at: where to predict: the only predictor's value, or a dict of values by column, in the
                data's own units. Whatever it leaves out comes from an observed row.
            term: the coefficient to test. By default, the first after the constant. For
                "partial_f", the terms to leave out; for "vif", the predictor to work in full.
            topic: one topic to work in place of the whole fit.

        Returns:
            The worked solution, to print or to export.

        Example:
            >>> fit.explain(null=5, at={"RM": 7}).save("steps.html")
            >>> fit.explain(topic="vif").tidy()["vif"].round(2).to_list()
            [1.6, 1.6]
        """
        from slopewise.features.explain.result import explanation_of

        asked = {"null": null, "alternative": alternative, "at": at, "term": term}
        return explanation_of(self._fitted, topic, alpha, asked)

    def plot(
        self,
        kind: PlotKind = "scatter",
        *,
        ax: Axes | None = None,
        lang: Lang | None = None,
        **options: Unpack[PlotOptions],
    ) -> Figure:
        """Draw one of the fit's plots.

        Args:
            kind: which plot. "diagnostics" has "residuals", "qq", "scale_location" and "leverage"
                together.
            ax: the axes to draw on.
            lang: the language of the labels.
            options: `term` chooses what to draw, in all but the diagnostic plots. "scatter",
                "coefficients", "event" and "t" take `alpha`, and "t" also takes
                `null` and `alternative`.

        Returns:
            A new matplotlib figure, or the one that holds `ax`.

        Example:
            >>> fit.plot("scatter", term="RM").savefig("rooms.png")
        """
        from slopewise.features.plots.result import plot_of

        return plot_of(self._fitted, kind, options, ax)

    def report(
        self,
        path: PathLike | None = None,
        lang: Lang | None = None,
        *,
        alpha: float = 0.05,
        at: Value | Mapping[str, Value] | None = None,
        derivation: bool = True,
    ) -> Report:
        """The findings in words, then the plots, tables, assumptions and derivation.

        Args:
            path: a file to write as well: .html, .md, .tex or .docx.
            lang: the language of the result.
            alpha: the level of tests; intervals cover 1 − alpha.
            at: where to predict: the only predictor's value, or values by name, as {"RM": 7}.
            derivation: whether to end with the worked solution.

        Returns:
            The report, to show or to export.

        Example:
            >>> report = fit.report("report.html", at={"RM": 7})
        """
        from slopewise.features.report.result import report_of

        return report_of(self._fitted, path, chosen_language(), alpha, at, derivation)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, without its rows. `slopewise.load` reads it back.

        Args:
            path: the file to write.

        Example:
            >>> fit.save("model.json")
        """
        from slopewise.features.save.result import save

        save(self._fitted, path)

    def update(
        self,
        new: NewData | None = None,
        *,
        x: MatrixLike | None = None,
        y: VectorLike | None = None,
        weights: ColumnLike | None = None,
        frequencies: ColumnLike | None = None,
        client: DaskClient | None = None,
        **reading: Unpack[DataOptions],
    ) -> Fit:
        """Add rows to the fit. The old rows are not needed.

        Args:
            new: the new rows, with their responses.
            x, y: arrays in place of `new`.
            weights, frequencies: as in `ols`. By default, the columns that the fit used.
            client: a Dask cluster whose workers read the data.
            reading: options for a file, as `read` takes them.

        Returns:
            The fit to the old rows and the new. Like a loaded model, it has no rows of its own.

        Example:
            >>> fit.update({"MEDV": [30], "RM": [7], "LSTAT": [5]}).nobs
            507
        """
        from slopewise.features.save.result import updated

        roles = {"weights": weights, "frequencies": frequencies}
        return Fit(updated(self._fitted, new, x, y, roles, client, reading))

    def __reduce__(self) -> tuple[Any, ...]:
        from slopewise.features.save.result import without_rows

        return Fit, (without_rows(self._fitted), self.lang)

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
