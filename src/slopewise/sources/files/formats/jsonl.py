"""JSON Lines: an object on each line. Values are read as cells, since their types may vary."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import polars as pl

from slopewise.errors import DataError, Note
from slopewise.sources.files.formats.encoding import decode
from slopewise.sources.files.formats.lines import LineSource
from slopewise.sources.files.formats.records import searchable
from slopewise.sources.files.formats.source import CellBlock, Cells, Request, place_in
from slopewise.sources.files.formats.store import Store

NAMED_BYTES, NAMED_RUNS = 1 << 16, 13  # the keys are those of so many runs of lines


@dataclass(eq=False)
class JsonBlock(CellBlock):
    store: Store

    def parse(self, request: Request) -> Cells:
        if request and (data := self.store.read(self.start, self.stop)).strip():
            with suppress(pl.exceptions.PolarsError):  # Python's json reads NaN, and names a line
                frame = pl.read_ndjson(data, schema=dict.fromkeys(request, pl.String))
                return Cells(frame.to_dict(), frame.height)
        records = [record for _, record in self.records()]
        cells = {name: [_cell(record.get(name)) for record in records] for name in request}
        return Cells({n: pl.Series(own, dtype=pl.String) for n, own in cells.items()}, len(records))

    def words(self, names: Sequence[str]) -> Iterable[pl.Series]:
        data = self.store.read(self.start, self.stop)
        return [searchable(data)] if data.isascii() and b"\\" not in data else super().words(names)

    def records(self) -> Iterator[tuple[int, dict[str, object]]]:
        lines = decode(self.store.read(self.start, self.stop), self.store.title).split("\n")
        for line, text in enumerate(lines, 1):
            if not text.strip():
                continue
            try:
                record = json.loads(text)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise DataError("reader.not_json", where=self._place_of_line(line))
            yield line, record

    def place_of(self, index: int) -> Note:
        return self._place_of_line(next(islice(self.records(), index, None))[0])

    def _place_of_line(self, line: int) -> Note:
        return place_in(self.store, "line", self.store.line_at(self.start) + line - 1)


class JsonSource(LineSource):
    decimal = "."

    def __init__(self, store: Store, notes: Sequence[Note]) -> None:
        self.store, self.notes, self.start = store, tuple(notes), store.text_start
        near = [max(store.size - NAMED_BYTES, 0) * i // (NAMED_RUNS - 1) for i in range(NAMED_RUNS)]
        starts = [self.start, *self.row_starts(near[1:])]
        stops = map(
            min, self.row_starts(at + NAMED_BYTES for at in near), [*starts[1:], store.size]
        )
        runs = list(map(self.block, starts, stops))
        records = [record for run in runs for _, record in run.records()]
        self.names = tuple(dict.fromkeys(key for record in records for key in record))
        self.row_length = sum(run.stop - run.start for run in runs) / len(records)

    def row_starts(self, near: Iterable[int]) -> list[int]:
        with self.store.unchanged(), self.store.open() as file:
            return [min(file.seek(at) + len(file.readline()), self.store.size) for at in near]

    def block(self, start: int, stop: int) -> JsonBlock:
        return JsonBlock(start, stop, self.store)


def _cell(value: object) -> str | None:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # JSON can spell half a character
    return None if value is None else json.dumps(value)
