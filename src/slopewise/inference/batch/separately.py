"""Fit windows one by one, each from its own rows. The work grows with their length."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from slopewise.covariance import Covariance
from slopewise.covariance.totals import ranges
from slopewise.design.block import Block
from slopewise.engines.threads import THREADS
from slopewise.errors import LimitError
from slopewise.inference.batch.estimates import Batch, Sandwiches, Status
from slopewise.inference.batch.scoring import Result, RunScores, ScoredBatch, Segments
from slopewise.inference.batch.solution import BatchWhitening, Solver
from slopewise.moments.batch import check_room
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.numerics.segments import PackedRows, SegmentWeights, scales_of, sum_segments

TILE_WORK = 1 << 18  # of the windows that a thread takes at a time
MOST_ROBUST_ROWS = 2_000_000_000  # in all the windows together: a minute or two of work


class WindowRows(NamedTuple):
    """Window w holds the packed rows from starts[w] up to stops[w]."""

    block: Block
    order: Indices | None  # where each packed row is in the block, if not in its own place
    packed: PackedRows
    starts: Indices
    stops: Indices
    nobs: Indices

    def work(self, windows: Indices) -> Indices:
        """A running total of the cost of fitting some windows separately."""
        sizes = self.stops[windows] - self.starts[windows]
        return np.cumsum((sizes + 64) * len(self.packed.owners) // 4)

    def runs(self, windows: Indices) -> Segments:
        block, starts, stops = self.block, self.starts[windows], self.stops[windows]

        def places() -> Indices:
            rows = ranges(starts, stops - starts)
            return rows if self.order is None else self.order[rows]

        labels = block.source.chunk.labels
        return Segments(
            self.packed, starts, stops, places, block.frequencies, block.weights, labels
        )


def fit_robustly(solver: Solver, rows: WindowRows, covariance: Covariance) -> Batch:
    """Each window has its own residuals, so neighbours can share none of a robust meat."""
    count, k, total = len(rows.nobs), len(solver.terms), int((rows.stops - rows.starts).sum())
    if total > MOST_ROBUST_ROWS:
        raise LimitError("covariance.long_windows", rows=total, most=MOST_ROBUST_ROWS)
    check_room(count, k * (k + 5), "windows")
    batch = solver.blank(count)
    batch.covariance, batch.sandwiches = covariance, Sandwiches.blank(count, k, covariance)
    fit_separately(solver, rows, np.arange(count), batch)
    batch.flag(batch.is_imprecise, Status.FEW_DIGITS)
    return batch


def fit_separately(solver: Solver, rows: WindowRows, windows: Indices, into: Batch) -> None:
    """Fit some of a batch's windows under its covariance, with SSEs summed from the residuals."""

    def fit(part: Indices) -> None:
        runs = rows.runs(part)
        bounds = runs.rows, runs.starts, runs.stops
        grams = sum_segments(*bounds, scales_of(*bounds))
        whitening = solver.blank_whitening(grams)
        batch = solver.solve(grams, rows.nobs[part], whitening)
        ScoredWindows(runs, batch, whitening).complete(into.covariance)
        into.put(part, batch)

    tiles = rows.work(windows) // TILE_WORK
    edges = [*np.flatnonzero(np.diff(tiles, prepend=-1)), len(windows)]
    list(THREADS.map(fit, [windows[start:stop] for start, stop in pairwise(edges)]))


class ScoredWindows(ScoredBatch):
    """The rows are at hand, so all of them are one block."""

    def __init__(self, runs: Segments, batch: Batch, whitening: BatchWhitening) -> None:
        super().__init__(batch, whitening, runs.frequencies is not None, runs.weights is not None)
        self.runs = runs

    def visit_rows(
        self,
        weights: SegmentWeights,
        visit: Callable[[RunScores], Result],
        merge: Callable[[Result, Result], Result],
    ) -> tuple[Result, Floats]:
        scores = RunScores(self.runs, weights)
        return visit(scores), scores.squared_residuals()
