"""CSV, TSV and space-aligned text: lines of cells, in blocks of bytes that each hold whole rows."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import polars as pl

from slopewise.errors import DataError, Note
from slopewise.sources.files.formats import records
from slopewise.sources.files.formats.encoding import decode
from slopewise.sources.files.formats.plain import parse_plain
from slopewise.sources.files.formats.records import Row, is_blank, is_comment, split_rows
from slopewise.sources.files.formats.source import SPARE, CellBlock, Cells, Request, place_in
from slopewise.sources.files.formats.store import Store
from slopewise.sources.files.options import Settings
from slopewise.sources.files.spelling import AS_WRITTEN, QUOTED_NA

HEAD_BYTES, LONGEST_HEAD, HEAD_LINES = 1 << 14, 16 << 20, 40
SEPARATOR_NAMES = {";": "semicolons", "|": "pipes", "\t": "tabs", " ": "spaces", "  ": "spaces"}
CELL_BREAK = "\v"  # stands for a line break in a workbook's cell, so that a row stays one line
_SEP_LINE = re.compile(r'(?i)"?sep=([^"\r\n])"?[,;\t]*(?=[\r\n])')
_CONTROL = re.compile("[\0-\x08\x0e-\x19\x1c-\x1e]")
_NA_IN_QUOTES = re.compile(rb'"NA"(?<!""NA")')


@dataclass(frozen=True)
class TextGrid:
    """Lines of cells, with no notion yet of where the table lies. A workbook's sheet is one too."""

    store: Store
    sep: str
    start: int
    stop: int
    notes: tuple[Note, ...] = ()
    unit: str = "line"  # what the user knows a line as: "row" in a workbook, or "column"

    def text(self, start: int, stop: int) -> str:
        return decode(self.store.read(start, stop), self.store.title)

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

    def place(self, offset: int, lines_on: int = 0) -> Note:
        return place_in(self.store, self.unit, self.store.line_at(offset) + lines_on)

    def cuts(self, start: int, near: Iterable[int]) -> list[int]:
        """For each offset, the start of the next row. `start` is known to begin one."""
        cuts = records.row_boundaries(
            self.store, self.sep, start, [min(n, self.stop) for n in near]
        )
        return [min(cut, self.stop) for cut in cuts]


def open_text(store: Store, settings: Settings, notes: Sequence[Note]) -> TextGrid:
    start = store.text_start
    stop = store.size - (store.read(max(store.size - 1, 0), store.size) == b"\x1a")  # DOS's end
    grid = TextGrid(store, "", start, stop, tuple(notes))
    text = grid.text(start, grid.head_stop())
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
    return replace(grid, sep=sep, start=start, notes=tuple(notes))


def grid_of(
    title: str, rows: Iterable[Sequence[str]], notes: Sequence[Note], unit: str
) -> TextGrid:
    """Cells that are already apart, as lines of text."""
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    store = Store(title, data=text.getvalue().encode())
    return TextGrid(store, "\t", 0, store.size, tuple(notes), unit)


class Fields(NamedTuple):
    """Where each column stands in a row."""

    positions: Mapping[str, int]
    width: int
    has_quoted_na: bool = False  # which differs from an NA without quotes


@dataclass(eq=False)
class TextBlock(CellBlock):
    """Whole rows: parsed by polars if they are plain, and otherwise with care."""

    grid: TextGrid
    fields: Fields

    def parse(self, request: Request) -> Cells:
        positions, width, _ = self.fields
        data = self.grid.store.read(self.start, self.stop)
        if self.fields.has_quoted_na:
            data = _NA_IN_QUOTES.sub(f'"{QUOTED_NA}"'.encode(), data)
        forms = {positions[name]: form for name, form in request.items() if name in positions}
        if plain := parse_plain(data, self.grid.sep, width, forms or {0: AS_WRITTEN}):
            size = len(next(iter(plain.values())))
            blank = pl.Series(dtype=pl.String).clear(size * (SPARE in request))
            cells = Cells(
                {name: plain.get(positions.get(name, -1), blank) for name in request}, size
            )
        else:
            cells = self._parse_with_care(data, request)
        if self.grid.unit != "line" and CELL_BREAK.encode() in data:
            for name, own in cells.columns.items():
                if own.dtype == pl.String:
                    cells.columns[name] = own.str.replace_all(CELL_BREAK, "\n", literal=True)
        return cells

    def place_of(self, index: int) -> Note:
        return self._place_of_line(
            self._rows(self.grid.store.read(self.start, self.stop))[index].line
        )

    def _place_of_line(self, line: int) -> Note:
        return self.grid.place(self.start, line - 1)

    def _parse_with_care(self, data: bytes, request: Request) -> Cells:
        positions, width, _ = self.fields
        rows, ragged, needed = [], {}, max(positions.values()) + 1
        for index, (line, cells) in enumerate(self._rows(data)):
            if len(cells) < needed or "".join(cells[width:]).strip():
                ragged[index] = partial(self._ragged, line, len(cells), needed)
                cells = self._fitted(cells)
            rows.append(cells)
        columns = {}
        for name in request:
            j = positions.get(name, width)
            columns[name] = pl.Series(
                [row[j] if j < len(row) else None for row in rows], dtype=pl.String
            )
        return Cells(columns, len(rows), ragged)

    def _rows(self, data: bytes) -> list[Row]:
        """All but blank rows and comments. A table of one column has a blank line for no value."""
        width, rows = self.fields.width, []
        try:
            for line, cells in split_rows(decode(data, self.grid.store.title), self.grid.sep, True):
                if width == 1 and not "".join(cells).strip():
                    rows.append(Row(line, [""]))
                elif not (is_blank(cells) or is_comment(cells, width)):
                    rows.append(Row(line, cells))
        except records.BadQuote as error:
            raise DataError("reader.open_quote", where=self._place_of_line(error.line)) from None
        return rows

    def _ragged(self, line: int, found: int, expected: int) -> DataError:
        code = "reader.short_row" if found < expected else "reader.long_row"
        return DataError(code, where=self._place_of_line(line), found=found, expected=expected)

    def _fitted(self, cells: list[str]) -> list[str]:
        """Between spaces, the label of a total may take more fields than others do, or fewer.

        Its spare words then follow the last field.
        """
        spare = len(cells) - self.fields.width
        if self.grid.sep not in (records.SPACES, records.GAPS):
            return cells[: self.fields.width]
        if spare < 0:
            return [cells[0], *[""] * -spare, *cells[1:]]
        words = spare + (not cells[spare][:1].isdigit())
        return [*cells[spare:], " ".join(cells[:words])]
