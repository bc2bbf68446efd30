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
)
from slopewise.numerics.lookups import LINE, Lookups, gather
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


def average(sums: Floats, shifts: Floats, codes: Codes, map: Map) -> None:
    """Divide each level's sums by the first, which is its weight, and add the shift of its code."""

    def of_run(run: slice) -> None:
        _average(sums[run], shifts, codes[run], steps=100 * blocks_in(len(sums)))

    list(map(of_run, runs_of(len(sums), sums.size)))


@Kernel
def _average(sums: Floats, shifts: Floats, codes: Codes) -> None:
    for level in each(len(sums)):
        weight = leading(sums, level)
        inverse = where(weight > 0.0, 1.0 / weight, 0.0)
        for at in across(sums):
            mean = line(sums, level, at) * inverse
            put_line(sums, level, at, mean + line(shifts, codes[level], at))


def residualised(matrix: Matrix, effects: Sequence[Floats], codes: Sequence[Codes]) -> Matrix:
    """Each column of a dense matrix less its effects. Each effect's are (words, levels, columns).

    Effects in one word are taken off as kernels read the columns, so nothing is copied. Those in
    two are taken off here.
    """
    (weights, *high), low = matrix.columns.words
    if len(effects[0]) == 1:
        earlier = matrix.columns.lookups  # those of any indicators
        tables = [*[own[HIGH] for own in effects], *earlier.tables]
        lookups = Lookups(tables, [*codes, *earlier.codes])
        stored = (own if type(own) is Stored else Stored(own) for own in high)
        high = [own._replace(less=(lookups, j)) for j, own in enumerate(stored, 1)]
        return matrix._replace(columns=Columns([weights, *high], low))
    size, columns = matrix.size, matrix.columns
    results, results_low = room_for(matrix.width, size), room_for(matrix.width, size)
    for words, own in zip(effects, codes):
        high_words, low_words = (Lookups([word], [own]) for word in words)
        steps = 60 * matrix.width * blocks_in(size)
        _residualise(size, columns, high_words, low_words, results, results_low, steps=steps)
        columns = Columns([weights, *results[1:, :size]], [None, *results_low[1:, :size]])
    return matrix._replace(columns=columns)


@Kernel
def _residualise(
    size: int,
    columns: Columns,
    effects: Lookups,
    effects_low: Lookups,
    result: Floats,
    result_low: Floats,
) -> None:
    """The columns may be the result's own."""
    high, low = new_block(len(columns)), zero_block(len(columns))
    fitted, fitted_low = zero_block(LINE), zero_block(LINE)
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        fetch_block(columns, start, count, high, low)
        for first in range(0, len(columns), LINE):
            gather(effects, start, count, first, LINE, fitted)
            gather(effects_low, start, count, first, LINE, fitted_low)
            for j in range(max(first, 1), min(first + LINE, len(columns))):
                for at in range(0, count, width()):
                    effect = -load(fitted, j - first, at), -load(fitted_low, j - first, at)
                    value = add((load(high, j, at), load(low, j, at)), effect)
                    store(result, j, start + at, value[0])
                    store(result_low, j, start + at, value[1])
