"""Operations on whole rows of a *table*, whose rows are whole cache lines.

They are for a loop over `each` row of a block, and over the places `across` the table. Compiled,
one step moves a cache line of one row. Here it moves all of every row at once.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from slopewise.numerics.helpers import helper
from slopewise.numerics.lanes import Floats, Lanes
from slopewise.numerics.lookups import LINE


def new_table(*shape: int, zeroed: bool = True) -> Floats:
    """An array whose last axis is rounded up to whole cache lines, and which starts on one."""
    shape = (*shape[:-1], -(-shape[-1] // LINE) * LINE)
    size = math.prod(shape)
    memory = (np.zeros if zeroed else np.empty)(size + LINE)
    skip = -memory.ctypes.data % (8 * LINE) // 8
    return memory[skip : skip + size].reshape(shape)


def across(table: Floats) -> Sequence[int]:
    return [0]


def line(table: Floats, i: Any, at: int) -> Lanes:
    return table[i].copy()


def leading(table: Floats, i: Any) -> Lanes:
    """A row's first entry, in a form that multiplies its `line`."""
    return table[i, :1].copy()


def put_line(table: Floats, i: Any, at: int, values: Lanes) -> None:
    table[i] = values


def add_line(table: Floats, i: Any, at: int, values: Lanes) -> None:
    if isinstance(i, np.ndarray):  # a row may be named more than once
        for column, own in zip(table.T, values.T):
            np.add.at(column, i, own)
    else:
        table[i] += values


@helper
def add_line_keeping(table: Floats, lost: Floats, i: int, at: int, values: Lanes) -> None:
    """Add to a row, and keep what rounding loses in a second table, as Kahan does."""
    before = line(table, i, at)
    after = before + values
    put_line(table, i, at, after)
    add_line(lost, i, at, values - (after - before))


def summed(values: Lanes) -> Lanes:
    """The total of the lines that one step of a loop over `each` row has made."""
    return values.sum(axis=0)
