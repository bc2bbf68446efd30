"""The equations that are left for the other effects, once the largest has been eliminated.

The largest effect's block of DᵀWD is diagonal, so given the others it is just each group's mean
of what they leave. The rest obey S·v = b, where S·v sums, by level, the deviations of D·v from
its group means. S is the Schur complement.
"""

from functools import partial, reduce
from itertools import combinations
from operator import call
from typing import Any, NamedTuple

import numpy as np

from slopewise.numerics.effects.laplacian import Cholesky, Laplacian, approximate_cholesky
from slopewise.numerics.effects.levels import Codes
from slopewise.numerics.effects.table import CrossTable
from slopewise.numerics.gram import Indices
from slopewise.numerics.hashing import MIXER
from slopewise.numerics.kernel import Kernel, helper
from slopewise.numerics.lanes import Floats, Lanes
from slopewise.numerics.lines import across, add_line, add_line_keeping, line, new_table, put_line
from slopewise.numerics.runs import Map, count_of_runs

FEW_LEVELS = 64  # an effect this small needs no factor, and has whole columns of S
CELLS_IN_A_RUN = 1 << 17
FEW_CELLS = 1 << 14  # NumPy takes a step over these in a few milliseconds, with no compiler
NO_TABLE = np.zeros((0, 0))


class GroupSums(NamedTuple):
    """The groups' own sums, and a table for their effects, to which a shift is added."""

    sums: Floats
    effects: Floats = NO_TABLE
    shift: Floats = NO_TABLE


NO_GROUPS = GroupSums(NO_TABLE)


def level_sums(
    table: CrossTable, map: Map, vectors: Floats, groups: GroupSums = NO_GROUPS
) -> Floats:
    """Each other level's weighted sum of all the effects, given those of the other levels.

    A group's effect is its own mean, if any, less its mean of the other effects. With the groups'
    sums, the result is to be taken off the data's, so it is added up with no build-up of rounding.
    """
    if table.gathered <= FEW_CELLS:
        return _level_sums_at_once(table, vectors, groups)
    runs = table.runs(count_of_runs(table.size, max(CELLS_IN_A_RUN, 8 * len(vectors))))
    sums = map(partial(_sums_of_run, table, vectors, groups), runs)
    return reduce(lambda sums, more: np.add(sums, more, out=sums), sums)


def _level_sums_at_once(table: CrossTable, vectors: Floats, groups: GroupSums) -> Floats:
    """What `_level_sums` does group by group, which is far too slow to interpret."""
    owners, sums = table.codes(0), new_table(2, *vectors.shape)
    weights = table.weights if len(table.weights) else np.ones(table.size)
    of_cells, totals = vectors[table.levels].sum(axis=1), new_table(table.groups, sums.shape[2])
    add_line(totals, owners, 0, weights[:, None] * of_cells)
    masses = np.bincount(owners, weights, table.groups)
    own = groups.sums if len(groups.sums) else 0.0
    effects = (own - totals) / np.where(masses, masses, 1.0)[:, None]
    if len(groups.effects):
        np.add(effects, groups.shift, out=groups.effects)
    parts = [weights[:, None] * (effects[owners] + of_cells)]
    if len(groups.sums):  # a part on a grid so coarse that its sums are exact, and the remainder
        bounds = 4 * np.abs(parts[0]).sum(axis=0)
        coarse = (parts[0] + bounds) - bounds
        parts = [coarse, parts[0] - coarse]
    for levels in table.levels.T:
        for word, part in zip(sums, parts):
            add_line(word, levels, 0, part)
    return np.add(sums[0], sums[1], out=sums[0])


def _sums_of_run(
    table: CrossTable, vectors: Floats, groups: GroupSums, run: tuple[int, int]
) -> Floats:
    sums = new_table(*vectors.shape)
    lost = new_table(*vectors.shape) if len(groups.sums) else NO_TABLE
    _level_sums(*table[:3], *run, vectors, *groups, sums, lost, steps=2 * table.levels.size)
    return np.add(sums, lost, out=sums) if len(lost) else sums


@Kernel
def _level_sums(
    starts: Indices,
    levels: Codes,
    weights: Floats,
    first: int,
    stop: int,
    vectors: Floats,
    own_sums: Floats,
    effects: Floats,
    shift: Floats,
    sums: Floats,
    lost: Floats,
) -> None:
    # Given as constants, the usual counts compile to loops that are nearly twice as fast.
    table, count = (starts, levels.ravel().view(np.uint32), weights), levels.shape[1]
    groups = own_sums, effects, shift
    if count == 1:
        _sum_groups(table, 1, first, stop, vectors, groups, sums, lost)
    elif count == 2:
        _sum_groups(table, 2, first, stop, vectors, groups, sums, lost)
    else:
        _sum_groups(table, count, first, stop, vectors, groups, sums, lost)


@helper
def _sum_groups(
    table: tuple[Indices, Any, Floats],
    count: int,
    first: int,
    stop: int,
    vectors: Floats,
    groups: tuple[Floats, Floats, Floats],
    sums: Floats,
    lost: Floats,
) -> None:
    (starts, levels, weights), (own_sums, effects, shift) = table, groups
    weighted = len(weights) > 0
    for at in across(vectors):
        zero = line(sums, 0, at) * 0.0
        for group in range(np.uint64(first), np.uint64(stop)):
            cells = range(starts[group], starts[group + np.uint64(1)])
            total, mass = zero, 0.0 if weighted else float(cells.stop - cells.start)
            for cell in cells:
                value = _of_cell(vectors, levels, cell, count, at)
                if weighted:
                    value, mass = value * weights[np.uint64(cell)], mass + weights[np.uint64(cell)]
                total = total + value
            own = line(own_sums, group, at) if len(own_sums) else zero
            effect = (own - total) * (1 / (mass or 1.0))
            if len(effects):
                put_line(effects, group, at, effect + line(shift, 0, at))
            for cell in cells:
                value = effect + _of_cell(vectors, levels, cell, count, at)
                if weighted:
                    value = value * weights[np.uint64(cell)]
                for e in range(count):
                    level = levels[np.uint64(cell * count + e)]
                    if len(lost):
                        add_line_keeping(sums, lost, level, at, value)
                    else:
                        add_line(sums, level, at, value)


@helper
def _of_cell(vectors: Floats, levels: Any, cell: int, count: int, at: int) -> Lanes:
    value = line(vectors, levels[np.uint64(cell * count)], at)
    for e in range(1, count):
        value = value + line(vectors, levels[np.uint64(cell * count + e)], at)
    return value


class ReducedFactorisation(NamedTuple):
    """Nearly solves the equations of one or two of the other effects, and leaves out the rest."""

    cholesky: Cholesky
    places: list[tuple[slice, slice, float]]  # an effect's levels in S and here, and its sign

    def add_solution(self, residuals: Floats, solution: Floats) -> None:
        own = new_table(len(self.cholesky.order), residuals.shape[1])
        for outer, inner, sign in self.places:
            np.multiply(residuals[outer], sign, out=own[inner])
        self.cholesky.solve(own)
        for outer, inner, sign in self.places:
            (np.add if sign > 0 else np.subtract)(solution[outer], own[inner], out=solution[outer])


def large_effects(table: CrossTable) -> list[int]:
    """Those of the others that have many levels, numbered from 1."""
    return (1 + np.flatnonzero(np.diff(table.edges) > FEW_LEVELS)).tolist()


def written_out(
    table: CrossTable, map: Map, size: int, most_links: int
) -> tuple[Laplacian, Cholesky | None] | None:
    """S as a graph, and a factor of its large effect's block, if it has one. That comes first.

    None says that there are two large effects, or too many links.
    """
    large = large_effects(table)
    if len(large) > 1:
        return None
    jobs: list[Any] = [partial(_block_of_large, table, most_links) for _ in large]
    jobs.append(partial(_columns_of_small, table, map, size))
    blocks = list(map(call, jobs))
    if None in blocks:
        return None
    graph = Laplacian(*[np.concatenate(each) for each in zip(*[own for own, _ in blocks])])
    return graph, blocks[0][1]


def _block_of_large(table: CrossTable, most: int) -> tuple[Laplacian, Cholesky] | None:
    graph = _links(table, most)
    return graph and (graph, approximate_cholesky(graph, int(table.edges[1])))


def _columns_of_small(table: CrossTable, map: Map, size: int) -> tuple[Laplacian, None]:
    """Each row of S adds up to zero, so the entries on one side of the diagonal say it all."""
    sizes = np.diff(table.edges)
    small = np.flatnonzero(np.repeat(sizes <= FEW_LEVELS, sizes))
    columns = new_table(size, len(small))
    if len(small):
        columns[small, range(len(small))] = 1.0
        columns = level_sums(table, map, columns)[:, : len(small)]
        columns[small] = np.tril(columns[small], -1)
    rows, places = np.nonzero(columns)
    ends = rows.astype(np.int32), small[places].astype(np.int32)
    return Laplacian(*ends, -columns[rows, places]), None


def moves_are_rare(table: CrossTable) -> bool:
    """Whether a cell seldom differs from the one before it in its group, in the large effect."""
    if large_effects(table) != [1]:
        return False
    groups = np.arange(256) * table.groups // 256
    cells = np.add.outer(table.starts[groups], np.arange(16))
    cells, levels = cells[cells + 1 < table.starts[groups + 1, None]], table.levels[:, 0]
    return bool(4 * np.count_nonzero(levels[cells] != levels[cells + 1]) < len(cells))


def _links(table: CrossTable, most: int) -> Laplacian | None:
    """The large effect's own block of S. Two levels are linked by each group that has them both."""
    size = int(table.edges[1])
    slots = 1 << min(16 * size, 2 * most).bit_length()
    while slots <= 4 * most:
        keys, weights = np.zeros(slots, np.int64), np.zeros(slots)
        found = _link(*table[:3], size, 64 * most, keys, weights, steps=table.size)
        if found == TOO_SLOW:
            break
        if found != FULL:
            used = np.flatnonzero(weights)
            used = used[np.argsort(keys[used])]
            keys = keys[used]
            return Laplacian((keys >> 32).astype(np.int32), keys.astype(np.int32), weights[used])
        slots *= 4
    return None


FULL, TOO_SLOW = -1, -2


@Kernel
def _link(
    starts: Indices,
    levels: Codes,
    weights: Floats,
    count_of_levels: int,
    patience: int,
    keys: Indices,
    links: Floats,
) -> int:
    """Add up the links in a hash table, and return their number.

    A link is first sought beside the others of its level, which keeps a chain's in the cache.
    """
    shares, present = np.zeros(count_of_levels), np.empty(count_of_levels + 1, np.int64)
    found, mask = 0, len(keys) - 1
    for group in range(len(starts) - 1):
        count, mass = 0, 0.0
        for cell in range(starts[group], starts[group + 1]):
            level, weight = levels[cell, 0], weights[cell] if len(weights) else 1.0
            present[count] = level
            count += int(shares[level] == 0.0)
            shares[level] += weight
            mass += weight
        patience -= count * (count - 1) // 2
        if patience < 0:
            return TOO_SLOW
        for i in range(count):
            a, share = present[i], shares[present[i]] / mass
            shares[a] = 0.0
            for j in range(i + 1, count):
                low, high = min(a, present[j]), max(a, present[j])
                key, slot = low << 32 | high, (low << 4 | high & 15) & mask
                while keys[slot] != key:
                    if keys[slot] == 0:
                        keys[slot], found = key, found + 1
                        if 2 * found > mask:
                            return FULL
                    else:
                        slot = (slot + (key * MIXER >> 32 | 1)) & mask
                links[slot] += share * shares[present[j]]
    return found


def factors_of_pairs(table: CrossTable, map: Map) -> list[ReducedFactorisation]:
    """A factor for each pair of large effects. With one's sign turned, a cell links two levels."""
    pairs = list(combinations([0, *large_effects(table)], 2))
    return list(map(partial(_factor_of_pair, table), pairs))


def _factor_of_pair(table: CrossTable, pair: tuple[int, int]) -> ReducedFactorisation:
    sizes = [table.groups, *np.diff(table.edges).tolist()]
    first, second = sizes[pair[0]], sizes[pair[1]]
    weights = table.weights if len(table.weights) else np.ones(table.size)
    graph = Laplacian(table.codes(pair[0]), table.codes(pair[1]) + np.int32(first), weights)
    inner = slice(0, first), slice(first, first + second)
    places = [
        (slice(*table.edges[effect - 1 : effect + 1]), own, sign)
        for effect, own, sign in zip(pair, inner, (-1.0, 1.0))
        if effect
    ]
    return ReducedFactorisation(approximate_cholesky(graph, first + second), places)
