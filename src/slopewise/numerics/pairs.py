"""Sums over each pair of columns, on the rows where neither is missing."""

from collections.abc import Sequence

import numpy as np

from slopewise.numerics.blocks import new_block
from slopewise.numerics.kernel import Kernel, blocks_in
from slopewise.numerics.lanes import (
    HIGH,
    Columns,
    Floats,
    block_rows,
    fetch,
    lane_numbers,
    load,
    splat,
    store,
    total,
    where,
    width,
)
from slopewise.numerics.stored import Stored


def pair_sums(size: int, columns: Sequence[Floats | Stored], shifts: Floats) -> Floats:
    """n, Σx, Σx² and Σxy. At entry (i, j), x is column i and y is column j, less their shifts."""
    count = len(columns)
    sums, steps = np.zeros((4, count, count)), 4 * count**2 * blocks_in(size)
    _pair_sums(size, Columns(columns, [None] * count), shifts, sums, steps=steps)
    return sums


@Kernel
def _pair_sums(size: int, columns: Columns, shifts: Floats, sums: Floats) -> None:
    values, present = new_block(len(columns)), new_block(len(columns))
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        for j in range(len(columns)):
            fetch(columns, j, HIGH, start, count, values)
            for at in range(0, count, width()):
                x = load(values, j, at) - shifts[j]
                known = (x * x > -1.0) & (lane_numbers() < float(count - at))  # not NaN or padding
                store(values, j, at, where(known, x, 0.0))
                store(present, j, at, where(known, 1.0, splat(0.0)))
        for i in range(len(columns)):
            for j in range(i + 1):
                n = sx = sy = sxx = syy = sxy = splat(0.0)
                for at in range(0, count, width()):
                    has_x, has_y = load(present, i, at), load(present, j, at)
                    x, y = load(values, i, at) * has_y, load(values, j, at) * has_x
                    n, sx, sy = n + has_x * has_y, sx + x, sy + y
                    sxx, syy, sxy = sxx + x * x, syy + y * y, sxy + x * y
                for k, (of_x, of_y) in enumerate(((n, n), (sx, sy), (sxx, syy), (sxy, sxy))):
                    sums[k, i, j] += total(of_x)
                    if j < i:
                        sums[k, j, i] += total(of_y)
