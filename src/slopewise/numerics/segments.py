"""Cross-products and linear combinations for many segments of consecutive rows, such as groups.

A segment is shifted by one of its own rows, its *anchor*. So a column that is constant in the
segment becomes exactly zero, and no row outside the segment has any effect on its digits.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.blocks import centre_block_precisely, new_block
from slopewise.numerics.combine import combine_block
from slopewise.numerics.double import add_to
from slopewise.numerics.gram import Grams, Indices, entry, safe_scale
from slopewise.numerics.kernel import Kernel, helper
from slopewise.numerics.lanes import (
    BLOCK,
    Columns,
    Floats,
    get,
    lane_numbers,
    load,
    put,
    sqrt,
    store,
    where,
    width,
)
from slopewise.numerics.products import add_cell_products_precisely, add_products_precisely


class PackedRows(NamedTuple):
    """The rows that a `Matrix` keeps, copied into the order in which segments take them."""

    high: Floats  # (columns, rows and a block of zeros), led by the weights if there are any
    low: Floats  # the same, or with no rows where no column has low words
    weighted: bool
    shifted: int  # columns before this one are shifted: the dense ones, given an intercept
    dense: int
    cells: NDArray[np.int32]
    carriers: Indices
    owners: Indices  # for each column of the matrix, which of `high` holds its values
    ordinary: bool  # no value is so large or small that it needs scaling

    @property
    def columns(self) -> Columns:
        low = list(self.low[1:]) if self.low.size else [None] * (len(self.high) - 1)
        return Columns([self.high[0] if self.weighted else None, *self.high[1:]], [None, *low])


def scales_of(rows: PackedRows, starts: Indices, stops: Indices) -> Floats:
    """For each segment, the powers of two that keep its squares within range."""
    scale = np.ones((len(starts), len(rows.high)))
    if not rows.ordinary:
        edges = np.column_stack((starts, stops)).ravel()
        for j, column in enumerate(rows.high[1:], 1):
            peaks = np.maximum.reduceat(np.abs(column), edges)[::2]
            scale[:, j] = safe_scale(peaks)
    return scale


def sum_segments(rows: PackedRows, starts: Indices, stops: Indices, scale: Floats) -> Grams:
    """Each segment's cross-products. Its anchor is its heaviest row."""
    count, order = len(starts), len(rows.owners)
    sums, shift = np.zeros((2, count, entry(order, 0))), np.zeros((count, order))
    size = int((stops - starts).sum())
    blocks = int(np.count_nonzero(stops > starts)) + size // BLOCK
    steps = blocks * (18 * rows.dense**2 + order**2 // 2) + size * len(rows.cells) * rows.dense
    _sum_segments(rows, rows.columns, starts, stops, Grams(sums, shift, scale), steps=steps)
    return Grams(sums, shift, scale if order == rows.dense else scale.take(rows.owners, axis=1))


@Kernel
def _sum_segments(
    rows: PackedRows, columns: Columns, starts: Indices, stops: Indices, into: Grams
) -> None:
    values, lows, weighted, shifted, dense, cells, carriers, _, _ = rows
    sums, shifts, scales = into
    order = shifts.shape[1]
    high, low = new_block(len(columns)), new_block(len(columns))
    recent, recent_low = np.zeros((order, order)), np.zeros((order, order))
    shift, scale = np.zeros(len(columns)), np.ones(len(columns))
    sums_high, sums_low = sums[0], sums[1]
    for segment in range(len(starts)):
        if starts[segment] == stops[segment]:
            continue
        anchor = starts[segment]
        for row in range(starts[segment], stops[segment] if weighted else 0):
            if get(values, 0, row) > get(values, 0, anchor):
                anchor = row
        for j in range(len(columns)):
            scale[j] = scales[segment, j]
        for j in range(1, shifted):
            shifts[segment, j] = shift[j] = values[j, anchor] * scale[j]
        for start in range(starts[segment], stops[segment], BLOCK):
            count = min(BLOCK, stops[segment] - start)
            _fetch(values, lows, weighted, start, count, high, low)
            centre_block_precisely(columns, count, shift, scale, high, low)
            add_products_precisely(high, low, dense, count, recent, recent_low)
            add_cell_products_precisely(
                high, low, dense, cells, carriers, start, count, recent, recent_low
            )
            for i in range(order):
                for j in range(i + 1):
                    subtotal = get(recent, i, j), get(recent_low, i, j)
                    if subtotal[0] != 0.0:
                        add_to(sums_high, sums_low, segment, entry(i, j), subtotal)
                        put(recent, i, j, 0.0)
                        put(recent_low, i, j, 0.0)


@helper
def _fetch(
    values: Floats, lows: Floats, weighted: bool, start: int, count: int, high: Floats, low: Floats
) -> None:
    """Fetch a block with its root weights. Packed rows are all float64, and none is missing."""
    for at in range(0, count, width()):
        root = where(lane_numbers() < count - at, 1.0, 0.0)
        store(high, 0, at, root * sqrt(load(values, 0, start + at)) if weighted else root)
        for j in range(1, len(values)):
            store(high, j, at, load(values, j, start + at))
            if lows.size:
                store(low, j, at, load(lows, j, start + at))


class SegmentWeights(NamedTuple):
    """For each segment, weights on its shifted and scaled columns, for each of several outputs."""

    weights: Floats  # (segments, 2, outputs, width): high and low words
    factors: Floats  # (segments, outputs): what each output is then multiplied by
    shift: Floats  # (segments, width)
    scale: Floats


def combine_segments(
    rows: PackedRows, starts: Indices, stops: Indices, each: SegmentWeights
) -> Floats:
    """√w times each combination, as (outputs, rows), with the segments laid end to end."""
    size, outputs = int((stops - starts).sum()), each.factors.shape[1]
    result = np.empty((outputs, size + BLOCK))
    blocks = len(starts) + size // BLOCK
    steps = (outputs + 1) * (12 * rows.dense * blocks + size * len(rows.cells))
    each = SegmentWeights(*map(np.ascontiguousarray, each))
    _combine_segments(rows, rows.columns, starts, stops, each, result, steps=steps)
    return result[:, :size]


@Kernel
def _combine_segments(
    rows: PackedRows,
    columns: Columns,
    starts: Indices,
    stops: Indices,
    each: SegmentWeights,
    result: Floats,
) -> None:
    values, lows, weighted, owners = rows.high, rows.low, rows.weighted, rows.owners
    weights, factors, shifts, scales = each
    high, low, out = new_block(len(columns)), new_block(len(columns)), new_block(2)
    shift, scale, done = np.zeros(len(columns)), np.ones(len(columns)), 0
    for segment in range(len(starts)):
        own = weights[segment]
        for j in range(len(owners)):
            shift[owners[j]], scale[owners[j]] = shifts[segment, j], scales[segment, j]
        for start in range(starts[segment], stops[segment], BLOCK):
            count = min(BLOCK, stops[segment] - start)
            _fetch(values, lows, weighted, start, count, high, low)
            centre_block_precisely(columns, count, shift, scale, high, low)
            for k in range(len(result)):
                combine_block(rows, high, low, start, count, own, k, True, out)
                for at in range(0, count, width()):
                    store(result, k, done + at, load(out, 0, at) * factors[segment, k])
            done += count
