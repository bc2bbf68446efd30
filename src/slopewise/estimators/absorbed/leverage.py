"""The part of each row's leverage that comes from the absorbed effects, where that is exact.

The largest effect gives a row its share of its level's weight. The others add w·‖z‖², where z is
the row's dummies for them, less their means in that level, and whitened. That takes a dense matrix
of their levels, so they must have few.
"""

from typing import NamedTuple

import numpy as np

from slopewise.design.block import Block
from slopewise.design.evaluate import Evaluator
from slopewise.design.levels import Layout
from slopewise.design.rows import Rows
from slopewise.engines.threads import THREADS
from slopewise.estimators.absorbed.survey import Survey, survey
from slopewise.estimators.absorbed.within import Places, Within
from slopewise.numerics.effects.reduced import NO_TABLE, GroupSums, level_sums
from slopewise.numerics.lanes import Floats
from slopewise.numerics.lines import new_table

MOST_LEVELS = 500  # of all the effects but the largest
MOST_ENTRIES = 1 << 25  # those levels, times the largest effect's
ROUNDING, WEAKEST = 1e-12, 1e-5  # an eigenvalue between these leaves the rank or 10 digits in doubt


class WithLeverage(NamedTuple):
    """Makes the same blocks as `within`, with the effects' leverages."""

    within: Within
    places: Places
    weights: Floats  # of the largest effect's levels
    whitened: list[Floats]  # for each effect, each level's part of z
    cancellation: float

    @property
    def bytes_per_row(self) -> int:
        return self.within.bytes_per_row + 24 * (1 + self.whitened[0].shape[1])

    def block(self, source: Evaluator, layout: Layout | None) -> Block:
        block, codes = self.within.block(source, layout), self.places.of(source)
        z = sum(table[own] for table, own in zip(self.whitened, codes))
        leverages = 1 / self.weights[codes[0]] + np.einsum("ij,ij->i", z, z)
        weights = block.matrix.weights
        return block._replace(
            absorbed_leverage=leverages if weights is None else weights * leverages
        )


def with_leverage(rows: Rows, within: Within) -> WithLeverage | None:
    """None if it cannot be had exactly. The cross-table was not kept, so this takes a pass."""
    groups, *others = (directory.size for directory in within.places.directories)
    if sum(others) > MOST_LEVELS or groups * sum(others) > MOST_ENTRIES:
        return None
    effects = within.places.effects
    found = survey(rows._replace(maker=None, layout=None), effects)
    places = Places([effects[e] for e in found.order], found.directories)
    weights = np.where(found.weights[0] > 0, found.weights[0], np.inf)
    if (whitened := _whitened(found)) is None:
        return None
    table, cancellation = whitened
    return WithLeverage(within, places, weights, np.split(table, places.edges[1:-1]), cancellation)


def _whitened(found: Survey) -> tuple[Floats, float] | None:
    """Each level's part of z, and how much whitening magnifies rounding."""
    if found.table is None:
        return np.zeros((len(found.weights[0]), 0)), 1.0
    weights = np.concatenate(found.weights[1:])
    size, scales = len(weights), np.where(weights > 0, weights, np.inf) ** -0.5
    dummies, means = new_table(size, size), new_table(found.table.groups, size)
    dummies[:, :size] = np.diag(scales)
    groups = GroupSums(NO_TABLE, means, new_table(1, size))
    products = level_sums(found.table, THREADS.map, dummies, groups)[:, :size]
    values, vectors = np.linalg.eigh(scales[:, None] * products)
    least = values[values > ROUNDING].min(initial=1.0)
    if least < WEAKEST:
        return None
    whitening = vectors[:, values > ROUNDING] / np.sqrt(values[values > ROUNDING])
    return np.vstack((means[:, :size], dummies[:, :size])) @ whitening, (size / least) ** 0.5
