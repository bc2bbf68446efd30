"""The steps that bring a block of rows into the cache: fetch, mask, centre.

A block has a row for each column, and `block_rows()` places along it. Column 0 stands for the
constant: it arrives as the weights, if any, and becomes their square roots, or 0 in a row left out.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.double import exact_sum, multiply, normalised
from slopewise.numerics.helpers import allocating_helper, helper
from slopewise.numerics.lanes import (
    BLOCK,
    HIGH,
    LOW,
    Columns,
    Floats,
    Lanes,
    back,
    block_rows,
    fetch,
    first,
    fma,
    front,
    has,
    lane_numbers,
    load,
    looked_up,
    lookups_of,
    multiply_add,
    product_error,
    room_for_lines,
    splat,
    sqrt,
    store,
    total,
    where,
    width,
)
from slopewise.numerics.lookups import LINE, Lookups, gather, order_of, scatter

NO_CELLS = np.zeros((0, 0), np.int32)
NO_CARRIERS = np.zeros(0, np.int64)


class Matrix(NamedTuple):
    """A design matrix, held as separate columns and codes, and never assembled in memory.

    The matrix has `width` columns. The first `dense` are `columns[:dense]`, led by the constant.
    The others are cells of factors: for each set s of cells, row r holds `columns[carriers[s]][r]`
    in column `cells[s, r]` and zero in the rest of the set. A carrier is the constant, or a
    column after the dense ones. A row with a NaN or a zero weight is left out.
    """

    size: int
    columns: Columns
    dense: int
    width: int
    cells: NDArray[np.int32] = NO_CELLS
    carriers: NDArray[np.int64] = NO_CARRIERS

    @property
    def weights(self) -> Floats | None:
        """Each row's weight times its frequency, or None if they are all 1."""
        return self.columns.words[HIGH][0]

    def with_column(self, place: int, high: Floats | None, low: Floats | None = None) -> "Matrix":
        highs, lows = map(list, self.columns.words)
        highs[place], lows[place] = high, low
        return self._replace(columns=Columns(highs, lows))


def room_for(outputs: int, size: int) -> Floats:
    """Room for a kernel's results for each row, padded since it stores whole lanes."""
    return np.empty((outputs, -(-size // BLOCK) * BLOCK))


@allocating_helper
def new_block(rows: int) -> Floats:
    """Uninitialised, aligned room for a block."""
    # The pitch is not a power of two, so that the rows do not compete for the same cache lines.
    pitch = block_rows() + 8
    memory = np.empty(rows * pitch + 8)
    skip = (64 - np.int64(memory.ctypes.data) % 64) // 8
    return memory[skip : skip + rows * pitch].reshape((rows, pitch))


@allocating_helper
def zero_block(rows: int) -> Floats:
    block = new_block(rows)
    for j in range(rows):
        for at in range(0, block_rows(), width()):
            store(block, j, at, 0.0)
    return block


@helper
def least(values: Lanes) -> float:
    """The least of the lanes."""
    places = width() // 2
    while places:
        a, b = front(values, places), back(values, places)
        values, places = where(a < b, a, b), places // 2
    return first(values)


@helper
def fetch_block(columns: Columns, start: int, count: int, high: Floats, low: Floats) -> None:
    for j in range(len(columns)):
        fetch_column(columns, j, start, count, high, low)
    subtract_lookups(columns, start, count, high)


@helper
def subtract_lookups(columns: Columns, start: int, count: int, high: Floats) -> None:
    reached = 0
    for j in range(len(columns) if order_of(lookups_of(columns)) else 0):
        reached = max(reached, looked_up(columns, j) + 1)
    for column in range(0, reached, LINE):
        gathered, last = room_for_lines(), (count - 1) // width() * width()
        gather(lookups_of(columns), start, count, column, min(LINE, reached - column), gathered)
        for j in range(len(columns)):
            own = looked_up(columns, j) - column
            if 0 <= own < LINE:
                for at in range(0, count, width()):
                    store(high, j, at, load(high, j, at) - load(gathered, own, at))
                store(high, j, last, where(lane_numbers() < count - last, load(high, j, last), 0.0))


@helper
def add_to_lookups(
    high: Floats, dense: int, start: int, count: int, factor: float, lookups: Lookups
) -> None:
    """Add w and each w·(x − shift), times a factor, to each row's lines.

    They are made from a centred block, in its place.
    """
    if order_of(lookups):
        for at in range(0, count, width()):
            root = load(high, 0, at) * factor
            for j in range(dense):
                store(high, j, at, load(high, j, at) * root)
        scatter(lookups, start, count, high, dense)


@helper
def fetch_column(
    columns: Columns, j: int, start: int, count: int, high: Floats, low: Floats
) -> None:
    for word in range(2):
        if has(columns, j, word):
            fetch(columns, j, word, start, count, high if word == HIGH else low)


@helper
def mask_block(columns: Columns, count: int, high: Floats) -> tuple[int, int]:
    """Put the root weights in row 0. Returns the counts of rows kept and of rows with a NaN."""
    weighted = has(columns, 0, HIGH)
    kept, gaps = splat(0.0), splat(0.0)
    for at in range(0, count, width()):
        root = where(lane_numbers() < count - at, 1.0, 0.0)
        if weighted:
            root = sqrt(load(high, 0, at))
        complete = root == root
        for j in range(1, len(columns)):
            value = load(high, j, at)
            complete = complete & (value == value)
        root = where(complete, root, 0.0)
        store(high, 0, at, root)
        kept = kept + where(root > 0.0, 1.0, 0.0)
        gaps = gaps + where(complete, 0.0, 1.0)
    return int(total(kept)), int(total(gaps))


@helper
def centre_block(
    columns: Columns,
    count: int,
    shift: Floats,
    scale: Floats,
    factor: float,
    high: Floats,
    low: Floats,
) -> None:
    """Turn each x into factor·√w·(scale·x − shift), in float64."""
    for j in range(1, len(columns)):
        slope, offset = factor * scale[j], factor * shift[j]
        rest, refined = product_error(factor, shift[j], offset), has(columns, j, LOW)
        for at in range(0, count, width()):
            value = fma(load(high, j, at), slope, -offset) - rest
            if refined:
                value = multiply_add(load(low, j, at), slope, value)
            root = load(high, 0, at)
            store(high, j, at, where(root > 0.0, root * value, 0.0))
    for at in range(0, count, width()):
        store(high, 0, at, load(high, 0, at) * factor)


@helper
def centre_block_precisely(
    columns: Columns, count: int, shift: Floats, scale: Floats, high: Floats, low: Floats
) -> None:
    """Turn each x into √w·(scale·x − shift), in double-double."""
    zero, weighted = splat(0.0), has(columns, 0, HIGH)
    for j in range(1, len(columns)):
        slope, offset, refined = scale[j], shift[j], has(columns, j, LOW)
        for at in range(0, count, width()):
            value = exact_sum(load(high, j, at) * slope, splat(-offset))
            if refined:
                value = normalised(value[0], value[1] + load(low, j, at) * slope)
            root = load(high, 0, at)
            if weighted:
                value = multiply(value, (root, zero))
            store(high, j, at, where(root > 0.0, value[0], 0.0))
            store(low, j, at, where(root > 0.0, value[1], 0.0))
    for at in range(0, count, width()):
        store(low, 0, at, zero)
