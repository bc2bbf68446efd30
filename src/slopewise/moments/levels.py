"""Sums for each level of some labels, gathered from one block after another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from slopewise.design.directory import CrossedDirectory
from slopewise.numerics.effects.levels import add_to_levels
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.numerics.lines import new_table
from slopewise.numerics.lookups import Lookups
from slopewise.sources.keys import Codes, Keys, grouped
from slopewise.sources.table import Column

FEW_LEVELS = 256


class LevelSums(NamedTuple):
    """One block's sums, with a row for each of its labels. Their first column is the weight."""

    labels: Keys
    sums: Floats
    counts: Floats | None = None  # of observations, where the weights are not that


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


def empty_sums(
    effects: Sequence[Sequence[Column]], columns: int
) -> tuple[list[LevelSums], Lookups]:
    """Zeros for a block's sums, given each effect's labels, and the rows' way to them."""
    keys, codes, firsts = zip(*map(local_codes, effects))
    tables = [
        new_table(len(own[0].values) + 1, columns) for own in keys
    ]  # the last is for no label
    sums = [LevelSums(own, table[:-1]) for own, table in zip(keys, tables)]
    return sums, Lookups(tables, codes, firsts)


class LevelTotals:
    """Running totals, with a row for each level that the directory has."""

    def __init__(self, directory: CrossedDirectory, grows: bool = True) -> None:
        self.directory, self.grows = directory, grows
        self._sums, self._counts = np.zeros((0, 1)), np.zeros(0)

    @property
    def sums(self) -> Floats:
        return self._sums[: self.directory.size]

    @property
    def counts(self) -> Indices:
        counts = self._counts[: self.directory.size] if len(self._counts) else self.sums[:, 0]
        return np.rint(counts).astype(np.int64)

    def add(self, part: LevelSums, gap: Floats | None = None) -> None:
        """`gap` is as for `add_to_levels`. The part's sums may be kept and added to."""
        # Once the directory is closed, a label that it lacks has only rows that were left out.
        codes = np.maximum(self.directory.codes(part.labels, self.grows), 0)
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
