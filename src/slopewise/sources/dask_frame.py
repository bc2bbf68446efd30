"""A Dask DataFrame as a table. Each partition is computed wherever it is loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from slopewise.errors import DataError, Note
from slopewise.sources.columns.stray_text import SAMPLE_ROWS
from slopewise.sources.frames import frame_table
from slopewise.sources.table import Chunk, Column, Kind, Partition, Table


class DaskTable(Table):
    title = Note("sources.the_data")
    in_memory = False
    is_query = True

    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.empty = frame_table(frame._meta)
        self.names = self.empty.names
        self.dtypes = dict(zip(self.names, frame.dtypes))

    def kinds(self, columns: Sequence[str]) -> tuple[Kind, ...]:
        """With no rows to look at, a column of objects is taken to be text."""
        kinds = zip(columns, self.empty.kinds(columns))
        return tuple("text" if self.dtypes[name].name == "object" else kind for name, kind in kinds)

    def partitions(
        self, columns: Sequence[str], labels: Sequence[str] = (), max_rows: int | None = None
    ) -> list[Partition]:
        """Dask's own partitions, whatever `max_rows`, as their lengths are not known."""
        used = self.empty.vectors([*columns, *labels])
        frame = self.frame[[label for label in self.frame.columns if str(label) in used]]
        unordered = {
            name
            for name, vector in used.items()
            if vector.categorical and not self._has_known_categories(name)
        }
        request = WantedColumns(dict(zip(columns, self.kinds(columns))), tuple(labels), unordered)
        return [DaskPartition(request, *numbered) for numbered in enumerate(frame.to_delayed())]

    def _has_known_categories(self, name: str) -> bool:
        column = self.frame[self.frame.columns[self.names.index(name)]]
        return self.dtypes[name].name == "category" and column.cat.known


@dataclass(frozen=True)
class WantedColumns:
    kinds: Mapping[str, Kind]
    labels: tuple[str, ...]
    unordered: set[str]  # categoricals whose categories differ between partitions


@dataclass(frozen=True)
class DaskPartition(Partition):
    """`recipe` is Dask's delayed partition, which a cluster computes as a task of its own."""

    request: WantedColumns
    number: int
    recipe: Any

    def load(self) -> Chunk:
        return self._computed().load()

    def locate(self, row: int) -> Note:
        return self._computed().locate(row)

    def _computed(self) -> "ComputedPartition":
        frame = self.recipe.compute(scheduler="synchronous")
        return ComputedPartition(self.request, self.number, frame)


@dataclass(frozen=True)
class ComputedPartition(Partition):
    request: WantedColumns
    number: int
    frame: Any

    def load(self) -> Chunk:
        table, kinds = frame_table(self.frame), self.request.kinds
        if self.number == 0 or table.size >= SAMPLE_ROWS:  # a few later rows may not be typical
            table.check_text(list(kinds), self.locate)
        chunk = table.whole(list(kinds), self.request.labels).load()
        columns = {name: self._as_promised(name, each) for name, each in chunk.columns.items()}
        return Chunk(chunk.size, self._ordered(columns), self._ordered(chunk.labels))

    def locate(self, row: int) -> Note:
        place = frame_table(self.frame).locate(row)
        return Note("sources.in_partition", {"row": place, "number": self.number})

    def _as_promised(self, name: str, column: Column) -> Column:
        kind = self.request.kinds[name]
        if column.kind == kind:
            return column
        if column.kind == "number" and np.isnan(column.values).all():  # no value to show a kind
            no_codes = np.full(len(column.values), -1, np.int32)
            return Column(kind, no_codes if kind == "text" else column.values)
        raise DataError(
            "sources.other_kind", name=name, found=column.kind, number=self.number, promised=kind
        )

    def _ordered(self, columns: Mapping[str, Column]) -> dict[str, Column]:
        return {
            name: column._replace(declared=False) if name in self.request.unordered else column
            for name, column in columns.items()
        }
