"""One or more files as a table."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import polars as pl

from slopewise.errors import DataError, Note
from slopewise.sources.files.formats.source import CellBlock, CellSource, in_parallel
from slopewise.sources.files.options import Settings
from slopewise.sources.files.partition import (
    KeptPartition,
    StreamedPartition,
    Use,
    as_chunk,
    as_column,
    as_series,
    read_block,
)
from slopewise.sources.files.planner import Planner, common_type
from slopewise.sources.files.values.text import TextLevels
from slopewise.sources.names import composed
from slopewise.sources.table import Column, Kind, Partition, Table

NAMED_COLUMNS = 6  # in one decision of the note
POSTAL_CODE = r"^[ \t]*0[0-9]{4,}[ \t]*$"


class FileTable(Table):
    record = None  # a file that changes between passes is known by its size and time

    def __init__(
        self,
        sources: Sequence[CellSource],
        settings: Settings,
        notes: Sequence[Note],
        as_codes: frozenset[str] = frozenset(),
    ) -> None:
        first = sources[0]
        self.sources, self.opening_notes = sources, notes
        self.names = tuple(dict.fromkeys(first.names))  # the source refuses a repeat, by its file
        self.labels, self.row_names = first.labels, first.row_names
        # A model is saved with its notes, and where its file lay is the user's own affair.
        ends = sources[:: max(len(sources) - 1, 1)]
        self.title = " … ".join(os.path.basename(source.store.title) for source in ends)
        self.in_memory = all(s.store.data is not None and not s.is_remote for s in sources)
        fitted = {composed(name): known for name, known in settings.fitted.items()}
        self.settings = replace(
            settings,
            text=first.resolve(settings.text),
            numbers=first.resolve(settings.numbers),
            fitted={
                name: fitted[composed(name)] for name in self.names if composed(name) in fitted
            },
        )
        self.planner = Planner(sources, self.settings, as_codes)
        self._uses: dict[Use, None] = {}  # in the order first asked for
        self._kept: dict[Use, list[Column]] = {}  # for each block
        self._sizes: list[int] = []

    def with_codes(self, columns: Iterable[str]) -> Table:
        known = self.planner.as_codes
        new = {name for name in columns if name in self.sources[0].value_labels}.difference(known)
        if not new:
            return self
        return FileTable(self.sources, self.settings, self.opening_notes, frozenset([*known, *new]))

    def delegate(self, map: Callable[..., Iterable[Any]]) -> None:
        self.in_memory = False
        for source in self.sources:
            source.is_remote, source.map = True, map

    def kinds(self, columns: Sequence[str]) -> tuple[Kind, ...]:
        self.planner.plan(columns)
        return tuple(map(self.planner.kind, columns))

    def partitions(
        self, columns: Sequence[str], labels: Sequence[str] = (), max_rows: int | None = None
    ) -> list[Partition]:
        self.kinds(columns)
        uses = [Use(name, False, self.planner.readings[name]) for name in columns]
        uses += [Use(name, True, self.planner.label_reading(name)) for name in labels]
        self._uses |= dict.fromkeys(uses)
        if not self.in_memory:
            blocks = self._blocks(len(uses), max_rows)
            return [StreamedPartition(b, uses, self.settings, self.planner.appeal) for b in blocks]

        new = [use for use in dict.fromkeys(uses) if use not in self._kept]
        if new or not self._sizes:
            values, self._sizes = self._read(new, as_column)
            self._kept |= dict(zip(new, values))
        partitions: list[Partition] = []
        for i, (block, size) in enumerate(zip(self._kept_blocks, self._sizes)):
            whole, step = [self._kept[use][i] for use in uses], max_rows or size or 1
            for start in range(0, size, step):
                part = [each._replace(values=each.values[start : start + step]) for each in whole]
                chunk = as_chunk(uses, part, min(step, size - start))
                partitions.append(KeptPartition(block, start, chunk))
        return partitions

    def frame(self, columns: Sequence[str]) -> pl.DataFrame:
        """Every row of these columns, each in the narrowest type that keeps it exact."""
        readings = zip(columns, self.planner.plan(columns))
        samples = {
            name: self.planner.samples[name]
            for name in columns
            if self.planner.readings[name].kind == "number" and name not in self.settings.numbers
        }
        codes = {name for name, cells in samples.items() if _has_postal_code(cells)}
        uses = [Use(name, False, TextLevels() if name in codes else own) for name, own in readings]
        self._uses |= dict.fromkeys(uses)
        whole = self._whole(uses)
        for name in samples.keys() - codes:
            if _may_have_lost_zeros(whole[name], samples[name]):
                cells = self._whole([Use(name, False, TextLevels())])[name]
                whole[name] = cells if _has_postal_code(cells) else whole[name]
        return pl.DataFrame(whole)

    def _whole(self, uses: Sequence[Use]) -> dict[str, pl.Series]:
        whole = {}
        for use, parts in zip(uses, self._read(uses, as_series)[0]):
            if len(types := {part.dtype for part in parts}) > 1:
                parts = [part.cast(common_type(types)) for part in parts]
            whole[use.name] = pl.concat(parts, rechunk=False)
        return whole

    @property
    def notes(self) -> tuple[Note, ...]:  # type: ignore[override]
        """One note, in which decisions that differ only by column are said once."""
        found = [*self.opening_notes, *(note for source in self.sources for note in source.notes)]
        for use in list(self._uses):
            found += self.planner.appeals.get(use, use.reading).decisions(use.name)
        decisions: dict[str, Note] = {}
        for code, values in found:
            is_counted = code == "reader.summary_rows"
            key = code if is_counted else repr((code, {**values, "columns": None}))
            known = decisions.setdefault(key, Note(code, values)).values
            if known is not values and is_counted:
                decisions[key] = Note(code, {**known, "count": known["count"] + values["count"]})
            elif "columns" in values:
                joined = list(dict.fromkeys([*known["columns"], *values["columns"]]))
                joined[NAMED_COLUMNS:] = ["…"] * (len(joined) > NAMED_COLUMNS)
                decisions[key] = Note(code, {**values, "columns": joined})
        values = {"file": self.title, "decisions": list(decisions.values())}
        return (Note("reader.read", values),) if decisions else ()

    @cached_property
    def _kept_blocks(self) -> list[CellBlock]:
        return self._blocks(len(self.names), None)

    def _blocks(self, columns: int, max_rows: int | None) -> list[CellBlock]:
        if blocks := [b for source in self.sources for b in source.blocks(columns, max_rows)]:
            return blocks
        raise DataError("reader.no_rows", file=self.title)

    def _read(
        self, uses: Sequence[Use], convert: Callable[..., Any]
    ) -> tuple[list[list[Any]], list[int]]:
        """For each use its values in each block, and the size of each block."""
        how = uses, self.settings, self.planner.appeal, convert
        values, sizes = zip(*in_parallel(lambda block: read_block(block, *how), self._kept_blocks))
        if not any(sizes):
            raise DataError("reader.no_rows", file=self.title)
        return list(map(list, zip(*values))), list(sizes)


def _has_postal_code(cells: pl.Series) -> bool:
    return cells.str.contains(POSTAL_CODE).any()


def _may_have_lost_zeros(values: pl.Series, sample: pl.Series) -> bool:
    """Whether a whole number has fewer digits than any that was sampled, which had five or more."""
    if not values.dtype.is_integer():
        return False
    least = sample.cast(pl.Int64, strict=False).min()
    return isinstance(least, int) and least > 9999 and (values < 10 ** (len(str(least)) - 1)).any()
