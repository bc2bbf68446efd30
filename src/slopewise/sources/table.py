"""What every source of rows offers: named columns, in partitions that can be loaded again."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from slopewise.errors import Note
from slopewise.sources.chunk import Chunk as Chunk
from slopewise.sources.chunk import Column as Column
from slopewise.sources.chunk import Kind as Kind
from slopewise.sources.record import Record


class Partition(ABC):
    """A run of consecutive rows. Threads load partitions at once; those of files also pickle."""

    @abstractmethod
    def load(self) -> Chunk:
        """Read the rows, or raise a DataError if they are no longer the rows first seen."""

    @abstractmethod
    def locate(self, row: int) -> str:
        """Say where a row of this partition is, as in "line 12 of dose.csv". May be slow."""


class Table(ABC):
    """A frame or a set of files, of which only the columns asked for are ever converted."""

    title: str  # for messages: a file's name, or "the data"
    names: tuple[str, ...]  # a repeated name is an error only once it is asked for
    notes: tuple[Note, ...] = ()  # what opening the table decided
    in_memory: bool = True  # false where each load reads from storage again
    index: Any = None  # the pandas index; set only where results should come back as pandas
    is_query: bool = False  # each pass runs it again, and may get the rows in another order
    labels: Mapping[str, str] = {}  # what Stata or SPSS calls each column, in words
    row_names: tuple[str, ...] = ()  # a column that only names the rows, and that `.` leaves out

    @cached_property
    def record(self) -> Record | None:
        """What passes have read so far. None where there is no need to check them."""
        return Record(self.title, self.is_query)

    def with_codes(self, columns: Iterable[str]) -> "Table":
        """The table in which these columns, if they have value labels, give their codes."""
        return self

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
