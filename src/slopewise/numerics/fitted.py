"""Each row's prediction, variance and whether it extrapolates, in one pass over the rows."""

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.blocks import (
    Matrix,
    centre_block,
    centre_block_precisely,
    fetch_block,
    mask_block,
    new_block,
    room_for,
    zero_block,
)
from slopewise.numerics.combine import Combinations, combine_block, steps_to_combine
from slopewise.numerics.kernel import Kernel, helper
from slopewise.numerics.lanes import (
    Columns,
    Floats,
    block_rows,
    get,
    load,
    multiply_add,
    splat,
    store,
    where,
    width,
)


def combine_within(matrix: Matrix, combinations: Combinations, ranges: Floats) -> Floats:
    """As `combine_and_square` with one plain output, and then 1 where a row leaves the ranges.

    `ranges` has the lowest and then the highest value for each of the matrix's `columns`.
    """
    size, columns, dense, _, cells, carriers = matrix
    result, steps = room_for(3, size), steps_to_combine(matrix, combinations)
    _within(size, columns, dense, cells, carriers, *combinations, ranges, result, steps=steps)
    return result[:, :size]


@Kernel
def _within(
    size: int,
    columns: Columns,
    dense: int,
    cells: NDArray[np.int32],
    carriers: NDArray[np.int64],
    weights: Floats,
    shift: Floats,
    scale: Floats,
    exact: int,
    ranges: Floats,
    result: Floats,
) -> None:
    high, low, out = new_block(len(columns)), zero_block(len(columns)), new_block(2)
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        fetch_block(columns, start, count, high, low)
        mask_block(columns, count, high)
        for at in range(0, count, width()):
            outside = where(load(high, 0, at) > 0.0, 0.0, np.nan)
            store(result, 1, start + at, outside)
            for j in range(1, len(columns)):
                value = load(high, j, at)
                beyond = (value < get(ranges, 0, j)) | (value > get(ranges, 1, j))
                outside = where(beyond, 1.0, outside)
            store(result, 2, start + at, outside)
        if exact:
            centre_block_precisely(columns, count, shift, scale, high, low)
        else:
            centre_block(columns, count, shift, scale, 1.0, high, low)
        k = 0
        while k < weights.shape[1]:
            if k >= max(exact, 1) and not len(carriers):
                _add_four_squares(high, dense, count, weights[0, k : k + 4], result, start)
                k += 4
                continue
            combine_block(
                high, low, dense, cells, carriers, start, count, weights, k, k < exact, out
            )
            for at in range(0, count, width()):
                value, total = load(out, 0, at), load(result, 1, start + at)
                total = multiply_add(value, value, total) if k else value + total
                store(result, min(k, 1), start + at, total)
            k += 1


@helper
def _add_four_squares(
    block: Floats, dense: int, count: int, weights: Floats, result: Floats, start: int
) -> None:
    """Add the squares of up to four outputs, summed in registers. Leading zeros are skipped."""
    last = len(weights) - 1
    second, third = min(1, last), min(2, last)
    first = 0
    while first < dense and not weights[:, first].any():
        first += 1
    for at in range(0, count, width()):
        a = b = c = d = splat(0.0)
        for j in range(first, dense):
            value = load(block, j, at)
            a = multiply_add(value, get(weights, 0, j), a)
            b = multiply_add(value, get(weights, second, j), b)
            c = multiply_add(value, get(weights, third, j), c)
            d = multiply_add(value, get(weights, last, j), d)
        total = multiply_add(a, a, load(result, 1, start + at))
        total = multiply_add(b, b, total) if last >= 1 else total
        total = multiply_add(c, c, total) if last >= 2 else total
        store(result, 1, start + at, multiply_add(d, d, total) if last >= 3 else total)
