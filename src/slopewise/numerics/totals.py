"""Add up the rows of a tall matrix, by group or in moving windows."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from slopewise.numerics.blocks import zero_block
from slopewise.numerics.kernel import Kernel, blocks_in
from slopewise.numerics.lanes import (
    HIGH,
    Columns,
    Floats,
    block_rows,
    each,
    fetch,
    get,
    has,
    load,
    put,
    splat,
    sqrt,
    store,
    where,
    width,
)
from slopewise.numerics.lines import new_table
from slopewise.numerics.lookups import LINE
from slopewise.numerics.products import TILE_OVERHANG, add_products
from slopewise.numerics.scatter import add_at, slide


def add_rows(totals: Floats, groups: NDArray[np.integer], rows: Floats) -> None:
    """Add row r to totals[groups[r]]."""
    codes = np.require(groups, np.int32, ["C", "W"])  # so that one compiled kernel serves
    _add_rows(totals, codes, _with_padding(rows), steps=rows.size / 500)


def take_rows(rows: Floats, which: NDArray[np.int64]) -> Floats:
    whole = _with_padding(rows)
    if whole.shape == rows.shape:
        return whole.take(which, axis=0)
    taken = new_table(len(which), rows.shape[1], zeroed=False)
    return whole.take(which, axis=0, out=taken, mode="clip")[:, : rows.shape[1]]


def _with_padding(rows: Floats) -> Floats:
    """A contiguous matrix that begins with these columns. Those of a table need no copy."""
    pitch = -(-rows.shape[1] // LINE) * LINE
    if rows.strides == (8 * pitch, 8) and rows.ctypes.data % (8 * LINE) == 0:
        return as_strided(rows, (len(rows), pitch))
    return np.ascontiguousarray(rows)


@Kernel
def _add_rows(totals: Floats, groups: NDArray[np.int32], rows: Floats) -> None:
    for r in each(len(rows)):
        group = groups[r]
        for j in range(totals.shape[1]):
            add_at(totals, group, j, get(rows, r, j))


def square_rows(rows: Floats, weights: Floats | None = None) -> Floats:
    """Σ w·ttᵀ over the rows t, in the lower triangle."""
    size, order = rows.shape
    columns, sums = Columns([weights, *rows.T], [None] * (1 + order)), np.zeros((2, order, order))
    _square_rows(size, columns, sums, steps=(order + 10) * order * blocks_in(size) / 2)
    return sums[0] + sums[1]


@Kernel
def _square_rows(size: int, columns: Columns, sums: Floats) -> None:
    order, block = len(columns) - 1, zero_block(len(columns) + TILE_OVERHANG)
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        for j in range(0 if has(columns, 0, HIGH) else 1, len(columns)):
            fetch(columns, j, HIGH, start, count, block)
        # As in `accumulate`, a factor for each block keeps repeated rows from rounding alike.
        dither = 1.0 + (start * 0.6180339887498949) % 1.0
        for at in range(0, count, width()):
            root = sqrt(load(block, 0, at)) * dither if has(columns, 0, HIGH) else splat(dither)
            for j in range(order):
                store(block, j, at, load(block, j + 1, at) * root)
        add_products(block, order, count, 1.0 / (dither * dither), sums[0], sums[1])


def square_windows(rows: Floats, length: int) -> Floats:
    """Σ mmᵀ in the lower triangle, where m is the sum of the rows in a moving window.

    The window runs on and off the ends, so every row is in `length` of them.
    """
    order, windows = rows.shape[1], len(rows) + length - 1
    sums, steps = np.zeros((2, order, order)), (order + 30) * order * blocks_in(windows) / 2
    if len(rows):
        _square_windows(windows, _with_padding(rows), length, sums, steps=steps)
    return sums[0] + sums[1]


@Kernel
def _square_windows(size: int, rows: Floats, length: int, sums: Floats) -> None:
    last, order = len(rows) - 1, sums.shape[1]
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
