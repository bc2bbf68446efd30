"""Find the table in a grid: its names from the first rows, and its extent from all of them."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

from slopewise.errors import DataError, Note
from slopewise.sources.files.formats import records
from slopewise.sources.files.formats.encoding import as_utf8, decode
from slopewise.sources.files.formats.lines import LineSource
from slopewise.sources.files.formats.records import Row, is_blank, line_offset
from slopewise.sources.files.formats.source import SPARE, CellBlock, CellSource
from slopewise.sources.files.formats.text import Fields, TextBlock, TextGrid, grid_of
from slopewise.sources.files.layout import header, sideways
from slopewise.sources.files.layout.footer import FOOTER_ROWS, footnotes
from slopewise.sources.files.layout.scan import Signs, signs_in
from slopewise.sources.files.layout.shape import STUDIED_ROWS, decimal_marks, second_table, shape_of
from slopewise.sources.files.options import Settings
from slopewise.sources.files.spelling import MISSING, shortened

_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_QUOTED_WORD = re.compile(r'(?<!")"[\w.]+"(?!")')  # which needs no quotes


class EmptyFile(DataError):
    """A file with no table in it, which does no harm among many."""


def lay_out(grid: TextGrid, settings: Settings) -> CellSource:
    stop = grid.stop if settings.transpose else grid.head_stop(settings.header_line)
    head = grid.text(grid.start, stop)
    rows = records.stripped(records.split_rows(head, grid.sep))
    if grid.sep == records.SPACES:
        rows = records.with_whole_names(rows, head)
    if stop < grid.stop:
        rows.pop()  # it may have been cut inside its quotes
    elif settings.transpose or len(rows) < sideways.SIDEWAYS_ROWS:
        across = sideways.names_apart(rows, is_typed=f"{grid.sep} " in head)
        if sideways.is_sideways(across, settings):
            title, notes = grid.store.title, [*grid.notes, Note("reader.transposed")]
            upright = grid_of(title, sideways.transposed(across, title), notes, "column")
            settings = replace(settings, transpose=False, header=settings.header and True)
            source = lay_out(upright, settings)
            source.sep = grid.sep
            return source
    return GridSource(grid, rows, stop, settings)


def _is_comment(cells: list[str], sep: str) -> bool:
    """Between commas, # alone may name a column of numbers."""
    return cells[0][:2] == "# " or (cells[0] == "#" and (" " in sep or not any(cells[1:])))


class GridSource(LineSource):
    def __init__(self, grid: TextGrid, rows: list[Row], head_stop: int, settings: Settings) -> None:
        self.grid, self.settings, self.store, self.sep = grid, settings, grid.store, grid.sep
        stated, title = settings.header_line, grid.store.title
        head = grid.store.read(grid.start, head_stop)
        self.row_length = len(head) / max(len(rows), 1)
        skipped = sum(row.line < stated for row in rows)
        rows = rows[: skipped + 5 * STUDIED_ROWS]
        if (end := second_table(rows[skipped:], is_under_way=False)) is not None:
            rows = rows[: skipped + end]
        rows = [row for row in rows if not is_blank(row.cells)]
        comments = list(takewhile(lambda row: _is_comment(row.cells, grid.sep), rows))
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
        body = rows[found.body :]
        self.start = grid.start + line_offset(head, body[0].line) if body else grid.stop

        first_lines = grid.text(self.start, max(head_stop, self.start))[: 1 << 13]
        self.quotes_all = not re.search(r"\d", _QUOTED.sub("", first_lines.rpartition("\n")[0]))
        self.quotes_text = not self.quotes_all and bool(_QUOTED_WORD.search(first_lines))
        cells = [row.cells for row in body]
        names, self.row_names, notes = header.column_names(written, cells, shape, self.quotes_text)
        if not any(names):
            raise EmptyFile("reader.no_table", file=title)
        self.names = tuple(filter(None, names))
        positions = {name: j for j, name in enumerate(names) if name or j == 0}
        self.has_spare = SPARE in positions or grid.sep in (records.SPACES, records.GAPS)
        self.layout = Fields(positions, len(names))
        even = [row for row in cells[:STUDIED_ROWS] if len(row) >= shape.width]
        self.marks = frozenset().union(*map(decimal_marks, zip(*even)))
        above = [Note("reader.titles", {"count": titles})] * bool(titles and not stated)
        self.notes = (*grid.notes, *above, *found.notes, *notes)

    def row_starts(self, near: Iterable[int]) -> list[int]:
        return self.grid.cuts(self.start, near)

    def block(self, start: int, stop: int) -> TextBlock:
        return TextBlock(start, stop, self.grid, self.layout)

    @cached_property
    def all_blocks(self) -> list[CellBlock]:
        """Every byte is looked at, once the columns are first asked for."""
        blocks, signs = self._scanned()
        if second := next((each.second_table for each in signs if each.second_table), None):
            self.note(Note("reader.second_table", {"line": str(self.store.line_at(second))}))
        stop = self._above_footer(second or self.grid.stop)
        if any(each.comment is not None and each.comment < stop for each in signs):
            self.note(Note("reader.comments"))
        self.worded = {block.start for block, each in zip(blocks, signs) if each.has_word}
        has_quoted_na = not self.quotes_all and any(each.has_quoted_na for each in signs)
        self.layout = self.layout._replace(has_quoted_na=has_quoted_na)
        return [self.block(b.start, min(b.stop, stop)) for b in blocks if b.start < stop]

    def _scanned(self) -> tuple[list[CellBlock], list[Signs]]:
        blocks = self.even_blocks(self.grid.stop)
        signs: list[Signs] = list(self.map(signs_in, blocks))
        if foreign := next((each.foreign for each in signs if each.foreign), None):
            # The first letter beyond ASCII may come long after the lines that were sampled.
            store, notes = as_utf8(self.store, self.settings.encoding, foreign)
            if not (notes and self.store.read(0, self.start).isascii()):
                decode(foreign, store.title)  # which names the fault
            stop = self.grid.stop + store.size - self.store.size
            self.grid, self.store = replace(self.grid, store=store, stop=stop), store
            self.note(*notes)
            return self._scanned()
        return blocks, signs

    def _above_footer(self, stop: int) -> int:
        """Where the last row of the table ends."""
        rows: list[Row] = []
        reach, start = int(2 * FOOTER_ROWS * self.row_length) + 1, stop
        while len(rows) <= FOOTER_ROWS and start > self.start:  # blank rows may pad the foot
            start = self.row_starts([stop - reach])[0] if stop - reach > self.start else self.start
            every, reach = self.grid.rows(start, stop), 4 * reach
            rows = [row for row in every if not is_blank(row.cells)]
        if not rows:
            return self.start
        footer = footnotes(rows, self.shape)
        texts = (shortened(next(filter(None, cells))) for _, cells in footer)
        self.note(*(Note("reader.footnote", {"text": each}) for each in texts))
        below = next((row for row in every if row.line > rows[-len(footer) - 1].line), None)
        return start + line_offset(self.store.read(start, stop), below.line) if below else stop
