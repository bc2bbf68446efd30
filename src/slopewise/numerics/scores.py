"""A row's score is its columns times its residual. Robust covariances are sums of their squares.

These kernels work in float64, for columns that are known not to cancel. A matrix's last dense
column is the response, which has no score.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.blocks import (
    Matrix,
    centre_block,
    fetch_block,
    mask_block,
    new_block,
    zero_block,
)
from slopewise.numerics.combine import Combinations, combine_block
from slopewise.numerics.kernel import Kernel, blocks_in, helper
from slopewise.numerics.lanes import (
    HIGH,
    Columns,
    Floats,
    anywhere,
    block_rows,
    each,
    get,
    has,
    load,
    multiply_add,
    put,
    splat,
    sqrt,
    store,
    total,
    where,
    width,
)
from slopewise.numerics.lines import new_table
from slopewise.numerics.lookups import Lookups, scatter
from slopewise.numerics.products import TILE_OVERHANG, add_cell_products, add_products

RESIDUAL, SPARE, LEVERAGE = range(3)  # the rows of a block of intermediate results


class Discount(NamedTuple):
    """Divides a squared score by (1 − h)^power, for the leverage h = Σᵢ≥ⱼ formᵢⱼ·uᵢ·uⱼ."""

    power: int
    form: Floats  # `TILE_OVERHANG` rows longer than it is wide
    watched: float  # the row with the least 1 − h is reported if its 1 − h is below this


class ScoreSummary(NamedTuple):
    kept: int
    squares: float  # the sum of squared residuals
    least_complement: float = 1.0  # the least 1 − leverage, if a row was reported
    row: int = -1


def square_scores(
    matrix: Matrix,
    residual: Combinations,
    frequencies: Floats | None,
    discount: Discount,
    absorbed: Floats | None = None,
) -> tuple[Floats, ScoreSummary]:
    """Σ ssᵀ over the observations, in the lower triangle. `absorbed` adds to each leverage."""
    sums = np.zeros((2, matrix.width, matrix.width))
    steps = (matrix.dense + 20 + 30 * len(matrix.carriers)) * matrix.dense * blocks_in(matrix.size)
    counts = Columns([frequencies, absorbed], [None, None])
    found = _square_scores(matrix, residual, counts, discount, sums, steps=steps)
    return sums[0] + sums[1], ScoreSummary(*found)


def total_scores(
    matrix: Matrix, residual: Combinations, codes: NDArray[np.int32], groups: int
) -> tuple[Floats, Floats, ScoreSummary]:
    """Each group's total of the dense scores, with its count of rows in the response's place.

    Then each row's score in the one cell that it has in each set, as (sets, rows).
    """
    size, _, dense, _, _, carriers = matrix
    totals, carried = new_table(groups + 1, dense), np.zeros((len(carriers), size))
    steps = 15 * (dense + len(carriers)) * blocks_in(size)
    lines = Lookups([totals], [codes])  # a row that is left out may have no group
    found = _total_scores(matrix, residual, lines, carried, steps=steps)
    return totals[:-1, :dense], carried, ScoreSummary(*found)


@Kernel
def _square_scores(
    matrix: Matrix, residual: Combinations, counts: Columns, discount: Discount, sums: Floats
) -> tuple[int, float, float, int]:
    size, columns, dense, _, cells, carriers = matrix
    power, form, least = discount
    high, low = zero_block(len(columns) + TILE_OVERHANG), new_block(len(columns))
    room, frequencies = zero_block(3), zero_block(2)
    kept, squares, row = 0, 0.0, -1
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        kept += _find_residuals(matrix, residual, start, count, high, low, room)
        squares += _sum_of_squares(room, count)
        fetch_block(counts, start, count, frequencies, frequencies)
        if power:
            _leverages(high, dense - 1, count, form, room)
            _add_cell_leverages(matrix, high, start, count, form, room)
        for at in range(0, count, width()):
            # A row that stands for f observations has f times their leverage, and √f times
            # their columns and their residual.
            frequency, leverage = splat(1.0), load(room, LEVERAGE, at)
            factor = load(room, RESIDUAL, at)
            if has(counts, 1, HIGH):
                leverage = leverage + where(load(high, 0, at) > 0.0, load(frequencies, 1, at), 0.0)
            if has(counts, 0, HIGH):
                frequency = where(load(high, 0, at) > 0.0, load(frequencies, 0, at), 1.0)
                factor, leverage = factor / sqrt(frequency), leverage / frequency
            complement = 1.0 - leverage
            if power:
                factor = factor / (complement if power == 2 else sqrt(complement))
            store(room, RESIDUAL, at, factor)
            if anywhere(complement < least):
                store(room, SPARE, at, complement)
                for r in range(at, at + width()):
                    if room[SPARE, r] < least:
                        least, row = room[SPARE, r], start + r
        for j in range(len(columns)):
            for at in range(0, count, width()):
                store(high, j, at, load(high, j, at) * load(room, RESIDUAL, at))
        add_products(high, dense - 1, count, 1.0, sums[0], sums[1])
        add_cell_products(high, dense - 1, cells, carriers, start, count, 1.0, sums[0], sums[1])
    return kept, squares, least if row >= 0 else 1.0, row


@Kernel
def _total_scores(
    matrix: Matrix, combination: Combinations, totals: Lookups, carried: Floats
) -> tuple[int, float]:
    size, columns, dense, _, _, carriers = matrix
    high, low, room = new_block(len(columns)), new_block(len(columns)), new_block(2)
    kept, squares = 0, 0.0
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        kept += _find_residuals(matrix, combination, start, count, high, low, room)
        squares += _sum_of_squares(room, count)
        for s in range(len(carriers)):
            for r in each(count):
                put(carried, s, start + r, get(high, carriers[s], r) * get(room, RESIDUAL, r))
        for at in range(0, count, width()):
            residual, is_kept = load(room, RESIDUAL, at), load(high, 0, at) > 0.0
            for j in range(dense - 1):
                store(high, j, at, load(high, j, at) * residual)
            store(high, dense - 1, at, where(is_kept, 1.0, 0.0))
        scatter(totals, start, count, high, dense)
    return kept, squares


@helper
def _find_residuals(
    matrix: Matrix,
    residual: Combinations,
    start: int,
    count: int,
    high: Floats,
    low: Floats,
    room: Floats,
) -> int:
    """Fetch and centre a block, and put its residuals in `room`. Returns how many rows are kept."""
    fetch_block(matrix.columns, start, count, high, low)
    kept = mask_block(matrix.columns, count, high)[0]
    centre_block(matrix.columns, count, residual.shift, residual.scale, 1.0, high, low)
    combine_block(matrix, high, low, start, count, residual.weights, 0, False, room)
    return kept


@helper
def _sum_of_squares(room: Floats, count: int) -> float:
    squares = splat(0.0)
    for at in range(0, count, width()):
        residual = load(room, RESIDUAL, at)
        squares = multiply_add(residual, residual, squares)
    return total(squares)


@helper
def _leverages(high: Floats, size: int, count: int, form: Floats, room: Floats) -> None:
    """The dense columns' part of each leverage, from four rows of its quadratic form at a time."""
    for at in range(0, count, width()):
        leverage = splat(0.0)
        for i in range(0, size, 4):
            a = b = c = d = splat(0.0)
            for j in range(min(i + 4, size)):
                value = load(high, j, at)
                a = multiply_add(value, get(form, i, j), a)
                b = multiply_add(value, get(form, i + 1, j), b)
                c = multiply_add(value, get(form, i + 2, j), c)
                d = multiply_add(value, get(form, i + 3, j), d)
            leverage = multiply_add(a, load(high, i, at), leverage)
            if i + 1 < size:
                leverage = multiply_add(b, load(high, i + 1, at), leverage)
            if i + 2 < size:
                leverage = multiply_add(c, load(high, i + 2, at), leverage)
            if i + 3 < size:
                leverage = multiply_add(d, load(high, i + 3, at), leverage)
        store(room, LEVERAGE, at, leverage)


@helper
def _add_cell_leverages(
    matrix: Matrix, high: Floats, start: int, count: int, form: Floats, room: Floats
) -> None:
    size, cells, carriers = matrix.dense - 1, matrix.cells, matrix.carriers
    for s in range(len(carriers)):
        for r in each(count):
            cell, part = cells[s, start + r], 0.0
            for j in range(size):
                part += get(form, cell, j) * get(high, j, r)
            for t in range(s + 1):
                part += get(form, cell, cells[t, start + r]) * get(high, carriers[t], r)
            put(room, LEVERAGE, r, get(room, LEVERAGE, r) + part * get(high, carriers[s], r))
