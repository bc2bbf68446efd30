"""The moments of a few rows of many columns, by one product of matrices.

The kernel's cost grows with the square of the columns however few the rows are, which is slow
until it is compiled. The folds of a wide table are such rows.
"""

import numpy as np

from slopewise.design.block import Block
from slopewise.moments.census import Census, present_levels
from slopewise.moments.whole import Moments
from slopewise.numerics.accumulate import FAST_ERROR
from slopewise.numerics.effects.levels import densified
from slopewise.numerics.gram import Gram
from slopewise.numerics.matrices import floats_of

MANY_COLUMNS = 64
ROWS_PER_COLUMN = 2
ORDINARY = 1e30  # values and weights within this factor of 1 need no scaling


def moments_if_wide(block: Block) -> Moments | None:
    """The moments of a complete block, without Σ log w, or None if the kernel should sum it."""
    matrix = block.matrix
    if matrix.dense < MANY_COLUMNS or not 0 < matrix.size <= ROWS_PER_COLUMN * matrix.dense:
        return None
    weights = np.ones(matrix.size) if matrix.weights is None else matrix.weights
    kept = weights > 0
    raw = np.array([weights, *map(floats_of, matrix.columns.words[0][1:])])[:, kept]
    peaks = np.abs(raw).max(axis=1, initial=0.0)
    if not kept.any() or ((peaks > ORDINARY) | ((peaks > 0) & (peaks < 1 / ORDINARY))).any():
        return None
    high, low = densified(matrix).columns.words
    columns = np.array([np.ones(matrix.size), *map(floats_of, high[1:])])[:, kept]
    shift, dense = np.zeros(matrix.width), slice(1, matrix.dense)
    origin = columns[dense, :1]  # so that a constant column becomes exactly zero
    shift[dense] = origin[:, 0] + np.average(columns[dense] - origin, axis=1, weights=raw[0])
    columns -= shift[:, None]
    for column, rest in zip(columns, low):
        column += 0.0 if rest is None else rest[kept]
    columns *= np.sqrt(raw[0])
    sums = np.zeros((2, matrix.width, matrix.width))
    sums[0] = np.tril(columns @ columns.T)
    gram = Gram(sums, shift, np.ones(matrix.width), np.sqrt(FAST_ERROR * sums[0].diagonal()))
    census = Census(raw.shape[1], 0, 0, {}, present_levels(block, kept), ())
    nobs = census.kept if block.frequencies is None else int(block.frequencies.sum())
    return Moments(gram, block.layout, census, False, nobs, 0.0, raw.min(axis=1), raw.max(axis=1))
