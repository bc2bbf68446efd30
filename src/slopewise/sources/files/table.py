"""One or more files as a table."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import polars as pl

from slopewise.errors import DataError, Note
from slopewise.sources.files.inference import PADDED_ID, is_padded
from slopewise.sources.files.options import Settings
from slopewise.sources.files.partition import (
    CellError,
    KeptPartition,
    Plan,
    StreamedPartition,
    Use,
    as_chunk,
    in_parallel,
    read_block,
    uses_of,
)
from slopewise.sources.files.plans import Planner, common_type
from slopewise.sources.files.reading import Text
from slopewise.sources.files.source import Block, Cells, Source
from slopewise.sources.table import Kind, Partition, Table

NAMED_COLUMNS = 6  # in one decision of the note


class FileTable(Table):
    def __init__(self, sources: Sequence[Source], options: Settings, notes: list[Note]) -> None:
        first = sources[0]
        self.sources, self.na = sources, options.na
        self.names = tuple(dict.fromkeys(first.names))  # the source refuses a repeat, by its file
        self.title = first.store.title
        if len(sources) > 1:
            self.title += f" … {sources[-1].store.title}"
        self.in_memory = all(source.store.data is not None for source in sources)
        if options.text:
            options = replace(options, text=first.resolve(options.text))
        self.planner = Planner(sources, options)
        self._decisions: list[Note] = []
        self._record([*notes, *(note for source in sources for note in source.notes)])
        self._kept: dict[Use, list[pl.Series]] = {}
        self._cells: list[Cells] | None = None  # each kept block's size and notes

    def delegate(self, map: Callable[..., Iterable[Any]]) -> None:
        self.in_memory, self.planner.map = False, map
        for source in self.sources:
            source.is_remote = True

    def kinds(self, columns: Sequence[str]) -> tuple[Kind, ...]:
        self.planner.plan(columns)
        return tuple(map(self.planner.kind, columns))

    def partitions(
        self, columns: Sequence[str], labels: Sequence[str] = (), max_rows: int | None = None
    ) -> list[Partition]:
        self.kinds(columns)
        identifiers = {name: self.planner.label_plan(name) for name in labels}
        if not self.in_memory:
            variables = self.planner.plan(columns)
            self._record_plans(variables, identifiers)
            count = len(variables) + len(identifiers)
            blocks = [block for source in self.sources for block in source.blocks(count, max_rows)]
            if not blocks:
                raise self._no_rows()
            return [StreamedPartition(block, variables, identifiers, self.na) for block in blocks]

        variables, sizes = self._keep(columns, identifiers)
        uses = uses_of(variables, identifiers)
        partitions: list[Partition] = []
        for i, (block, size) in enumerate(zip(self._blocks, sizes)):
            step = max_rows or size or 1
            for start in range(0, size, step):
                values = {use: self._kept[use][i].slice(start, step) for use in uses}
                cells = Cells({}, min(step, size - start))
                chunk = as_chunk(values, cells, variables, identifiers)
                partitions.append(KeptPartition(block, start, chunk))
        return partitions

    def frame(self, columns: Sequence[str]) -> pl.DataFrame:
        """Every row of these columns, each in the narrowest type that keeps it exact."""
        self.planner.plan(columns)
        numbers = [name for name in columns if self.planner.may_be_code(name)]
        codes = {
            name: Plan(Text())
            for name, cells in self.planner.sampled(numbers).items()
            if is_padded(cells, PADDED_ID)
        }
        plans, _ = self._keep([name for name in columns if name not in codes], codes)
        plans |= codes
        series = []
        for name in columns:
            kept = self._kept[name, plans[name].reading]
            parts = [plans[name].finish(part) for part in kept]
            if len(types := {part.dtype for part in parts}) > 1:
                parts = list(map(Plan(plans[name].reading, common_type(types)).finish, parts))
            whole = parts[0] if len(parts) == 1 else pl.concat(parts, rechunk=False)
            series.append(whole.alias(name))
        return pl.DataFrame(series)

    @cached_property
    def _blocks(self) -> list[Block]:
        width = len(self.names)
        return [block for source in self.sources for block in source.blocks(width, None)]

    def _keep(
        self, columns: Sequence[str], others: Mapping[str, Plan]
    ) -> tuple[dict[str, Plan], list[int]]:
        """Read columns whole. Returns their plans, and the number of rows in each block."""
        try:
            cells = self._read(uses_of(self.planner.plan(columns), others))
        except CellError:  # the sample may have misled, and here every cell can be had
            kinds = self.kinds(columns)
            plans = dict(self.planner.plans)
            self.planner.reconsider(columns, self._blocks)
            if self.kinds(columns) != kinds:
                self.planner.plans = plans
                raise
            cells = self._read(uses_of(self.planner.plan(columns), others))
        if not any(each.size for each in cells):
            raise self._no_rows()
        self._record(note for each in cells for note in each.notes)
        self._record_plans(self.planner.plan(columns), others)
        return self.planner.plan(columns), [each.size for each in cells]

    def _read(self, uses: list[Use]) -> list[Cells]:
        new = [use for use in uses if use not in self._kept]
        if new or self._cells is None:
            results = in_parallel(lambda block: read_block(block, new, self.na), self._blocks)
            self._kept |= {use: [values[use] for values, _ in results] for use in new}
            self._cells = [cells for _, cells in results]
        return self._cells

    def _no_rows(self) -> DataError:
        return DataError(
            f"{self.title} has a header but no rows of data. Check that it was exported in full."
        )

    def _record_plans(self, *plans: Mapping[str, Plan]) -> None:
        for name, reading in uses_of(*plans):
            self._record(reading.decisions(name))
            self._record(s.remarks[name] for s in self.sources if name in s.remarks)

    def _record(self, decisions: Iterable[Note]) -> None:
        """Keep one note, in which decisions that differ only by column are said once."""
        for code, values in decisions:
            columns = values.get("columns", [])
            for i, known in enumerate(self._decisions):
                if known.code == code and {**known.values, "columns": 0} == {
                    **values,
                    "columns": 0,
                }:
                    if columns:
                        joined = list(dict.fromkeys([*known.values["columns"], *columns]))
                        if len(joined) > NAMED_COLUMNS:
                            joined[NAMED_COLUMNS:] = ["…"]
                        self._decisions[i] = Note(code, {**values, "columns": joined})
                    break
            else:
                self._decisions.append(Note(code, values))
        if self._decisions:
            values = {"file": self.title, "decisions": list(self._decisions)}
            self.notes = (Note("reader.read", values),)
