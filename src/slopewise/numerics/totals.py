"""Add up the rows of a tall matrix, by group or in moving windows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.blocks import zero_block
from slopewise.numerics.kernel import Kernel, blocks_in
from slopewise.numerics.lanes import Floats, block_rows, each, get, put, where
from slopewise.numerics.products import TILE_OVERHANG, add_products
from slopewise.numerics.scatter import add_at, slide


def add_rows(totals: Floats, groups: NDArray[np.int32], rows: Floats) -> None:
    """Add row r to totals[groups[r]]."""
    _add_rows(totals, groups, rows, steps=rows.size / 500)


@Kernel
def _add_rows(totals: Floats, groups: NDArray[np.int32], rows: Floats) -> None:
    for r in each(len(rows)):
        group = groups[r]
        for j in range(rows.shape[1]):
            add_at(totals, group, j, get(rows, r, j))


def square_windows(rows: Floats, length: int = 1) -> Floats:
    """Σ mmᵀ in the lower triangle, where m is the sum of the rows in a moving window.

    The window runs on and off the ends, so every row is in `length` of them.
    """
    order, windows = rows.shape[1], len(rows) + length - 1
    sums, steps = np.zeros((2, order, order)), (order + 30) * order * blocks_in(windows) / 2
    if len(rows):
        _square_windows(windows, np.ascontiguousarray(rows), length, sums, steps=steps)
    return sums[0] + sums[1]


@Kernel
def _square_windows(size: int, rows: Floats, length: int, sums: Floats) -> None:
    last, order = len(rows) - 1, rows.shape[1]
    block, window = zero_block(order + TILE_OVERHANG), np.zeros(order)
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        if count < block_rows():
            block = zero_block(len(block))
        for r in each(count):
            new, old = start + r, start + r - length
            for j in range(order):
                # A large row leaves a rounding error in the sum, but one far below its own square.
                leaving = where(old >= 0, get(rows, np.maximum(old, 0), j), 0.0)
                entering = where(new <= last, get(rows, np.minimum(new, last), j), 0.0)
                put(block, j, r, slide(window, j, leaving, entering))
        add_products(block, order, count, 1.0, sums[0], sums[1])


def square_sparse_windows(rows: Any, length: int) -> Floats:
    """`square_windows` for a CSR array. Two rows d apart are together in length − d windows."""
    half = np.zeros((rows.shape[1], rows.shape[1]))
    starts, places = rows.indptr.astype(np.int64), rows.indices.astype(np.int64)
    steps = length * rows.nnz**2 / max(rows.shape[0], 1) / 3
    _add_near_products(starts, places, rows.data, length, half, steps=steps)
    return half + half.T


@Kernel
def _add_near_products(
    starts: NDArray[np.int64], places: NDArray[np.int64], values: Floats, length: int, half: Floats
) -> None:
    for r in range(len(starts) - 1):
        for e in range(starts[r], starts[r + 1]):
            for apart in range(min(length, r + 1)):
                weight = values[e] * (length - apart if apart else length / 2)
                for f in range(starts[r - apart], starts[r - apart + 1]):
                    i, j = places[e], places[f]
                    put(half, i, j, get(half, i, j) + weight * values[f])
