"""Fit windows one by one, each from its own rows. The work grows with their length."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from slopewise.covariance import Covariance
from slopewise.engines.threads import THREADS
from slopewise.errors import LimitError
from slopewise.inference.batch.estimates import Batch, Sandwiches, Status
from slopewise.inference.batch.scoring import ScoredBatch
from slopewise.inference.batch.solution import BatchWhitening, Solver
from slopewise.moments.batch import Segments, check_room
from slopewise.numerics.gram import Indices

TILE_WORK = 1 << 18  # of the windows that a thread takes at a time
MOST_ROBUST_ROWS = 2_000_000_000  # in all the windows together: a minute or two of work


def running_cost(rows: Segments, windows: Indices) -> Indices:
    """A running total of the work of fitting some windows separately."""
    sizes = rows.stops[windows] - rows.starts[windows]
    return np.cumsum((sizes + 64) * len(rows.packed.owners) // 4)


def fit_robustly(solver: Solver, rows: Segments, covariance: Covariance) -> Batch:
    """Fit every window separately. Each has its own residuals, so no robust meat can be shared."""
    count, k, total = len(rows.nobs), len(solver.terms), int((rows.stops - rows.starts).sum())
    if total > MOST_ROBUST_ROWS:
        raise LimitError("covariance.long_windows", rows=total, most=MOST_ROBUST_ROWS)
    check_room(count, k * (k + 5), "windows")
    batch = solver.blank(count)
    batch.covariance, batch.sandwiches = covariance, Sandwiches.blank(count, k, covariance)
    fit_separately(solver, rows, np.arange(count), batch)
    batch.flag(batch.is_imprecise, Status.FEW_DIGITS)
    return batch


def fit_separately(solver: Solver, rows: Segments, windows: Indices, into: Batch) -> None:
    """Fit some of a batch's windows under its covariance, with SSEs summed from the residuals."""

    def fit(part: Indices) -> None:
        own = rows.take(part)
        grams = own.grams()
        whitening = solver.blank_whitening(grams)
        batch = solver.solve(grams, own.nobs, whitening)
        ScoredWindows(own, batch, whitening).complete(into.covariance)
        into.put(part, batch)

    tiles = running_cost(rows, windows) // TILE_WORK
    edges = [*np.flatnonzero(np.diff(tiles, prepend=-1)), len(windows)]
    list(THREADS.map(fit, [windows[start:stop] for start, stop in pairwise(edges)]))


class ScoredWindows(ScoredBatch):
    """The rows are at hand, so all of them are one block."""

    def __init__(self, segments: Segments, batch: Batch, whitening: BatchWhitening) -> None:
        super().__init__(batch, whitening, segments.block.source.plan)
        self.segments = segments

    def reduce(self, visit: Callable[[Segments], Any], merge: Callable[[Any, Any], Any]) -> Any:
        return visit(self.segments)
