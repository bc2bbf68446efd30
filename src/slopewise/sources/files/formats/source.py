"""What each file offers: named columns of cells, in blocks of rows that are read one by one."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from slopewise.errors import DataError, Note
from slopewise.sources.files.formats.store import Store
from slopewise.sources.names import NameIndex

# The columns to read. One with a decimal mark ("" for whole numbers only) may come back as
# numbers if all its cells are plain ones; None asks for the cells as they are.
Request = Mapping[str, str | None]


def named(cells: pl.Series, name: str) -> pl.Series:
    """With its name for messages. polars would take `*` and `^a$` for patterns, unless quoted."""
    is_pattern = name == "*" or name[:1] + name[-1:] == "^$"
    return cells.alias(f"`{name}`" if is_pattern else name)


def place_in(store: Store, unit: str, number: int) -> Note:
    """A line, row or column of a file, for a message."""
    return Note(f"reader.{unit}", {"number": str(number), "file": store.title})


def in_parallel(function: Callable[[Any], Any], blocks: Sequence[Any]) -> Iterable[Any]:
    if len(blocks) < 2:
        return list(map(function, blocks))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(function, blocks))


class Cells(NamedTuple):
    columns: dict[str, pl.Series]
    size: int


class CellBlock(ABC):
    """A run of rows. It pickles, and does not depend on any other block having been read."""

    @abstractmethod
    def read(self, request: Request) -> Cells: ...

    @abstractmethod
    def place(self, row: int) -> Note: ...

    def as_written(self, names: Iterable[str]) -> dict[str, pl.Series]:
        columns = self.read(dict.fromkeys(names)).columns
        return {name: named(cells, name) for name, cells in columns.items()}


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
    is_remote = False  # whether other processes will read the blocks
    map: Callable[..., Iterable[Any]] = staticmethod(in_parallel)  # or a cluster's

    @abstractmethod
    def blocks(self, columns: int, max_rows: int | None) -> Sequence[CellBlock]:
        """All the rows, in blocks of a few megabytes for so many columns."""

    @abstractmethod
    def sample(self, names: Sequence[str]) -> dict[str, pl.Series]:
        """The cells of some rows, spread over the file."""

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
                from difflib import get_close_matches

                if nearest := get_close_matches(name, self.names, n=1):
                    raise DataError("reader.misspelt_column", nearest=nearest[0], **values)
                raise DataError("reader.no_column", **values)

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(self.names)
