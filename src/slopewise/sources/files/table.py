"""One or more files as a table."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import ceil, inf
from typing import Any

import polars as pl

from slopewise.errors import DataError, Note
from slopewise.sources.files.formats.source import CellBlock, CellSource, in_parallel
from slopewise.sources.files.layout.totals import summaries_in
from slopewise.sources.files.options import Settings
from slopewise.sources.files.partition import (
    KeptPartition,
    SharedBlock,
    StreamedPartition,
    Use,
    as_chunk,
)
from slopewise.sources.files.planner import Planner, common_type
from slopewise.sources.files.values.text import TextLevels
from slopewise.sources.names import composed
from slopewise.sources.table import Column, Kind, Partition, Table

PART_CELLS = 5 << 18
HELD_BYTES = 256 << 20  # of text, whose cells wait for the first pass once totals have been sought
NAMED_COLUMNS = 6  # in one decision of the note
POSTAL_CODE = r"^[ \t]*0[0-9]{4,}[ \t]*$"
CODES = TextLevels(is_final=True)

Kept = tuple[CellBlock, dict[Use, Column], int]  # a block, its converted columns and its size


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
        fitted = {name: fitted[composed(name)] for name in self.names if composed(name) in fitted}
        text, numbers = first.resolve(settings.text), first.resolve(settings.numbers)
        self.settings = replace(settings, text=text, numbers=numbers, fitted=fitted)
        self.planner = Planner(sources, self.settings, as_codes)
        self._used: set[Use] = set()
        self._kept: list[Kept] = []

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

    def planned(self, uses: Iterable[Use], held_bytes: float = HELD_BYTES) -> list[Use]:
        """The same uses, once the rows of data are known and each use has its reading."""
        for source in self.sources:
            if source.summaries is None:
                source.summaries = summaries_in(source, self.settings, held_bytes)
            held_bytes -= source.store.size
        self.planner.plan(uses := list(uses))
        return uses

    def kinds(self, columns: Sequence[str]) -> tuple[Kind, ...]:
        self.planned(map(Use, columns))
        return tuple(map(self.planner.kind, columns))

    def partitions(
        self, columns: Sequence[str], labels: Sequence[str] = (), max_rows: int | None = None
    ) -> list[Partition]:
        self.kinds(columns)
        uses = self.planned([*map(Use, columns), *(Use(name, is_label=True) for name in labels)])
        self._used.update(uses)
        return list((self._kept_partitions if self.in_memory else self._streamed)(uses, max_rows))

    def _streamed(self, uses: list[Use], max_rows: int | None) -> Iterator[Partition]:
        most = min(max_rows or inf, max(PART_CELLS // max(len(uses), 1), 1))
        for source, block in self._blocks(len(uses), max_rows):
            shared = SharedBlock(block, ceil((block.stop - block.start) / source.row_length / most))
            for number in range(shared.parts):
                yield StreamedPartition(shared, number, uses, self.planner)

    def _kept_partitions(self, uses: list[Use], max_rows: int | None) -> Iterator[Partition]:
        """Each column is converted only once."""
        known = self._kept or [(block, {}, 0) for _, block in self._blocks(len(self.names))]
        new = [use for use in dict.fromkeys(uses) if use not in known[0][1]]

        def with_new(kept: Kept) -> Kept:
            block, columns, _ = kept
            added, size = self.planner.read(block, new, for_model=True)
            return block, columns | added, size

        if new or not self._kept:
            self._kept = list(in_parallel(with_new, known))
        for block, columns, size in self._kept:
            for start in range(0, size, step := max_rows or size or 1):
                rows = slice(start, start + step)
                part = {u: columns[u]._replace(values=columns[u].values[rows]) for u in uses}
                yield KeptPartition(block, start, as_chunk(part, min(step, size - start)))

    def _blocks(self, columns: int, rows: int | None = None) -> list[tuple[CellSource, CellBlock]]:
        if blocks := [(own, block) for own in self.sources for block in own.blocks(columns, rows)]:
            return blocks
        raise DataError("reader.no_rows", file=self.title)

    def frame(self, columns: Sequence[str]) -> pl.DataFrame:
        """Every row of these columns, each in the narrowest type that keeps it exact."""
        uses = self.planned(
            map(Use, columns), inf if len(columns) == len(self.names) else HELD_BYTES
        )
        self._used.update(uses)
        readings, samples = self.planner.readings, self.planner.samples
        numeric = [use for use in uses if readings[use].kind == "number"]
        free = [use for use in numeric if use.name not in self.settings.numbers]
        readings |= {use: CODES for use in free if _has_postal_code(samples[use.name])}
        whole = self._whole(uses)
        for use in free:
            if _may_have_lost_zeros(whole[use.name], samples[use.name]):
                own, readings[use] = readings[use], CODES
                if _has_postal_code(cells := self._whole([use])[use.name]):
                    whole[use.name] = cells
                else:
                    readings[use] = own
        return pl.DataFrame(whole)

    def _whole(self, uses: list[Use]) -> dict[str, pl.Series]:
        blocks = [block for _, block in self._blocks(len(uses))]
        read, whole = list(in_parallel(partial(self.planner.read, uses=uses), blocks)), {}
        for use in uses:
            parts = [each[use] for each, _ in read]
            if len(types := {part.dtype for part in parts}) > 1:
                parts = [part.cast(common_type(types)) for part in parts]
            whole[use.name] = pl.concat(parts, rechunk=False)
        return whole

    @property
    def notes(self) -> tuple[Note, ...]:  # type: ignore[override]
        """One note, in which decisions that differ only by column are said once."""
        found = [*self.opening_notes, *(note for source in self.sources for note in source.notes)]
        places = {name: j for j, name in enumerate(self.names)}
        for use in sorted(self._used, key=lambda use: (places[use.name], use.is_label)):
            found += self.planner.readings[use].decisions(use.name)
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


def _has_postal_code(cells: pl.Series) -> bool:
    return cells.str.contains(POSTAL_CODE).any()


def _may_have_lost_zeros(values: pl.Series, sample: pl.Series) -> bool:
    """Whether a whole number has fewer digits than any that was sampled, which had five or more."""
    least = values.dtype.is_integer() and sample.cast(pl.Int64, strict=False).min()
    return isinstance(least, int) and least > 9999 and (values < 10 ** (len(str(least)) - 1)).any()
