"""What the pattern of a cross-table decides: the singletons and the connected sets."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.effects.levels import Codes
from slopewise.numerics.effects.table import CrossTable
from slopewise.numerics.gram import Indices
from slopewise.numerics.kernel import Kernel, helper

Flags = NDArray[np.bool_]


def drop_singletons(table: CrossTable, counts: Indices) -> Indices:
    """Take each observation that is alone in a level off `counts`, until none is alone.

    `counts` has the observations in each group, and then in each of the other levels. Returns the
    cells of those that were taken off.
    """
    if not (counts == 1).any():
        return np.zeros(0, np.int64)
    room = np.zeros((4, len(counts)), np.int64)
    found = _drop_singletons(table.starts, table.levels, counts, *room, steps=table.size / 2)
    return room[-1, :found].copy()


@Kernel
def _drop_singletons(
    starts: Indices,
    levels: Codes,
    counts: Indices,
    cells: Indices,
    owners: Indices,
    lone: Indices,
    dropped: Indices,
) -> int:
    """A level adds up the numbers of its cells and their groups. The sums name its last cell."""
    groups = len(starts) - 1
    for group in range(groups):
        own = 0
        for cell in range(starts[group], starts[group + 1]):
            own += cell
            for e in range(levels.shape[1]):
                cells[groups + levels[cell, e]] += cell
                owners[groups + levels[cell, e]] += group
        cells[group], owners[group] = own, group * (starts[group + 1] - starts[group])
    waiting = found = 0
    for level in range(len(counts)):
        if counts[level] == 1:
            lone[waiting] = level
            waiting += 1
    while waiting:
        waiting -= 1
        if counts[lone[waiting]] == 1:
            cell, group = cells[lone[waiting]], owners[lone[waiting]]
            dropped[found] = cell
            found += 1
            for e in range(-1, levels.shape[1]):
                level = group if e < 0 else groups + levels[cell, e]
                counts[level] -= 1
                cells[level] -= cell
                owners[level] -= group
                if counts[level] == 1:
                    lone[waiting] = level
                    waiting += 1
    return found


def connected_sets(table: CrossTable, kept: Flags) -> dict[tuple[int, int], tuple[Codes, Codes]]:
    """For each pair of effects, the set that each of their levels is in, or −1 if it is not kept.

    Two levels are in one set if a chain of cells joins them. Sets are numbered from zero.
    """
    found, others = {}, kept[table.groups :]
    for first, second in combinations(range(len(table.edges)), 2):
        roots = np.arange(table.edges[-1], dtype=np.int32)
        spans = [slice(*table.edges[e - 1 : e + 1]) for e in (first, second) if e]
        count = sum(int(np.count_nonzero(others[span])) for span in spans)
        of_groups = np.zeros(0 if first else table.groups, np.int32)
        pair = first - 1, second - 1
        _connect(*table[:2], kept, *pair, count, roots, of_groups, steps=table.size / 2)
        is_root = np.zeros(len(roots), np.bool_)
        is_root[roots[spans[-1]][others[spans[-1]]]] = True
        numbers = np.cumsum(is_root, dtype=np.int32) - np.int32(1)
        sets = [np.where(others[span], numbers[roots[span]], np.int32(-1)) for span in spans]
        if not first:
            sets.insert(0, np.where(kept[: table.groups], numbers[of_groups], np.int32(-1)))
        found[first, second] = sets[0], sets[1]
    return found


@Kernel
def _connect(
    starts: Indices,
    levels: Codes,
    kept: Flags,
    first: int,
    second: int,
    sets: int,
    roots: Codes,
    of_groups: Codes,
) -> None:
    """Union-find. With `first` at −1, a group joins the second effect's levels among its cells."""
    groups, root = len(starts) - 1, -1
    all_kept = kept[groups:].all()
    for group in range(groups):
        if sets == 1 and root >= 0:  # nothing is left to join
            for rest in range(group, len(of_groups)):
                of_groups[rest] = root
            break
        previous = -1
        for cell in range(starts[group], starts[group + 1]):
            other = previous if first < 0 else roots[np.uint32(levels[np.uint64(cell), first])]
            if roots[np.uint32(levels[np.uint64(cell), second])] == other:
                continue  # they are joined already, as most are
            is_kept = kept[group]
            if not all_kept:
                for e in range(levels.shape[1]):
                    is_kept &= kept[groups + levels[cell, e]]
            if is_kept:
                root = _root(roots, levels[cell, second])
                if first >= 0:
                    previous = _root(roots, levels[cell, first])
                if previous >= 0 and previous != root:
                    roots[max(root, previous)] = min(root, previous)
                    root = min(root, previous)
                    sets -= 1
                previous = root
        if first < 0:
            of_groups[group] = max(previous, 0)
    for level in range(len(roots)):
        roots[level] = _root(roots, level)
    for group in range(len(of_groups)):
        of_groups[group] = roots[of_groups[group]]


@helper
def _root(roots: Codes, level: int) -> int:
    while roots[level] != level:
        roots[level] = roots[roots[level]]
        level = roots[level]
    return level
