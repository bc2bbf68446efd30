"""What groups and windows share: a block's usable rows in a chosen order."""

from collections.abc import Iterator

import numpy as np

from slopewise.design.block import Block
from slopewise.design.levels import cell_starts
from slopewise.design.plan import Plan
from slopewise.errors import LimitError, ModelError
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import BLOCK, Floats
from slopewise.numerics.segments import PackedRows
from slopewise.numerics.stored import Stored

ORDINARY = 2.0**150  # values within this factor of 1 need no scaling
MOST_BYTES = 4 << 30


def pack(block: Block, order: Indices | None) -> PackedRows:
    """`order` lists usable rows. None stands for all the rows as they are."""
    matrix, plan = block.matrix, block.source.plan
    high, low = matrix.columns.words
    size = matrix.size if order is None else len(order)
    refined, weighted = any(each is not None for each in low), plan.weights or plan.frequencies
    values, lows = (
        np.empty((len(high), size + BLOCK)),
        np.zeros((len(high), refined * (size + BLOCK))),
    )
    values[:, size:] = 0.0
    for j in range(0 if weighted else 1, len(high)):
        given = high[j].floats() if type(high[j]) is Stored else high[j]
        for column, into in ((given, values[j, :size]), (low[j], lows[j, :size])):
            if column is not None and order is not None:
                np.take(column, order, out=into, mode="clip")
            elif column is not None:
                into[:] = column
    owners = np.arange(matrix.width)
    starts = cell_starts(plan, block.layout)
    for carrier, start, stop in zip(matrix.carriers, starts, starts[1:]):
        owners[start:stop] = carrier
    cells = matrix.cells if order is None or not plan.factors else matrix.cells.take(order, axis=1)
    shifted = matrix.dense if plan.formula.intercept else 0
    ordinary = all(list(_ordinary_columns(block, values)))
    return PackedRows(
        values,
        lows,
        bool(weighted),
        shifted,
        matrix.dense,
        cells,
        matrix.carriers,
        owners,
        ordinary,
    )


def _ordinary_columns(block: Block, values: Floats) -> Iterator[bool]:
    for name, column in zip(block.source.plan.plain_names, values[1:]):
        peak = max(-column.min(initial=0.0), column.max(initial=0.0))
        if peak == np.inf and name is not None:
            block.source.refuse_infinity(name)
        yield (
            peak < ORDINARY and not column[(column < 1 / ORDINARY) & (column > -1 / ORDINARY)].any()
        )


def counts_of(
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
    """A batch is of ordinary least squares, whose moments are those of the rows as they are."""
    if plan.formula.absorbed or plan.formula.instrumented:
        raise ModelError("absorbed.one_fit", feature=feature)


def check_room(fits: int, numbers: int, noun: str) -> None:
    if 8 * fits * numbers > MOST_BYTES:
        raise LimitError(
            f"model.too_many_{noun}",
            count=fits,
            size=8 * fits * numbers / 2**30,
            limit=MOST_BYTES >> 30,
        )
