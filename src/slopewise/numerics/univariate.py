"""Quick passes over one column, for its ends and for its moments.

A row counts as many times as `counts` says, or once if that is None. A missing value never counts.
"""

import math
from typing import NamedTuple

import numpy as np

from slopewise.numerics.blocks import new_block
from slopewise.numerics.double import add_to
from slopewise.numerics.kernel import Kernel, blocks_in, helper
from slopewise.numerics.lanes import (
    HIGH,
    Columns,
    Floats,
    block_rows,
    fetch,
    has,
    lane_numbers,
    load,
    splat,
    store,
    total,
    where,
    width,
)


class ValuesBetween(NamedTuple):
    """The range of the values that lie strictly between two bounds, and the counts at those."""

    lowest: float  # infinite if there are none
    highest: float
    at_low: float
    at_high: float


def values_between(
    values: Floats, counts: Floats | None, low: float = math.nan, high: float = math.nan
) -> ValuesBetween:
    """A bound of NaN rules nothing out."""
    size, columns = len(values), Columns([values, counts], [None, None])
    found = _between(size, columns, low, high, steps=20 * blocks_in(size))
    return ValuesBetween(*map(float, found))


def sums_of_powers(values: Floats, counts: Floats | None, origin: float, unit: float) -> Floats:
    """Σz⁰ to Σz⁴, where z = (x − origin)/unit."""
    size, columns, sums = len(values), Columns([values, counts], [None, None]), np.zeros((2, 5))
    _sum_powers(size, columns, float(origin), float(unit), sums, steps=20 * blocks_in(size))
    return sums[0] + sums[1]


@Kernel
def _between(
    size: int, columns: Columns, low: float, high: float
) -> tuple[float, float, float, float]:
    block = new_block(2)
    lowest, highest, at_low, at_high = splat(np.inf), splat(-np.inf), splat(0.0), splat(0.0)
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        _fetch_counted(columns, start, count, block)
        for at in range(0, count, width()):
            value, copies = load(block, 0, at), load(block, 1, at)
            at_low = at_low + where(value == low, copies, 0.0)
            at_high = at_high + where(value == high, copies, 0.0)
            value = where((value <= low) | (value >= high) | (copies == 0.0), np.nan, value)
            lowest = where(value < lowest, value, lowest)
            highest = where(value > highest, value, highest)
    store(block, 0, 0, lowest)
    store(block, 1, 0, highest)
    return block[0, : width()].min(), block[1, : width()].max(), total(at_low), total(at_high)


@Kernel
def _sum_powers(size: int, columns: Columns, origin: float, unit: float, sums: Floats) -> None:
    block = new_block(2)
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        _fetch_counted(columns, start, count, block)
        zeroth = first = second = third = fourth = splat(0.0)
        for at in range(0, count, width()):
            value, copies = load(block, 0, at), load(block, 1, at)
            z = where(copies > 0.0, (value - origin) / unit, 0.0)
            square = copies * z * z
            zeroth, first, second = zeroth + copies, first + copies * z, second + square
            third, fourth = third + square * z, fourth + square * z * z
        for power, lanes in enumerate((zeroth, first, second, third, fourth)):
            add_to(sums[:1], sums[1:], 0, power, (total(lanes), 0.0))


@helper
def _fetch_counted(columns: Columns, start: int, count: int, block: Floats) -> None:
    """Put some values in row 0 of a block, and how many times each counts in row 1."""
    fetch(columns, 0, HIGH, start, count, block)
    is_counted = has(columns, 1, HIGH)
    if is_counted:
        fetch(columns, 1, HIGH, start, count, block)
    for at in range(0, count, width()):
        value, copies = load(block, 0, at), load(block, 1, at) if is_counted else splat(1.0)
        store(block, 1, at, where((value == value) & (lane_numbers() < count - at), copies, 0.0))
