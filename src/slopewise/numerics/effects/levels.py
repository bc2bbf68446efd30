"""Between rows and levels: add rows to their levels' sums, and take the effects off the rows.

A table of levels has a row for each level and a column for each of a matrix's columns. Its rows
are whole cache lines, so a row of the data reaches its level in one step for every eight columns.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.blocks import (
    Matrix,
    add_to_lookups,
    centre_block,
    fetch_block,
    mask_block,
    new_block,
    new_rows,
    room_for,
    zero_block,
)
from slopewise.numerics.double import add
from slopewise.numerics.kernel import Kernel, blocks_in
from slopewise.numerics.lanes import (
    HIGH,
    Columns,
    Floats,
    block_rows,
    each,
    load,
    store,
    where,
    width,
)
from slopewise.numerics.lines import (
    across,
    add_line,
    leading,
    line,
    new_table,
    put_line,
    transpose,
)
from slopewise.numerics.lookups import Lookups
from slopewise.numerics.matrices import floats_of
from slopewise.numerics.runs import Map, runs_of
from slopewise.numerics.stored import Stored

Codes = NDArray[np.int32]


def as_codes(codes: NDArray[np.integer]) -> Codes:
    """One type of array, so that a kernel is compiled once."""
    return np.require(codes, np.int32, ["C", "W"])


def densified(matrix: Matrix) -> Matrix:
    """The same matrix with a column for each cell, since a residual is not sparse."""
    if matrix.width == matrix.dense:
        return matrix
    words: list[list[Floats | None]] = []
    for word, columns in enumerate(matrix.columns.words):
        carried: list[Any] = [
            1.0 if j == 0 and word == HIGH else columns[j] for j in matrix.carriers
        ]
        spread: list[Floats | None] = [None] * (matrix.width - matrix.dense)
        if any(values is not None for values in carried):
            cells, rows = np.zeros((matrix.width, matrix.size)), np.arange(matrix.size)
            for places, values in zip(matrix.cells, carried):
                if values is not None:
                    cells[places, rows] = floats_of(values)
            spread = list(cells[matrix.dense :])
        words.append([*columns[: matrix.dense], *spread])
    return Matrix(matrix.size, Columns(*words), matrix.width, matrix.width)


def densified_for_kernels(matrix: Matrix) -> Matrix:
    """As `densified`, but with no indicator written out. Each is read as 0 less a lookup of −1."""
    size, columns, dense, order, cells, carriers = matrix
    if order == dense or carriers.any() or order > size:
        return densified(matrix)
    table, places = new_table(order, order), range(dense, order)
    table[places, places] = -1.0
    lookups, zeros = Lookups([table] * len(cells), list(cells)), np.zeros(size)
    high, low = (word[:dense] for word in columns.words)
    indicators = [Stored(zeros, less=(lookups, j)) for j in places]
    return Matrix(size, Columns([*high, *indicators], [*low, *[None] * len(places)]), order, order)


def sum_by_level(matrix: Matrix, shift: Floats, levels: Lookups) -> None:
    """Add Σw and then Σw·(x − shift) to each level's line, for a dense matrix."""
    steps = 20 * (1 + len(levels.tables)) * matrix.width * blocks_in(matrix.size)
    _sum_by_level(matrix.size, matrix.columns, np.array(shift), levels, steps=steps)


@Kernel
def _sum_by_level(size: int, columns: Columns, shift: Floats, levels: Lookups) -> None:
    high, low, scale = new_block(len(columns)), new_block(len(columns)), np.ones(len(columns))
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        fetch_block(columns, start, count, high, low)
        mask_block(columns, count, high)
        centre_block(columns, count, shift, scale, 1.0, high, low)
        add_to_lookups(high, len(columns), start, count, 1.0, levels)


def add_to_levels(table: Floats, codes: Codes, sums: Floats, gap: Floats | None = None) -> None:
    """Add each row of sums to its level, as if its shift had been less by `gap`."""
    gaps, codes = new_table(1, table.shape[1]), as_codes(codes)
    if gap is not None:
        gaps[0, : len(gap)] = gap
    if len(codes) != len(sums) or codes.view(np.uint32).max(initial=0) >= len(table):
        raise ValueError("Each row of sums must have a level.")
    _add_to_levels(table, codes, sums, gaps, steps=20 * table.shape[1] * blocks_in(len(sums)))


@Kernel
def _add_to_levels(table: Floats, codes: Codes, sums: Floats, gaps: Floats) -> None:
    for at in across(table):
        gap = line(gaps, 0, at)
        for r in each(len(sums)):
            add_line(table, codes[r], at, line(sums, r, at) + leading(sums, r) * gap)


def average(sums: Floats, shifts: Floats, codes: Codes, means: Floats, map: Map) -> None:
    """Put in `means` each level's sums over the first, which is its weight, plus its shift."""

    def of_run(run: slice) -> None:
        _average(sums[run], shifts, codes[run], means[run], steps=100 * blocks_in(len(sums)))

    list(map(of_run, runs_of(len(sums), sums.size)))


@Kernel
def _average(sums: Floats, shifts: Floats, codes: Codes, means: Floats) -> None:
    for level in each(len(sums)):
        weight = leading(sums, level)
        inverse = where(weight > 0.0, 1.0 / weight, 0.0)
        for at in across(sums):
            mean = line(sums, level, at) * inverse
            put_line(means, level, at, mean + line(shifts, codes[level], at))


def residualised(
    matrix: Matrix, effects: Floats, edges: Sequence[int], codes: Sequence[Codes]
) -> Matrix:
    """Each column of a dense matrix less its effects, which are (words, levels, columns).

    Each effect's levels run from one edge to the next. Effects in one word are taken off as
    kernels read the columns, so nothing is copied. Those in two are taken off here.
    """
    (weights, *high), low = matrix.columns.words
    lookups = Lookups(np.split(effects[HIGH], edges[1:-1]), codes)
    if len(effects) == 1:
        earlier = matrix.columns.lookups  # those of any indicators
        lookups = Lookups([*lookups.tables, *earlier.tables], [*codes, *earlier.codes])
        stored = (own if type(own) is Stored else Stored(own) for own in high)
        high = [own._replace(less=(lookups, j)) for j, own in enumerate(stored, 1)]
        return matrix._replace(columns=Columns([weights, *high], low))
    places = np.array([own + edge for (_, own), edge in zip(lookups.places(), edges)], np.int32)
    results = room_for(matrix.width, matrix.size), room_for(matrix.width, matrix.size)
    steps = (40 + 40 * len(codes)) * matrix.width * blocks_in(matrix.size)
    _residualise(matrix.size, matrix.columns, *effects, places, *results, steps=steps)
    words = (result[1:, : matrix.size] for result in results)
    return matrix._replace(columns=Columns([weights, *next(words)], [None, *next(words)]))


@Kernel
def _residualise(
    size: int,
    columns: Columns,
    effects: Floats,
    effects_low: Floats,
    codes: Codes,
    result: Floats,
    result_low: Floats,
) -> None:
    high, low, order = new_block(len(columns)), zero_block(len(columns)), effects.shape[1]
    by_row, by_row_low = new_rows(order), new_rows(order)
    fitted, fitted_low = zero_block(order), zero_block(order)
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        fetch_block(columns, start, count, high, low)
        for at in across(effects):
            for r in each(count):
                level = codes[0, start + r]
                value = line(effects, level, at), line(effects_low, level, at)
                for e in range(1, len(codes)):
                    level = codes[e, start + r]
                    value = add(value, (line(effects, level, at), line(effects_low, level, at)))
                put_line(by_row, r, at, value[0])
                put_line(by_row_low, r, at, value[1])
        transpose(by_row, count, order, fitted)
        transpose(by_row_low, count, order, fitted_low)
        for j in range(1, len(columns)):
            for at in range(0, count, width()):
                value = load(high, j, at), load(low, j, at)
                value = add(value, (-load(fitted, j, at), -load(fitted_low, j, at)))
                store(result, j, start + at, value[0])
                store(result_low, j, start + at, value[1])
