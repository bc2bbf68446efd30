"""Moments that need no pass of their own, as they are a difference of sums that are at hand.

A difference keeps the rounding of both its sides. So each comes with its noise, or is None where
too little would be left, and the rows are then summed again.
"""

import numpy as np

from slopewise.estimators.absorbed.equations import Explained
from slopewise.estimators.absorbed.survey import EffectSums
from slopewise.numerics import gram
from slopewise.numerics.accumulate import accumulate
from slopewise.numerics.blocks import Matrix
from slopewise.numerics.eliminate import EPSILON
from slopewise.numerics.gram import Gram
from slopewise.numerics.lanes import Columns, Floats

LEAST_LEFT = 1e9  # times its own rounding, which a column's sum of squares must keep
LEAST_SHARE = 1 / 16  # of the weight and of the response's squares, without the singletons


def within_gram(
    raw: Gram, sums: EffectSums, explained: Explained, errors: Floats, weight: float
) -> Gram | None:
    """The cross-products less their explained part. `errors` are those of the effects.

    A sum of n equal terms can be off by n/4 roundings, and each level's sum enters times its
    effect. The solver's errors lie among the effects, so they count only as their squares.
    """
    if (raw.scale != 1).any():
        return None
    moved = np.abs(raw.shift - sums.shift)
    total = gram.rebased(raw, raw._replace(shift=sums.shift)) if moved.any() else raw
    squares = np.maximum(total.sums[0].diagonal(), sums.squares)
    roundings = (np.array(sums.terms) / 4 + 2) @ np.array(explained.lengths)
    worst = np.max(roundings[1:] / np.sqrt(np.where(squares > 0, squares, np.inf)[1:]))
    noise = (raw.noise + moved * raw.noise[0]) ** 2 + 2 * EPSILON * worst * squares + errors**2
    left = np.zeros_like(total.sums)
    left[0] = np.tril((total.sums[0] - explained.products) + total.sums[1])
    left[0, :, 0], left[0, 0, 0], noise[0] = 0.0, weight, raw.noise[0] ** 2
    if not (left[0].diagonal() >= LEAST_LEFT * noise).all():
        return None
    return Gram(left, np.zeros_like(raw.shift), raw.scale, np.sqrt(noise))


def without_rows(response: Gram, weights: Floats, values: Floats) -> Gram | None:
    """The moments of the constant and the response, less those of some rows."""
    matrix = Matrix(len(values), Columns([weights, values], [None, None]), 2, 2)
    rows = gram.rebased(accumulate(matrix, precise=True).gram, response)
    left = gram.plus(response, rows, -1.0)
    (weight, _), (total, squares) = left.sums[0]
    if not weight > LEAST_SHARE * response.weight:
        return None
    return (
        left if squares - total * (total / weight) > LEAST_SHARE * response.sums[0, 1, 1] else None
    )
