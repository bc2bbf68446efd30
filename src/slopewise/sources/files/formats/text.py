"""CSV, TSV and space-aligned text: lines of cells, in blocks of bytes that each hold whole rows."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from slopewise.errors import DataError, Note
from slopewise.sources.files.formats import records
from slopewise.sources.files.formats.encoding import decode
from slopewise.sources.files.formats.plain import parse_plain
from slopewise.sources.files.formats.records import Row, is_blank, is_comment, split_rows
from slopewise.sources.files.formats.source import CellBlock, Cells, Request, place_in
from slopewise.sources.files.formats.store import Store
from slopewise.sources.files.options import Settings
from slopewise.sources.files.spelling import QUOTED_NA

BLOCK_BYTES, BLOCK_CELLS = 16 << 20, 1 << 20
HEAD_BYTES, LONGEST_HEAD, HEAD_LINES = 1 << 14, 16 << 20, 40
PROBES, PROBE_BYTES = 12, 1 << 13
SEPARATOR_NAMES = {";": "semicolons", "|": "pipes", "\t": "tabs", " ": "spaces", "  ": "spaces"}
CELL_BREAK = "\v"  # stands for a line break in a workbook's cell, so that a row stays one line
_SEP_LINE = re.compile(r'(?i)"?sep=([^"\r\n])"?[,;\t]*(?=[\r\n])')
_CONTROL = re.compile("[\0-\x08\x0e-\x19\x1c-\x1e]")
_NA_IN_QUOTES = re.compile(rb'"NA"(?<!""NA")')


@dataclass(frozen=True)
class TextGrid:
    """Lines of cells, with no notion yet of where the table lies. A workbook's sheet is one too."""

    store: Store
    encoding: str
    sep: str
    start: int
    stop: int
    notes: tuple[Note, ...] = ()
    unit: str = "line"  # what the user knows a line as: "row" in a workbook, or "column"

    def text(self, start: int, stop: int) -> str:
        return decode(self.store.read(start, stop), self.encoding, self.store.title)

    def rows(self, start: int, stop: int) -> list[Row]:
        """The rows between two offsets, with their lines counted from the first."""
        return records.stripped(split_rows(self.text(start, stop), self.sep))

    def head_stop(self, lines: int = 0) -> int:
        """Where the first lines end: enough to lay the table out by, and so many more."""
        size = HEAD_BYTES
        while self.start + size < self.stop:
            whole = self.store.read(self.start, self.start + size).splitlines(True)[:-1]
            count = sum(line.strip()[:1] not in b"#" for line in whole)
            if count >= HEAD_LINES + lines or (whole and size >= LONGEST_HEAD and not lines):
                return self.start + sum(map(len, whole))
            if size >= 4 * LONGEST_HEAD and not whole:
                raise DataError("reader.no_lines", file=self.store.title)
            size *= 4
        return self.stop

    def line_at(self, offset: int) -> int:
        return records.count_lines(self.store, offset) + 1

    def place(self, offset: int, lines_on: int = 0) -> Note:
        return place_in(self.store, self.unit, self.line_at(offset) + lines_on)

    def cuts(self, start: int, stop: int, near: Iterable[int]) -> list[int]:
        """For each offset, the start of the next row. `start` is known to begin one."""
        offsets = [min(offset, stop) for offset in near]
        return [min(c, stop) for c in records.row_boundaries(self.store, self.sep, start, offsets)]


def open_text(store: Store, encoding: str, settings: Settings, notes: Sequence[Note]) -> TextGrid:
    start = len(codecs.BOM_UTF8) if store.read(0, 3) == codecs.BOM_UTF8 else 0
    stop = store.size - (store.read(max(store.size - 1, 0), store.size) == b"\x1a")  # DOS's end
    sheet = TextGrid(store, encoding, "", start, stop, tuple(notes))
    text = sheet.text(start, sheet.head_stop())
    if "\0" in text or len(_CONTROL.findall(text)) > len(text) // 100:
        raise DataError("reader.binary", file=store.title)
    sep = settings.sep
    if announced := _SEP_LINE.match(text):
        sep, start = sep or announced[1], start + announced.end()
    if sep is None:
        sep = records.sniff(text)
    usual = sep == "\t" and re.search(r"(?i)\.(tsv|tab)(\.gz)?$", store.title)
    if not settings.sep and sep in SEPARATOR_NAMES and not usual:
        notes = [*notes, Note(f"reader.{SEPARATOR_NAMES[sep]}")]
    return replace(sheet, sep=sep, start=start, notes=tuple(notes))


def sheet_of(
    title: str, rows: Iterable[Sequence[str]], notes: Sequence[Note], unit: str
) -> TextGrid:
    """Cells that are already apart, as lines of text."""
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    store = Store(title, data=text.getvalue().encode())
    return TextGrid(store, "utf-8", "\t", 0, store.size, tuple(notes), unit)


class Fields(NamedTuple):
    """Where each column stands in a row."""

    positions: Mapping[str, int]
    width: int
    quoting_tells: bool  # whether an NA in quotes differs from one without


@dataclass(frozen=True)
class TextBlock(CellBlock):
    """Whole rows: parsed by polars if they are plain, and otherwise with care."""

    sheet: TextGrid
    fields: Fields
    start: int
    stop: int
    omitted: Sequence[tuple[int, int]] = ()  # the bytes of rows that are no data, in order

    def read(self, request: Request) -> Cells:
        positions = self.fields.positions
        marks = {positions[name]: mark for name, mark in request.items()}
        columns = self._plain(marks)
        if columns is None:
            columns = self._columns(list(self._checked_rows()), marks or [0])
        if self.sheet.unit != "line" and CELL_BREAK.encode() in (self.sheet.store.data or b""):
            for j in (j for j, cells in columns.items() if cells.dtype == pl.String):
                columns[j] = columns[j].str.replace_all(CELL_BREAK, "\n", literal=True)
        size = len(next(iter(columns.values())))
        return Cells({name: columns[positions[name]] for name in request}, size)

    def survey(self, marks: Mapping[int, str | None]) -> tuple[dict[int, pl.Series], pl.DataFrame]:
        """Some fields of a block that omits nothing, and the bytes at which each row starts and
        stops. A row of the wrong width is made to fit, with any spare words in field -1."""
        data = self.sheet.store.read(self.start, self.stop)
        edges = self.start + records.line_edges(data)
        columns = self._plain(marks)
        if columns is not None and len(next(iter(columns.values()))) == len(edges) - 1:
            return columns, pl.DataFrame({"start": edges[:-1], "stop": edges[1:]})
        rows = self.sheet.rows(self.start, self.stop)
        lines = np.array([row.line for row in rows] + [len(edges)]) - 1
        kept = [not self._is_aside(cells) for _, cells in rows]
        fitted = [Row(line, self._fitted(cells)) for (line, cells), k in zip(rows, kept) if k]
        spans = pl.DataFrame({"start": edges[lines[:-1]], "stop": edges[lines[1:]]})
        return self._columns(fitted, [*marks, -1]), spans.filter(pl.Series(kept, dtype=pl.Boolean))

    def place(self, row: int) -> Note:
        return self.place_of_line(list(self._checked_rows())[row].line)

    def place_of_line(self, line: int) -> Note:
        return self.sheet.place(self.start, line - 1)

    def _data(self, keep_lines: bool) -> bytes:
        """The rows in UTF-8. Those omitted are cut out, or else left as blank lines."""
        data, at = self.sheet.store.read(self.start, self.stop), 0
        pieces: list[bytes | memoryview] = []
        for start, stop in self.omitted:
            lines = len(data[start - self.start : stop - self.start].splitlines())
            pieces += [memoryview(data)[at : start - self.start], b" \n" * lines * keep_lines]
            at = stop - self.start
        data = b"".join([*pieces, memoryview(data)[at:]]) if pieces else data
        if self.sheet.encoding != "utf-8" and not data.isascii():
            data = decode(data, self.sheet.encoding, self.sheet.store.title).encode()
        if self.fields.quoting_tells and b'"' in data:
            data = _NA_IN_QUOTES.sub(f'"{QUOTED_NA}"'.encode(), data)
        return data

    def _plain(self, marks: Mapping[int, str | None]) -> dict[int, pl.Series] | None:
        return parse_plain(self._data(False), self.sheet.sep, self.fields.width, marks)

    def _checked_rows(self) -> Iterator[Row]:
        """The careful path, which can say on which line anything is."""
        text = decode(self._data(True), "utf-8", self.sheet.store.title)
        width, needed = self.fields.width, max(self.fields.positions.values()) + 1
        try:
            for line, cells in split_rows(text, self.sheet.sep, strict=True):
                if width == 1 and not "".join(cells).strip():  # the only way to write no value
                    yield Row(line, [""])
                elif not self._is_aside(cells):
                    if len(cells) < needed or "".join(cells[width:]).strip():
                        code = "reader.short_row" if len(cells) < needed else "reader.long_row"
                        where = self.place_of_line(line)
                        raise DataError(code, where=where, found=len(cells), expected=needed)
                    yield Row(line, cells)
        except records.BadQuote as error:
            raise DataError("reader.open_quote", where=self.place_of_line(error.line)) from None

    def _is_aside(self, cells: list[str]) -> bool:
        return is_blank(cells) or is_comment(cells, self.fields.width)

    def _fitted(self, cells: list[str]) -> list[str]:
        """Between spaces, the label of a total may take more fields than others do, or fewer."""
        width, spare = self.fields.width, len(cells) - self.fields.width
        if not spare or self.sheet.sep not in (records.SPACES, records.GAPS):
            return [*(cells + [""] * width)[:width], ""]
        if spare < 0:
            return [cells[0], *[""] * -spare, *cells[1:], ""]
        words = spare + (not cells[spare][:1].isdigit())
        return [*cells[spare:], " ".join(cells[:words])]

    @staticmethod
    def _columns(rows: Sequence[Row], fields: Iterable[int]) -> dict[int, pl.Series]:
        return {j: pl.Series([cells[j] for _, cells in rows], dtype=pl.String) for j in fields}


def read_together(blocks: Sequence[TextBlock], names: Sequence[str]) -> dict[str, pl.Series]:
    """The cells of several small blocks, for the cost of one."""
    sheet, fields = blocks[0].sheet, blocks[0].fields
    data = b"".join(block._data(False) for block in blocks)
    joined = replace(sheet, store=Store(sheet.store.title, data=data), encoding="utf-8")
    try:
        return TextBlock(joined, fields, 0, len(data)).as_written(names)
    except DataError:
        for block in blocks:
            block.as_written(names)  # which names the true line
        raise
