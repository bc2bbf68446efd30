"""Tables that each row reaches through a code, as it reaches the effects of its levels."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

LINE = 8  # numbers in a cache line
TURN = 256  # rows that go to one copy of a table
TABLE, LAST, CODES, FIRST, COPIES = range(5)  # what a compiled kernel is told of each lookup
COUNT, ORDER, SIZE = range(3)  # and before that, of them all


class Lookups:
    """Row r reaches row `codes[r] − first` of each table, or the last row if there is no such.

    A table may hold a power of two of `copies`, one after another, which take turns. Sums are
    then shorter, and so lose less to rounding.

    The tables are equally wide, in whole cache lines. A compiled kernel follows their addresses
    and checks nothing, so they are checked here.
    """

    __slots__ = ("codes", "copies", "description", "firsts", "order", "size", "tables")

    def __init__(
        self,
        tables: Sequence[NDArray[np.float64]],
        codes: Sequence[NDArray[Any]],
        firsts: Sequence[int] = (),
        copies: Sequence[int] = (),
    ) -> None:
        self.tables, self.codes = tables, [np.ascontiguousarray(own, np.int32) for own in codes]
        self.firsts, self.copies = firsts or [0] * len(tables), copies or [1] * len(tables)
        self.order: int = tables[0].shape[1] if tables else 0
        self.size = len(codes[0]) if tables else None
        described = [(len(tables), self.order, self.size or 0, 0, 0)]
        for table, own, first, count in zip(
            tables, self.codes, self.firsts, self.copies, strict=True
        ):
            is_whole = table.shape[1:] == (self.order,) and self.order % LINE == 0 and len(table)
            if not (is_whole and table.dtype == np.float64 and table.flags.c_contiguous):
                raise TypeError("A table must be contiguous float64, in rows of whole cache lines.")
            if own.shape != (self.size,):
                raise ValueError("Each table must have a code for every row.")
            if count.bit_count() != 1 or len(table) % count:
                raise ValueError("A table must hold a power of two of whole copies.")
            last = len(table) // count - 1
            described.append((table.ctypes.data, last, own.ctypes.data, first, count))
        self.description = np.array(described, np.int64)

    def addresses(self) -> int:
        return int(self.description.ctypes.data)

    def part(self, start: int, stop: int) -> "Lookups":
        codes = [own[start:stop] for own in self.codes]
        return Lookups(self.tables, codes, self.firsts, self.copies)

    def places(
        self, start: int = 0, stop: int | None = None
    ) -> Iterator[tuple[NDArray[np.float64], NDArray[Any]]]:
        """Each table, with the row of it that each of some rows reaches."""
        for table, codes, first, copies in zip(self.tables, self.codes, self.firsts, self.copies):
            length, own = len(table) // copies, codes[start:stop] - np.int32(first)
            places = np.minimum(own.view(np.uint32), length - 1)
            if copies > 1:
                turns = np.arange(start // TURN, (start + len(own)) // TURN + 1, dtype=np.uint32)
                places += np.repeat(turns % copies * length, TURN)[start % TURN :][: len(own)]
            yield table, places


NO_LOOKUPS = Lookups((), ())


def order_of(lookups: Lookups) -> int:
    """How wide the tables are, or 0 if there are none."""
    return lookups.order


def gather(
    lookups: Lookups, start: int, count: int, first: int, columns: int, block: NDArray[np.float64]
) -> None:
    """Fill a block with the sum of what each row reaches in up to `LINE` columns, from a first."""
    places, own = lookups.places(start, start + count), slice(first, first + columns)
    block[:columns, :count] = np.transpose(sum(table[at, own] for table, at in places))


def scatter(
    lookups: Lookups, start: int, count: int, block: NDArray[np.float64], columns: int
) -> None:
    """Add a block's first columns to the lines that each row reaches. It is padded with zeros."""
    for table, places in lookups.places(start, start + count):
        for column, values in zip(table.T, block[:columns, :count]):
            np.add.at(column, places, values)
