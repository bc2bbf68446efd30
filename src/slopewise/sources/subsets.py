"""Some of a table's rows, or all of them cut another way, as a table of their own."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from operator import methodcaller
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from slopewise.errors import Note
from slopewise.numerics.gram import Indices
from slopewise.sources.keys import composed_label, composed_levels, joined, listed, taken
from slopewise.sources.memory import MemoryTable
from slopewise.sources.record import Fingerprints
from slopewise.sources.table import Chunk, Column, Partition, Table, TableView, merged_notes

Positions: TypeAlias = slice | Indices


class Joined(Partition):
    """Consecutive partitions as one. `mapper` loads them, and may do so in parallel."""

    def __init__(self, parts: Sequence[Partition], mapper: Any = map) -> None:
        self.parts, self.mapper = parts, mapper

    def load(self) -> Chunk:
        chunks = list(self.mapper(methodcaller("load"), self.parts))
        return Chunk(
            sum(each.size for each in chunks),
            {name: joined([each.columns[name] for each in chunks]) for name in chunks[0].columns},
            {name: joined([each.labels[name] for each in chunks]) for name in chunks[0].labels},
            merged_notes(*[each.notes for each in chunks]),
        )

    def origin(self) -> tuple[Sequence[Partition], Any]:
        return [own for part in self.parts for own in part.origin()[0]], slice(None)

    def locate(self, row: int) -> Note:
        for part in self.parts[:-1]:
            if row < (size := part.load().size):
                return part.locate(row)
            row -= size
        return self.parts[-1].locate(row)


class Held:
    """A table whose columns are loaded whole, once, when they are first asked for.

    They are checked against the table's record then, and no later edit of the data reaches them.
    Neither is needed by a call that loads them once and is then done, which passes `lasting=False`.
    """

    def __init__(self, table: Table, mapper: Any = map, lasting: bool = True) -> None:
        self.table, self.mapper, self.lasting = table, mapper, lasting
        self.columns: dict[str, Column] = {}
        self.labels: dict[str, Column] = {}

    def load(self, columns: Sequence[str], labels: Sequence[str]) -> Chunk:
        new_columns = [name for name in dict.fromkeys(columns) if name not in self.columns]
        new_labels = [name for name in labels if name not in self.labels]
        if new_columns or new_labels:
            # The columns held already show whether the new ones still belong to the same rows.
            watched = getattr(self.table.source, "watched", {})
            if self.table.is_query or any(name in watched for name in new_columns + new_labels):
                self._read([*self.columns, *new_columns], [*self.labels, *new_labels])
            else:
                self._read(new_columns, new_labels)
        values = {name: self.columns[name] for name in columns}
        identifiers = {name: self.labels[name] for name in labels}
        return Chunk(self._latest.size, values, identifiers, self._latest.notes)

    def locate(self, row: int) -> Note:
        return self.whole.locate(row)

    def _read(self, columns: Sequence[str], labels: Sequence[str]) -> None:
        table = self.table
        self.whole: Partition = Joined(list(table.partitions(columns, labels)), self.mapper)
        parts: list[Partition] = []
        if isinstance(table, MemoryTable):  # nothing need be joined, so each column loads alone
            self.whole = table.whole(columns, labels)
            names = dict.fromkeys([*columns, *labels])
            parts = [table.whole([n] * (n in columns), [n] * (n in labels)) for n in names]
        load = partial(_load_to_hold, self.lasting, table.record is not None)
        for chunk, fingerprints in self.mapper(load, parts) if parts else [load(self.whole)]:
            if table.record and fingerprints:
                table.record.check(fingerprints, in_order=True)
            self._latest = chunk
            self.columns |= chunk.columns
            self.labels |= chunk.labels


def _load_to_hold(
    lasting: bool, checked: bool, partition: Partition
) -> tuple[Chunk, Fingerprints | None]:
    chunk = partition.load()
    if not lasting:
        return chunk, None
    columns = {  # a view may be of the user's own memory
        name: column._replace(values=np.require(column.values, None, "O"))
        for name, column in chunk.columns.items()
    }
    return chunk._replace(columns=columns), Fingerprints.of(chunk) if checked else None


@dataclass(frozen=True, eq=False)
class HeldRows(Partition):
    held: Held
    rows: Positions
    columns: Sequence[str]
    labels: Sequence[str]
    has_notes: bool = False  # the table's notes count its rows, so only one partition has them

    def load(self) -> Chunk:
        whole, rows = self.held.load(self.columns, self.labels), self.rows
        return _part_of(whole if self.has_notes else whole._replace(notes=()), rows, self.labels)

    def locate(self, row: int) -> Note:
        rows = self.rows
        return self.held.locate(int(rows.start + row if isinstance(rows, slice) else rows[row]))


class HeldView(TableView):
    """A view whose columns come from a `Held` table."""

    def __init__(self, held: Held) -> None:
        super().__init__(held.table)
        self.held, self.in_memory, self.is_query = held, True, False


class Coarse(TableView):
    """All the rows, in partitions that are `factor` times as long."""

    def __init__(self, table: Table, factor: int) -> None:
        super().__init__(table)
        self.factor, self.record = factor, table.record

    def partitions(
        self, columns: Sequence[str], labels: Sequence[str] = (), max_rows: int | None = None
    ) -> Iterable[Partition]:
        fine = self.table.partitions(columns, labels, max_rows)
        remaining = iter(fine)
        coarse = map(Joined, iter(lambda: list(islice(remaining, self.factor)), []))
        return list(coarse) if isinstance(fine, Sequence) else coarse


class Picked(HeldView):
    """The rows at some positions, in the order given, or else all of them in one partition."""

    def __init__(self, held: Held, rows: Indices | None = None) -> None:
        super().__init__(held)
        self.rows, self.record = rows, None  # held columns cannot change
        if held.table.index is not None:
            self.index = held.table.index if rows is None else held.table.index[rows]

    def partitions(
        self, columns: Sequence[str], labels: Sequence[str] = (), max_rows: int | None = None
    ) -> list[Partition]:
        size = self.held.load(columns, labels).size  # before threads ask for them at once
        parts: Sequence[Positions] = [slice(0, size)]
        if self.rows is not None:
            parts = np.array_split(self.rows, -(-len(self.rows) // (max_rows or size or 1)) or 1)
        return [HeldRows(self.held, rows, columns, labels, rows is parts[0]) for rows in parts]

    def source_positions(self, rows: Indices) -> Indices:
        return self.table.source_positions(rows if self.rows is None else self.rows[rows])


class Filtered(TableView):
    """The rows that have certain labels, found again on each pass so that none is held."""

    def __init__(self, table: Table, wanted: Mapping[str, Any]) -> None:
        super().__init__(table)
        self.wanted, self.in_memory = wanted, False

    def source_positions(self, rows: Indices) -> Indices:
        return self.table.source_positions(self._positions[rows])

    @cached_property
    def _positions(self) -> Indices:
        chunks = (part.load() for part in self.table.partitions((), list(self.wanted)))
        return np.flatnonzero(np.concatenate([_matches(each, self.wanted) for each in chunks]))

    def partitions(
        self, columns: Sequence[str], labels: Sequence[str] = (), max_rows: int | None = None
    ) -> Iterable[Partition]:
        loaded = list(dict.fromkeys([*labels, *self.wanted]))
        for partition in self.table.partitions(columns, loaded, max_rows):
            yield _FilteredRows(partition, self.wanted, labels)


@dataclass(frozen=True, eq=False)
class _FilteredRows(Partition):
    whole: Partition
    wanted: Mapping[str, Any]
    labels: Sequence[str]

    def load(self) -> Chunk:
        chunk = self.whole.load()
        return _part_of(chunk, np.flatnonzero(_matches(chunk, self.wanted)), self.labels)

    def locate(self, row: int) -> Note:
        rows = np.flatnonzero(_matches(self.whole.load(), self.wanted))
        return self.whole.locate(int(rows[row]))


def _matches(chunk: Chunk, wanted: Mapping[str, Any]) -> NDArray[np.bool_]:
    """Which rows have all the wanted labels."""
    chosen = np.ones(chunk.size, np.bool_)
    for name, label in wanted.items():
        column, spelt = chunk.labels[name], composed_label(label)
        matches = [level == spelt for level in listed(composed_levels(column.levels))]
        chosen &= np.array([*matches, False])[column.values]
    return chosen


def _part_of(chunk: Chunk, rows: Positions, labels: Sequence[str]) -> Chunk:
    size = rows.stop - rows.start if isinstance(rows, slice) else len(rows)
    columns = {name: taken(column, rows) for name, column in chunk.columns.items()}
    kept = {name: taken(chunk.labels[name], rows) for name in labels}
    return Chunk(size, columns, kept, chunk.notes)
