"""What each file offers: named columns of cells, in blocks of rows that are read one by one."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from slopewise.errors import DataError, Note
from slopewise.sources.files.formats.store import Store
from slopewise.sources.files.spelling import AS_WRITTEN, Plain
from slopewise.sources.names import NameIndex

BLOCK_CELLS = 1 << 20
END_ROWS = 100
SPARE = ""  # in place of a column's name: the words that stand before a row's named fields

# The columns to read. Each comes back in its plain form if every cell has it, or else as written.
Request = Mapping[str, Plain]


def place_in(store: Store, unit: str, number: int) -> Note:
    """A line, row or column of a file, for a message."""
    return Note(f"reader.{unit}", {"number": str(number), "file": store.title})


def in_parallel(function: Callable[[Any], Any], blocks: Sequence[Any]) -> Iterable[Any]:
    if len(blocks) < 2:
        return list(map(function, blocks))
    with ThreadPoolExecutor(pl.thread_pool_size() + 1) as pool:  # one is always waiting for polars
        return list(pool.map(function, blocks))


class Cells(NamedTuple):
    columns: dict[str, pl.Series]
    size: int
    ragged: Mapping[int, Callable[[], DataError]] = {}  # rows made to fit, each with its refusal


@dataclass(eq=False)
class CellBlock(ABC):
    """A run of rows. It pickles, and does not depend on any other block having been read.

    `start` and `stop` count bytes or rows. Either way, `start` plus a row's index in the block is
    a *key* that no other row of the file has.
    """

    start: int
    stop: int
    omitted: Sequence[int] = field(default=(), kw_only=True)  # the indexes of rows that are no data
    held: dict[tuple[str, Any], Cells] = field(default_factory=dict, kw_only=True)

    @abstractmethod
    def parse(self, request: Request) -> Cells:
        """Every row, whether or not it is data."""

    @abstractmethod
    def place_of(self, index: int) -> Note:
        """Where one of the rows that `parse` gives is."""

    def parsed(self, request: Request, hold: bool = False) -> Cells:
        """As `parse`. With `hold`, the cells are kept until the next `read`, to spare it work."""
        forms = {name: (name, (plain.dtype, plain.mark)) for name, plain in request.items()}
        found = {name: cells for name in request if (cells := self.held.get(forms[name]))}
        if len(found) < len(request) or not request:
            cells = self.parse({name: request[name] for name in request if name not in found})
            found |= dict.fromkeys(cells.columns, cells)
        else:
            cells = next(iter(found.values()))
        if hold:
            self.held |= {forms[name]: found[name] for name in request}
        # The Series have no names, since polars would take `*` and `^a$` for patterns.
        columns = {name: found[name].columns[name].alias("") for name in request}
        return cells._replace(columns=columns)

    def read(self, request: Request) -> Cells:
        """The rows of data."""
        columns, size, ragged = self.parsed(request)
        self.held.clear()
        if faults := ragged.keys() - self.omitted:
            raise ragged[min(faults)]()
        if not self.omitted:
            return Cells(columns, size)
        kept = np.delete(np.arange(size), [index for index in self.omitted if index < size])
        return Cells({name: own.gather(kept) for name, own in columns.items()}, len(kept))

    def as_written(self, names: Iterable[str]) -> dict[str, pl.Series]:
        return self.read(dict.fromkeys(names, AS_WRITTEN)).columns

    def locate(self, row: int) -> Note:
        """Where one of the rows that `read` gives is."""
        for index in self.omitted:
            row += index <= row
        return self.place_of(row)

    def words(self, names: Sequence[str]) -> Iterable[pl.Series]:
        """Some long strings that between them hold all the text of these columns."""
        columns = self.as_written(names).values()
        return (pl.Series([""]).append(own.cast(str)).str.join("\n") for own in columns)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "held": {}}


class ValueLabels(NamedTuple):
    """What SPSS or Stata calls the codes of one column."""

    labels: Mapping[Any, str]  # by code
    used: frozenset[Any]  # the codes that occur
    is_scale: bool


class CellSource(ABC):
    """One file."""

    store: Store
    names: tuple[str, ...]
    row_names: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    types: Mapping[str, pl.DataType] = {}  # where the format has types; the rest is text
    labels: Mapping[str, str] = {}  # of the columns
    value_labels: Mapping[str, ValueLabels] = {}
    decimal: str | None = None  # where the format fixes the decimal mark
    marks: frozenset[str] = frozenset()  # the decimal marks that its numeric columns show
    sep = ""
    quotes_text = False  # whether text is quoted and numbers are not, as R writes them
    has_spare = False  # whether a row may have words in no column, which `SPARE` asks for
    row_length = 1.0  # the usual distance from one row's start to the next
    worded: Collection[int] | None = None  # if known, the starts of blocks that may hold a label
    summaries: Sequence[int] | None = None  # the keys of the rows to leave out, once sought
    is_remote = False  # whether other processes will read the blocks
    map: Callable[..., Iterable[Any]] = staticmethod(in_parallel)  # or a cluster's

    @abstractmethod
    def cut(self, columns: int, max_rows: int | None) -> Sequence[CellBlock]:
        """All the rows, in blocks that are cheap to read with so many columns."""

    @abstractmethod
    def probes(self) -> Sequence[CellBlock]:
        """Short blocks spread over the file, or all of a short file. Rows have their usual keys."""

    @abstractmethod
    def ends(self) -> Sequence[CellBlock]:
        """One or two blocks that hold the first and the last `END_ROWS` rows, or about as many."""

    def blocks(self, columns: int, max_rows: int | None = None) -> list[CellBlock]:
        """The rows of data. `max_rows` is a wish, which the format need not grant."""
        return [self._without_summaries(block) for block in self.cut(columns, max_rows)]

    def sample(self) -> list[CellBlock]:
        return [self._without_summaries(block) for block in self.probes()]

    def _without_summaries(self, block: CellBlock) -> CellBlock:
        keys = self.summaries or ()
        own = keys[bisect_left(keys, block.start) : bisect_left(keys, block.stop)]
        return replace(block, omitted=[key - block.start for key in own])

    def note(self, *notes: Note) -> None:
        self.notes = (*self.notes, *notes)

    def declared_levels(self, name: str) -> list[str]:
        """The order that the file gives to a column's levels, where its type does not hold it."""
        return []

    def resolve(self, typed: Iterable[str]) -> tuple[str, ...]:
        """The columns that are meant, found as a formula finds them."""
        index, names = NameIndex(self.names), []
        for name in typed:
            first, *others = dict.fromkeys(index.matches(name) or [name])
            if others:
                both = {"one": first, "other": others[0]}
                raise DataError("reader.two_matches", name=name, file=self.store.title, **both)
            names.append(first)
        self.check_names(names)
        return tuple(dict.fromkeys(names))

    def check_names(self, names: Sequence[str]) -> None:
        for name in names:
            values = {"file": self.store.title, "name": name}
            if (count := self._counts[name]) > 1:
                raise DataError("reader.repeated_name", count=count, **values)
            if not count:
                if nearest := get_close_matches(name, self.names, n=1):
                    raise DataError("reader.misspelt_column", nearest=nearest[0], **values)
                raise DataError("reader.no_column", **values)

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(self.names)
