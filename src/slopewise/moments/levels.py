"""Sums for each level of some labels, gathered from one block after another."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from slopewise.design.directory import CrossedDirectory
from slopewise.numerics.effects.levels import add_to_levels
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.numerics.lines import new_table
from slopewise.numerics.lookups import LINE, Lookups
from slopewise.sources.keys import Codes, Keys, grouped
from slopewise.sources.table import Column

FEW_LEVELS = 256
SHORT_SUM = 32  # terms, which lose next to nothing to rounding
COPIED_ENTRIES = 1 << 16  # in all the copies of a table, which then stay in the cache


class LevelSums(NamedTuple):
    """One block's sums, with a row for each of its labels. Their first column is the weight."""

    labels: Keys
    sums: Floats
    counts: Floats | None = None  # of observations, where the weights are not that
    terms: int = 0  # the most that were added one after another


def local_codes(labels: Sequence[Column]) -> tuple[Keys, Codes, int]:
    """Some labels that include each row's, and the rows' codes, which number those from a first.

    A row that lacks a label has the code −1. Rows that are sorted by their labels need few.
    """
    values = labels[0].values
    if len(labels) == 1:
        lowest, highest = 0, len(labels[0].levels) - 1
        if highest > FEW_LEVELS:
            lowest, highest = (
                int(values.view(np.uint32).min(initial=highest)),
                values.max(initial=-1),
            )
        if highest - lowest < len(values):
            window = np.arange(lowest, highest + 1, dtype=np.int32)
            return (labels[0]._replace(values=window),), values, lowest
    codes, keys = grouped(labels)
    return keys, codes, 0


class BlockSums:
    """Zeros for a block's sums, given each effect's labels. A kernel adds to the `lookups`."""

    def __init__(self, effects: Sequence[Sequence[Column]], columns: int) -> None:
        self.keys, codes, firsts = zip(*map(local_codes, effects))
        lengths = [len(own[0].values) + 1 for own in self.keys]  # the last row is for no label
        room = min(COPIED_ENTRIES // max(columns, LINE), len(codes[0]) // SHORT_SUM)
        copies = [1 << max((room // length).bit_length() - 1, 0) for length in lengths]
        tables = [new_table(count * length, columns) for count, length in zip(copies, lengths)]
        self.lookups = Lookups(tables, codes, firsts, copies)

    def counted(self, rows: Any, frequencies: Floats | None) -> list[Floats]:
        """Some rows' observations in each row of each table."""
        places = self.lookups.places()
        counts = (np.bincount(at[rows], frequencies, len(table)) for table, at in places)
        return [own.astype(np.float64) for own in counts]

    def results(self, counts: Sequence[Floats] | None) -> list[LevelSums]:
        """`counts` are needed if the rows have weights."""
        results = []
        for e, (table, copies) in enumerate(zip(self.lookups.tables, self.lookups.copies)):
            terms = round((counts[e] if counts else table[:, 0]).max()) + copies.bit_length()
            own = _folded(counts[e], copies)[:-1] if counts else None
            results.append(LevelSums(self.keys[e], _folded(table, copies)[:-1], own, terms))
        return results


def _folded(table: Floats, copies: int) -> Floats:
    """The sum of a table's copies, taken in pairs."""
    for _ in range(copies.bit_length() - 1):
        half = len(table) // 2
        table[:half] += table[half:]
        table = table[:half]
    return table


class LevelTotals:
    """Running totals, with a row for each level that the directory has."""

    def __init__(self, directory: CrossedDirectory, grows: bool = True) -> None:
        self.directory, self.grows = directory, grows
        self._sums, self._counts = np.zeros((0, 1)), np.zeros(0)
        self._parts = self._terms = 0

    @property
    def sums(self) -> Floats:
        return self._sums[: self.directory.size]

    @property
    def terms(self) -> int:
        """No sum has had more terms than this added one after another."""
        return self._terms + self._parts

    def weights_and_counts(self) -> tuple[Floats, Indices]:
        weights = self.sums[:, 0].copy()
        counts = self._counts[: len(weights)] if len(self._counts) else weights
        return weights, np.rint(counts).astype(np.int64)

    def add(self, part: LevelSums, gap: Floats | None = None) -> None:
        """`gap` is as for `add_to_levels`. The part's sums may be kept and added to."""
        # Once the directory is closed, a label that it lacks has only rows that were left out.
        codes = np.maximum(self.directory.codes(part.labels, self.grows), 0)
        self._parts, self._terms = self._parts + 1, max(self._terms, part.terms)
        size, is_first = self.directory.size, not len(self._sums)
        if is_first and not np.any(gap) and np.array_equal(codes, np.arange(size, dtype=np.int32)):
            self._sums = part.sums
        else:
            if size > len(self._sums):
                known = self._sums
                self._sums = new_table(max(size, 2 * len(known)), part.sums.shape[1])
                self._sums[: len(known)] = known
            add_to_levels(self._sums, codes, part.sums, gap)
        if part.counts is not None:
            if len(self._counts) < len(self._sums):
                self._counts = np.pad(self._counts, (0, len(self._sums) - len(self._counts)))
            np.add.at(self._counts, codes, part.counts)
