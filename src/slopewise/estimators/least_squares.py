"""Ordinary and weighted least squares.

An estimator that is least squares on other rows or other columns starts from this class.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from slopewise.design.block import LARGEST_WEIGHT, MOST_OBSERVATIONS
from slopewise.design.coding import design_of
from slopewise.design.plan import Plan
from slopewise.design.rows import Rows
from slopewise.errors import DataError, ModelError
from slopewise.inference.aliasing import solve_identified
from slopewise.inference.constant import explained_of
from slopewise.inference.estimate import Estimate
from slopewise.inference.notes import without_folder
from slopewise.inference.passes import Replay
from slopewise.inference.statistics import PROMISED_DIGITS
from slopewise.moments.whole import Moments, moments_of_rows
from slopewise.numerics.eliminate import COEFFICIENT, REACH


@dataclass(frozen=True, eq=False)
class LeastSquares(Estimate):
    name = "least_squares"

    @classmethod
    def fit(cls, rows: Rows, precise: bool = False) -> tuple[Self, Rows]:
        """Sum the moments in float64, and again in double-double if too few digits would hold."""
        estimate = cls.from_moments(rows.plan, moments_of_rows(rows, precise))
        if not (estimate.moments.precise or estimate.is_settled):
            estimate = cls.from_moments(rows.plan, moments_of_rows(rows, precise=True))
        return estimate.finished(rows)

    @classmethod
    def from_moments(
        cls, plan: Plan, moments: Moments, dropped: tuple[str, ...] = (), **fields: Any
    ) -> Self:
        check_rows(plan, moments)
        design = design_of(plan, moments.layout)
        if not design.names and not plan.formula.absorbed:
            raise ModelError("model.no_columns")
        solution = solve_identified(plan, moments.layout, moments.gram, dropped)
        return cls(plan, moments, design, solution, **fields).within_range()

    def within_range(self) -> Self:
        if (self.solution.gram.scale != 1).any():
            _check_range(self)
        return self

    def finished(self, rows: Rows) -> tuple[Self, Rows]:
        """The last steps of `fit`, once the moments are known to be accurate enough."""
        self.check_degrees_of_freedom()
        estimate = replace(self, remarks=tuple(map(without_folder, rows.table.notes)))
        rows = rows._replace(layout=self.moments.layout, checked=True)
        # In a near-perfect fit the SSE cancels even in double-double, but the residuals do not.
        if 0 < self.residual_length < 1e9 * self.solution.rounding:
            estimate = estimate.with_residual_length(Replay(estimate, rows).residual_length())
        return estimate, rows

    @property
    def is_settled(self) -> bool:
        """Whether moments that were summed in float64 are accurate enough for this fit.

        They are too coarse for the rank rule, so only an empty column is surely redundant.
        """
        solution, formula = self.solution, self.plan.formula
        if solution.norms[solution.dropped].any() or not solution.residual_length:
            return False
        if not (formula.intercept or self.has_whole_factor) and self.constant_misfit < 1e-6:
            return False
        return self.digits >= PROMISED_DIGITS

    @cached_property
    def explained_length(self) -> float:
        if self.plan.formula.intercept:
            return math.hypot(*self.solution.effects[1:]) if self.response_varies else 0.0
        if not self.has_constant:
            return math.hypot(*self.solution.effects)
        total = self.centred_length(self.plan.response_column)
        return total and float(explained_of(total, self.residual_length))


def check_rows(plan: Plan, moments: Moments) -> None:
    moments.census.check_any_kept()
    if moments.nobs > MOST_OBSERVATIONS:
        raise DataError("model.huge_frequencies", name=plan.frequencies)
    if moments.gram.weight < 1 / LARGEST_WEIGHT:
        raise DataError("model.tiny_weights", name=plan.weights)
    for factor, levels in zip(plan.factors, moments.layout):
        if len(levels.values) >= moments.nobs:
            raise ModelError("model.level_for_each_row", name=factor.label, rows=moments.nobs)


def _check_range(estimate: Estimate) -> None:
    """Refuse results that float64 would turn into infinity or zero in the data's own units."""
    solution, kept = estimate.solution, estimate.solution.kept
    has_errors = solution.residual_length > 0 and estimate.df_resid > 0

    def is_held(sizes: Any) -> Any:
        return np.isfinite(sizes) & (sizes >= np.finfo(float).smallest_normal)

    with np.errstate(all="ignore"):
        if has_errors:
            held = is_held(estimate.sigma * estimate.unscaled_errors)
        else:
            held = is_held(np.abs(estimate.params)) | (solution.facts[COEFFICIENT, :-1] == 0)
        held &= is_held(estimate.unscaled_errors) & np.isfinite(estimate.params)
        faulty = [estimate.design.names[j] for j in kept if not held[j]]
        # A residual is summed from terms that may be far larger than the response.
        terms = max(np.abs(solution.factor[0, -1]).sum(), solution.facts[REACH, -1])
        if not np.isfinite(terms / solution.gram.scale[-1]) or (
            has_errors and not is_held(estimate.sigma)
        ):
            faulty = [estimate.plan.formula.response.label]
    if faulty:
        raise DataError("model.out_of_range", name=faulty[0])
