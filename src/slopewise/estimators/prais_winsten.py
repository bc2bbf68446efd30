"""Errors that follow AR(1), by Prais and Winsten (1954), iterated.

A row's error keeps ρᵈ of the error d periods before. So each row, less ρᵈ times the last fitted row
of its unit, is left with an error that is new, and any estimator may be run on those rows. ρ is the
slope of the residuals on those one period before, and the two steps repeat until it settles.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from slopewise.design.block import Block
from slopewise.design.plan import Plan
from slopewise.design.rows import Rows
from slopewise.engines.threads import THREADS
from slopewise.errors import ModelError, Note, OptionError
from slopewise.estimators.absorbed.estimate import Absorbed
from slopewise.estimators.instrumented.estimate import AbsorbedTwoStage, TwoStage
from slopewise.estimators.least_squares import LeastSquares
from slopewise.inference.estimate import Ability, Estimate, Statistic
from slopewise.inference.passes import combinations_of
from slopewise.numerics.combine import Combinations, combine
from slopewise.numerics.lanes import Floats
from slopewise.sources.columns.distinct import distinct_integers
from slopewise.sources.subsets import Held
from slopewise.sources.timed import Carryover, TimedTable, timeline_for
from slopewise.sources.timeline import APART, Timeline

TOLERANCE = 1e-11  # in ρ
MOST_ROUNDS = 100
LACKS: Mapping[Ability, str] = {
    "leverage": "time.rows_are_linked",
    "influence": "time.rows_are_linked",
    "separate_rows": "time.rows_are_linked",
    "refitting": "time.rows_are_linked",
    "likelihood": "time.no_likelihood",
}


@dataclass(frozen=True, eq=False)
class SerialErrors(Estimate):
    """Comes before another estimator among a class's bases, and runs it on the transformed rows."""

    rho: float = 0.0

    def __init_subclass__(cls) -> None:
        other: Any = cls.__bases__[-1]
        cls.name, cls.lacks = f"{other.name}_ar1", {**other.lacks, **LACKS}
        cls.section_shape = {**other.section_shape, "rho": float}

    @classmethod
    def fit(cls, rows: Rows, precise: bool = False) -> tuple[Self, Rows]:
        plan, table = rows.plan, rows.table
        assert plan.timing is not None
        if plan.frequencies is not None:
            raise OptionError("time.no_frequencies", what='errors="AR1"')
        table = table.table if isinstance(table, TimedTable) else table
        timeline = timeline_for(table, plan.timing.calendar, THREADS.map)
        held = Held(table, THREADS.map)
        start, seen = super().fit(Rows(table, replace(plan, errors=None)), precise)
        if not start.residual_length:
            raise ModelError("time.perfect")
        residuals, roots = _residuals(start, seen)
        pairs = LaggedPairs(timeline, ~np.isnan(residuals), start.moments.precise)
        pairs.check_effects(plan, held)
        search = FixedPoint(pairs.slope(residuals))
        while True:
            rho = search.guess
            transformed = TimedTable(held, timeline, False, pairs.carryover(rho))
            estimate, seen = super().fit(Rows(transformed, plan, layout=seen.layout), precise)
            residuals, roots = _residuals(estimate, seen._replace(table=table))
            if search.settles(pairs.slope(residuals)):
                break
        transformed.carryover = pairs.carryover(rho)._replace(residuals=residuals / roots)
        own = start.moments  # ranges and counts are those of the rows as they were given
        moments = estimate.moments._replace(
            census=own.census, lowest=own.lowest, highest=own.highest
        )
        return replace(estimate, moments=moments, rho=rho), seen

    @property
    def error_scale(self) -> float:
        return 1 / math.sqrt(1 - self.rho**2)

    def glance_columns(self) -> dict[str, Any]:
        return {**super().glance_columns(), "rho": self.rho}

    def statistics(self) -> Iterator[Statistic]:
        yield from super().statistics()
        yield Statistic(Note("time.rho"), self.rho, "fixed")

    def footnotes(self) -> Iterator[Note]:
        yield from super().footnotes()
        yield Note("time.prais_winsten", {"rho": self.rho})

    def section(self) -> dict[str, Any]:
        return {**super().section(), "rho": self.rho}

    @classmethod
    def restored_fields(cls, section: Mapping[str, Any]) -> dict[str, Any]:
        if not abs(rho := float(section["rho"])) < 1:
            raise ValueError("rho")
        return {**super().restored_fields(section), "rho": rho}


@dataclass(frozen=True, eq=False)
class PraisWinsten(SerialErrors, LeastSquares):
    pass


@dataclass(frozen=True, eq=False)
class AbsorbedPraisWinsten(SerialErrors, Absorbed):
    """An effect that is constant within units is transformed just as the constant is."""


@dataclass(frozen=True, eq=False)
class TwoStagePraisWinsten(SerialErrors, TwoStage):
    """The instruments are transformed with the other columns."""


@dataclass(frozen=True, eq=False)
class AbsorbedTwoStagePraisWinsten(SerialErrors, AbsorbedTwoStage):
    pass


def rho_of(estimate: Estimate) -> float:
    if not isinstance(estimate, SerialErrors):
        raise ModelError("time.no_rho")
    return estimate.rho


class LaggedPairs:
    """Pairs each fitted row with the fitted row before it in its unit."""

    def __init__(self, timeline: Timeline, fitted: np.ndarray, exact: bool) -> None:
        order = np.arange(timeline.size) if timeline.order is None else timeline.order
        chosen = fitted.take(order)
        rows, apart = order[chosen], np.diff(timeline.places[chosen])
        linked, adjacent = apart < APART, apart == 1
        self.later, self.earlier, self.exact = rows[1:][adjacent], rows[:-1][adjacent], exact
        if not len(self.later):
            raise ModelError("time.no_neighbours")
        self.before, gaps = np.full(timeline.size, rows[0]), np.zeros(timeline.size, np.int64)
        self.linked = rows[1:][linked]
        self.before[self.linked], gaps[self.linked] = rows[:-1][linked], apart[linked]
        self.gaps, self.lengths = distinct_integers(gaps)

    def slope(self, residuals: Floats) -> float:
        """Σeₜeₜ₋₁/Σeₜ₋₁²."""
        later, earlier = residuals.take(self.later), residuals.take(self.earlier)
        earlier /= (unit := np.abs(earlier).max() or 1.0)
        squares = np.einsum("i,i", earlier, earlier)
        return float(np.einsum("i,i", later, earlier) / unit / squares) if squares else 0.0

    def carryover(self, rho: float) -> Carryover:
        shares = np.where(self.lengths > 0, rho**self.lengths, 0.0)
        scales = np.sqrt((1 - rho**2) / (1 - shares**2))
        return Carryover(self.before, self.gaps, shares, scales, self.exact)

    def check_effects(self, plan: Plan, held: Held) -> None:
        """Refuse an absorbed effect that changes within a unit: differencing would mix levels."""
        labels = held.load(plan.columns, plan.labels).labels
        for term, names in zip(plan.formula.absorbed, plan.formula.absorbed_columns):
            for codes in (labels[name].values for name in names):
                if (codes[self.linked] != codes[self.before[self.linked]]).any():
                    factor = ":".join(f"C({each.source})" for each in term.variables)
                    raise ModelError("time.effect_varies", name=term.label, factor=factor)


class FixedPoint:
    """Iterates until ρ gives itself back, with secant steps where the iteration converges."""

    def __init__(self, guess: float) -> None:
        self.guess, self.rounds = _stationary(guess), 0
        self.last = 0.0, guess  # a ρ, and what it gave

    def settles(self, found: float) -> bool:
        guess, (earlier, gave) = self.guess, self.last
        if abs(found - guess) <= TOLERANCE:
            return True
        if (rounds := self.rounds + 1) > MOST_ROUNDS:
            raise ModelError("time.not_settled", rounds=MOST_ROUNDS)
        rate = (found - gave) / (guess - earlier)
        leap = guess + (found - guess) / (1 - rate) if abs(rate) < 0.95 else found
        self.guess = _stationary(leap if abs(leap) < 1 else found)
        self.last, self.rounds = (guess, found), rounds
        return False


def _stationary(rho: float) -> float:
    if not abs(rho) < 1:
        raise ModelError("time.unit_root", rho=rho)
    return rho


def _residuals(estimate: Estimate, rows: Rows) -> tuple[Floats, Floats | float]:
    """√w·(y − ŷ) for each row of the table, or NaN, and then √w."""
    residuals, weights = zip(*rows.map(partial(_of_block, combinations_of(estimate)), room=16))
    if estimate.plan.weights is None:
        return np.concatenate(residuals), 1.0
    return np.concatenate(residuals), np.sqrt(np.concatenate(weights))


def _of_block(combinations: Combinations, block: Block) -> tuple[Floats, Floats | None]:
    return combine(block.matrix, combinations)[0], block.weights
