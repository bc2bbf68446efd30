"""The cross-table of the effects: each combination of levels that occurs, with its weight."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.effects.levels import Codes, as_codes
from slopewise.numerics.gram import Indices
from slopewise.numerics.hashing import MIXER
from slopewise.numerics.kernel import Kernel
from slopewise.numerics.lanes import BLOCK, Floats

UNWEIGHTED = np.zeros(0)


class EffectCells(NamedTuple):
    """Combinations of levels in any order. One may come more than once."""

    codes: Sequence[NDArray[Any]]  # an array for each effect
    weights: Floats | None  # None if each is 1


class CrossTable(NamedTuple):
    """Cells in *groups*, one for each level of the first effect, which has the most levels.

    The levels of the other effects are numbered on from one effect to the next, which has no more.
    """

    starts: Indices  # group g has the cells from starts[g] up to starts[g + 1]
    levels: Codes  # (cells, other effects)
    weights: Floats  # empty if each is 1
    edges: Indices  # other effect e has the levels from edges[e] up to edges[e + 1]
    gathered: int  # how many cells there were before groups that are alike were taken as one

    @property
    def size(self) -> int:
        return len(self.levels)

    @property
    def groups(self) -> int:
        return len(self.starts) - 1

    def runs(self, count: int) -> list[tuple[int, int]]:
        """So many ranges of groups, with about as many cells in each."""
        cuts = self.starts.searchsorted([self.size * run // count for run in range(count)])
        return list(pairwise([*cuts.tolist(), self.groups]))

    def cells(self, order: Sequence[int], first: int, stop: int) -> EffectCells:
        """A copy of those of some groups, with the effects as they were before they had `order`."""
        codes = [self.codes(order.index(e), first, stop) for e in range(len(order))]
        own = slice(self.starts[first], self.starts[stop])
        return EffectCells(codes, self.weights[own].copy() if len(self.weights) else None)

    def codes(self, effect: int, first: int = 0, stop: int | None = None) -> Codes:
        """Each cell's level of an effect, counted from zero, in all the groups or a range of them.

        Effect 0 is that of the groups.
        """
        stop = self.groups if stop is None else stop
        starts = self.starts[first : stop + 1]
        if effect == 0:
            return np.repeat(np.arange(first, stop, dtype=np.int32), np.diff(starts))
        return self.levels[starts[0] : starts[-1], effect - 1] - np.int32(self.edges[effect - 1])


def cross_table(parts: list[EffectCells], order: Sequence[int], sizes: Sequence[int]) -> CrossTable:
    """Sort cells into groups, with the effects in a given order. Empties the list as it goes."""
    first, *others = order
    edges = np.cumsum([0, *[sizes[e] for e in others]])
    places = np.zeros(sizes[first] + 2, np.int64)
    size = sum(len(part.codes[0]) for part in parts)
    is_sorted, latest = True, 0
    for part in parts:
        groups = as_codes(part.codes[first])
        is_sorted &= _count(groups, latest, places, steps=len(groups) / 10)
        latest = int(groups[-1])
    np.cumsum(places, out=places)
    is_weighted = any(part.weights is not None for part in parts)
    levels, weights = np.empty((size, len(others)), np.int32), np.empty(size * is_weighted)
    parts.reverse()
    filled = 0
    while parts:
        codes, own = parts.pop()
        if own is None:
            own = np.ones(len(codes[0])) if is_weighted else UNWEIGHTED
        if is_sorted:
            cells = slice(filled, filled := filled + len(codes[0]))
            for column, e, edge in zip(levels[cells].T, others, edges):
                np.add(codes[e], np.int32(edge), out=column, casting="unsafe")
            weights[cells] = own
            continue
        rest = np.stack([codes[e] for e in others], dtype=np.int32)
        own = np.require(own, np.float64, ["C", "W"])
        _place(as_codes(codes[first]), rest, own, edges, places, levels, weights, steps=size / 3)
    return CrossTable(places[1:] if is_sorted else places[:-1], levels, weights, edges, size)


@Kernel
def _count(groups: Codes, latest: int, places: Indices) -> bool:
    """Returns whether the groups come in order, following on from the latest."""
    is_sorted = True
    for group in groups:
        places[np.uint32(group + 2)] += 1
        is_sorted &= group >= latest
        latest = group
    return is_sorted


@Kernel
def _place(
    groups: Codes,
    others: Codes,
    own_weights: Floats,
    edges: Indices,
    places: Indices,
    levels: Codes,
    weights: Floats,
) -> None:
    # With the places found first, the loop that writes to them has nothing to wait for.
    cells = np.empty(BLOCK, np.uint64)
    for start in range(0, len(groups), BLOCK):
        count = min(BLOCK, len(groups) - start)
        for r in range(count):
            group = np.uint32(groups[np.uint64(start + r)] + 1)
            cells[r] = places[group]
            places[group] += 1
        for e in range(len(others)):
            for r in range(count):
                levels[cells[r], e] = others[e, np.uint64(start + r)] + edges[e]
        for r in range(count if len(weights) else 0):
            weights[cells[r]] = own_weights[np.uint64(start + r)]


def without_repeats(table: CrossTable) -> CrossTable:
    """Pool the cells that are alike. This uses up the table that it is given."""
    starts, levels, weights, edges, _ = table
    slots = np.full(2 << int(np.diff(starts).max(initial=0)).bit_length(), -1)
    size = _pool(starts, levels, weights, slots, steps=table.size)
    if size < 0:
        return without_repeats(table._replace(weights=np.ones(table.size)))
    return CrossTable(starts, levels[:size], weights[:size], edges, size)


@Kernel
def _pool(starts: Indices, levels: Codes, weights: Floats, slots: Indices) -> int:
    """The number of cells left, or −1 on finding a repeat that there are no weights to record.

    `slots` is a hash table of cells, in which those of earlier groups count as empty places.
    """
    size, mask = 0, len(slots) - 1
    for group in range(len(starts) - 1):
        first, cells = size, range(starts[group], starts[group + 1])
        starts[group] = first
        for cell in cells:
            key = np.int64(0)
            for e in range(levels.shape[1]):
                key = (key + levels[cell, e]) * MIXER
            slot, same = (key >> 32) & mask, False
            while slots[slot] >= first:
                same = True
                for e in range(levels.shape[1]):
                    same &= levels[slots[slot], e] == levels[cell, e]
                if same:
                    break
                slot = (slot + 1) & mask
            if same and not len(weights):
                return -1
            if same:
                weights[slots[slot]] += weights[cell]
                continue
            for e in range(levels.shape[1]):
                levels[size, e] = levels[cell, e]
            if len(weights):
                weights[size] = weights[cell]
            slots[slot] = size
            size += 1
    starts[-1] = size
    return size
