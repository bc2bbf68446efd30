"""What every source of rows offers: named columns, in partitions that can be loaded again."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slopewise.errors import Note, Phrase
from slopewise.sources.chunk import Chunk as Chunk
from slopewise.sources.chunk import Column as Column
from slopewise.sources.chunk import Kind as Kind
from slopewise.sources.record import Record

TALLY = "tally"  # a note's value of this name counts rows, and is summed over the partitions


def merged_notes(*parts: Iterable[Note]) -> tuple[Note, ...]:
    """The notes of several chunks, each once."""
    merged: dict[str, Note] = {}
    for note in (note for part in parts for note in part):
        key = repr((note.code, {**note.values, TALLY: 0}))
        if TALLY in note.values and key in merged:
            total = merged[key].values[TALLY] + note.values[TALLY]
            note = Note(note.code, {**note.values, TALLY: total})
        merged[key] = note
    return tuple(merged.values())


class Unsettled(Exception):
    """A worker has met something that only the process that opened the table can settle.

    Its arguments are a call to make there, after which the work can be done again.
    """

    def settle(self) -> None:
        function, *arguments = self.args
        function(*arguments)


class Partition(ABC):
    """A run of consecutive rows. Threads load partitions at once; those of files also pickle."""

    @abstractmethod
    def load(self) -> Chunk:
        """Read the rows, or raise a DataError if they are no longer the rows first seen."""

    @abstractmethod
    def locate(self, row: int) -> Note:
        """Say where a row of this partition is, as in "line 12 of dose.csv". May be slow."""

    def origin(self) -> tuple[Sequence["Partition"], Any]:
        """The partitions of the source that this one is made from, and which of their rows."""
        return [self], slice(None)


@dataclass(frozen=True, eq=False)
class Wrapper(Partition):
    """A partition made from another. On a cluster, the inner one is swapped for a worker's rows."""

    partition: Partition

    def locate(self, row: int) -> Note:
        return self.partition.locate(row)

    def origin(self) -> tuple[Sequence[Partition], Any]:
        return self.partition.origin()


class Table(ABC):
    """A frame or a set of files, of which only the columns asked for are ever converted."""

    title: Phrase  # for messages: a file's name, or "the data"
    names: tuple[str, ...]  # a repeated name is an error only once it is asked for
    notes: tuple[Note, ...] = ()  # what opening the table decided
    in_memory: bool = True  # false where each load reads from storage again
    index: Any = None  # the pandas index; set only where results should come back as pandas
    is_query: bool = False  # each pass runs it again, and may get the rows in another order
    labels: Mapping[str, str] = {}  # what Stata or SPSS calls each column, in words
    timeline: Any = None  # its `Timeline`, once a model has placed the rows in time
    row_names: tuple[str, ...] = ()  # a column that only names the rows, and that `.` leaves out

    @cached_property
    def record(self) -> Record | None:
        """What passes have read so far. None where there is no need to check them."""
        return Record(self.title, self.is_query)

    def with_codes(self, columns: Iterable[str]) -> "Table":
        """The table in which these columns, if they have value labels, give their codes."""
        return self

    @property
    def source(self) -> "Table":
        """The table as it was opened, before any subset or defined column."""
        return self

    def source_positions(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        """Where some of this table's rows are in the data as it was given, counting from 0."""
        return rows

    def name_of_row(self, position: int) -> Any:
        """A row's label in the index, or else its number in the data as it was given, from 1."""
        if self.index is not None:
            return self.index[position]
        return int(self.source_positions(np.array([position]))[0]) + 1

    def delegate(self, map: Callable[..., Iterable[Any]]) -> None:  # noqa: B027
        """Leave the reading to a cluster's workers, which `map` reaches."""

    def settle_labels(self, names: Sequence[str], map: Callable[..., Iterable[Any]]) -> None:  # noqa: B027
        """Code these labels once for all the rows, if those are at hand. `map` may use threads.

        Every partition then has the very same levels, which need no matching.
        """

    @abstractmethod
    def kinds(self, columns: Sequence[str]) -> tuple[Kind, ...]:
        """The kind of each column, the same in every partition."""

    @abstractmethod
    def partitions(
        self, columns: Sequence[str], labels: Sequence[str] = (), max_rows: int | None = None
    ) -> Iterable[Partition]:
        """Split the rows, in order, in a way that does not depend on the number of threads.

        `labels` are columns to load as identifiers, such as clusters, groups and `C(id)`: whatever
        their type they come as codes, with levels (int, float, bool, date or str) kept exact.
        Whatever a load has to copy takes a few megabytes. A caller that will allocate for each row
        passes `max_rows`, which a file may overshoot a little.
        """


class TableView(Table):
    """A table that is made from another, and is like it in all that a subclass leaves alone."""

    def __init__(self, table: Table) -> None:
        self.table, self.title, self.names = table, table.title, table.names
        self.labels, self.row_names = table.labels, table.row_names
        self.in_memory, self.is_query = table.in_memory, table.is_query

    @property
    def notes(self) -> tuple[Note, ...]:  # type: ignore[override]
        return self.table.notes

    def kinds(self, columns: Sequence[str]) -> tuple[Kind, ...]:
        return self.table.kinds(columns)

    def source_positions(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        return self.table.source_positions(rows)
