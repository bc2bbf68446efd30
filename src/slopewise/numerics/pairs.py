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


def pair_sums(columns: Sequence[Floats], shifts: Floats) -> Floats:
    """n, Σx, Σx² and Σxy. At entry (i, j), x is column i and y is column j, less their shifts."""
    size, count = len(columns[0]), len(columns)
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
            for j in range(len(columns)):
                n, sx, sxx, sxy = splat(0.0), splat(0.0), splat(0.0), splat(0.0)
                for at in range(0, count, width()):
                    x, has_y = load(values, i, at), load(present, j, at)
                    n, sx = n + load(present, i, at) * has_y, sx + x * has_y
                    sxx, sxy = sxx + x * x * has_y, sxy + x * load(values, j, at)
                sums[0, i, j] += total(n)
                sums[1, i, j] += total(sx)
                sums[2, i, j] += total(sxx)
                sums[3, i, j] += total(sxy)
