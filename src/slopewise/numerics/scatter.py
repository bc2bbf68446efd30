"""Sums inside a loop over `each` row, where several rows may add to one entry of a matrix.

Compiled, such a loop sees one row at a time and these are trivial. Here they take all at once.
"""

from typing import Any

import numpy as np

from slopewise.numerics.double import Double, exact_sum
from slopewise.numerics.lanes import Floats, Lanes


def add_at(matrix: Floats, i: Any, j: int, values: Lanes) -> None:
    """Add each row's value to its entry (i, j), in the order of the rows."""
    np.add.at(matrix[:, j], i, values)


def by_entry(i: Any, j: Any, value: Double) -> tuple[Any, Any, Double]:
    """Each distinct entry (i, j), with the double-double total of its rows' values."""
    stride = int(np.max(j)) + 1 if np.ndim(j) else 1
    keys = i.astype(np.intp) * stride + j if np.ndim(j) else i.astype(np.intp)
    if keys.max() > 4 * len(keys):
        entries, keys = np.unique(keys, return_inverse=True)
    else:
        entries = np.arange(keys.max() + 1)
    # Numbers that are rounded to one coarse grid add up exactly (Rump, Ogita and Oishi, 2008).
    high, low = value
    size = np.bincount(keys, np.abs(high))
    grid = (4.0 * size)[keys]
    coarse = (grid + high) - grid
    rest, grid = high - coarse, grid * (len(keys) * 2.0**-50)
    fine, fine_low = (grid + rest) - grid, (grid + low) - grid
    totals, errors = exact_sum(np.bincount(keys, coarse), np.bincount(keys, fine + fine_low))
    errors += np.bincount(keys, (rest - fine) + (low - fine_low))
    used = np.flatnonzero(size)
    i, across = np.divmod(entries[used], stride)
    return i, across if np.ndim(j) else j, (totals[used], errors[used])


def slide(sums: Floats, j: int, leaving: Lanes, entering: Lanes) -> Lanes:
    """For each row in turn, take one value from sums[j] and add another. Returns each new sum."""
    changes = np.column_stack((-leaving, entering)).ravel()
    changes[0] += sums[j]
    result = changes.cumsum()[1::2]
    sums[j] = result[-1]
    return result


def append_if(chosen: Lanes, values: Lanes, kept: Floats, count: int) -> int:
    """Put the chosen rows' values after the first `count` that are kept. Returns the new count.

    Compiled, it has no branch, and so may also write to the place after those.
    """
    values = values[chosen]
    kept[count : count + len(values)] = values
    return count + len(values)
