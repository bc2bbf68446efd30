"""Pure error: the spread of the rows that have the same values of the predictors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.features.diagnose.compute.scaled_rows import ScaledRows
from slopewise.numerics.lanes import Floats

MOST_DISTINCT = 5000  # combinations of the predictors' values
MIXER = np.uint64(0x9E3779B97F4A7C15)


class Replicates(NamedTuple):
    """Rows pooled by their predictors' values, which a 64-bit hash stands for."""

    keys: NDArray[np.uint64]
    weights: Floats
    means: Floats  # of the residuals
    pure_error: float  # the sum of squares about those means

    @property
    def too_many(self) -> bool:
        return not len(self.keys)

    def merged(self, other: "Replicates") -> "Replicates":
        if self.too_many or other.too_many:
            return TOO_MANY
        keys, weights = np.append(self.keys, other.keys), np.append(self.weights, other.weights)
        means = np.append(self.means, other.means)
        return _pooled(keys, weights, means, self.pure_error + other.pure_error)


TOO_MANY = Replicates(np.empty(0, np.uint64), np.empty(0), np.empty(0), 0.0)


def replicates_of(scaled: ScaledRows) -> Replicates:
    source = scaled.scored.block.source
    products = (*source.plan.dense, *source.plan.carriers)
    columns = [source.product(each)[0] for each in products] + list(scaled.scored.block.codes)
    trial = MOST_DISTINCT * 5 // 4  # This many rows show that the predictors are continuous.
    if scaled.size > trial:
        first = slice(trial) if isinstance(scaled.kept, slice) else scaled.kept[:trial]
        keys = np.sort(_hashed([column[first] for column in columns], trial))
        if np.count_nonzero(keys[1:] != keys[:-1]) >= MOST_DISTINCT:
            return TOO_MANY
    keys = _hashed([column[scaled.kept] for column in columns], scaled.size)
    return _pooled(
        keys, np.square(scaled.root_weights), scaled.residuals / scaled.root_weights, 0.0
    )


def _hashed(columns: list[NDArray[np.generic]], size: int) -> NDArray[np.uint64]:
    keys = np.zeros(size, np.uint64)
    for column in columns:
        keys ^= np.add(column, 0.0, dtype=np.float64).view(np.uint64)  # −0 becomes 0
        for _ in range(2):
            keys ^= keys >> np.uint64(32)
            keys *= MIXER
    return keys


def _pooled(keys: NDArray[np.uint64], weights: Floats, values: Floats, within: float) -> Replicates:
    distinct, group = np.unique(keys, return_inverse=True)
    if len(distinct) > MOST_DISTINCT:
        return TOO_MANY
    totals = np.bincount(group, weights).astype(np.float64)
    means = np.bincount(group, weights * values) / totals
    within += float((weights * np.square(values - means[group])).sum())
    return Replicates(distinct, totals, means, within)
