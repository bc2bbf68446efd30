"""Totals of scores, and the sums of their squares within each fit."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.numerics.sorting import sort_by_code
from slopewise.numerics.totals import (
    add_rows,
    square_rows,
    square_sparse_windows,
    square_windows,
    take_rows,
)
from slopewise.sources.keys import Codes, taken
from slopewise.sources.table import Column

DENSE_SHARE = 1 / 16  # of a sparse matrix, above which a dense product is the quicker
RUN = 2048  # rows of it made dense at a time


class Totals(NamedTuple):
    """A row for each total. Squares are given in the lower triangle, with the fits first."""

    dense: Floats
    cells: Any = None  # a sparse array of further columns. Only one fit alone may have them
    fits: Column | None = None  # in a batch, each row's fit. The levels are all the fits' numbers

    @property
    def size(self) -> int:
        return len(self.dense)

    @property
    def sizes(self) -> Indices:
        """How many rows each fit has."""
        if self.fits is None:
            return np.array([self.size])
        return np.bincount(self.fits.values, minlength=len(self.fits.levels))

    def take(self, rows: Indices) -> "Totals":
        cells = None if self.cells is None else self.cells[rows]
        return Totals(take_rows(self.dense, rows), cells, self.fits and taken(self.fits, rows))

    def densified(self) -> "Totals":
        if self.cells is None:
            return self
        return Totals(np.hstack((self.dense, self.cells.toarray())))

    def by_fit(self) -> "Totals":
        """With each fit's rows together, in the order that they had."""
        if self.fits is None:
            return self
        return self.take(sort_by_code(self.fits.values, len(self.fits.levels))[0])

    def first(self, counts: Indices) -> "Totals":
        """So many of each fit's first rows. The rows must be `by_fit`."""
        sizes = self.sizes
        return self.take(ranges(np.cumsum(sizes) - sizes, np.minimum(counts, sizes)))

    def last(self, counts: Indices) -> "Totals":
        sizes = self.sizes
        counts = np.minimum(counts, sizes)
        return self.take(ranges(np.cumsum(sizes) - counts, counts))

    def squared(self) -> Floats:
        """Σ ttᵀ."""
        dense, cells, fits = self
        if fits is not None:
            return square_segments(self.by_fit().dense.T.copy(), self.sizes)
        if cells is None:
            return square_rows(dense)[None]
        if cells.nnz <= DENSE_SHARE * math.prod(cells.shape):
            return _blocks(square_rows(dense), cells.T @ dense, (cells.T @ cells).toarray())
        parts = (slice(at, at + RUN) for at in range(0, self.size, RUN))
        runs = (np.hstack((dense[part], cells[part].toarray())) for part in parts)
        return reduce(np.add, (run.T @ run for run in runs))[None]

    def squared_windows(self, lengths: Indices) -> Floats:
        """Σ mmᵀ over the totals m of a moving window, which runs on and off each fit's ends.

        Each fit has its own length of window, and the rows must be `by_fit`.
        """
        dense, cells, fits = self
        if fits is not None:
            return _square_windows_of_segments(dense.T, self.sizes, lengths)
        length = int(lengths[0])
        if cells is None:
            return square_windows(dense, length)[None]
        near = _moving(_moving(np.pad(dense, ((length - 1, length - 1), (0, 0))), length), length)
        among_cells = square_sparse_windows(cells, length)
        return _blocks(square_windows(dense, length), cells.T @ near, among_cells)


def stacked(parts: Sequence[Totals]) -> Totals:
    """Each fit's rows from one part after another."""
    dense = np.concatenate([part.dense for part in parts])
    return Totals(dense, _stacked_cells(parts), fits_of(parts)).by_fit()


def fits_of(parts: Sequence[Totals]) -> Column | None:
    """The fit of each row, from one part to the next."""
    columns = [part.fits for part in parts if part.fits]
    if not columns:
        return None
    return columns[0]._replace(values=np.concatenate([column.values for column in columns]))


def regrouped(parts: Sequence[Totals], codes: Codes, count: int, fits: Column | None) -> Totals:
    """Add up the rows that share a code. `codes` and `fits` run from one part to the next."""
    dense = np.zeros((count, parts[0].dense.shape[1]))
    own_codes = np.split(codes, np.cumsum([part.size for part in parts[:-1]], dtype=int))
    for part, own in zip(parts, own_codes):
        add_rows(dense, own, part.dense)
    if (cells := _stacked_cells(parts)) is not None:
        places = codes, np.arange(len(codes))
        cells = sparse_array(np.ones(len(codes)), places, (count, len(codes))) @ cells
    if fits is not None:
        numbers = np.empty(count, np.int32)
        numbers[codes] = fits.values
        fits = fits._replace(values=numbers)
    return Totals(dense, cells, fits)


def sparse_array(values: Floats, places: tuple[Any, Any], shape: tuple[int, int]) -> Any:
    """Values in the same place are added."""
    from scipy import sparse

    return sparse.csr_array((values, places), shape)


def ranges(starts: Indices, counts: Indices) -> Indices:
    """So many consecutive numbers from each start, laid end to end."""
    return np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts)


def square_segments(columns: Floats, sizes: Indices) -> Floats:
    """Σ ssᵀ over each run of consecutive rows. `columns` is (width, rows)."""
    filled = np.flatnonzero(sizes)
    starts = (np.cumsum(sizes) - sizes)[filled]
    squares = np.zeros((len(columns), len(columns), len(sizes)))
    for i, column in enumerate(columns):
        for j in range(i + 1):
            squares[i, j, filled] = np.add.reduceat(column * columns[j], starts)
    return squares.transpose(2, 0, 1)


def _square_windows_of_segments(columns: Floats, sizes: Indices, lengths: Indices) -> Floats:
    counts, ends = np.where(sizes > 0, sizes + lengths - 1, 0), np.cumsum(sizes)
    reach = ranges(ends - sizes + 1, counts)
    stops = np.minimum(reach, np.repeat(ends, counts))
    starts = np.maximum(reach - np.repeat(lengths, counts), np.repeat(ends - sizes, counts))
    # Scores are about 1 in size and each fit's add up to zero, so running totals stay small.
    running = np.pad(columns, ((0, 0), (1, 0))).cumsum(axis=1)
    return square_segments(running.take(stops, axis=1) - running.take(starts, axis=1), counts)


def _stacked_cells(parts: Sequence[Totals]) -> Any:
    if parts[0].cells is None:
        return None
    from scipy import sparse

    return sparse.vstack([part.cells for part in parts], "csr")


def _blocks(dense: Floats, across: Floats, cells: Floats) -> Floats:
    """One fit's products of all the columns, from those within and across their two kinds."""
    return np.block([[dense, across.T], [across, cells]])[None]


def _moving(rows: Floats, length: int) -> Floats:
    """The total of each whole window."""
    running = np.pad(rows, ((1, 0), (0, 0))).cumsum(axis=0)
    return running[length:] - running[:-length]
