"""Fit a model to the window that ends at each row."""

from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.covariance import Covariance
from slopewise.design.block import make_block
from slopewise.design.learn import learn
from slopewise.design.rows import Rows
from slopewise.engines.threads import THREADS
from slopewise.errors import DataError
from slopewise.inference.batch.estimates import Batch, Status
from slopewise.inference.batch.separately import fit_robustly, fit_separately, running_cost
from slopewise.inference.batch.solution import Solver
from slopewise.inference.statistics import ratio
from slopewise.moments.batch import Segments, check_plain, check_room, segments_of
from slopewise.moments.census import Census, census_of
from slopewise.moments.durations import Duration
from slopewise.moments.rolling import Windows, windows_of
from slopewise.numerics.gram import Indices, entry
from slopewise.numerics.lanes import BLOCK, Floats
from slopewise.numerics.segments import PackedRows, scales_of
from slopewise.numerics.sliding import pivots_of, sum_halves, sum_windows
from slopewise.sources.keys import Keys, grouped, ranks_of
from slopewise.sources.subsets import Held, Picked
from slopewise.sources.table import Column

TILE_BYTES = 2 << 20  # of the sums that a thread holds at a time
FAR = 2.0**-40  # if centring leaves less than this share of a sum of squares, it has cancelled
FAINT = 2.0**-300  # a value this small, relative to its column's largest, underflows when squared
REFITTED_ROWS = 1 << 28  # a few seconds' work on doubtful windows, each fitted on its own


class WindowRequest(NamedTuple):
    window: int | Duration | None
    on: str | None
    by: tuple[str, ...]
    min_count: int | None
    covariance: Covariance


@dataclass(frozen=True, eq=False)
class WindowFits:
    """The fits in the order of the rows, and the way back to each one's window."""

    batch: Batch
    census: Census
    rows: Rows
    by: tuple[str, ...]
    keys: Keys  # with a label for each row
    times: Column | None
    windows: Windows
    held: Held

    def rows_of(self, place: int, hold: bool = True) -> Rows:
        order, starts, stops = self.windows
        window = place if order is None else int(np.flatnonzero(order == place)[0])
        rows = np.arange(starts[window], stops[window])
        table = Picked(self.held, rows if order is None else order[rows])
        return Rows(table, replace(self.rows.plan, keys=self.batch.covariance.labels))


def fit_windows(rows: Rows, request: WindowRequest) -> WindowFits:
    check_plain(rows.plan, "rolling")
    held = Held(rows.table, rows.engine.map)
    held.load((*rows.plan.columns, *filter(None, [request.on])), rows.plan.labels)
    rows = learn(Rows(Picked(held), rows.plan))
    block = make_block(rows.plan, next(iter(rows.partitions())))
    size, census, usable = block.matrix.size, census_of(block), block.source.usable
    census.check_any_kept()
    solver = Solver(rows.plan, block.layout, census.present)
    check_room(size, 2 * len(solver.terms), "windows")
    keys = tuple(held.labels[name] for name in request.by)
    times, places = (None, None) if request.on is None else _times(held, request.on)
    groups = grouped(keys)[0] if keys else None
    windows = windows_of(size, request.window, places, groups, times.zone if times else None)

    order, starts, stops = windows
    if not usable.all():  # from here on, positions count only the usable rows
        kept = usable if order is None else usable[order]
        before = np.append(0, np.cumsum(kept))
        starts, stops = before[starts], before[stops]
        order = np.flatnonzero(kept) if order is None else order[kept]
    if not stops.any():
        raise DataError("model.no_times", name=request.on)
    segments = segments_of(block, order, starts, stops)
    if request.covariance.is_robust:
        batch = fit_robustly(solver, segments, request.covariance)
    else:
        batch = _slide(solver, segments)
    batch.log_weight = segments.log_weight

    if request.min_count is not None:
        batch.flag(segments.nobs < request.min_count, Status.TOO_FEW_ROWS)
    elif isinstance(request.window, int):
        batch.flag(windows.stops - windows.starts < request.window, Status.WINDOW_NOT_FULL)
    if windows.order is not None:
        batch = _in_input_order(batch, windows.order, size)
    return WindowFits(batch, census, rows, request.by, keys, times, windows, held)


def _times(held: Held, on: str) -> tuple[Column, Floats]:
    """The rows' times, and numbers that put them in order."""
    times = held.columns[on]
    if np.isinf(times.values).any():
        where = held.locate(int(np.isinf(times.values).argmax()))
        raise DataError("model.infinite_time", name=on, where=where)
    if not (np.abs(times.values) >= 2.0**53).any():
        return times, times.values
    exact = held.load((), [on]).labels[on]  # as floats, counts of nanoseconds would seem tied
    return exact._replace(zone=times.zone), np.append(ranks_of(exact), np.nan)[exact.values]


def _slide(solver: Solver, windows: Segments) -> Batch:
    """Fit the windows from running sums, and then each one whose digits are in doubt on its own."""
    _, _, rows, starts, stops, nobs, _ = windows
    count, pivots = len(starts), pivots_of(starts, stops)
    scale = scales_of(rows, np.array([0]), np.array([stops.max()]))[0]
    tile = max(TILE_BYTES // (16 * entry(len(rows.owners), 0)) // BLOCK, 1) * BLOCK
    firsts = np.arange(0, count, tile)
    lasts = np.minimum(firsts + tile, count) - 1
    halves = [
        partial(sum_halves, rows, starts[lasts], pivots[lasts], pivots[lasts], scale),
        partial(sum_halves, rows, pivots[firsts], pivots[firsts], stops[firsts], scale),
    ]
    early, late = (THREADS.map if len(firsts) > 1 else map)(call, halves)
    batch, doubtful = solver.blank(count), _faint(rows, scale, starts, stops)

    def solve(number: int) -> None:
        part = slice(number * tile, (number + 1) * tile)
        seeds = np.stack((early[:, number], late[:, number]), axis=1)
        grams = sum_windows(rows, starts[part], pivots[part], stops[part], scale, seeds)
        solver.solve(grams, nobs[part], into=batch.take(part))
        if rows.weighted:
            doubtful[part] |= _far_from_anchor(grams.sums[0], rows.shifted)

    list(THREADS.map(solve, range(len(firsts))))
    batch.error[doubtful] = 1.0
    imprecise = np.flatnonzero(batch.is_imprecise)
    affordable = imprecise[running_cost(windows, imprecise) <= REFITTED_ROWS]
    fit_separately(solver, windows, affordable, batch)
    batch.flag(batch.is_imprecise, Status.FEW_DIGITS)
    batch.flag(doubtful & (batch.error == 1), Status.OUT_OF_RANGE)
    return batch


def _far_from_anchor(sums: Floats, shifted: int) -> NDArray[np.bool_]:
    """The windows whose sums were taken about a row far from their mean, so that they cancel.

    Only a row with almost none of its window's weight can be that far.
    """
    far = np.zeros(len(sums), np.bool_)
    for j in range(1, shifted):
        total, squares = sums[:, entry(j, 0)], sums[:, entry(j, j)]
        far |= ratio(total, sums[:, 0]) * total > (1 - FAR) * squares
    return far


def _faint(rows: PackedRows, scale: Floats, starts: Indices, stops: Indices) -> NDArray[np.bool_]:
    """The windows in which some column is too small to share a scale with the rest of it."""

    def any_in_window(flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
        before = np.append(0, np.cumsum(flags))
        return before[stops] > before[starts]

    faint = np.zeros(len(starts), np.bool_)
    for column, unit in zip([] if rows.ordinary else rows.high[1:], scale[1:]):
        faint |= any_in_window(column != 0) & ~any_in_window(np.abs(column) * unit > FAINT)
    return faint


def _in_input_order(batch: Batch, order: Indices, size: int) -> Batch:
    places = np.full(size, -1)
    places[order] = np.arange(len(order))
    ordered = batch.take(places)
    ordered.nobs[places < 0] = 0
    ordered.flag(places < 0, Status.MISSING_KEY)
    return ordered
