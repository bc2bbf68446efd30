"""The first pass of an absorbed fit: each effect's levels, their sums, and the cross-table.

What is kept grows with the levels and with the combinations of them that occur, not with the rows.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.design.block import Block
from slopewise.design.directory import CrossedDirectory
from slopewise.design.rows import Rows
from slopewise.engines.engine import merge_tree
from slopewise.errors import ModelError
from slopewise.estimators.absorbed.effects import AbsorbedEffect, AbsorbedEffects, Connection
from slopewise.estimators.least_squares import check_rows
from slopewise.moments.levels import BlockSums, LevelSums, LevelTotals
from slopewise.moments.whole import SMALL, Moments, merge, moments_of_block, tidy_levels
from slopewise.numerics.effects.graph import connected_sets, drop_singletons
from slopewise.numerics.effects.table import CrossTable, EffectCells, cross_table, without_repeats
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import HIGH, Floats
from slopewise.numerics.runs import MOST_RUNS
from slopewise.sources.columns.distinct import distinct_integers
from slopewise.sources.keys import taken
from slopewise.sources.table import Column

MOST_WAITING = 1 << 22  # cells that may wait to be pooled, beyond as many as have been


class Survey(NamedTuple):
    """The effects are in `order`, which starts with the one that has the most levels."""

    moments: Moments  # of the rows as they are
    order: tuple[int, ...]
    directories: list[CrossedDirectory]
    counts: list[Indices]  # each level's observations
    weights: list[Floats]
    table: CrossTable | None  # None for a single effect
    sums: "EffectSums | None"  # None where factors must be known before their cells are summed


class EffectSums(NamedTuple):
    """For each effect, a table of its levels' Σw and Σw·(x − shift)."""

    shift: Floats
    tables: list[Floats]
    terms: list[int]  # the most that were added one after another
    squares: Floats | float = 0.0  # Σw·x² about the blocks' own shifts, where those differed

    @classmethod
    def of(
        cls, shift: Floats, totals: Sequence[LevelTotals], squares: Floats | float = 0.0
    ) -> "EffectSums":
        return cls(shift, [own.sums for own in totals], [own.terms for own in totals], squares)


class Singletons(NamedTuple):
    fitted: NDArray[np.bool_]  # the levels that have other observations, effect by effect
    levels: list[Indices]  # for each effect, that of each singleton
    weights: Floats

    @property
    def size(self) -> int:
        return len(self.weights)


class _Part(NamedTuple):
    moments: Moments
    shift: Floats
    effects: Sequence[LevelSums] = ()
    labels: Sequence[Sequence[Column]] = ()  # of the rows kept, where there are several effects
    weights: Floats | None = None


def survey(rows: Rows, effects: Sequence[tuple[str, ...]]) -> Survey:
    plan, in_memory = rows.plan, rows.table.in_memory
    totals = [LevelTotals(CrossedDirectory(len(names))) for names in effects]
    cells = _CellStore(pools=not in_memory)
    shifts: list[Floats] = []  # the first block's, to which the others' sums are moved
    squares = np.zeros(plan.response_column + 1)

    def take_in(part: _Part) -> Moments:
        if part.moments.kept:
            shifts[:] = shifts or [part.shift]
            squares[:] += part.moments.gram.sums[0].diagonal()[: len(squares)]
            for own, sums in zip(totals, part.effects):
                own.add(sums, part.shift - shifts[0])
        if part.labels:
            codes = [own.directory.codes(labels) for own, labels in zip(totals, part.labels)]
            cells.add(EffectCells(codes, part.weights), [own.directory.size for own in totals])
        return part.moments

    parts = rows.map(partial(_of_block, effects), in_order=False)
    moments = tidy_levels(plan, merge_tree(partial(merge, plan), map(take_in, parts)))
    check_rows(plan, moments)
    sizes = [own.directory.size for own in totals]
    order = _by_size(sizes)
    totals = [totals[e] for e in order]
    weights, counts = map(list, zip(*[own.weights_and_counts() for own in totals]))
    return Survey(
        moments,
        order,
        [own.directory for own in totals],
        counts,
        weights,
        cross_table(cells.parts, order, sizes) if cells.parts else None,
        None if plan.factors else EffectSums.of(shifts[0], totals, squares),
    )


def singletons_of(found: Survey) -> Singletons:
    counts, table = np.concatenate(found.counts), found.table
    if table is None:
        alone = np.flatnonzero(counts == 1)
        counts[alone] = 0
        levels, weights = [alone], found.weights[0][alone]
    else:
        cells = drop_singletons(table, counts)
        groups = table.starts.searchsorted(cells, "right") - 1
        levels = [groups, *(table.levels[cells] - table.edges[:-1]).T]
        weights = table.weights[cells] if len(table.weights) else np.ones(len(cells))
    if not counts.any():
        raise ModelError("absorbed.all_singletons")
    return Singletons(counts > 0, levels, weights)


def effects_of(
    found: Survey, columns: Sequence[tuple[str, ...]], fitted: NDArray[np.bool_]
) -> AbsorbedEffects:
    flags = np.split(fitted, np.cumsum([len(own) for own in found.counts[:-1]], dtype=np.int64))
    effects = (
        AbsorbedEffect(names, found.directories[at], found.counts[at] > 0, flags[at])
        for names, at in zip(columns, np.argsort(found.order))
    )
    connections = {}
    for pair, sets in connected_sets(found.table, fitted).items() if found.table else ():
        (first, own), (second, other) = sorted(zip([found.order[at] for at in pair], sets))
        connections[first, second] = Connection(int(sets[1].max()) + 1, (own, other))
    return AbsorbedEffects(tuple(effects), connections)


def _by_size(sizes: Sequence[int]) -> tuple[int, ...]:
    return tuple(sorted(range(len(sizes)), key=lambda e: -sizes[e]))


def _of_block(effects: Sequence[tuple[str, ...]], block: Block) -> _Part:
    matrix, source = block.matrix, block.source
    labels = [[source.chunk.labels[name] for name in names] for names in effects]
    levels = BlockSums(labels, matrix.dense)
    moments = moments_of_block(SMALL / 64, block, levels.lookups)
    is_read = block.weights is not None or (len(effects) > 1 and moments.kept)
    kept = source.usable if is_read and moments.kept < matrix.size else slice(None)
    counts = None
    if block.weights is not None:
        counts = levels.counted(
            kept, None if block.frequencies is None else block.frequencies[kept]
        )
    sums, scale = levels.results(counts), moments.gram.scale[: matrix.dense]
    for own in sums if (scale != 1).any() else ():
        own.sums[:, : matrix.dense] /= scale
    part = _Part(moments, moments.gram.shift[: matrix.dense] / scale, sums)
    if len(effects) == 1 or not moments.kept:
        return part
    labels = [[taken(column, kept) for column in own] for own in labels]
    is_weighted = block.weights is not None or block.frequencies is not None
    weights = matrix.columns.words[HIGH][0][kept] if is_weighted else None
    return part._replace(labels=labels, weights=weights)


class _CellStore:
    """Gathers cells. Those that are alike are pooled whenever that may save a good deal."""

    def __init__(self, pools: bool) -> None:
        self.parts: list[EffectCells] = []
        self.pools, self.pooled, self.waiting = pools, 0, 0

    def add(self, cells: EffectCells, sizes: Sequence[int]) -> None:
        if 2 * math.prod(sizes) <= len(cells.codes[0]):
            cells = _pooled(cells, sizes)
        self.parts.append(_narrowed(cells, sizes) if self.pools else cells)
        self.waiting += len(cells.codes[0])
        if self.pools and self.waiting > self.pooled + MOST_WAITING:
            order = _by_size(sizes)
            table = without_repeats(cross_table(self.parts, order, sizes))
            # Run by run, so that there is never a second copy of all the cells.
            runs = (table.cells(order, *run) for run in table.runs(MOST_RUNS))
            self.parts = [_narrowed(own, sizes) for own in runs if len(own.codes[0])]
            self.pooled, self.waiting = table.size, 0


def _pooled(cells: EffectCells, sizes: Sequence[int]) -> EffectCells:
    """For effects with so few levels that their cells must repeat."""
    places, used = distinct_integers(np.ravel_multi_index(tuple(cells.codes), tuple(sizes)))
    weights = np.bincount(places, cells.weights).astype(np.float64)
    return EffectCells(np.unravel_index(used, tuple(sizes)), weights)


def _narrowed(cells: EffectCells, sizes: Sequence[int]) -> EffectCells:
    kinds = map(np.min_scalar_type, sizes)
    return cells._replace(codes=[own.astype(kind) for own, kind in zip(cells.codes, kinds)])
