"""Find the table in a sheet: its names from the first rows, and its extent from all of them."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

import polars as pl

from slopewise.errors import DataError, Note
from slopewise.sources.files.formats import records, text
from slopewise.sources.files.formats.encoding import as_text
from slopewise.sources.files.formats.records import Row, is_blank, line_offset
from slopewise.sources.files.formats.source import CellSource
from slopewise.sources.files.formats.store import Store
from slopewise.sources.files.formats.text import Fields, TextBlock, TextGrid
from slopewise.sources.files.layout import header, sideways
from slopewise.sources.files.layout.footer import FOOTER_ROWS, footnotes
from slopewise.sources.files.layout.scan import Signs, signs_in
from slopewise.sources.files.layout.shape import (
    STUDIED_ROWS,
    decimal_marks,
    second_table,
    shape_of,
)
from slopewise.sources.files.layout.totals import Studied, find_totals
from slopewise.sources.files.options import Settings
from slopewise.sources.files.spelling import MISSING, shortened

SCANNED_BYTES = 2 << 20
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_QUOTED_WORD = re.compile(r'(?<!")"[\w.]+"(?!")')  # which needs no quotes


class EmptyFile(DataError):
    """A file with no table in it, which does no harm among many."""


def lay_out(sheet: TextGrid, settings: Settings) -> CellSource:
    stated = settings.header if type(settings.header) is int else 0
    stop = sheet.stop if settings.transpose else sheet.head_stop(stated)
    head = sheet.text(sheet.start, stop)
    rows = records.stripped(records.split_rows(head, sheet.sep))
    if sheet.sep == records.SPACES:
        rows = records.with_whole_names(rows, head)
    if stop < sheet.stop:
        rows.pop()  # it may have been cut inside its quotes
    elif settings.transpose or len(rows) < sideways.SIDEWAYS_ROWS:
        across = sideways.names_apart(rows, is_typed=f"{sheet.sep} " in head)
        if sideways.is_sideways(across, settings):
            title, notes = sheet.store.title, [*sheet.notes, Note("reader.transposed")]
            upright = text.sheet_of(title, sideways.transposed(across, title), notes, "column")
            settings = replace(settings, transpose=False, header=settings.header and True)
            source = lay_out(upright, settings)
            source.sep = sheet.sep
            return source
    return GridSource(sheet, rows, stop, settings)


def _is_comment(cells: list[str], sep: str) -> bool:
    """Between commas, # alone may name a column of numbers."""
    return cells[0][:2] == "# " or (cells[0] == "#" and (" " in sep or not any(cells[1:])))


class Extent(NamedTuple):
    stop: int  # the byte at which the rows of data end
    omitted: list[tuple[int, int]]  # the bytes of the summaries among them


class GridSource(CellSource):
    def __init__(
        self, sheet: TextGrid, rows: list[Row], head_stop: int, settings: Settings
    ) -> None:
        self.sheet, self.settings, self.store, self.sep = sheet, settings, sheet.store, sheet.sep
        stated, title = settings.header if type(settings.header) is int else 0, sheet.store.title
        head = sheet.store.read(sheet.start, head_stop)
        self.row_bytes = len(head) / max(len(rows), 1)
        skipped = sum(row.line < stated for row in rows)
        rows = rows[: skipped + 5 * STUDIED_ROWS]
        if (end := second_table(rows[skipped:], is_under_way=False)) is not None:
            rows = rows[: skipped + end]
        rows = [row for row in rows if not is_blank(row.cells)]
        comments = list(takewhile(lambda row: _is_comment(row.cells, sheet.sep), rows))
        comments = [row for row in comments if not stated or row.line < stated]
        if not (rows := rows[len(comments) :]):
            raise EmptyFile("reader.empty", file=title)

        missing = MISSING.union(settings.na)
        self.shape = shape = shape_of([r for r in rows if r.line > stated] or rows, missing)
        found = header.find_header(rows, shape, settings, title)
        written, titles = found.names, found.first + len(comments)
        if written is None and comments and settings.header is None:
            written = header.names_in_comment(comments[-1].cells, shape)
            titles -= written is not None
        elif written and written[0] == "#" and len(written) == shape.width + 1:
            written = written[1:]
        self.body = body = rows[found.body :]
        self.start = sheet.start + line_offset(head, body[0].line) if body else sheet.stop

        first_lines = sheet.text(self.start, max(head_stop, self.start))[: 1 << 13]
        quotes_all = not re.search(r"\d", _QUOTED.sub("", first_lines.rpartition("\n")[0]))
        self.quotes_text = not quotes_all and bool(_QUOTED_WORD.search(first_lines))
        cells = [row.cells for row in body]
        names, self.row_names, notes = header.column_names(written, cells, shape, self.quotes_text)
        if not any(names):
            raise EmptyFile("reader.no_table", file=title)
        self.names, self.written = tuple(filter(None, names)), names
        positions = {name: j for j, name in enumerate(names) if name}
        self.fields = Fields(positions, len(names), quoting_tells=not quotes_all)
        even = [row for row in cells[:STUDIED_ROWS] if len(row) >= shape.width]
        self.marks = frozenset().union(*map(decimal_marks, zip(*even)))
        above = [Note("reader.titles", {"count": titles})] * bool(titles and not stated)
        self.notes = (*sheet.notes, *above, *found.notes, *notes)

    @cached_property
    def extent(self) -> Extent:
        """Every row is looked at, once the columns are first asked for."""
        stop, scanned = self.sheet.stop, self._scanned()
        if second := next((s.second_table for _, s in scanned if s.second_table), None):
            stop = second
            self._note(Note("reader.second_table", {"line": str(self.sheet.line_at(stop))}))
        stop, last_rows, last_start, below = self._without_footer(stop)
        if any(signs.comment is not None and signs.comment < stop for _, signs in scanned):
            self._note(Note("reader.comments"))
        omitted: list[tuple[int, int]] = []
        keeps = self.settings.totals == "keep" if self.settings.totals else self.settings.keeps_rows
        if last_rows and not keeps:
            is_all = len(last_rows) <= STUDIED_ROWS
            first_rows = [] if is_all else [row.cells for row in self.body[:STUDIED_ROWS]]
            width = len(self.written)
            rows = [(cells + [""] * width)[:width] for cells in (*first_rows, *last_rows)]
            studied = Studied(self.written, self.shape, rows, last_start, self.marks)
            parts = [
                (replace(block, stop=min(block.stop, stop)), signs.has_word)
                for block, signs in scanned
                if block.start < stop
            ]
            blocks = self._blocks(stop, self._block_bytes)
            omitted, on_totals = find_totals(blocks, parts, studied, self.settings, self.map)
            self._note(*on_totals)
        self._note(*below)
        return Extent(stop, omitted)

    def _note(self, *notes: Note) -> None:
        self.notes = (*self.notes, *notes)

    def _scanned(self) -> list[tuple[TextBlock, Signs]]:
        """The file in parts that stay in the processor's cache, and what each of them holds."""
        size = self._block_bytes if self.is_remote else min(self._block_bytes, SCANNED_BYTES)
        parts = self._blocks(self.sheet.stop, size)
        signs: list[Signs] = list(self.map(signs_in, parts))
        if foreign := next((each.foreign for each in signs if each.foreign), None):
            # The first letter beyond ASCII may come long after the lines that were sampled.
            sample = Store(self.store.title, data=foreign)
            _, encoding, notes = as_text(sample, self.settings.encoding, 0)
            if self.sheet.encoding == "utf-8" and notes:
                self.sheet = replace(self.sheet, encoding=encoding)
                self._note(*notes)
                return self._scanned()
            self.sheet.text(self.start, self.sheet.stop)  # which names the fault
        return list(zip(parts, signs))

    def _without_footer(self, stop: int) -> tuple[int, list[list[str]], int, list[Note]]:
        """Where the rows end, the last of them, where the very last starts, and the footnotes."""
        rows: list[Row] = []
        reach, start = int(2 * STUDIED_ROWS * self.row_bytes) + 1, stop
        while (
            len(rows) <= STUDIED_ROWS + FOOTER_ROWS and start > self.start
        ):  # blank rows may pad the foot
            start, reach = self.start, 4 * reach
            if stop - reach // 4 > self.start:
                (start,) = self.sheet.cuts(self.start, stop, [stop - reach // 4])
            rows = [row for row in self.sheet.rows(start, stop) if not is_blank(row.cells)]
        if not rows:
            return self.start, [], self.start, []
        footer, tail = footnotes(rows, self.shape), self.store.read(start, stop)
        rows = rows[: len(rows) - len(footer)]
        above = tail[: line_offset(tail, footer[0].line)] if footer else tail
        texts = (shortened(next(filter(None, cells))) for _, cells in footer)
        notes = [Note("reader.footnote", {"text": each}) for each in texts]
        last_rows = [row.cells for row in rows[-STUDIED_ROWS - 1 :]]
        stop = start + len(above.rstrip(b"\r\n"))
        return stop, last_rows, start + line_offset(tail, rows[-1].line), notes

    @property
    def _block_bytes(self) -> int:
        size = min(text.BLOCK_BYTES, int(text.BLOCK_CELLS * self.row_bytes / self.fields.width))
        # A block is a copy, and a small one reuses warm memory.
        return max(size if self.store.data is None else min(size, text.BLOCK_BYTES // 4), 1)

    def blocks(self, columns: int, max_rows: int | None) -> list[TextBlock]:
        size = self._block_bytes
        if max_rows and self.store.data is None:
            size = min(size, max(int(max_rows * self.row_bytes), 1))
        return [self._omitting(block) for block in self._blocks(self.extent.stop, size)]

    def _blocks(self, stop: int, size: int) -> list[TextBlock]:
        start, count = self.start, -(-(stop - self.start) // size)
        near = [start + (stop - start) * i // count for i in range(1, count)]
        edges = sorted({start, *self.sheet.cuts(start, stop, near), stop})
        return [TextBlock(self.sheet, self.fields, *ends) for ends in pairwise(edges)]

    def _omitting(self, block: TextBlock) -> TextBlock:
        omitted = self.extent.omitted
        first, last = (bisect_left(omitted, (edge,)) for edge in (block.start, block.stop))
        return replace(block, omitted=omitted[first:last])

    def sample(self, names: Sequence[str]) -> dict[str, pl.Series]:
        """The same rows whatever the size of the blocks, and all the rows of a short table."""
        start, stop = self.start, self.extent.stop
        reach = max(text.PROBE_BYTES, int(4 * self.row_bytes))
        spans = [(start, stop)]
        if stop - start > 2 * text.PROBES * reach:
            near = [start + (stop - start - reach) * i // text.PROBES for i in range(text.PROBES)]
            near.append(stop - reach)
            firsts = [start, *self.sheet.cuts(start, stop, near[1:])]
            spans = list(zip(firsts, self.sheet.cuts(start, stop, [at + reach for at in near])))
        blocks = [self._omitting(TextBlock(self.sheet, self.fields, *span)) for span in spans]
        return text.read_together(blocks, names)
