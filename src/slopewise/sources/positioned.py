"""Tables whose partitions know the positions of their rows, so that other values can go with them.

A table in memory is read in place. The columns of any other are held.
"""

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from slopewise.errors import Note
from slopewise.numerics.gram import Indices
from slopewise.sources.keys import taken
from slopewise.sources.memory import MemoryTable
from slopewise.sources.subsets import Held, HeldRows, HeldView
from slopewise.sources.table import Chunk, Column, Kind, Partition, Table

ROWS_AT_ONCE = 1 << 17


class Positioned(HeldView):
    """The base of such tables."""

    def __init__(self, held: Held) -> None:
        super().__init__(held)
        self.is_in_place = isinstance(held.table, MemoryTable | Extended)

    def settle_labels(self, labels: Sequence[str], map: Callable[..., Iterable[Any]]) -> None:
        self.table.settle_labels(labels, map)

    def runs(
        self,
        columns: Sequence[str],
        labels: Sequence[str],
        max_rows: int | None,
        order: Indices | None = None,
    ) -> list[tuple[Partition, slice]]:
        """Partitions of the rows in some order, each with the part of the order that it has."""
        if order is None and self.is_in_place:
            parts: Any = self.table.partitions(columns, labels, max_rows)
            return [(part, part.rows) for part in parts]
        size = self.held.load(columns, labels).size  # before threads ask for them at once
        size = size if order is None else len(order)
        count = max(-(-size // min(max_rows or ROWS_AT_ONCE, ROWS_AT_ONCE)), 1)
        runs = [slice(*ends) for ends in pairwise(size * at // count for at in range(count + 1))]
        rows = [run if order is None else order[run] for run in runs]
        return [
            (HeldRows(self.held, own, columns, labels, run is runs[0]), run)
            for own, run in zip(rows, runs)
        ]


class Extended(Positioned):
    """A table with further columns, which are held whole. They are not among its `names`."""

    def __init__(
        self, held: Held, added: Mapping[str, Column], as_labels: Callable[[Column], Column]
    ) -> None:
        super().__init__(held)
        self.added, self.as_labels, self.index = added, as_labels, held.table.index
        record = self.table.record
        self.record = record.copy() if record and self.is_in_place else None

    def kinds(self, columns: Sequence[str]) -> tuple[Kind, ...]:
        own = [name for name in columns if name not in self.added]
        kinds = dict(zip(own, self.table.kinds(own)))
        return tuple(kinds.get(name) or self.added[name].kind for name in columns)

    def with_codes(self, columns: Iterable[str]) -> Table:
        table = self.table.with_codes([name for name in columns if name not in self.added])
        if table is self.table:
            return self
        return Extended(Held(table, self.held.mapper), self.added, self.as_labels)

    def settle_labels(self, labels: Sequence[str], map: Callable[..., Iterable[Any]]) -> None:
        super().settle_labels([name for name in labels if name not in self.added], map)

    def partitions(
        self, columns: Sequence[str], labels: Sequence[str] = (), max_rows: int | None = None
    ) -> list[Partition]:
        own_columns, own_labels = (
            [name for name in names if name not in self.added] for names in (columns, labels)
        )
        values = {name: self.added[name] for name in columns if name in self.added}
        codes = {name: self.as_labels(self.added[name]) for name in labels if name in self.added}
        runs = self.runs(own_columns, own_labels, max_rows)
        return [ExtendedRows(part, rows, values, codes) for part, rows in runs]


@dataclass(frozen=True, eq=False)
class ExtendedRows(Partition):
    partition: Partition
    rows: slice
    columns: Mapping[str, Column]
    labels: Mapping[str, Column]

    def load(self) -> Chunk:
        chunk = self.partition.load()
        columns, labels = (
            {name: taken(column, self.rows) for name, column in added.items()}
            for added in (self.columns, self.labels)
        )
        lazy: Any = chunk.columns  # which converts a column only when it is asked for
        return chunk._replace(columns=ChainMap(columns, lazy), labels={**chunk.labels, **labels})

    def locate(self, row: int) -> Note:
        return self.partition.locate(row)


def at_rows(column: Column, rows: Indices) -> Column:
    """A column's values at some positions. At −1 the value is missing."""
    values = column.values.take(rows)
    values[np.flatnonzero(rows < 0)] = -1 if column.kind == "text" else np.nan
    return column._replace(values=values)
