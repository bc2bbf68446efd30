"""Autocorrelation in a panel whose model has an effect for each unit.

Each unit's residuals then sum to zero, so they are negatively correlated even where the errors are
not, and Breusch-Godfrey rejects. As Born and Breitung (2016) do, take that much off each unit's
sums of lagged products, and test whether what is left averages zero over the units.
"""

from typing import NamedTuple

import numpy as np

from slopewise.features.diagnose.compute.lagged import lags_of
from slopewise.features.diagnose.compute.scaled_rows import ScaledRows
from slopewise.inference.statistics import f_tail
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.sources.timed import places_in
from slopewise.sources.timeline import UNIT_BITS


class PlacedResiduals(NamedTuple):
    """For each block: its residuals u, the roots of their weights, and their places."""

    blocks: list[tuple[Floats, Floats, Indices]]

    def merged(self, later: "PlacedResiduals") -> "PlacedResiduals":
        return PlacedResiduals(self.blocks + later.blocks)


class UnitsTest(NamedTuple):
    f: float
    p_value: float
    df_denominator: int
    correlations: Floats  # at each lag, less what the effects cause


def placed_residuals_of(scaled: ScaledRows) -> PlacedResiduals | None:
    places = places_in(scaled.scored.block.source.partition)
    if places is None:
        return None
    return PlacedResiduals([(scaled.residuals, scaled.root_weights, places[scaled.kept])])


def corrected_test(placed: PlacedResiduals, order: int) -> UnitsTest | None:
    """Hotelling's test on the units' corrected sums, or None if they are too few or too short."""
    u, roots, places = map(np.concatenate, zip(*placed.blocks))
    starts = np.flatnonzero(np.diff(places >> UNIT_BITS, prepend=-1))

    def by_unit(values: Floats) -> Floats:
        return np.add.reduceat(values, starts, axis=-1)

    sizes = np.diff(starts, append=len(u))
    variances = by_unit(u**2) / np.maximum(sizes - 1, 1)
    # Under independence, E[uₜuₛ] = −σ²·√(wₜwₛ)/Σw within a unit.
    overlaps = by_unit(roots * lags_of(roots, places, order)) / by_unit(roots**2)
    sums = by_unit(u * lags_of(u, places, order)) + variances * overlaps
    told = (sizes > 2) & overlaps.any(axis=0)  # two residuals of a unit are mirror images
    sums, count = sums[:, told], int(told.sum())
    if (
        count <= order + 1
        or np.linalg.matrix_rank(spread := np.cov(sums).reshape(order, -1)) < order
    ):
        return None
    mean, df = sums.mean(axis=1), count - order
    f = float(count * mean @ np.linalg.solve(spread, mean) * df / (order * (count - 1)))
    pairs = by_unit(lags_of(np.ones(len(u)), places, order))[:, told]
    correlations = sums.sum(axis=1) / np.maximum(pairs @ variances[told], 1e-300)
    return UnitsTest(f, float(f_tail(order, df, f)), df, correlations)
