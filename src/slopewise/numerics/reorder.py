"""Find the rows of a matrix that count, and copy them into another order."""

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.blocks import Matrix, fetch_block, mask_block, new_block
from slopewise.numerics.gram import Indices
from slopewise.numerics.kernel import Kernel, blocks_in
from slopewise.numerics.lanes import HIGH, LOW, Columns, Floats, block_rows, each, get, has


def kept_rows(matrix: Matrix) -> NDArray[np.bool_]:
    """Which rows have every value and some weight."""
    kept = np.ones(matrix.size, np.bool_)
    steps = 3 * len(matrix.columns) * blocks_in(matrix.size)
    _mark_kept(matrix.size, matrix.columns, kept, steps=steps)
    return kept


@Kernel
def _mark_kept(size: int, columns: Columns, kept: NDArray[np.bool_]) -> None:
    high, low = new_block(len(columns)), new_block(len(columns))
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        fetch_block(columns, start, count, high, low)
        if mask_block(columns, count, high)[0] < count:
            for r in each(count):
                kept[start + r] = get(high, 0, r) > 0.0


def reordered(matrix: Matrix, order: Indices) -> Matrix:
    """A copy of the rows that `order` lists, each at most once.

    The rows are read in their own order and scattered, which suits any layout of the columns.
    """
    size, words = len(order), matrix.columns.words
    places = np.full(matrix.size, size)  # the rows that are not wanted share a spare place
    places[order] = np.arange(size)
    refined = any(column is not None for column in words[LOW])
    copies = np.empty((1 + refined, len(matrix.columns), size + 1))
    steps = 4 * len(matrix.columns) * blocks_in(matrix.size)
    _scatter_rows(matrix.size, matrix.columns, places, copies, steps=steps)
    high, low = (
        [None if column is None else copies[word, j, :size] for j, column in enumerate(columns)]
        for word, columns in enumerate(words)
    )
    cells = matrix.cells.take(order, axis=1) if len(matrix.cells) else matrix.cells
    return matrix._replace(size=size, columns=Columns(high, low), cells=cells)


@Kernel
def _scatter_rows(size: int, columns: Columns, places: Indices, copies: Floats) -> None:
    high, low = new_block(len(columns)), new_block(len(columns))
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        fetch_block(columns, start, count, high, low)
        for j in range(len(columns)):
            for word in (HIGH, LOW):
                if has(columns, j, word):
                    values, copy = (high if word == HIGH else low)[j], copies[word, j]
                    for r in each(count):
                        copy[places[start + r]] = values[r]


def rows_between(matrix: Matrix, start: int, stop: int) -> Matrix:
    """A run of the rows of a matrix that `reordered` made."""
    high, low = (
        [None if column is None else column[start:stop] for column in columns]
        for columns in matrix.columns.words
    )
    cells = np.ascontiguousarray(matrix.cells[:, start:stop])
    return matrix._replace(size=stop - start, columns=Columns(high, low), cells=cells)
