"""The frozen numbers of one fit. An Estimate holds no rows, so it can be saved or sent."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from slopewise.covariance import CLASSICAL, Covariance
from slopewise.covariance.sandwich import Sandwich, inflation_of
from slopewise.design.block import LARGEST_WEIGHT, MOST_OBSERVATIONS
from slopewise.design.coding import Design, design_of
from slopewise.design.plan import Plan
from slopewise.errors import DataError, ModelError, Note
from slopewise.inference.aliasing import solve_identified
from slopewise.inference.constant import constant_as_response, explained_of, on_constant
from slopewise.inference.solution import Solution, solve
from slopewise.inference.statistics import Statistics, ratio
from slopewise.moments.whole import Moments
from slopewise.numerics.eliminate import COEFFICIENT, EPSILON, LENGTH, REACH
from slopewise.numerics.lanes import Floats


@dataclass(frozen=True, eq=False)
class Estimate(Statistics):
    plan: Plan
    moments: Moments
    design: Design
    solution: Solution
    covariance: Covariance = CLASSICAL
    sandwich: Sandwich | None = None  # under any covariance but the classical one
    remeasured: bool = False  # the SSE is from the residuals themselves, and not from the moments
    remarks: tuple[Note, ...] = ()  # from opening the data and choosing the formula

    @cached_property
    def params(self) -> Floats:
        return self.solution.coefficients

    @property
    def spreads(self) -> Floats:
        return self.solution.spreads

    @property
    def nobs(self) -> int:
        return self.moments.nobs

    @cached_property
    def rank(self) -> int:
        return self.solution.rank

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
    def has_whole_factor(self) -> bool:
        """Some term is of factors alone, so its cells add up to the constant."""
        return any(not cell_set.carrier for cell_set in self.plan.cell_sets)

    @cached_property
    def constant_misfit(self) -> float:
        """The relative length of the constant's residual on the model's columns."""
        solution = solve(self.moments.gram, constant_as_response(self.design.coding))
        return solution.residual_length and EPSILON * solution.residual_length / solution.rounding

    @cached_property
    def explained_length(self) -> float:
        if self.plan.formula.intercept:
            return math.hypot(*self.solution.effects[1:]) if self.response_varies else 0.0
        if not self.has_constant:
            return math.hypot(*self.solution.effects)
        total = self.centred_length(self.plan.response_column)
        return total and float(explained_of(total, self.residual_length))

    @property
    def response_varies(self) -> bool:
        """By more than its own rounding."""
        column = self.plan.response_column
        lowest, highest = self.moments.lowest[column], self.moments.highest[column]
        is_unknown = highest == math.inf  # a saved model keeps the range only of a constant
        return bool(is_unknown or highest / 4 - lowest / 4 > EPSILON * abs(highest))

    @property
    def response_mean(self) -> float:
        (sums, _), shift, scale, _ = self.moments.gram
        column = self.plan.response_column
        return float((shift[column] + sums[column, 0] / sums[0, 0]) / scale[column])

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
        return self.solution.root

    @property
    def classical(self) -> "Estimate":
        """The same fit under the classical covariance."""
        return self if self.sandwich is None else replace(self, covariance=CLASSICAL, sandwich=None)

    @property
    def meat(self) -> Floats:
        return np.eye(self.rank) if self.sandwich is None else self.sandwich.meat

    @property
    def df_tests(self) -> int:
        return self.df_resid if self.sandwich is None else self.sandwich.df

    @property
    def fvalue(self) -> float:
        return super().fvalue if self.sandwich is None else self.sandwich.fvalue

    def standard_errors(self) -> Floats:
        classical = super().standard_errors()
        if self.sandwich is None:
            return classical
        return classical * np.sqrt(inflation_of(self.root / self.spreads, self.meat))

    def standard_errors_of(self, whitened: Floats) -> Floats:
        """Of combinations of the coefficients, given as columns of weights on the whitened ones."""
        spreads = np.hypot.reduce(whitened, axis=0, initial=0.0)
        if self.sandwich is None:
            return self.sigma * spreads
        inflation = self.sandwich.inflation(ratio(whitened, spreads))
        return self.sigma * spreads * np.sqrt(inflation)

    def cov_params(self) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            bread = self.sigma * self.root
            matrix = bread.T @ (bread if self.sandwich is None else self.meat @ bread)
        matrix[self.solution.dropped] = matrix[:, self.solution.dropped] = np.nan
        return matrix / 2 + matrix.T / 2

    @cached_property
    def errors(self) -> tuple[float, float]:
        return self.solution.errors(self.df_resid)

    @property
    def error(self) -> float:
        in_coefficients, in_residuals = self.errors
        error = in_coefficients + (0.0 if self.remeasured else in_residuals)
        error += 0.0 if self.sandwich is None else self.sandwich.error
        return 1.0 if math.isnan(error) else error

    @property
    def is_weighted(self) -> bool:
        return self.plan.weights is not None or self.plan.frequencies is not None

    @property
    def digits(self) -> float:
        return float(super().digits)

    def glance_columns(self) -> dict[str, Any]:
        return {**super().glance_columns(), "vcov": self.covariance.kind}


def estimate_from(
    plan: Plan, moments: Moments, remarks: tuple[Note, ...] = (), dropped: tuple[str, ...] = ()
) -> Estimate:
    """The classical fit to some moments. Of redundant columns, those named `dropped` go first."""
    _check_rows(plan, moments)
    design = design_of(plan, moments.layout)
    if not design.names:
        raise ModelError("The model has no columns. Give it a term or an intercept.")
    solution = solve_identified(plan, moments.layout, moments.gram, dropped)
    estimate = Estimate(
        plan, moments, design, solution, remarks=tuple(map(without_folder, remarks))
    )
    if (solution.gram.scale != 1).any():
        _check_range(estimate)
    return estimate


def without_folder(note: Note) -> Note:
    """Summaries and saved models are passed on, so their notes name a file but not its folder."""
    if "file" not in note.values:
        return note
    # A Windows path may be parted by either kind of slash, so it reads the others too.
    names = (PureWindowsPath(path).name for path in str(note.values["file"]).split(" … "))
    return Note(note.code, {**note.values, "file": " … ".join(names)})


def check_degrees_of_freedom(estimate: Estimate) -> None:
    if estimate.df_resid < 1:
        raise ModelError(
            f"{estimate.nobs:,} row(s) leave no degrees of freedom for the error after "
            f"{estimate.rank:,} coefficient(s). Use more rows or fewer terms."
            + estimate.moments.census.left_out()
        )


def _check_rows(plan: Plan, moments: Moments) -> None:
    if not moments.kept:
        raise ModelError("There are no rows to fit." + moments.census.left_out())
    if moments.nobs > MOST_OBSERVATIONS:
        raise DataError(
            f"The frequencies in '{plan.frequencies}' add up to more than can be counted exactly. "
            "If they are not counts, pass them as weights."
        )
    if moments.gram.sums[0, 0, 0] < 1 / LARGEST_WEIGHT:
        raise DataError(
            f"The weights in '{plan.weights}' are too small to calculate with. Only their ratios "
            "matter, so multiply them all by one large number."
        )
    for factor, levels in zip(plan.factors, moments.layout):
        if len(levels.values) >= moments.nobs:
            raise ModelError(
                f"'{factor.label}' has a different level in each of the {moments.nobs:,} rows, "
                "which leaves no degrees of freedom. Leave it out of the formula."
            )


def _check_range(estimate: Estimate) -> None:
    """Refuse results that float64 would turn into infinity or zero in the data's own units."""
    solution, kept = estimate.solution, estimate.solution.kept
    has_errors = solution.facts[LENGTH, -1] > 0 and estimate.df_resid > 0

    def is_held(sizes: Any) -> Any:
        return np.isfinite(sizes) & (sizes >= np.finfo(float).smallest_normal)

    with np.errstate(all="ignore"):
        if has_errors:
            held = is_held(estimate.sigma * estimate.spreads)
        else:
            held = is_held(np.abs(estimate.params)) | (solution.facts[COEFFICIENT, :-1] == 0)
        held &= is_held(estimate.spreads) & np.isfinite(estimate.params)
        faulty = [estimate.design.names[j] for j in kept if not held[j]]
        # A residual is summed from terms that may be far larger than the response.
        terms = max(np.abs(solution.factor[0, -1]).sum(), solution.facts[REACH, -1])
        if not np.isfinite(terms / solution.gram.scale[-1]) or (
            has_errors and not is_held(estimate.sigma)
        ):
            faulty = [estimate.plan.formula.response.label]
    if faulty:
        raise DataError(
            f"The results for '{faulty[0]}' are too large or too small for floating point to "
            "hold. Change the units of the columns, so that their values are nearer to 1."
        )
