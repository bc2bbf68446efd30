"""Fit a model to each group of rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from slopewise.covariance import Covariance
from slopewise.design.block import Block
from slopewise.design.learn import learn
from slopewise.design.rows import Rows
from slopewise.engines.threads import THREADS
from slopewise.inference.batch.estimates import Batch, Status
from slopewise.inference.batch.scoring import ScoredBatch
from slopewise.inference.batch.solution import BatchWhitening, Solver
from slopewise.moments.batch import Segments, check_plain, segments_of
from slopewise.moments.census import Census
from slopewise.moments.grouped import coarsened, moments_of_groups, rows_by_group
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.numerics.sorting import sort_by_code
from slopewise.sources.keys import Keys, grouped, places_in, sorting_order, taken
from slopewise.sources.record import changed
from slopewise.sources.subsets import Filtered, Held, Picked
from slopewise.sources.table import Table

TILE = 8192  # fits that a thread solves at a time


@dataclass(frozen=True, eq=False)
class GroupFits:
    """The fits in the order of their keys, and the way back to each one's rows."""

    batch: Batch
    census: Census
    rows: Rows
    by: tuple[str, ...]
    keys: Keys

    def rows_of(self, place: int, hold: bool = False) -> Rows:
        """Streamed rows are searched for on each pass, unless they are to be held in memory."""
        plan, engine = replace(self.rows.plan, keys=self.batch.covariance.labels), self.rows.engine
        if hold or self.rows.table.in_memory:
            order, edges = self._runs
            table: Table = Picked(self._held, order[edges[place] : edges[place + 1]])
            return Rows(table, plan)
        labels = [key.levels[key.values[place]] for key in self.keys]
        return Rows(Filtered(self.rows.table, dict(zip(self.by, labels))), plan, engine)

    @cached_property
    def _held(self) -> Held:
        return Held(self.rows.table, self.rows.engine.map)

    @cached_property
    def _runs(self) -> tuple[Indices, Indices]:
        codes, keys = grouped(list(self._held.load((), self.by).labels.values()))
        return sort_by_code(np.append(places_in(self.keys, keys), -1)[codes], len(self.batch.nobs))


def fit_groups(rows: Rows, by: tuple[str, ...], covariance: Covariance) -> GroupFits:
    check_plain(rows.plan, "ols_by")
    rows = learn(rows.in_time_order(by) if covariance.follows_order else rows)
    coarse = coarsened(rows, by)
    moments = moments_of_groups(coarse, by)
    moments.census.check_any_kept()
    order = sorting_order(moments.keys)
    keys = tuple(taken(key, order) for key in moments.keys)
    solver = Solver(rows.plan, moments.layout, moments.census.present)
    batch = solver.blank(len(order))

    def solve(start: int) -> None:
        groups = order[start : start + TILE]
        part = batch.take(slice(start, start + TILE))
        solver.solve(moments.grams.take(groups), moments.nobs[groups], into=part)

    if not covariance.is_robust:
        list(THREADS.map(solve, range(0, len(order), TILE)))
    if covariance.is_robust or batch.is_imprecise.any():
        grams = moments.grams.take(order)
        whitening = solver.blank_whitening(grams)
        batch = solver.solve(grams, moments.nobs[order], whitening)
        coded = coarse._replace(layout=moments.layout)
        ScoredGroups(coded, by, keys, batch, whitening).complete(covariance)
    batch.log_weight[:] = moments.log_weight[order]
    batch.flag(batch.is_imprecise, Status.FEW_DIGITS)
    return GroupFits(batch, moments.census, rows, by, keys)


class ScoredGroups(ScoredBatch):
    """Reaches the rows of every group at once, in a further pass."""

    def __init__(
        self, rows: Rows, by: tuple[str, ...], keys: Keys, batch: Batch, whitening: BatchWhitening
    ) -> None:
        super().__init__(batch, whitening, rows.plan)
        self.rows, self.by, self.keys = rows, by, keys

    def reduce(self, visit: Callable[[Segments], Any], merge: Callable[[Any, Any], Any]) -> Any:
        on_block = partial(_on_segments, self.by, self.keys, visit)
        return self.rows.reduce(on_block, merge, in_order=self.batch.covariance.follows_order)

    def check(self, nobs: Floats) -> None:
        moved = np.abs(self.variance - 1) > 1e-9 + 99 * self.batch.error
        if (nobs != self.nobs).any() or moved.any():
            raise changed(self.rows.table.title)


def _on_segments(
    by: tuple[str, ...], known: Keys, visit: Callable[[Segments], Any], block: Block
) -> Any:
    """Visit a block with a segment for each known group. One that the block lacks is empty."""
    keys, order, edges = rows_by_group(by, block)
    groups = places_in(known, keys)
    own = np.flatnonzero(groups >= 0)
    starts, stops = np.zeros((2, len(known[0].values)), np.int64)
    starts[groups[own]], stops[groups[own]] = edges[own], edges[own + 1]
    segments = segments_of(block, order, starts, stops)
    strays = len(order) - (stops - starts).sum()  # rows of a new group, which must fail the check
    return visit(segments._replace(nobs=segments.nobs + strays))
