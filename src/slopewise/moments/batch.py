"""What groups and windows share: a block's usable rows in a chosen order."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from slopewise.design.block import Block
from slopewise.design.levels import raw_owners
from slopewise.design.plan import Plan
from slopewise.errors import LimitError, ModelError
from slopewise.numerics.gram import Grams, Indices
from slopewise.numerics.lanes import BLOCK, Floats
from slopewise.numerics.matrices import floats_of
from slopewise.numerics.segments import PackedRows, scales_of, sum_segments

ORDINARY = 2.0**150  # values within this factor of 1 need no scaling
MOST_BYTES = 4 << 30


class Segments(NamedTuple):
    """A run of a block's rows for each fit. Fit i has the packed rows starts[i]:stops[i]."""

    block: Block
    order: Indices | None  # where each packed row is in the block, if not in its own place
    packed: PackedRows
    starts: Indices
    stops: Indices
    nobs: Indices
    log_weight: Floats  # Σ log w

    def take(self, fits: Indices) -> "Segments":
        by_fit = self.starts[fits], self.stops[fits], self.nobs[fits], self.log_weight[fits]
        return Segments(self.block, self.order, self.packed, *by_fit)

    def grams(self) -> Grams:
        bounds = self.packed, self.starts, self.stops
        return sum_segments(*bounds, scales_of(*bounds))


def segments_of(block: Block, order: Indices | None, starts: Indices, stops: Indices) -> Segments:
    """`order` lists the usable rows. None stands for all the rows as they are."""
    counts = _counts(block, order, starts, stops)
    return Segments(block, order, _pack(block, order), starts, stops, *counts)


def _pack(block: Block, order: Indices | None) -> PackedRows:
    matrix, plan = block.matrix, block.source.plan
    high, low = matrix.columns.words
    size = matrix.size if order is None else len(order)
    refined, weighted = any(each is not None for each in low), plan.is_weighted
    values = np.empty((len(high), size + BLOCK))
    lows = np.zeros((len(high), refined * (size + BLOCK)))
    values[:, size:] = 0.0
    for j in range(0 if weighted else 1, len(high)):
        for column, into in ((floats_of(high[j]), values[j, :size]), (low[j], lows[j, :size])):
            if column is not None and order is not None:
                np.take(column, order, out=into, mode="clip")
            elif column is not None:
                into[:] = column
    owners = raw_owners(plan, block.layout)
    cells = matrix.cells if order is None or not plan.factors else matrix.cells.take(order, axis=1)
    shifted = matrix.dense if plan.formula.intercept else 0
    ordinary = all(list(_ordinary_columns(block, values)))  # a list, so that all are checked
    return PackedRows(
        values, lows, weighted, shifted, matrix.dense, cells, matrix.carriers, owners, ordinary
    )


def _ordinary_columns(block: Block, values: Floats) -> Iterator[bool]:
    for name, column in zip(block.source.plan.plain_names, values[1:]):
        peak = max(-column.min(initial=0.0), column.max(initial=0.0))
        if peak == np.inf and name is not None:
            block.source.refuse_infinity(name)
        is_tiny = (column < 1 / ORDINARY) & (column > -1 / ORDINARY)
        yield peak < ORDINARY and not column[is_tiny].any()


def _counts(
    block: Block, order: Indices | None, starts: Indices, stops: Indices
) -> tuple[Indices, Floats]:
    """The observations in each run of the ordered rows, and their Σ log w."""

    def totals(values: Floats) -> Floats:
        running = np.append(0.0, np.cumsum(values))
        return running[stops] - running[starts]

    rows = slice(None) if order is None else order
    counts = None if block.frequencies is None else block.frequencies[rows]
    nobs = stops - starts if counts is None else totals(counts).astype(np.int64)
    if block.weights is None:
        return nobs, np.zeros(len(nobs))
    logs = np.log(block.weights[rows]) * (1.0 if counts is None else counts)
    whole = np.rint(logs * 2.0**16) / 2.0**16  # these add up exactly, and the rest is tiny
    return nobs, totals(whole) + totals(logs - whole)


def check_plain(plan: Plan, feature: str) -> None:
    """Groups and windows are fitted by least squares alone, so refuse effects and instruments."""
    if plan.formula.absorbed or plan.formula.instrumented:
        raise ModelError("absorbed.one_fit", feature=feature)


def check_room(fits: int, numbers: int, noun: str) -> None:
    """Refuse a batch whose fits, at so many numbers each, would take too much memory."""
    if (size := 8 * fits * numbers) > MOST_BYTES:
        key = f"model.too_many_{noun}"
        raise LimitError(key, count=fits, size=size / 2**30, limit=MOST_BYTES >> 30)
