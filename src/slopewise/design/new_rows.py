"""New rows for a fitted model, read in the same way as the rows that it was fitted on."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from slopewise.design.evaluate import is_missing
from slopewise.design.plan import Plan
from slopewise.design.preparation import PreparedTable
from slopewise.design.shifts import with_shifts_again
from slopewise.design.timing import shifts_in
from slopewise.errors import DataError, FormulaError, Note, some
from slopewise.formula.names import composed, resolve
from slopewise.formula.terms import Name, columns_in
from slopewise.sources.table import Chunk, Column, Kind, Partition, Table, TableView, Wrapper


def new_rows_for(table: Table, plan: Plan, renamed: Mapping[str, str] = {}) -> Table:
    """The columns that a plan reads, with the defined ones calculated from the raw ones.

    A table that lacks the raw columns of a definition may have the defined column instead.
    """
    preparation, read = plan.preparation, (*plan.columns, *plan.labels)
    given = [
        name
        for name in preparation.definitions
        if name in renamed
        or (name in table.names and name not in table.source.names)  # defined anew for this call
        or (
            column_in(table, name)
            and not all(column_in(table, raw) for raw in preparation.raw_columns([name]))
        )
    ]
    needed = preparation.only_for(read, given)
    kinds = {**{name: plan.kinds.get(name) for name in plan.columns}, **needed.inputs}
    bare = {f.node.name for f in {*plan.factors} - plan.unread if isinstance(f.node, Name)}
    factors = {name for name in (*bare, *needed.inputs) if kinds[name] == "text"}
    shifts, inputs, units = _shifts_to_make(table, plan, [*kinds, *plan.labels])
    made = {*needed.definitions, *[each.name for each in shifts]}
    kinds |= inputs
    factors |= {name for name, kind in inputs.items() if kind == "text"}
    raw_kinds = {name: kind for name, kind in kinds.items() if name not in made}
    labels = [name for name in (*plan.labels, *units) if name not in made]
    raw: Table = NewRows(table, raw_kinds, labels, factors, renamed)
    if plan.timing and shifts:
        raw = with_shifts_again(raw, plan.timing, shifts)
    return PreparedTable(raw, needed) if needed else raw


def _shifts_to_make(
    table: Table, plan: Plan, read: Sequence[str]
) -> tuple[tuple[Name, ...], dict[str, Kind], list[str]]:
    """The lags that the table lacks, the raw columns that they need, and any column of units."""
    timing = plan.timing
    wanted = [s for s in timing.shifts if s.name in read] if timing else []
    if timing is None or not (wanted := [s for s in wanted if s.name not in table.names]):
        return (), {}, []
    preparation, calendar = timing.preparation, timing.calendar
    shifts = shifts_in(wanted, preparation.definitions)
    arguments = columns_in(*[each.shift for each in shifts if each.shift])
    raw = timing.without_shifts(preparation.raw_columns([*calendar.columns, *arguments]))
    if not all(column_in(table, name) for name in raw):
        names = [each.name for each in wanted]
        raise DataError("time.new_rows", shifts=names, columns=list(raw), first=names[0])
    kinds = {name: preparation.inputs[name] for name in raw if name in preparation.inputs}
    return shifts, kinds, [name for name in calendar.columns[1:] if name in raw]


class NewRows(TableView):
    """A table under the model's names for its columns, which must be of the kinds it knows.

    Factors are read as labels, so that the number 6 finds the level "6".
    """

    def __init__(
        self,
        table: Table,
        kinds: Mapping[str, Kind | None],
        labels: Sequence[str],
        factors: Collection[str],
        renamed: Mapping[str, str],
    ) -> None:
        super().__init__(table)
        self.index, self.record = table.index, None  # no later pass has to meet these rows again
        self.names = tuple(dict.fromkeys([*kinds, *labels]))
        self._own = {name: renamed.get(name) or _found(name, table) for name in self.names}
        self._factors = factors
        self._blank: dict[str, Kind] = {}
        values = [name for name in kinds if name not in self._factors]
        for name, kind in zip(values, self.kinds(values)):
            fitted = kinds[name]  # None for weights
            if fitted is None and kind in ("text", "date"):
                raise DataError("design.text_weights", name=name)
            if fitted and fitted != kind and (kind, fitted) != ("boolean", "number"):
                if _is_blank(table, self._own[name]):  # with no values, its kind was a guess
                    self._blank[name] = fitted
                    continue
                raise DataError(
                    "design.other_kind",
                    name=name,
                    table=table.title,
                    found=Note(f"design.kind.{kind}"),
                    fitted=Note(f"design.kind.{fitted}"),
                )

    @property
    def source(self) -> Table:
        return self.table.source

    def kinds(self, columns: Sequence[str]) -> tuple[Kind, ...]:
        return self.table.kinds([self._own[name] for name in columns])

    def partitions(
        self, columns: Sequence[str], labels: Sequence[str] = (), max_rows: int | None = None
    ) -> Iterable[Partition]:
        own = self._own
        wanted = _SourceNames(
            {name: own[name] for name in columns if name not in self._factors},
            {name: own[name] for name in columns if name in self._factors},
            {name: own[name] for name in labels},
            self._blank,
        )
        as_labels = list(dict.fromkeys([*wanted.factors.values(), *wanted.labels.values()]))
        parts = self.table.partitions(list(wanted.values.values()), as_labels, max_rows)
        renamed = (Renamed(part, wanted) for part in parts)
        return list(renamed) if isinstance(parts, Sequence) else renamed


class _SourceNames(NamedTuple):
    """The table's name for each of the model's columns, by how the column is read."""

    values: Mapping[str, str]
    factors: Mapping[str, str]
    labels: Mapping[str, str]
    blank: Mapping[str, Kind]


@dataclass(frozen=True, eq=False)
class Renamed(Wrapper):
    wanted: _SourceNames

    def load(self) -> Chunk:
        chunk, (values, factors, labels, blank) = self.partition.load(), self.wanted
        columns = {name: chunk.columns[own] for name, own in values.items()}
        columns |= {name: chunk.labels[own] for name, own in factors.items()}
        for name, kind in blank.items():
            missing = np.int32(-1) if kind == "text" else np.nan
            columns[name] = Column(kind, np.full(chunk.size, missing))
        identifiers = {name: chunk.labels[own] for name, own in labels.items()}
        return Chunk(chunk.size, columns, identifiers, chunk.notes)


class MadeUp(Partition):
    """A partition of values that were made up for a question, and come from no table."""

    def __init__(self, chunk: Chunk) -> None:
        self.chunk = chunk

    def load(self) -> Chunk:
        return self.chunk

    def locate(self, row: int) -> Note:
        return Note("design.values_asked_for")


def column_in(table: Table, name: str) -> str | None:
    """The table's own spelling of a name, which may be in another Unicode form."""
    if name in table.names:
        return name
    return next((own for own in table.names if composed(own) == composed(name)), None)


def _is_blank(table: Table, name: str) -> bool:
    return all(is_missing(part.load().columns[name]).all() for part in table.partitions([name]))


def _found(name: str, table: Table) -> str:
    if (own := column_in(table, name)) is not None:
        return own
    error = DataError("design.lacks_column", name=name, table=table.title)
    try:
        error.then("design.rename", name=resolve(name, table.names))
    except FormulaError:
        error.then("design.its_columns", columns=some(table.names))
    raise error
