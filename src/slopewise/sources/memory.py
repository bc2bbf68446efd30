"""A table whose columns are already in memory, and how it is cut into partitions."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.errors import DataError, Note
from slopewise.numerics.stored import Stored
from slopewise.sources.columns.codes import plain
from slopewise.sources.columns.stray_text import refuse_numbers_as_text
from slopewise.sources.columns.vector import RememberedText, UnsupportedType, Vector
from slopewise.sources.record import changed
from slopewise.sources.table import Chunk, Column, Kind, Partition, Table

ONE_THREAD_CELLS = 1 << 17  # below this, waking a second thread costs more than it saves
PARTITION_CELLS = 1 << 22
COPIED_CELLS = 1 << 19  # 4 MB of float64
REMEMBERED_CELLS = 1 << 22  # 16 MB of codes
FEWEST_ROWS = 1 << 11  # keeps the cost per partition small in a very wide table
LARGE_CHUNK_ROWS = 1 << 13  # shorter chunks are quicker to join than to visit one by one
ROWS_PER_LEVEL = 6
WATCHED_CELLS = 1 << 17  # sampled from the columns that a fit does not read, to notice edits


class MemoryTable(Table):
    """`open_vector(i)` wraps column i, and is called only for the columns that are asked for.

    `editable(i)` gives column i's array if its owner can still write to it, and otherwise None.
    """

    title = Note("sources.the_data")

    def __init__(
        self,
        names: tuple[str, ...],
        size: int,
        open_vector: Callable[[int], Vector],
        index: Any = None,
        editable: Callable[[int], NDArray[Any] | None] = lambda i: None,
    ) -> None:
        self.names, self.size, self.open_vector, self.index = names, size, open_vector, index
        self.editable = editable
        self.watched: dict[str, Watched] = {}
        self.first_row = 0  # how many rows came before, where this is one batch of a stream
        self._positions = dict(zip(names, range(len(names))))
        self._vectors: dict[str, Vector] = {}
        self.settled: dict[str, Column] = {}
        self._checked: set[str] = set()
        self._room = REMEMBERED_CELLS

    def kinds(self, columns: Sequence[str]) -> tuple[Kind, ...]:
        vectors = self.vectors(columns)
        return tuple([vectors[name].kind for name in columns])

    def partitions(
        self, columns: Sequence[str], labels: Sequence[str] = (), max_rows: int | None = None
    ) -> list[Partition]:
        if any(self.watched[n].has_changed() for n in (*columns, *labels) if n in self.watched):
            raise changed(self.title)
        self.check_text(columns, self.locate)
        variables, identifiers = self.vectors(columns), self.vectors(labels)
        size, width = self.size, max(len(variables) + len(identifiers), 1)
        if size * width < ONE_THREAD_CELLS and size <= (max_rows or size):
            return [RowRange(self, slice(0, size), variables, identifiers)]
        runs = _stored_runs(size, variables)
        in_place = len(runs) + sum(vector.view is not None for vector in variables.values())
        in_place += len(self.settled.keys() & identifiers.keys())
        # A pass may keep sums for each level in a partition, and those sums must not outnumber
        # its rows.
        scattered = [_levels_among_neighbours(self.settled.get(name)) for name in identifiers]
        fewest = ROWS_PER_LEVEL * max(scattered, default=0)
        edges = _edges(_seams(size, runs), width, width - in_place, max_rows, fewest)
        return [
            RowRange(self, slice(*ends), variables, identifiers, runs) for ends in pairwise(edges)
        ]

    def settle_labels(self, names: Sequence[str], map: Callable[..., Iterable[Any]]) -> None:
        self.partitions((), names)  # which refuses a column that has changed
        wanted = [name for name in names if name not in self.settled]
        self.settled |= zip(wanted, map(partial(self._whole_labels, map), wanted))

    def _whole_labels(self, map: Callable[..., Iterable[Any]], name: str) -> Column:
        from slopewise.sources.columns.whole import whole_labels

        try:
            return whole_labels(self._vectors[name], self.size, map)
        except UnsupportedType as error:
            raise _unsupported(name, error) from None

    def watch_others(self, read: Sequence[str]) -> None:
        """Keep a sample of each other column, which `with_vcov` or the like may ask for later.

        Reading them whole would make a fit as slow as its frame is wide.
        """
        others = self._positions.keys() - read
        for name in others:
            if (array := self.editable(self._positions[name])) is not None:
                step = self.size // max(WATCHED_CELLS // len(others), 256) + 1
                self.watched[name] = Watched(array[::step], array[::step].copy())

    def check_text(self, columns: Sequence[str], locate: Callable[[int], Note]) -> None:
        for name, vector in self.vectors(columns).items():
            if vector.kind == "text" and not vector.categorical and name not in self._checked:
                try:
                    refuse_numbers_as_text(name, vector, self.size, locate)
                except UnsupportedType as error:
                    raise _unsupported(name, error) from None
                self._checked.add(name)

    def whole(self, columns: Sequence[str], labels: Sequence[str]) -> Partition:
        return RowRange(self, slice(0, self.size), self.vectors(columns), self.vectors(labels))

    def locate(self, row: int) -> Note:
        if self.index is None:
            return Note("sources.row", {"number": self.first_row + row + 1})
        label = self.index[row]
        label = tuple(map(plain, label)) if isinstance(label, tuple) else plain(label)
        shown = repr(label) if isinstance(label, str) else str(label)
        key = "sources.indexed_row" if self.index.is_unique else "sources.repeated_index"
        return Note(key, {"label": shown, "position": row})

    def vectors(self, names: Sequence[str]) -> dict[str, Vector]:
        known = self._vectors
        return {name: known[name] if name in known else self._open(name) for name in names}

    def _open(self, name: str) -> Vector:
        if name not in self._positions:
            if nearest := get_close_matches(name, self.names, n=1):
                raise DataError("sources.misspelt_column", name=name, meant=nearest[0])
            raise DataError("sources.no_such_column", name=name)
        if len(self._positions) < len(self.names) and (count := self.names.count(name)) > 1:
            raise DataError("sources.repeated_name", count=count, name=name)
        try:
            vector = self.open_vector(self._positions[name])
        except UnsupportedType as error:
            raise _unsupported(name, error) from None
        if vector.kind == "text" and self.size <= self._room:
            self._room -= self.size
            vector = RememberedText(vector, self.size)
        self._vectors[name] = vector
        return vector


class Watched(NamedTuple):
    """Evenly spaced rows of an array, as they are now and as they were."""

    view: NDArray[Any]
    copy: NDArray[Any]

    def has_changed(self) -> bool:
        if self.view.dtype.kind == "T":  # such strings are stored outside the array
            return self.view.tolist() != self.copy.tolist()
        return self.view.tobytes() != self.copy.tobytes()


class ChunkStarts(NamedTuple):
    starts: list[int]
    chunks: Sequence[Stored]

    def part(self, rows: slice) -> Stored:
        """Rows that lie within one chunk."""
        at = bisect_right(self.starts, rows.start) - 1
        return self.chunks[at].part(rows.start - self.starts[at], rows.stop - self.starts[at])


class ConvertedOnDemand(Mapping[str, Column]):
    """A chunk's columns. A stored one is converted to float64 only if it is asked for."""

    def __init__(
        self, vectors: Mapping[str, Vector], ready: dict[str, Column], stored: dict[str, Stored]
    ) -> None:
        self.vectors, self.ready, self.stored = vectors, ready, stored

    def __getitem__(self, name: str) -> Column:
        return self.ready.get(name) or Column(self.vectors[name].kind, self.stored[name].floats())

    def __iter__(self) -> Iterator[str]:
        return iter(self.vectors)

    def __len__(self) -> int:
        return len(self.vectors)


class RowRange(Partition):
    def __init__(
        self,
        table: MemoryTable,
        rows: slice,
        columns: dict[str, Vector],
        labels: dict[str, Vector],
        runs: Mapping[str, ChunkStarts] = {},
    ) -> None:
        self.table, self.rows, self.runs = table, rows, runs
        self.columns, self.labels = columns, labels

    def load(self) -> Chunk:
        rows, columns, labels = self.rows, {}, {}
        settled = self.table.settled
        stored = {name: runs.part(rows) for name, runs in self.runs.items()}
        try:
            for name, vector in self.columns.items():
                if vector.view is not None:
                    columns[name] = Column("number", vector.view[rows])
                elif name not in stored:
                    columns[name] = vector.column(rows)
            for name, vector in self.labels.items():
                if whole := settled.get(name):
                    labels[name] = whole._replace(values=whole.values[rows])
                elif vector.kind == "text" and name in columns:
                    labels[name] = columns[name]
                else:
                    labels[name] = vector.labels(rows)
        except UnsupportedType as error:
            raise _unsupported(name, error) from None
        values = ConvertedOnDemand(self.columns, columns, stored) if stored else columns
        return Chunk(rows.stop - rows.start, values, labels, (), stored)

    def locate(self, row: int) -> Note:
        return self.table.locate(self.rows.start + int(row))


def _unsupported(name: str, error: UnsupportedType) -> DataError:
    kind = error.args[0]
    return DataError(
        "sources.unsupported", name=name, kind=kind if isinstance(kind, Note) else str(kind)
    )


def _stored_runs(size: int, vectors: Mapping[str, Vector]) -> dict[str, ChunkStarts]:
    """The columns that kernels can read in place, unless their chunks are too short to pay."""
    most = max(size // LARGE_CHUNK_ROWS, 1)
    runs = {}
    for name, vector in vectors.items():
        if vector.view is None and vector.chunk_count() <= most:
            chunks = vector.stored_chunks()
            if chunks:
                runs[name] = ChunkStarts(
                    [0, *accumulate(len(each.values) for each in chunks)], chunks
                )
    return runs if len(_seams(size, runs)) - 1 <= most else {}


def _seams(size: int, runs: Mapping[str, ChunkStarts]) -> list[int]:
    return sorted({0, size}.union(*[each.starts for each in runs.values()]))


def _levels_among_neighbours(labels: Column | None) -> int:
    """About how many levels a run of rows has. That is few if the rows are sorted by them."""
    middle = 0 if labels is None else len(labels.values) // 2
    return int(np.ptp(labels.values[middle : middle + FEWEST_ROWS])) if labels and middle else 0


def _edges(
    seams: list[int], width: int, copied: int, max_rows: int | None, fewest: int = 0
) -> list[int]:
    """The first row of each partition, and then the number of rows."""
    size = seams[-1]
    most = PARTITION_CELLS // width
    if copied:
        most = min(most, COPIED_CELLS // copied)
    most = min(max(min(max(most, FEWEST_ROWS), max_rows or size), fewest), (size + 1) // 2)
    edges = [0]
    for start, stop in pairwise(seams):
        # A power of two of equal parts keeps any usual number of threads evenly busy.
        parts = min(1 << ((stop - start - 1) // most).bit_length(), stop - start)
        edges += [start + (stop - start) * (part + 1) // parts for part in range(parts)]
    return edges
