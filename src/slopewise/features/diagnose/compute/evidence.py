"""The one pass over the rows from which every check is made."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations_with_replacement, islice
from typing import Any, NamedTuple

import numpy as np

from slopewise.design.rows import Rows
from slopewise.errors import Note
from slopewise.features.diagnose.compute.auxiliary import Auxiliary, auxiliary_of
from slopewise.features.diagnose.compute.extremes import LEVERAGE, Extremes, extremes_of
from slopewise.features.diagnose.compute.finding import (
    TOO_FEW_ROWS,
    Finding,
    Remedy,
    not_applicable,
)
from slopewise.features.diagnose.compute.first_rows import FirstRows, first_rows_of
from slopewise.features.diagnose.compute.lagged import LaggedSums, lagged_sums_of
from slopewise.features.diagnose.compute.panel import Units, correlated_units
from slopewise.features.diagnose.compute.predictors import NumericPredictor, numeric_predictors
from slopewise.features.diagnose.compute.replicates import Replicates, replicates_of
from slopewise.features.diagnose.compute.scaled_rows import ScaledRows, Scaling, scaling_of
from slopewise.features.diagnose.compute.suggested_terms import suggested_formula
from slopewise.features.diagnose.compute.unit_effects import PlacedResiduals, placed_residuals_of
from slopewise.inference.collinearity import (
    TermInflation,
    condition_indices,
    generalised_vif,
    without_repeats,
)
from slopewise.inference.estimate import Estimate
from slopewise.inference.missing_codes import CodeCounts, code_counts_in, possible_codes
from slopewise.inference.passes import Replay, Scored
from slopewise.inference.residuals import ResidualSums, residual_sums_of
from slopewise.numerics.lanes import Floats
from slopewise.sources.timed import TimedTable
from slopewise.sources.timeline import Calendar

MOST_COLUMNS = 500  # for the tests that regress on the model's columns, at a cost of n·k²
MOST_FOR_WHITE = 20  # columns besides the intercept: 230 with their squares and products
MOST_FOR_SHAPIRO = 5000  # where Royston's approximation ends
MOST_SQUARED = 100
FEWEST_DF = 3
MANY_ABSORBED = 0.1  # of the rows. Beyond it, the residuals are too far from being the errors


class AllErrors(NamedTuple):
    errors: Floats

    def merged(self, later: "AllErrors") -> "AllErrors":
        return AllErrors(np.append(self.errors, later.errors))


class Gathered(NamedTuple):
    """What the pass collects. A part is None if it was not needed.

    The comment on an auxiliary regression lists its regressors, and then its response.
    """

    extremes: Extremes
    first_rows: FirstRows
    codes: CodeCounts
    sums: ResidualSums | None = None
    replicates: Replicates | None = None
    sample: AllErrors | None = None
    spread_by_fitted: Auxiliary | None = None  # 1, ŷ, ŷ²; u²
    spread: Auxiliary | None = None  # 1, z, their products; u²
    curve: Auxiliary | None = None  # z, ŷ², ŷ³, each predictor's square; u
    lagged: LaggedSums | None = None
    placed: PlacedResiduals | None = None  # in a panel with unit effects

    def merged(self, later: "Gathered") -> "Gathered":
        pairs: Any = zip(self, later)
        return Gathered(*[a.merged(b) if a and b else a or b for a, b in pairs])


@dataclass(frozen=True, eq=False)
class Evidence:
    estimate: Estimate
    rows: Rows
    gathered: Gathered
    squared: list[NumericPredictor]
    alpha: float
    order: int  # of Breusch-Godfrey

    @property
    def is_robust(self) -> bool:
        return self.estimate.covariance.is_robust

    @property
    def clusters(self) -> tuple[str, ...]:
        return self.estimate.covariance.clusters

    @property
    def calendar(self) -> Calendar | None:
        """The model's, if the rows were read in its order."""
        timing = self.estimate.plan.timing
        return timing.calendar if timing and isinstance(self.rows.table, TimedTable) else None

    @property
    def lags(self) -> int | None:
        return self.estimate.covariance.reach

    @property
    def has_leverage_one(self) -> bool:
        """Whether some row's residual must be 0. A sandwich then takes it to have no error."""
        return bool((self.gathered.extremes.measures[LEVERAGE] == 1).any())

    @cached_property
    def units(self) -> list[Units]:
        estimate = self.estimate
        if self.serial_obstacle or estimate.df_absorbed or estimate.nobs > estimate.moments.kept:
            return []
        return correlated_units(self.gathered.first_rows, self.rows, self.clusters)

    @property
    def obstacle(self) -> Finding | None:
        """The finding of every test when the residuals cannot be tested, and otherwise None."""
        if not self.estimate.residual_length:
            return not_applicable("perfect")
        if self.estimate.df_absorbed > MANY_ABSORBED * self.estimate.nobs:
            return not_applicable("many_absorbed")
        return TOO_FEW_ROWS if self.estimate.df_resid < FEWEST_DF else None

    @property
    def serial_obstacle(self) -> Finding | None:
        """The `obstacle` for the tests that compare neighbouring rows."""
        if self.gathered.placed and self.estimate.df_resid >= FEWEST_DF:
            return None  # they allow for the units' effects
        if self.estimate.df_absorbed and not self.calendar:
            return not_applicable("absorbed")
        if self.rows.order_varies:
            return Finding("not_applicable", Note("rows.no_neighbours"))
        return self.obstacle

    @cached_property
    def inflation(self) -> list[TermInflation]:
        return generalised_vif(self.estimate)

    @cached_property
    def condition_indices(self) -> list[float]:
        return condition_indices(self.estimate).tolist()

    @cached_property
    def distinct_predictors(self) -> Estimate:
        return without_repeats(self.estimate)

    @cached_property
    def better_formula(self) -> Remedy | None:
        """The formula that best fits a curve. This costs a second pass."""
        return suggested_formula(self.estimate, self.rows)


TOO_WIDE = not_applicable("too_wide", most=MOST_COLUMNS)


def gather(estimate: Estimate, rows: Rows, alpha: float, order: int) -> Evidence:
    narrow = estimate.rank <= MOST_COLUMNS
    squared = list(islice(numeric_predictors(estimate), MOST_SQUARED))
    visit = partial(_gather, scaling_of(estimate), squared, possible_codes(estimate), order)
    gathered = Replay(estimate, rows, leverages=True, whitened=narrow).reduce(
        visit, Gathered.merged
    )
    return Evidence(estimate, rows, gathered, squared, alpha, order)


def _gather(
    scaling: Scaling,
    squared: list[NumericPredictor],
    codes: Mapping[str, frozenset[float]],
    order: int,
    scored: Scored,
) -> Gathered:
    scaled = ScaledRows(scaling, scored)
    counts = code_counts_in(scored.block.source.chunk.columns, codes, scaled.kept, scaled.counts)
    gathered = Gathered(extremes_of(scaled), first_rows_of(scored), counts)
    if not (scaling.fit.sigma and scaled.size):
        return gathered
    sums = residual_sums_of(scaling.fit.sigma, scored)
    gathered = gathered._replace(sums=sums, replicates=replicates_of(scaled))
    if scaling.nobs <= MOST_FOR_SHAPIRO:
        copies = 1 if scaled.counts is None else scaled.counts.astype(int)
        gathered = gathered._replace(sample=AllErrors(np.repeat(scaled.errors, copies)))
    if scored.block.source.plan.has_unit_effects:
        gathered = gathered._replace(placed=placed_residuals_of(scaled))
    if scored.whitened is None:
        return gathered
    predictors = scaling.fit.rank - scaling.intercept
    in_full = predictors <= MOST_FOR_WHITE
    if not in_full or white_columns(predictors) >= scaling.kept:
        gathered = gathered._replace(spread_by_fitted=_spread(scaled, scaled.fitted[None], True))
    spread = _spread(scaled, scaled.unweighted[int(scaling.intercept) :], in_full)
    return gathered._replace(
        spread=spread, curve=_curve(scaled, squared), lagged=lagged_sums_of(scaled, order)
    )


def white_columns(predictors: int) -> int:
    """A constant, the predictors, their squares and their products."""
    return (predictors + 1) * (predictors + 2) // 2


def _spread(scaled: ScaledRows, predictors: Floats, products: bool) -> Auxiliary:
    """Regress the squared residuals on some predictors, weighted only by any frequencies."""
    roots = np.broadcast_to(1.0, scaled.size) if scaled.counts is None else np.sqrt(scaled.counts)
    places = range(1, len(predictors) + 1)
    monomials: list[tuple[int, ...]] = [(j,) for j in places]
    monomials += combinations_with_replacement(places, 2) if products else []
    monomials.append((places.stop,))
    if scaled.counts is not None:
        monomials = [(0, *each) for each in monomials]
    columns = [roots, *predictors, np.square(scaled.errors) - 1]
    return auxiliary_of(columns, [(0,), *monomials], scaled.scaling.kept)


def _curve(scaled: ScaledRows, squared: list[NumericPredictor]) -> Auxiliary:
    """Regress the residuals on powers of ŷ. Centring ŷ keeps their span, and saves digits."""
    scaling, centred = scaled.scaling, scaled.fitted
    fitted = centred if scaling.has_constant else centred + scaling.centre
    square = scaled.root_weights * fitted * centred
    plain = [*scaled.whitened, square, square * centred]
    columns = [*plain, scaled.residuals, scaled.root_weights, *map(scaled.standardised, squared)]
    u = len(plain)
    squares = [(u + 1, j, j) for j in range(u + 2, len(columns))]
    return auxiliary_of(columns, [*((j,) for j in range(u)), *squares, (u,)], scaling.kept)
