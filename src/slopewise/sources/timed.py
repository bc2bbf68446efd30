"""A table whose partitions know where their rows lie in time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.errors import Note
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.sources.keys import with_one_spelling
from slopewise.sources.positioned import Positioned
from slopewise.sources.subsets import Held, HeldRows, Positions
from slopewise.sources.table import Chunk, Partition, Table
from slopewise.sources.timeline import Calendar, Timeline, timeline_of


class Carryover(NamedTuple):
    """Under AR(1), how much of each row's error is left from the fitted row before it."""

    earlier: Indices  # for each row, that row. Where there is none, any fitted row stands in
    gaps: NDArray[np.int32]  # for each row, the place of its gap in time in the next two arrays
    shares: Floats  # ρ to the power of each gap, or 0 where there is no earlier row
    scales: Floats  # the factors that give all the innovations the same variance
    exact: bool  # the rows are to be transformed in double-double
    residuals: Floats | None = None  # y − ŷ, once it is known


class TimedTable(Positioned):
    """A table with a timeline. If `in_order`, its rows that have a time come by unit and time."""

    def __init__(
        self, held: Held, timeline: Timeline, in_order: bool, carryover: Carryover | None = None
    ) -> None:
        super().__init__(held)
        self.timeline: Timeline = timeline
        self.in_order, self.carryover = in_order, carryover
        self.order, index = timeline.order if in_order else None, self.table.index
        self.is_in_place &= carryover is None
        self.record = self.table.record if self.is_in_place and self.order is None else None
        self.index = index if index is None or self.order is None else index[self.order]

    def source_positions(self, rows: Indices) -> Indices:
        return self.table.source_positions(rows if self.order is None else self.order[rows])

    def partitions(
        self, columns: Sequence[str], labels: Sequence[str] = (), max_rows: int | None = None
    ) -> list[Partition]:
        runs = self.runs(columns, labels, max_rows, self.order)
        return [TimedRows(part, self, run, columns, labels) for part, run in runs]


@dataclass(frozen=True, eq=False)
class TimedRows(Partition):
    partition: Partition
    table: TimedTable
    run: slice
    columns: Sequence[str]
    labels: Sequence[str]

    def load(self) -> Chunk:
        return self.partition.load()

    def locate(self, row: int) -> Note:
        return self.partition.locate(row)

    @property
    def positions(self) -> Positions:
        order = self.table.order
        return self.run if order is None else order[self.run]

    def rows_at(self, positions: Indices) -> Partition:
        """The same columns of other rows."""
        return HeldRows(self.table.held, positions, self.columns, self.labels)


def places_in(partition: Partition) -> Indices | None:
    """Each row's place, if the rows come in the order of a timeline."""
    if isinstance(partition, TimedRows) and partition.table.in_order:
        return partition.table.timeline.places[partition.run]
    return None


def steps_in(partition: Partition) -> Indices | None:
    """How far each row is from the one before, if the rows come in the order of a timeline."""
    if isinstance(partition, TimedRows) and partition.table.in_order:
        return partition.table.timeline.steps[partition.run]
    return None


def carryover_in(partition: Partition) -> Carryover | None:
    """The `Carryover` of a partition's own rows, or None unless their errors follow AR(1)."""
    if not isinstance(partition, TimedRows) or (whole := partition.table.carryover) is None:
        return None
    rows, residuals = partition.positions, whole.residuals
    return whole._replace(
        earlier=whole.earlier[rows],
        gaps=whole.gaps[rows],
        residuals=None if residuals is None else residuals[rows],
    )


def timeline_for(table: Table, calendar: Calendar, map: Callable[..., Iterable[Any]]) -> Timeline:
    """A table's timeline, which is found once and then kept on the table."""
    if table.timeline is None:
        table.settle_labels(calendar.columns[1:], map)
        held = Held(table, map)
        chunk = held.load([calendar.time], calendar.columns[1:])
        units = None if calendar.unit is None else with_one_spelling(chunk.labels[calendar.unit])
        table.timeline = timeline_of(calendar, chunk.columns[calendar.time], units, held.locate)
    return table.timeline


def by_calendar(table: Table, calendar: Calendar, map: Callable[..., Iterable[Any]]) -> TimedTable:
    """The rows unit by unit, and in time."""
    if isinstance(table, TimedTable):
        return TimedTable(table.held, table.timeline, True, table.carryover)
    return TimedTable(Held(table, map), timeline_for(table, calendar, map), True)
