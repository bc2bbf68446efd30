"""The equations that are left for the other effects, once the largest has been eliminated.

The largest effect's block of DᵀWD is diagonal, so given the others it is just each group's mean
of what they leave. The rest obey S·v = b, where S·v sums, by level, the deviations of D·v from
its group means. S is the Schur complement.
"""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from itertools import combinations, pairwise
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
from slopewise.numerics.lines import across, add_line, line, new_table, put_line

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]  # may use threads

FEW_LEVELS = 64  # an effect this small needs no factor, and has whole columns of S
CELLS_IN_A_RUN = 1 << 17
MOST_RUNS = 16
FEW_CELLS = 1 << 14  # NumPy takes a step over these in a few milliseconds, with no compiler
NO_MEANS = np.zeros((0, 0))


def level_sums(
    table: CrossTable, map: Map, vectors: Floats, means: Floats = NO_MEANS, settle: bool = False
) -> Floats:
    """Each other level's weighted sum of all the effects, given those of the other levels.

    A group's effect is its mean, or zero if there are none, less its mean of the other effects.
    With `settle`, the groups' effects replace their means.
    """
    if table.size <= FEW_CELLS:
        return _level_sums_at_once(table, vectors, means, settle)
    # The runs depend on the table alone, so that rounding is the same on any number of threads.
    most = min(table.size // max(CELLS_IN_A_RUN, 64 * len(vectors)), MOST_RUNS)
    cuts = np.linspace(0, table.size, (1 << max(most.bit_length() - 1, 0)) + 1)[:-1]
    runs = pairwise([*table.starts.searchsorted(cuts.astype(np.int64)).tolist(), table.groups])
    visit = partial(_sums_of_run, table, vectors, means, settle)
    return reduce(lambda sums, more: np.add(sums, more, out=sums), map(visit, list(runs)))


def _level_sums_at_once(table: CrossTable, vectors: Floats, means: Floats, settle: bool) -> Floats:
    """What `_level_sums` does group by group, which is far too slow to interpret."""
    groups, sums = table.codes(0), new_table(*vectors.shape)
    weights = table.weights if len(table.weights) else np.ones(table.size)
    of_cells, totals = vectors[table.levels].sum(axis=1), new_table(table.groups, sums.shape[1])
    add_line(totals, groups, 0, weights[:, None] * of_cells)
    masses = np.bincount(groups, weights, table.groups)
    effects = (means if len(means) else 0.0) - totals / np.where(masses, masses, 1.0)[:, None]
    if settle:
        means[:] = effects
    for levels in table.levels.T:
        add_line(sums, levels, 0, weights[:, None] * (effects[groups] + of_cells))
    return sums


def _sums_of_run(
    table: CrossTable, vectors: Floats, means: Floats, settle: bool, run: tuple[int, int]
) -> Floats:
    sums = new_table(*vectors.shape)
    _level_sums(*table[:3], *run, vectors, means, settle, sums, steps=2 * table.levels.size)
    return sums


@Kernel
def _level_sums(
    starts: Indices,
    levels: Codes,
    weights: Floats,
    first: int,
    stop: int,
    vectors: Floats,
    means: Floats,
    settle: bool,
    sums: Floats,
) -> None:
    # Given as constants, the usual counts compile to loops that are nearly twice as fast.
    table, count = (starts, levels.ravel().view(np.uint32), weights), levels.shape[1]
    if count == 1:
        _sum_groups(table, 1, first, stop, vectors, means, settle, sums)
    elif count == 2:
        _sum_groups(table, 2, first, stop, vectors, means, settle, sums)
    else:
        _sum_groups(table, count, first, stop, vectors, means, settle, sums)


@helper
def _sum_groups(
    table: tuple[Indices, Any, Floats],
    count: int,
    first: int,
    stop: int,
    vectors: Floats,
    means: Floats,
    settle: bool,
    sums: Floats,
) -> None:
    starts, levels, weights = table
    weighted = len(weights) > 0
    for at in across(vectors):
        zero = line(sums, 0, at) * 0.0
        latest, pending = np.uint32(0), zero  # a run of cells with one level is added to it once
        for group in range(first, stop):
            cells, total, mass = range(starts[group], starts[group + 1]), zero, 0.0
            for cell in cells:
                weight = weights[np.uint64(cell)] if weighted else 1.0
                total = total + weight * _of_cell(vectors, levels, cell, count, at)
                mass += weight
            effect = (line(means, group, at) if len(means) else zero) - total * (1 / (mass or 1.0))
            if settle:
                put_line(means, group, at, effect)
            for cell in cells:
                weight = weights[np.uint64(cell)] if weighted else 1.0
                value = weight * (effect + _of_cell(vectors, levels, cell, count, at))
                level = levels[np.uint64(cell * count)]
                if level != latest:
                    add_line(sums, latest, at, pending)
                    latest, pending = level, zero
                pending = pending + value
                for e in range(1, count):
                    add_line(sums, levels[np.uint64(cell * count + e)], at, value)
        add_line(sums, latest, at, pending)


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
) -> tuple[Laplacian, list[ReducedFactorisation]] | None:
    """S as a graph, and a factor of it, unless there are two large effects or too many links."""
    large = large_effects(table)
    if len(large) > 1:
        return None
    jobs: list[Any] = [partial(_block_of_large, table, effect, most_links) for effect in large]
    jobs.append(partial(_columns_of_small, table, map, size))
    blocks = list(map(call, jobs))
    if None in blocks:
        return None
    graph = Laplacian(*[np.concatenate(each) for each in zip(*[own for own, _ in blocks])])
    return graph, [factor for _, factor in blocks if factor]


def _block_of_large(
    table: CrossTable, effect: int, most: int
) -> tuple[Laplacian, ReducedFactorisation] | None:
    if (graph := _links(table, effect, most)) is None:
        return None
    span = slice(*table.edges[effect - 1 : effect + 1])
    return graph, ReducedFactorisation(
        approximate_cholesky(graph, int(table.edges[-1])), [(span, span, 1.0)]
    )


def _columns_of_small(table: CrossTable, map: Map, size: int) -> tuple[Laplacian, None]:
    """Each row of S adds up to zero, so the entries on one side of the diagonal say it all."""
    sizes = np.diff(table.edges)
    small = np.flatnonzero(np.repeat(sizes <= FEW_LEVELS, sizes))
    columns = new_table(size, len(small))
    if len(small):
        columns[small, range(len(small))] = 1.0
        columns = level_sums(table, map, columns)[:, : len(small)]
        columns[small] = np.tril(columns[small], -1)
    places, rows = np.nonzero(columns.T)
    ends = small[places].astype(np.int32), rows.astype(np.int32)
    return Laplacian(*ends, -columns[rows, places]), None


def moves_are_rare(table: CrossTable) -> bool:
    """Whether a cell seldom differs from the one before it in its group, in the large effects."""
    groups = np.linspace(0, table.groups - 1, 1024).astype(np.int64)
    cells = np.add.outer(table.starts[groups], np.arange(16))
    cells = cells[cells + 1 < table.starts[groups + 1, None]]
    large = [effect - 1 for effect in large_effects(table)]
    moves = table.levels[cells][:, large] != table.levels[cells + 1][:, large]
    return bool(large and 4 * np.count_nonzero(moves) < len(cells))


def _links(table: CrossTable, effect: int, most: int) -> Laplacian | None:
    """An effect's own block of S. Two levels are linked by each group that has them both."""
    size = int(table.edges[-1])
    slots = 1 << min(16 * size, 2 * most).bit_length()
    while slots <= 4 * most:
        keys, weights = np.zeros(slots, np.int64), np.zeros(slots)
        found = _link(*table[:3], effect - 1, size, 64 * most, keys, weights, steps=table.size)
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
    effect: int,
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
            level, weight = levels[cell, effect], weights[cell] if len(weights) else 1.0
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
