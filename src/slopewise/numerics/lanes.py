"""The few operations that kernels are made of, as NumPy does them. `native` makes them SIMD.

`Lanes` is a number, or a vector of numbers that take the same arithmetic, comparisons and `&`, `|`
side by side: one CPU register when compiled, and a whole block of rows when interpreted.
"""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.lookups import NO_LOOKUPS, Lookups
from slopewise.numerics.stored import CUBIC, HIGHEST_POWER, STORED_TYPES, Stored

Lanes: TypeAlias = Any
Floats: TypeAlias = NDArray[np.float64]

BLOCK = 256  # rows at a time: a hundred columns of them stay in the second-level cache
LONGEST_BLOCK = 8192  # interpreted, a long block spreads the cost of each call to NumPy
HIGH, LOW = 0, 1  # the two words of a double-double
ADDRESS, STRIDE, TYPE, VALID, FIRST_BIT, LOOKED_UP, LOOKUPS, PIECES, PIECE_COUNT, PITCH = range(10)

interpreted_width = ContextVar("interpreted_width", default=BLOCK)


class Columns:
    """Columns of equal length, with low words where they have them. None stands for no column.

    A compiled kernel reads them by address and checks nothing, so they are checked here.
    """

    __slots__ = ("lookups", "size", "words")

    def __init__(
        self, high: Sequence[Floats | Stored | None], low: Sequence[Floats | None]
    ) -> None:
        self.words: tuple[Sequence[Any], Sequence[Any]] = (tuple(high), tuple(low))
        sizes = {_checked_size(column) for column in (*high, *low) if column is not None}
        if len(sizes) > 1 or len(high) != len(low):
            raise ValueError("Columns must have one length, and a low word or None for each.")
        self.size = sizes.pop() if sizes else None
        lookups = {each.less[0] for each in high if type(each) is Stored and each.less}
        if len(lookups) > 1:
            raise ValueError("Columns must share their lookups.")
        self.lookups = lookups.pop() if lookups else NO_LOOKUPS

    def __len__(self) -> int:
        return len(self.words[HIGH])

    def addresses(self) -> NDArray[np.int64]:
        """What a compiled kernel gets: where each word of each column is, and in what form."""
        table = np.zeros((len(self), 2, 10), np.int64)
        table[:1, HIGH, LOOKUPS], table[:, HIGH, LOOKED_UP] = self.lookups.addresses(), -1
        for word, columns in enumerate(self.words):
            for j, column in enumerate(columns):
                if type(column) is Stored:
                    column, valid, table[j, word, FIRST_BIT], less, pieces = column
                    if pieces is not None:
                        table[j, word, PIECES:] = pieces.ctypes.data, *pieces.shape
                    table[j, word, LOOKED_UP] = less[1] if less else -1
                    table[j, word, TYPE] = STORED_TYPES.index(column.dtype)
                    table[j, word, VALID] = 0 if valid is None else valid.ctypes.data
                if column is not None:
                    table[j, word, ADDRESS] = column.ctypes.data
                    table[j, word, STRIDE] = column.strides[0]
        return table

    def looked_up(self) -> "Columns":
        """The same, with each lookup already taken off."""
        high = [
            own.floats() if type(own) is Stored and own.less else own for own in self.words[HIGH]
        ]
        return Columns(high, self.words[LOW])


def _checked_size(column: Floats | Stored) -> int:
    as_stored = column if type(column) is Stored else (column, None, 0, None, None)
    values, valid, first_bit, less, pieces = as_stored
    types = STORED_TYPES if type(column) is Stored else STORED_TYPES[:1]
    if not (isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype in types):
        raise TypeError("A column must be a vector of float64, or a Stored one of STORED_TYPES.")
    if valid is not None:
        if not (valid.dtype == np.uint8 and valid.flags.c_contiguous):
            raise TypeError("A column's validity bits must be contiguous bytes.")
        if not 0 <= first_bit <= 8 * valid.size - len(values):
            raise ValueError("A column must have a validity bit for every row.")
    if less is not None and not (less[0].size == len(values) and 0 <= less[1] < less[0].order):
        raise ValueError("A column must have an entry to look up for every row.")
    if pieces is not None:
        is_table = pieces.dtype == np.float64 and pieces.ndim == 2 and pieces.flags.c_contiguous
        if not (is_table and pieces.shape[1] >= HIGHEST_POWER + CUBIC):
            raise TypeError("A column's pieces must be contiguous rows, each at least a cubic.")
    return len(values)


def has(columns: Columns, j: int, word: int) -> bool:
    return columns.words[word][j] is not None


def lookups_of(columns: Columns) -> Lookups:
    return columns.lookups


def room_for_lines() -> Floats:
    """An uninitialised block of eight columns. Compiled, it is on the stack of its caller."""
    return np.empty((8, block_rows()))


def looked_up(columns: Columns, j: int) -> int:
    """Which column of the lookups' tables is to be taken off column j, or −1 if none is."""
    column = columns.words[HIGH][j]
    return column.less[1] if type(column) is Stored and column.less else -1


def fetch(columns: Columns, j: int, word: int, start: int, count: int, block: Floats) -> None:
    """Copy part of column j to row j of a block, with zeros up to a whole number of lanes.

    Any lookups are left for `blocks.subtract_lookups`, which serves all the columns at once.
    """
    column = columns.words[word][j]
    stored = column._replace(less=None) if type(column) is Stored else Stored(column)
    block[j, :count] = stored.part(start, start + count).floats()
    block[j, count:] = 0.0


def width() -> int:
    """How many lanes there are: a power of two."""
    return interpreted_width.get()


def block_rows() -> int:
    """How many rows a block holds. That is `BLOCK` when compiled, and may be more if not."""
    return interpreted_width.get()


def each(count: int) -> Sequence[Any]:
    """The rows of a block, for a loop that looks up by row: in turn when compiled, else at once.

    So the loop's body must not branch on a row, and must sum with the functions of `scatter`.
    """
    return [np.arange(count)]


def splat(value: float) -> Lanes:
    return np.full(width(), value)


def lane_numbers() -> Lanes:
    return np.arange(width(), dtype=np.float64)


def load(block: Floats, j: int, at: int) -> Lanes:
    """Lanes from row j. A result is padded only to a multiple of `BLOCK`, and may end sooner."""
    values = block[j, at : at + width()]
    return values.copy() if len(values) == width() else np.pad(values, (0, width() - len(values)))


def store(block: Floats, j: int, at: int, values: Lanes) -> None:
    room = block[j, at : at + width()]
    room[:] = values[: len(room)] if isinstance(values, np.ndarray) else values


def get(matrix: Floats, i: Any, j: Any) -> Lanes:
    """An entry of one matrix, or of `width()` matrices stacked along a last, contiguous axis."""
    is_in_one_row = type(j) is np.ndarray and type(i) is not np.ndarray
    return matrix[i][j] if is_in_one_row else matrix[i, j].copy()


def put(matrix: Floats, i: Any, j: Any, values: Lanes) -> None:
    matrix[i, j] = values


def product_error(a: Lanes, b: Lanes, product: Lanes) -> Lanes:
    """Exactly a·b − product, for the rounded product. One FMA, or Dekker's (1971) splitting."""
    (a1, a2), (b1, b2) = _split(a), _split(b)
    return ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2


def _split(value: Lanes) -> tuple[Lanes, Lanes]:
    shrunk = value * 2.0**-28  # so that the largest numbers split without overflow
    spread = shrunk * 134217729.0
    upper = (spread - (spread - shrunk)) * 2.0**28
    return upper, value - upper


def fma(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """a·b + c, without rounding the product first."""
    product = a * b
    return (product + c) + product_error(a, b, product)


def multiply_add(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """a·b + c, where the product may be rounded first. Interpreted, that is ten times cheaper."""
    return a * b + c


def sqrt(values: Lanes) -> Lanes:
    return np.sqrt(values)


def where(condition: Lanes, chosen: Lanes, otherwise: Lanes) -> Lanes:
    result: Any = np.where(condition, chosen, otherwise)
    return result[()]


def anywhere(condition: Lanes) -> bool:
    return bool(condition.any())


def total(values: Lanes) -> float:
    return values.sum()


def front(values: Lanes, count: int) -> Lanes:
    """The first `count` lanes. Compiled, the other lanes remain and are to be ignored."""
    return values[:count]


def back(values: Lanes, count: int) -> Lanes:
    """The `count` lanes that follow the `front` ones."""
    return values[count : 2 * count]


def first(values: Lanes) -> float:
    return values[0]
