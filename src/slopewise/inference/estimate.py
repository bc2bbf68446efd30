"""All that covariances, tests, predictions and tables may ask of a linear estimator.

An estimator is a subclass of `Estimate`, in `slopewise/estimators/`. Its instances are the frozen
numbers of one fit. They hold no rows, so they can be saved or sent.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from slopewise.covariance import CLASSICAL, Covariance
from slopewise.covariance.sandwich import Sandwich, inflation_of
from slopewise.design.coding import Design
from slopewise.design.evaluate import Evaluator
from slopewise.design.levels import Layout
from slopewise.design.plan import Plan
from slopewise.design.rows import Rows
from slopewise.errors import ModelError, Note
from slopewise.formula.terms import Term
from slopewise.inference.constant import constant_as_response, on_constant
from slopewise.inference.solution import Solution, mapping_of, solve
from slopewise.inference.statistics import Statistics, ratio
from slopewise.moments.whole import Moments
from slopewise.numerics.eliminate import EPSILON
from slopewise.numerics.gram import Indices, LinearMap
from slopewise.numerics.lanes import Floats

Ability: TypeAlias = Literal[
    "leverage",  # each row has one, as HC2 and HC3 need
    "influence",  # what leaving a row out would do has a closed form
    "mean_variance",  # a fitted mean has a standard error, and not only a difference of two
    "sums_of_squares",  # the total splits into an explained and a residual sum
    "separate_rows",  # what is minimised is a sum over the rows as the data has them
    "likelihood",  # the coefficients maximise a normal likelihood
    "refitting",  # moments alone give the fit to other rows, other terms or another response
]


class Statistic(NamedTuple):
    """A line that an estimator adds to the summary."""

    label: Note
    value: float
    style: Literal["count", "fixed", "significant", "p_value"] = "significant"


@dataclass(frozen=True, eq=False)
class Estimate(Statistics):
    """The `solution` gives the coefficients, and its `root` is the bread.

    The members down to `restored_fields` are those that an estimator sets. The rest follow.
    """

    plan: Plan
    moments: Moments
    design: Design
    solution: Solution
    covariance: Covariance = CLASSICAL
    sandwich: Sandwich | None = None  # under any covariance but the classical one
    remeasured: bool = False  # the SSE is from the residuals themselves, and not from the moments
    remarks: tuple[Note, ...] = ()  # from opening the data and choosing the formula
    column_labels: Mapping[str, str] = field(default_factory=dict)  # from SPSS or Stata

    name: ClassVar[str]  # in saved models
    can_refine: ClassVar[bool] = True  # `fit` gives the same estimate again, by the precise path
    lacks: ClassVar[Mapping[Ability, str]] = {}  # what it cannot do, with the key of the reason
    section_shape: ClassVar[Mapping[str, Any]] = {}  # of `section`, in the terms of the schema

    @classmethod
    def fit(cls, rows: Rows, precise: bool = False) -> tuple[Self, Rows]:
        """The classical estimate, and the rows as it saw them, ready for further passes."""
        raise NotImplementedError

    @classmethod
    def from_moments(
        cls, plan: Plan, moments: Moments, dropped: tuple[str, ...] = (), **fields: Any
    ) -> Self:
        """The classical estimate. Of redundant columns, those named in `dropped` go first."""
        raise NotImplementedError

    @cached_property
    def regressors(self) -> LinearMap:
        """The model's columns, and then the response, as weights on the raw columns."""
        return mapping_of(self.moments.gram, self.design.coding)

    @property
    def score_columns(self) -> LinearMap:
        """The columns that a row's residual multiplies to give its score, in the same form."""
        return self.regressors

    def absorbed_parts(self, source: Evaluator) -> Floats | None:
        """What parameters with no column add to each row's prediction, or NaN if that is unknown.

        If columns were dropped, a second row is their part in `relations_of` the columns.
        """
        return None

    def rows_to_predict(self, rows: Rows) -> Rows:
        """The fitted rows with their columns as they were, if the estimator has changed them."""
        return rows

    def with_leverages(self, rows: Rows, feature: str) -> tuple[Rows, float]:
        """Rows whose blocks have any `absorbed_leverage`, and how much that magnifies rounding."""
        return rows, 1.0

    def df_correction(self, rows: Rows, clusters: tuple[str, ...]) -> int:
        """The n − k of a robust covariance's correction, under these clusters if there are any."""
        return int(self.df_resid)

    def completed(self, rows: Rows) -> Self:
        """The estimate with what its summary lines and saved section still need from the rows."""
        return self

    @property
    def error_scale(self) -> float:
        """A new row's error has this many times σ for its standard deviation."""
        return 1.0

    def statistics(self) -> Iterator[Statistic]:
        """Its own lines in the summary."""
        yield from ()

    def footnotes(self) -> Iterator[Note]:
        """What a table of coefficients says about the method."""
        yield from ()

    def notes(self) -> Iterator[Note]:
        """What else a reader should know before trusting the table."""
        yield from ()

    def section(self) -> dict[str, Any]:
        """What a saved model needs beside the moments, ready for JSON."""
        return {}

    @classmethod
    def restored_fields(cls, section: Mapping[str, Any]) -> dict[str, Any]:
        """The subclass's own fields, from what `section` gave."""
        return {}

    def can(self, *abilities: Ability) -> bool:
        return self.lacks.keys().isdisjoint(abilities)

    def require(self, feature: str, *abilities: Ability) -> None:
        """Refuse a feature, with the reason, if it needs something that this estimator lacks."""
        for reason in filter(None, map(self.lacks.get, abilities)):
            raise ModelError("estimator.unable", feature=feature, reason=Note(reason))

    @cached_property
    def params(self) -> Floats:
        return self.solution.coefficients

    @property
    def unscaled_errors(self) -> Floats:
        return self.solution.unscaled_errors

    @property
    def layout(self) -> Layout:
        return self.moments.layout

    @property
    def nobs(self) -> int:
        return self.moments.nobs

    @cached_property
    def rank(self) -> int:
        return self.solution.rank

    @property
    def names(self) -> tuple[str, ...]:
        return self.design.names

    @cached_property
    def spans(self) -> dict[Term, range]:
        """Each term, with the positions of its coefficients."""
        return dict(zip(self.plan.formula.terms, self.design.spans))

    @property
    def kept(self) -> Indices:
        """The positions of the coefficients that were estimated."""
        return self.solution.kept

    @property
    def dropped(self) -> Indices:
        """The positions of the others, whose columns were redundant."""
        return self.solution.dropped

    def mean_of(self, raw_column: int) -> float:
        return float(self.moments.gram.means[raw_column])

    def range_of(self, raw_column: int) -> tuple[float, float]:
        """The least and the greatest value of a raw column in the fitted rows."""
        return float(self.moments.lowest[raw_column]), float(self.moments.highest[raw_column])

    @property
    def dropped_names(self) -> tuple[str, ...]:
        return tuple(self.design.names[j] for j in self.solution.dropped)

    @property
    def log_weight(self) -> float:
        return self.moments.log_weight

    @property
    def residual_length(self) -> float:
        return self.solution.residual_length

    @cached_property
    def has_constant(self) -> bool:
        """With no intercept, whether the columns fit a constant perfectly, as dummies can."""
        return self.plan.formula.intercept or self.has_whole_factor or self.constant_misfit == 0

    @property
    def is_centred(self) -> bool:
        """Whether the model fits a constant, by its columns or by absorbed effects."""
        return self.has_constant or bool(self.plan.formula.absorbed)

    @property
    def has_whole_factor(self) -> bool:
        """Whether some term has only factors, so that its cells add up to the constant."""
        return any(not cell_set.carrier for cell_set in self.plan.cell_sets)

    @cached_property
    def constant_misfit(self) -> float:
        """The relative length of the constant's residual on the model's columns."""
        solution = solve(self.moments.gram, constant_as_response(self.design.coding))
        return solution.residual_length and EPSILON * solution.residual_length / solution.rounding

    @property
    def response_varies(self) -> bool:
        """Whether the response varies by more than its own rounding."""
        column = self.plan.response_column
        lowest, highest = self.moments.lowest[column], self.moments.highest[column]
        is_unknown = highest == math.inf  # a saved model keeps the range only of a constant
        return bool(is_unknown or highest / 4 - lowest / 4 > EPSILON * abs(highest))

    @property
    def response_mean(self) -> float:
        return self.mean_of(self.plan.response_column)

    def centred_length(self, raw_column: int) -> float:
        """√Sxx."""
        gram = self.moments.gram
        sums = gram.sums[0]
        square, correction = sums[raw_column, raw_column], sums[raw_column, 0] ** 2 / sums[0, 0]
        if correction < square / 2:  # the shift is near the mean, so nothing cancels
            return math.sqrt(square - correction) / gram.scale[raw_column]
        return solve(gram, on_constant(raw_column)).residual_length

    @cached_property
    def root(self) -> Floats:
        """The bread W, for which cov(β) = σ²·Wᵀ·meat·W."""
        return self.solution.root

    @property
    def classical(self) -> Self:
        """The same fit under the classical covariance."""
        return self if self.sandwich is None else replace(self, covariance=CLASSICAL, sandwich=None)

    @property
    def meat(self) -> Floats:
        return np.eye(self.rank) if self.sandwich is None else self.sandwich.meat

    @property
    def df_tests(self) -> int:
        return self.df_resid if self.sandwich is None else self.sandwich.df

    def df_of(self, whitened: Floats) -> Any:
        """The degrees of freedom of each combination's t, or one number that serves them all."""
        return self.df_resid if self.sandwich is None else self.sandwich.df_of(whitened)

    @cached_property
    def df_params(self) -> Any:
        return self.df_tests if self.sandwich is None else self.df_of(self.root)

    def df_of_param(self, column: int) -> float:
        return self.df_params[column].item() if np.ndim(self.df_params) else self.df_params

    @property
    def df_overall(self) -> float:
        return (self.sandwich and self.sandwich.df_overall) or self.df_tests

    @property
    def fvalue(self) -> float:
        return super().fvalue if self.sandwich is None else self.sandwich.fvalue

    def standard_errors(self) -> Floats:
        classical = super().standard_errors()
        if self.sandwich is None:
            return classical
        inflation = inflation_of(self.root / self.unscaled_errors, self.meat)
        return np.where(np.isnan(self.df_params), np.nan, classical * np.sqrt(inflation))

    def standard_errors_of(self, whitened: Floats) -> Floats:
        """The errors of combinations of the coefficients, each a column of whitened weights."""
        unscaled_errors = np.hypot.reduce(whitened, axis=0, initial=0.0)
        if self.sandwich is None:
            return self.sigma * unscaled_errors
        inflation = self.sandwich.inflation(ratio(whitened, unscaled_errors))
        if not self.covariance.has_own_df:  # such df are costly, and NaN only where this is
            inflation = np.where(np.isnan(self.df_of(whitened)), np.nan, inflation)
        return self.sigma * unscaled_errors * np.sqrt(inflation)

    def cov_params(self) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            bread = self.sigma * self.root
            matrix = bread.T @ (bread if self.sandwich is None else self.meat @ bread)
        undefined = np.isnan(self.params + self.df_params)
        matrix[undefined] = matrix[:, undefined] = np.nan
        return matrix / 2 + matrix.T / 2

    @cached_property
    def errors(self) -> tuple[float, float]:
        """Bounds on the relative rounding errors of the coefficients and of √SSE."""
        return self.solution.errors(self.df_resid)

    @property
    def error(self) -> float:
        in_coefficients, in_residuals = self.errors
        error = in_coefficients + (0.0 if self.remeasured else in_residuals)
        error += 0.0 if self.sandwich is None else self.sandwich.error
        return 1.0 if math.isnan(error) else error

    @property
    def is_weighted(self) -> bool:
        return self.plan.is_weighted

    @property
    def digits(self) -> float:
        return float(super().digits)

    def glance_columns(self) -> dict[str, Any]:
        return {**super().glance_columns(), "vcov": self.covariance.kind}

    def with_residual_length(self, length: float) -> Self:
        """The same fit with √SSE as it was measured from the residuals themselves."""
        return replace(self, solution=self.solution.with_residual_length(length), remeasured=True)

    def check_degrees_of_freedom(self) -> None:
        if self.df_resid < 1:
            fitted = self.nobs - self.df_resid
            error = ModelError("model.no_degrees_of_freedom", rows=self.nobs, rank=fitted)
            raise self.moments.census.with_causes(error)
