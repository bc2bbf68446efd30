"""Quick passes over one column, for its ends and for its moments.

A row counts as many times as `counts` says, or once if that is None. A missing value never counts.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.blocks import least, new_block
from slopewise.numerics.double import add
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


class Shapes(NamedTuple):
    """Arrays with an entry for each run of a column."""

    nobs: Floats
    mean: Floats
    lowest: Floats
    highest: Floats
    powers: Floats  # Σz to Σz⁴, where z is a value's deviation from the mean over the range


def shapes_of(values: Floats, counts: Floats | None, edges: NDArray[np.int64]) -> Shapes:
    """Of the runs between consecutive `edges`. In units of its range, no power of one overflows."""
    size, columns = int(edges[-1]), Columns([values, counts], [None, None])
    found = np.zeros((8, len(edges) - 1))
    _shapes(size, columns, edges, found, steps=50 * (blocks_in(size) + len(edges)))
    return Shapes(*found[:4], found[4:])  # type: ignore[call-arg]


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
    return least(lowest), -least(-highest), total(at_low), total(at_high)


@Kernel
def _shapes(size: int, columns: Columns, edges: NDArray[np.int64], found: Floats) -> None:
    block = new_block(2)
    for run in range(len(edges) - 1):
        begin, end = edges[run], edges[run + 1]
        lowest, highest, nobs, summed = splat(np.inf), splat(-np.inf), splat(0.0), (0.0, 0.0)
        for start in range(begin, end, block_rows()):
            count, subtotal = min(block_rows(), end - start), splat(0.0)
            _fetch_counted(columns, start, count, block)
            for at in range(0, count, width()):
                value, copies = load(block, 0, at), load(block, 1, at)
                nobs, subtotal = nobs + copies, subtotal + where(copies > 0.0, copies * value, 0.0)
                value = where(copies > 0.0, value, np.nan)
                lowest = where(value < lowest, value, lowest)
                highest = where(value > highest, value, highest)
            summed = add(summed, (total(subtotal), 0.0))
        n, low, high = total(nobs), least(lowest), -least(-highest)
        mean = (summed[0] + summed[1]) / max(n, 1.0)
        found[0, run], found[1, run], found[2, run], found[3, run] = n, mean, low, high
        for start in range(begin, end if high > low else begin, block_rows()):
            count = min(block_rows(), end - start)
            _fetch_counted(columns, start, count, block)
            first = second = third = fourth = splat(0.0)
            for at in range(0, count, width()):
                value, copies = load(block, 0, at), load(block, 1, at)
                z = where(copies > 0.0, (value - mean) / (high - low), 0.0)
                square = copies * z * z
                first, second = first + copies * z, second + square
                third, fourth = third + square * z, fourth + square * z * z
            for power, lanes in enumerate((first, second, third, fourth)):
                found[4 + power, run] += total(lanes)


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
