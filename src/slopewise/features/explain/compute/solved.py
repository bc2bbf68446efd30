"""The engine's side of a worked solution: every number that a step shows."""

from decimal import Decimal
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from slopewise.design.block import make_block
from slopewise.features.explain.compute.columns import dense, kept_coding, plain_rows
from slopewise.features.explain.compute.point import Point, PointValues
from slopewise.features.explain.compute.question import Question
from slopewise.features.explain.compute.sample import ShownRows
from slopewise.features.explain.compute.sums import ROUNDING, WorkedSums, decimal, unless_noise
from slopewise.formula.terms import Name, columns_in
from slopewise.inference.estimate import Estimate
from slopewise.inference.hypotheses import coefficient_test
from slopewise.inference.prediction.inverse import inverse_of, is_curved, turned_back
from slopewise.inference.prediction.predictor import Predictor
from slopewise.inference.statistics import f_critical, f_tail, t_critical
from slopewise.numerics.lanes import Floats


class WorkedTest(NamedTuple):
    statistic: Decimal
    p_value: float
    critical: Decimal = Decimal("NaN")  # in size


class OnOriginalScale(NamedTuple):
    """A prediction of a transform, such as log(y), turned back. NaN where there is no way back."""

    name: str
    fitted: Decimal
    low: Decimal  # of the prediction interval
    high: Decimal
    is_curved: bool  # so that what the fit turns back into is a median, and not a mean


class WorkedPrediction(NamedTuple):
    at: PointValues
    borrowed: list[str]  # the columns whose values came from an observed row
    x: list[Decimal]
    offset: Decimal
    fitted: Decimal
    se: Decimal
    df: float
    confidence: tuple[Decimal, Decimal]
    prediction: tuple[Decimal, Decimal]
    extrapolates: bool
    original: OnOriginalScale | None  # if the response is a transform


class Solved:
    """The engine's numbers, as decimals. Use it in the `WIDE` decimal context.

    Columns are numbered among those that were estimated.
    """

    def __init__(
        self,
        estimate: Estimate,
        question: Question,
        sample: ShownRows,
        point: Point,
        borrowed: list[str],
        signs: tuple[float, ...],
    ) -> None:
        self.signs = signs  # of the bases of the response's powers
        self.estimate, self.question, self.sample = estimate, question, sample
        self.focus, self.sums = question.focus(estimate), WorkedSums(estimate)
        self.kept, formula = estimate.kept, estimate.plan.formula
        self.names = [estimate.names[j] for j in self.kept]
        self.intercept, self.is_robust = formula.intercept, estimate.covariance.is_robust
        self.response = " − ".join(each.label for each in (formula.response, *formula.offsets))

        self.se = [decimal(each) for each in estimate.bse[self.kept]]
        self.beta = [self._coefficient(j) for j in self.kept]
        self.sse = decimal(estimate.residual_length) ** 2
        self.ssr = unless_noise(
            decimal(estimate.explained_length) ** 2, self.sse * ROUNDING**2 * 64
        )
        self.sst, self.mse = self.sse + self.ssr, self.sse / estimate.df_resid
        self.is_ordinary = not (
            formula.absorbed or formula.instrumented or estimate.plan.has_ar1_errors
        )
        self.rsquared = self.ssr / self.sst
        self.t_test, self.f_test = self._t_test(), self._f_test()
        can_predict = estimate.can("mean_variance") and not estimate.plan.has_ar1_errors
        self.forecast = self._forecast(point, borrowed) if can_predict else None

    @property
    def shape(self) -> Literal["mean", "origin", "line", "matrix"]:
        if not self.is_ordinary:
            return "matrix"
        if self.intercept and len(self.names) <= 2:
            return "line" if len(self.names) == 2 else "mean"
        return "origin" if len(self.names) == 1 and not self.estimate.has_constant else "matrix"

    def df(self, j: int) -> float:
        return self.estimate.df_of_param(self.kept[j])

    def quantile(self, df: float) -> Decimal:
        """The t of a two-sided interval."""
        return decimal(t_critical(df, self.question.alpha / 2))

    def interval(self, j: int) -> tuple[Decimal, Decimal]:
        margin = self.quantile(self.df(j)) * self.se[j]
        return self.beta[j] - margin, self.beta[j] + margin

    def inverse(self, i: int, j: int) -> Decimal:
        """An entry of (XᵀX)⁻¹."""
        return self._entry(float(self._directions[:, i] @ self._directions[:, j]), i, j)

    def covariance(self, i: int, j: int) -> Decimal:
        """An entry of the robust covariance."""
        product = self._directions[:, i] @ self.estimate.meat @ self._directions[:, j]
        return self.mse * self._entry(float(product), i, j)

    def meat(self, i: int, j: int) -> Decimal:
        """An entry of M, for the columns in the data's own units."""
        left, right = self._inverse_directions[i], self._inverse_directions[j]
        size = np.linalg.norm(left) * np.linalg.norm(right)
        product = unless_noise(
            decimal(left @ self.estimate.meat @ right), 8 * ROUNDING * decimal(size)
        )
        return self.mse * product / self._unscaled_error(i) / self._unscaled_error(j)

    def _entry(self, correlation: float, i: int, j: int) -> Decimal:
        return (
            unless_noise(decimal(correlation), 8 * ROUNDING)
            * self._unscaled_error(i)
            * self._unscaled_error(j)
        )

    def _unscaled_error(self, j: int) -> Decimal:
        return decimal(self.estimate.unscaled_errors[self.kept[j]])

    @cached_property
    def _directions(self) -> Floats:
        """The root of (XᵀX)⁻¹, with columns of length 1 so that no product overflows."""
        return self.estimate.root[:, self.kept] / self.estimate.unscaled_errors[self.kept]

    @cached_property
    def _inverse_directions(self) -> Floats:
        """The inverse of `_directions`, which is lower triangular. Transposing avoids row swaps."""
        return np.asarray(np.linalg.inv(self._directions.T).T, np.float64)

    def _coefficient(self, column: int) -> Decimal:
        """The coefficient, or 0 if it is mere rounding and tiny beside its standard error."""
        estimate = self.estimate
        noise = decimal(estimate.solution.rounding)
        if estimate.sigma:
            noise = min(noise, decimal(estimate.sigma) / 10**12)
        spread = decimal(estimate.unscaled_errors[column])
        return unless_noise(decimal(estimate.params[column]), noise * spread)

    def _t_test(self) -> WorkedTest:
        question, j = self.question, self.focus
        asked = question.null, question.alternative, question.alpha
        test = coefficient_test(float(self.beta[j]), float(self.se[j]), self.df(j), *asked)
        critical = -test.critical if test.relation == "<" else test.critical
        return WorkedTest(decimal(test.statistic), test.p_value, decimal(critical))

    def _f_test(self) -> WorkedTest:
        """The classical F test, which the table of sums of squares leads to."""
        estimate = self.estimate
        f = self.ssr / int(estimate.df_model) / self.mse
        df = int(estimate.df_model), int(estimate.df_resid)
        critical = f_critical(*df, self.question.alpha)
        return WorkedTest(f, float(f_tail(*df, float(f))), decimal(critical))

    def _forecast(self, point: Point, borrowed: list[str]) -> WorkedPrediction:
        estimate, level = self.estimate, 1 - self.question.alpha
        block = make_block(point.plan, point, estimate.layout)
        predictor = Predictor(estimate)
        mean = predictor.predict("confidence", level, block)
        df = np.nan_to_num(
            predictor.df_of(predictor.matrix_of(block)), nan=estimate.df_tests
        ).item()
        plain = plain_rows(kept_coding(estimate), block, slice(None))
        x = [decimal(each) for each in dense(plain.x)[0]]
        size = sum(abs(b * value) for b, value in zip(self.beta, x))
        fitted = unless_noise(decimal(mean.fitted[0]), ROUNDING * size)
        se = decimal(mean.std_error[0])
        narrow, wide = self.quantile(df) * se, self.quantile(df) * (self.mse + se**2).sqrt()
        return WorkedPrediction(
            point.described(),
            borrowed,
            x,
            -decimal(plain.y[0]),
            fitted,
            se,
            df,
            (fitted - narrow, fitted + narrow),
            (fitted - wide, fitted + wide),
            bool(mean.extrapolates[0]),
            self._original(fitted, wide),
        )

    def _original(self, fitted: Decimal, margin: Decimal) -> OnOriginalScale | None:
        plan = self.estimate.plan
        steps = inverse_of(plan)
        if isinstance(plan.formula.response.node, Name):
            return None
        values = np.full(3, np.nan)
        if steps:
            ends = np.array([fitted, fitted - margin, fitted + margin], float)
            values = turned_back(steps, self.signs, ends)
        name = ", ".join(columns_in(plan.formula.response.node))
        middle, low, high = map(decimal, (values[0], values[1:].min(), values[1:].max()))
        return OnOriginalScale(name, middle, low, high, is_curved(steps or ()))
