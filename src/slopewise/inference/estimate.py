"""The frozen numbers of one fit. An Estimate holds no rows, so it can be saved or sent."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

import numpy as np

from slopewise.design.block import HEAVIEST, MOST_OBSERVATIONS
from slopewise.design.coding import Design, coding_of, design_of
from slopewise.design.plan import Plan
from slopewise.errors import DataError, ModelError, Note
from slopewise.inference.aliasing import solve_identified
from slopewise.inference.solution import Solution, digits_of, solve
from slopewise.inference.statistics import Statistics, robust_ratio
from slopewise.moments.whole import Moments
from slopewise.numerics.eliminate import COEFFICIENT, EPSILON, LENGTH, REACH
from slopewise.numerics.lanes import Floats

USUAL_MEAT_ERROR = 1e-12


class Covariance(NamedTuple):
    """A sandwich: cov(β) = σ²·Wᵀ·meat·W, with W the solution's `root` as the bread.

    The meat is stated for the whitened columns and in units of σ², so that it is near the
    identity, which is the classical meat, however ill-conditioned or large the data is.
    """

    kind: str = "classical"  # or HC0 to HC3, HAC, cluster
    meat: Floats | None = None
    df: int | None = None  # where it is not the residual degrees of freedom
    fvalue: float = math.nan  # Wald's overall F, which replaces the usual one if there is a meat
    # JSON-ready: lags; cluster (names) and clusters (counts); or the error near a leverage of 1.
    details: Mapping[str, Any] = {}
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True, eq=False)
class Estimate(Statistics):
    plan: Plan
    moments: Moments
    design: Design
    solution: Solution
    covariance: Covariance = Covariance()  # noqa: RUF009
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
        coding = self.design.coding
        source = np.where(coding.target == coding.size - 1, 0, coding.source)
        solution = solve(self.moments.gram, coding._replace(source=source))
        return solution.residual_length and EPSILON * solution.residual_length / solution.rounding

    @cached_property
    def explained_length(self) -> float:
        if self.plan.formula.intercept:
            return math.hypot(*self.solution.effects[1:]) if self.response_varies else 0.0
        if not self.has_constant:
            return math.hypot(*self.solution.effects)
        total = self.centred_length(self.plan.response_column)
        return total and total * math.sqrt(max(0.0, 1 - (self.residual_length / total) ** 2))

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
        on_constant = coding_of([[(0, 1.0)], [(raw_column, 1.0)]], intercept=True)
        return solve(gram, on_constant).residual_length

    @cached_property
    def root(self) -> Floats:
        return self.solution.root

    @property
    def meat(self) -> Floats:
        meat = self.covariance.meat
        return np.eye(self.rank) if meat is None else meat

    @property
    def df_tests(self) -> int:
        return self.covariance.df or self.df_resid

    @property
    def fvalue(self) -> float:
        return super().fvalue if self.covariance.meat is None else self.covariance.fvalue

    def standard_errors(self) -> Floats:
        classical = super().standard_errors()
        if self.covariance.meat is None:
            return classical
        return classical * robust_ratio(self.root / self.spreads, self.meat)

    def cov_params(self) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            bread = self.sigma * self.root
            matrix = bread.T @ (bread if self.covariance.meat is None else self.meat @ bread)
        matrix[self.solution.dropped] = matrix[:, self.solution.dropped] = np.nan
        return matrix / 2 + matrix.T / 2

    @cached_property
    def errors(self) -> tuple[float, float]:
        return self.solution.errors(self.df_resid)

    @property
    def digits(self) -> float:
        """A cautious count of the digits that hold in every coefficient and standard error."""
        in_coefficients, in_residuals = self.errors
        error = in_coefficients + (0.0 if self.remeasured else in_residuals)
        if self.plan.weights is not None or self.plan.frequencies is not None:
            weakest = np.nanmin(np.abs(self.params) / self.spreads, initial=np.inf)
            if self.residual_length:  # the weights' square roots are rounded
                error += EPSILON * self.residual_length / max(weakest, self.sigma)
        if self.covariance.meat is not None:  # a meat is summed in float64
            error += self.covariance.details.get("error", USUAL_MEAT_ERROR)
        return math.floor(10 * digits_of(error + 2e-15)) / 10

    def glance_columns(self) -> dict[str, Any]:
        return {**super().glance_columns(), "digits": self.digits, "vcov": self.covariance.kind}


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
            + _left_out(estimate.moments)
        )


def _check_rows(plan: Plan, moments: Moments) -> None:
    if not moments.kept:
        raise ModelError("There are no rows to fit." + _left_out(moments))
    if moments.nobs > MOST_OBSERVATIONS:
        raise DataError(
            f"The frequencies in '{plan.frequencies}' add up to more than can be counted exactly. "
            "If they are not counts, pass them as weights."
        )
    if moments.gram.sums[0, 0, 0] < 1 / HEAVIEST:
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


def _left_out(moments: Moments) -> str:
    text = f" {moments.weightless:,} row(s) have zero weight." if moments.weightless else ""
    if moments.incomplete:
        counts = ", ".join(f"'{name}': {count:,}" for name, count in moments.gaps.items())
        text += f" {moments.incomplete:,} row(s) were left out for missing values ({counts})."
    return text
