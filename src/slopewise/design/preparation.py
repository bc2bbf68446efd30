"""Defined columns and a subset: what they are, and how a table's rows pass through them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slopewise.design.calculate import MICROSECONDS, Calculator
from slopewise.design.kinds import kind_of
from slopewise.design.transforms.registry import Learned
from slopewise.errors import Note
from slopewise.formula.names import describe
from slopewise.formula.terms import Expression, Name, columns_in
from slopewise.numerics.elementwise import Values
from slopewise.sources.columns.codes import encode_array
from slopewise.sources.keys import taken
from slopewise.sources.memory import MemoryTable
from slopewise.sources.subsets import Joined
from slopewise.sources.table import TALLY, Chunk, Column, Kind, Partition, Table, TableView, Wrapper

ROWS_AT_ONCE = 1 << 18  # so that the steps of a calculation take little memory
ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}


@dataclass(frozen=True, eq=False)
class Preparation:
    """A definition may use raw columns and earlier definitions. The subset comes last."""

    definitions: Mapping[str, Expression] = field(default_factory=dict)
    subset: Expression | None = None
    inputs: Mapping[str, Kind] = field(default_factory=dict)  # the raw columns that they read
    learned: Learned = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.definitions) or self.subset is not None

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """Those of the inputs and of the defined columns."""
        kinds = dict(self.inputs)
        for name, node in self.definitions.items():
            kinds[name] = kind_of(node, kinds)
        return kinds

    def raw_columns(self, names: Iterable[str]) -> tuple[str, ...]:
        """The names, with each defined one replaced by the raw columns that it is made from."""
        return tuple(name for name in self._reached(names) if name not in self.definitions)

    def only_for(self, names: Iterable[str], given: Iterable[str] = ()) -> "Preparation":
        """What these columns and the subset need. The `given` ones are read and not calculated."""
        kept = {name: node for name, node in self.definitions.items() if name not in set(given)}
        reached = replace(self, definitions=kept)._reached([*names, *self.subset_columns])
        kept = {name: node for name, node in kept.items() if name in reached}
        read = [*columns_in(*kept.values()), *self.subset_columns]
        inputs = {name: self.kinds[name] for name in read if name not in kept}
        return replace(self, definitions=kept, inputs=inputs)

    def definitions_for(self, names: Iterable[str]) -> dict[str, Expression]:
        reached = self._reached(names)
        return {name: node for name, node in self.definitions.items() if name in reached}

    @property
    def expressions(self) -> list[Expression]:
        return [*self.definitions.values(), *([] if self.subset is None else [self.subset])]

    @property
    def subset_columns(self) -> tuple[str, ...]:
        return () if self.subset is None else columns_in(self.subset)

    def notes(self) -> list[Note]:
        texts = [f"{name} = {describe(node)}" for name, node in self.definitions.items()]
        return [Note("prepare.defined", {"definitions": "; ".join(texts)})] if texts else []

    def _reached(self, names: Iterable[str]) -> dict[str, None]:
        reached = dict.fromkeys(names)
        for name, node in reversed(list(self.definitions.items())):
            if name in reached:
                reached |= dict.fromkeys(columns_in(node))
        return reached


class PreparedTable(TableView):
    """A table with the defined columns added, and only the subset's rows. Nothing is held.

    `coded` is the same table with codes in place of value labels, for the calculations.
    """

    def __init__(self, table: Table, preparation: Preparation, coded: Table | None = None) -> None:
        super().__init__(table)
        self.preparation, self.coded = preparation, coded or table
        self.names = (*table.names, *preparation.definitions)
        if table.record is None:
            self.record = None

    @cached_property
    def index(self) -> Any:  # type: ignore[override]
        index = self.table.index
        return index if index is None or self.preparation.subset is None else index[self._positions]

    @property
    def source(self) -> Table:
        return self.table.source

    def source_positions(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        is_whole = self.preparation.subset is None
        return self.table.source_positions(rows if is_whole else self._positions[rows])

    def with_codes(self, columns: Iterable[str]) -> Table:
        table = self.table.with_codes(columns)
        return self if table is self.table else PreparedTable(table, self.preparation, self.coded)

    def settle_labels(self, names: Sequence[str], map: Callable[..., Iterable[Any]]) -> None:
        if self.preparation.definitions.keys().isdisjoint(names):
            self.table.settle_labels(names, map)

    def kinds(self, columns: Sequence[str]) -> tuple[Kind, ...]:
        raw = [name for name in columns if name not in self.preparation.definitions]
        kinds = self.preparation.kinds | dict(zip(raw, self.table.kinds(raw)))
        return tuple(kinds[name] for name in columns)

    def partitions(
        self, columns: Sequence[str], labels: Sequence[str] = (), max_rows: int | None = None
    ) -> Iterable["PreparedRows"]:
        defined = self.preparation.definitions
        needed = self.preparation.only_for([*columns, *labels])
        raw_columns = [name for name in columns if name not in defined]
        raw_labels = [name for name in labels if name not in defined]
        if self.coded is not self.table and needed.inputs:  # such files are in memory already
            inputs = Joined(list(self.coded.partitions(list(needed.inputs))))
            others = raw_columns or raw_labels
            whole = (
                Joined(list(self.table.partitions(raw_columns, raw_labels))) if others else inputs
            )
            return [PreparedRows(whole, needed, columns, labels, inputs)]
        if needed and isinstance(self.source, MemoryTable):  # a file's blocks are short already
            max_rows = min(max_rows or ROWS_AT_ONCE, ROWS_AT_ONCE)
        read = list(dict.fromkeys([*raw_columns, *needed.inputs]))
        parts = self.table.partitions(read, raw_labels, max_rows)
        prepared = (PreparedRows(part, needed, columns, labels) for part in parts)
        return list(prepared) if isinstance(parts, Sequence) else prepared

    @cached_property
    def _positions(self) -> NDArray[np.int64]:
        return np.flatnonzero(np.concatenate([part.selected() for part in self.partitions(())]))


@dataclass(frozen=True, eq=False)
class PreparedRows(Wrapper):
    preparation: Preparation
    columns: Sequence[str]
    labels: Sequence[str]
    inputs: Partition | None = None  # where the calculations read, if not from `partition`

    def load(self) -> Chunk:
        chunk, preparation = self.partition.load(), self.preparation
        calculator, notes = self._calculator(chunk), chunk.notes
        size = chunk.size
        rows: Any = slice(None)
        if preparation.subset is not None:
            selected = calculator.values(preparation.subset)[0]
            unknown = int(np.count_nonzero(np.isnan(selected)))
            calculator = calculator.only_for(selected == 1)
            rows = np.flatnonzero(calculator.usable)
            size, condition = len(rows), describe(preparation.subset)
            notes += (Note("prepare.subset", {"condition": condition, TALLY: chunk.size - size}),)
            notes += (Note("prepare.subset_unknown", {TALLY: unknown}),) * bool(unknown)

        def column(name: str, raw: Mapping[str, Column]) -> Column:
            is_defined = name in preparation.definitions
            return taken(calculator.column(Name(name)) if is_defined else raw[name], rows)

        columns = {name: column(name, chunk.columns) for name in self.columns}
        labels = {name: as_labels(column(name, chunk.labels)) for name in self.labels}
        return Chunk(size, columns, labels, notes)

    def locate(self, row: int) -> Note:
        is_whole = self.preparation.subset is None
        return self.partition.locate(row if is_whole else int(np.flatnonzero(self.selected())[row]))

    def origin(self) -> tuple[Sequence[Partition], Any]:
        parts, rows = self.partition.origin()
        if self.preparation.subset is None:
            return parts, rows
        kept = np.flatnonzero(self.selected())
        return parts, kept if isinstance(rows, slice) else rows[kept]

    def selected(self) -> NDArray[np.bool_]:
        assert self.preparation.subset is not None
        return self._calculator(self.partition.load()).values(self.preparation.subset)[0] == 1

    def _calculator(self, chunk: Chunk) -> "DefinedColumns":
        inputs = chunk if self.inputs is None else self.inputs.load()
        return DefinedColumns(inputs, self.preparation, self.partition.locate)


class DefinedColumns(Calculator):
    """Works in plain float64, so that a defined column is the one that a user would calculate."""

    def __init__(
        self, chunk: Chunk, preparation: Preparation, locate: Callable[[int], Note]
    ) -> None:
        super().__init__(chunk, preparation.kinds, preparation.learned, locate)
        self.definitions = preparation.definitions

    def column(self, node: Expression) -> Column:
        while isinstance(node, Name) and node.name in self.definitions:
            node = self.definitions[node.name]
        return super().column(node)

    def _arithmetic(self, operator: str, left: Values, right: Values) -> tuple[Values, bool]:
        faults: list[str] = []  # the processor flags them, and a missing value is none
        with np.errstate(all="call", under="ignore", call=lambda fault, _: faults.append(fault)):
            result = ARITHMETIC[operator](left[0], right[0])
        return (result, None), not faults


def as_labels(column: Column) -> Column:
    if column.kind == "text":
        return column
    missing = np.isnan(column.values)
    values: NDArray[Any] = np.where(missing, 0.0, column.values)
    if column.kind == "date":
        values = np.rint(values * MICROSECONDS).astype(np.int64).astype("M8[us]")
    elif column.kind == "boolean":
        values = values != 0
    return encode_array(values, missing, column.zone)
