"""Residuals and fitted values, and the statistics on their shape and order."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.design.rows import Rows
from slopewise.inference.estimate import Estimate
from slopewise.inference.passes import Replay, Scored
from slopewise.numerics.lanes import Floats
from slopewise.sources.timed import places_in

FEWEST_FOR_OMNIBUS = 8


class RowValues(NamedTuple):
    """The fitted values and residuals of the rows that were fitted."""

    kept: NDArray[np.bool_]  # for every row of the data, whether it is one of them
    fitted: Floats
    residuals: Floats


def row_values(estimate: Estimate, rows: Rows) -> RowValues:
    kept, fitted, residuals = map(np.concatenate, zip(*Replay(estimate, rows).map(_row_values)))
    return RowValues(kept, fitted, residuals)


def _row_values(scored: Scored) -> RowValues:
    residuals = scored.raw_residuals
    kept = ~np.isnan(residuals)
    chosen = slice(None) if kept.all() else kept
    return RowValues(kept, (scored.block.response - residuals)[chosen], residuals[chosen])


class ResidualSums(NamedTuple):
    """Sums over u = √w·e/σ, with a row counted as often as its frequency. They merge in order."""

    powers: Floats  # Σu⁰ to Σu⁴
    squared_steps: float = 0.0  # Σ(uᵢ − uᵢ₋₁)²
    first: float = math.nan
    last: float = math.nan
    ends: tuple[int, int] | None = None  # the places of those two, if only neighbours have steps
    pairs: int = 1  # of neighbours, where places are known

    def merged(self, later: "ResidualSums") -> "ResidualSums":
        if not (self.powers[0] and later.powers[0]):
            return self if self.powers[0] else later
        ends = self.ends and later.ends and (self.ends[0], later.ends[1])
        meet = not (self.ends and later.ends) or later.ends[0] - self.ends[1] == 1
        steps = self.squared_steps + meet * (later.first - self.last) ** 2 + later.squared_steps
        powers, pairs = self.powers + later.powers, self.pairs + meet + later.pairs
        return ResidualSums(powers, steps, self.first, later.last, ends, pairs)

    def of_order(self, rows: Rows) -> "ResidualSums":
        """These sums, with no Durbin-Watson steps if the rows have been found to keep no order."""
        return ResidualSums(self.powers, math.nan) if rows.order_varies or not self.pairs else self

    def _central(self, order: int) -> float:
        raw = self.powers / self.powers[0]
        return sum(
            math.comb(order, k) * raw[k] * (-raw[1]) ** (order - k) for k in range(order + 1)
        )

    def _standardised(self, order: int) -> float:
        variance = self._central(2)
        return self._central(order) / variance ** (order / 2) if variance > 1e-7 else math.nan

    @property
    def skew(self) -> float:
        value = self._standardised(3)
        return 0.0 if abs(value) < 1e-14 else value

    @property
    def kurtosis(self) -> float:
        return self._standardised(4)

    @property
    def durbin_watson(self) -> float:
        return self.squared_steps / self.powers[2] if self.powers[2] and self.pairs else math.nan

    @property
    def jarque_bera(self) -> float:
        return self.powers[0] / 6 * (self.skew**2 + (self.kurtosis - 3) ** 2 / 4)

    @property
    def omnibus(self) -> float:
        """K² of D'Agostino and Pearson (1973)."""
        n = float(self.powers[0])
        if n < FEWEST_FOR_OMNIBUS:
            return math.nan
        return _skew_z(self.skew, n) ** 2 + _kurtosis_z(self.kurtosis, n) ** 2


def normality_p(statistic: float) -> float:
    """Jarque-Bera and the omnibus statistic are both χ² on two degrees of freedom."""
    return math.exp(-statistic / 2)


def residual_sums(estimate: Estimate, rows: Rows) -> ResidualSums:
    """The steps between residuals follow the calendar, or else a dated index."""
    replay = Replay(estimate, rows.in_time_order(strict=False))
    sums = replay.reduce(partial(residual_sums_of, estimate.sigma or 1.0), ResidualSums.merged)
    return sums.of_order(rows)


def residual_sums_of(sigma: float, scored: Scored) -> ResidualSums:
    u, counts = scored.residuals / sigma, scored.block.frequencies
    places = places_in(scored.block.source.partition)
    if (left_out := np.isnan(u)).any():
        places = None if places is None else places[~left_out]
        u, counts = u[~left_out], None if counts is None else counts[~left_out]
    if not len(u):
        return ResidualSums(np.zeros(5))
    if counts is not None:
        u /= np.sqrt(counts)
    term, powers = u if counts is None else counts * u, [len(u) if counts is None else counts.sum()]
    for _ in range(4):
        powers.append(term.sum())
        term = term * u
    steps = np.square(np.diff(u))
    if places is None:
        return ResidualSums(np.array(powers), steps.sum(), u[0], u[-1])
    steps, ends = steps[np.diff(places) == 1], (int(places[0]), int(places[-1]))
    return ResidualSums(np.array(powers), steps.sum(), u[0], u[-1], ends, len(steps))


def _skew_z(skew: float, n: float) -> float:
    """D'Agostino (1970)."""
    y = skew * math.sqrt((n + 1) * (n + 3) / (6 * (n - 2)))
    beta = 3 * (n * n + 27 * n - 70) * (n + 1) * (n + 3) / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
    w_squared = math.sqrt(2 * (beta - 1)) - 1
    return math.asinh(y * math.sqrt((w_squared - 1) / 2)) / math.sqrt(math.log(w_squared) / 2)


def _kurtosis_z(kurtosis: float, n: float) -> float:
    """Anscombe and Glynn (1983)."""
    variance = 24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    x = (kurtosis - 3 * (n - 1) / (n + 1)) / math.sqrt(variance)
    root_beta = 6 * (n * n - 5 * n + 2) / ((n + 7) * (n + 9))
    root_beta *= math.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    a = 6 + 8 / root_beta * (2 / root_beta + math.sqrt(1 + 4 / root_beta**2))
    cube = (1 - 2 / a) / (1 + x * math.sqrt(2 / (a - 4)))
    return (1 - 2 / (9 * a) - math.cbrt(cube)) / math.sqrt(2 / (9 * a))
