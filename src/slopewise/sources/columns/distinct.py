"""Find an array's distinct values and each row's code, in a few quick passes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Coded = tuple[NDArray[np.int32], NDArray[Any]]  # codes, and the values that they index

GOLDEN = 0x9E3779B97F4A7C15  # 2⁶⁴ over the golden ratio: Knuth's multiplier for hashing
SHORT = 256  # rows that are quicker to sort than to hash


def distinct_integers(values: NDArray[Any]) -> Coded:
    if values.dtype != np.uint64:
        values = values.astype(np.int64, copy=False)
    if not len(values):
        return _hashed(values)
    least, most = values.min(), int(values.max())
    if least >= 0 and most < len(values):  # ids that can index a table as they are
        codes, used = _number_slots(values.view(np.int64), most + 1)
        return codes, used.astype(values.dtype)
    span = most - int(least) + 1
    if span > 2 * len(values):
        return _hashed(values)
    codes, used = _number_slots((values - least).view(np.int64), span)
    return codes, used.astype(values.dtype) + least


def distinct_in_order(values: NDArray[np.int64]) -> Coded:
    """For integers from zero up. Those that are spread thin are coded in the order of the rows.

    Where few repeat, a table with a row for each code is then filled from top to bottom, which
    stays fast when the table outgrows the processor's cache.
    """
    size, most = len(values), int(values.max(initial=0))
    bits = size.bit_length()
    if most < 2 * size or most.bit_length() + bits > 63:
        return distinct_integers(values)
    packed = values << bits
    packed |= np.arange(size)  # so that one quick sort also says which row each value came from
    packed.sort()
    repeats = np.flatnonzero((packed[1:] ^ packed[:-1]) < 1 << bits) + 1
    firsts = np.maximum.accumulate(np.where(np.diff(repeats, prepend=-1) > 1, repeats - 1, 0))
    later_rows, first_rows = (packed[each] & (1 << bits) - 1 for each in (repeats, firsts))
    is_new = np.ones(size, np.bool_)
    is_new[later_rows] = False
    codes = np.cumsum(is_new, dtype=np.int32)
    codes -= 1
    codes[later_rows] = codes[first_rows]
    return codes, values[is_new]


def distinct_floats(values: NDArray[Any]) -> Coded:
    """For floats that are not NaN."""
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    if (whole == values).all():
        codes, levels = distinct_integers(whole)
        return codes, levels.astype(np.float64)
    codes, bits = _hashed((values.astype(np.float64) + 0.0).view(np.int64))  # −0 + 0 is 0
    return codes, bits.view(np.float64)


def mostly_distinct(values: NDArray[Any]) -> Coded:
    """For objects and strings: merges the rows that are cheaply seen to be equal, if not all.

    A column of labels usually holds few objects many times over, so their addresses are compared.
    """
    if values.dtype.kind == "O":
        keys = np.frombuffer(values.tobytes(), np.uintp)
    else:
        keys = np.zeros(len(values), np.uint64)
        for letters in values[:, None].view(np.uint32).T:
            keys *= np.uint64(GOLDEN)
            keys += letters
    codes, used = distinct_integers(keys)
    rows = np.empty(len(used), np.intp)
    rows[codes] = np.arange(len(values))
    examples = values[rows]
    if values.dtype.kind != "O" and (examples.take(codes) != values).any():  # hashes collided
        return np.arange(len(values), dtype=np.int32), values
    return codes, examples


def _number_slots(slots: NDArray[np.int64], count: int) -> Coded:
    """Number the slots that are in use from zero."""
    present = np.zeros(count, bool)
    present[slots] = True
    used = np.flatnonzero(present)
    if len(used) == count:
        return slots.astype(np.int32), used
    code_of = np.empty(count, np.int32)
    code_of[used] = np.arange(len(used))
    return code_of.take(slots), used


def _hashed(values: NDArray[Any], multiplier: int = GOLDEN) -> Coded:
    """One value wins each slot of a hash table. Rows that lost go again, with another hash."""
    if len(values) < SHORT:
        levels, inverse = np.unique(values, return_inverse=True)
        return inverse.astype(np.int32), levels
    bits = len(values).bit_length() - 1
    hashes = values.view(np.uint64) * np.uint64(multiplier)
    hashes >>= np.uint64(64 - bits)
    slots = hashes.view(np.int64)
    winners = np.empty(1 << bits, values.dtype)
    winners[slots] = values
    codes, used = _number_slots(slots, 1 << bits)
    lost = np.flatnonzero(winners.take(slots) != values)
    later_codes, later_levels = _hashed(values[lost], multiplier * GOLDEN % 2**64)
    codes[lost] = later_codes + len(used)
    return codes, np.concatenate([winners[used], later_levels])
