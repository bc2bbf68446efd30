"""JSON Lines: an object on each line. Values are read as cells, since their types may vary."""

import codecs
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

import polars as pl

from slopewise.errors import DataError, Note
from slopewise.sources.files.formats.encoding import decode
from slopewise.sources.files.formats.records import count_lines
from slopewise.sources.files.formats.source import CellBlock, Cells, CellSource, Request, place_in
from slopewise.sources.files.formats.store import Store
from slopewise.sources.files.formats.text import BLOCK_BYTES, PROBES

PROBE_BYTES = 1 << 16


class JsonSource(CellSource):
    decimal = "."

    def __init__(self, store: Store, encoding: str, notes: Sequence[Note]) -> None:
        self.store, self.encoding, self.notes = store, encoding, tuple(notes)
        self.start = len(codecs.BOM_UTF8) if store.read(0, 3) == codecs.BOM_UTF8 else 0
        records = [record for block in self._probes for _, record in block.records()]
        self.names = tuple(dict.fromkeys(key for record in records for key in record))
        self.row_bytes = sum(block.stop - block.start for block in self._probes) / len(records)

    def blocks(self, columns: int, max_rows: int | None) -> list[CellBlock]:
        size = BLOCK_BYTES
        if max_rows and self.store.data is None:
            size = min(size, int(max_rows * self.row_bytes))
        cuts = map(self._next_line, range(self.start + size, self.store.size, size))
        return [self._block(*e) for e in pairwise(sorted({self.start, *cuts, self.store.size}))]

    def sample(self, names: Sequence[str]) -> dict[str, pl.Series]:
        parts = [block.as_written(names) for block in self._probes]
        return {name: pl.concat([part[name] for part in parts]) for name in names}

    @cached_property
    def _probes(self) -> list["JsonBlock"]:
        size = self.store.size
        if size <= (PROBES + 1) * PROBE_BYTES:
            return [self._block(self.start, size)]
        starts = [(size - PROBE_BYTES) * i // PROBES for i in range(PROBES + 1)]
        return [
            self._block(
                self._next_line(at) if at else self.start, self._next_line(at + PROBE_BYTES)
            )
            for at in starts
        ]

    def _next_line(self, offset: int) -> int:
        for start in range(offset, self.store.size, PROBE_BYTES):
            if (end := self.store.read(start, start + PROBE_BYTES).find(b"\n")) >= 0:
                return start + end + 1
        return self.store.size

    def _block(self, start: int, stop: int) -> "JsonBlock":
        return JsonBlock(self.store, self.encoding, start, stop)


@dataclass(frozen=True)
class JsonBlock(CellBlock):
    store: Store
    encoding: str
    start: int
    stop: int

    def read(self, request: Request) -> Cells:
        text = self._text()
        if request and text.strip():
            try:
                frame = pl.read_ndjson(text.encode(), schema=dict.fromkeys(request, pl.String))
                return Cells(frame.to_dict(), frame.height)
            except pl.exceptions.PolarsError:
                pass  # Python's json also writes NaN, and its errors name the line
        records = [record for _, record in self.records()]
        columns = {
            name: pl.Series(name, [_cell(record.get(name)) for record in records], pl.String)
            for name in request
        }
        return Cells(columns, len(records))

    def records(self) -> Iterator[tuple[int, dict[str, object]]]:
        for line, text in enumerate(self._text().split("\n"), 1):
            if not text.strip():
                continue
            try:
                record = json.loads(text)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise DataError("reader.not_json", where=self._where(line))
            yield line, record

    def place(self, row: int) -> Note:
        return self._where(next(islice(self.records(), row, None))[0])

    def _text(self) -> str:
        return decode(self.store.read(self.start, self.stop), self.encoding, self.store.title)

    def _where(self, line: int) -> Note:
        return place_in(self.store, "line", count_lines(self.store, self.start) + line)


def _cell(value: object) -> str | None:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # JSON can spell half a character
    return None if value is None else json.dumps(value)
