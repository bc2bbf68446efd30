"""CSV, TSV and space-aligned text, in blocks of bytes that each hold whole rows."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import polars as pl

from slopewise.errors import Note
from slopewise.sources.files import records
from slopewise.sources.files.encoding import binary_file, decode
from slopewise.sources.files.grid import SIDEWAYS_ROWS, GridSource, is_sideways, names_apart
from slopewise.sources.files.head import head_of, is_short
from slopewise.sources.files.layout import survey
from slopewise.sources.files.options import Settings
from slopewise.sources.files.records import Row, line_offset, row_boundaries, split_rows, stripped
from slopewise.sources.files.source import Block, KeptBlock, Source
from slopewise.sources.files.store import Store
from slopewise.sources.files.text_block import TextBlock
from slopewise.sources.files.totals import Column, are_sums, columns_of, value_of

BLOCK_BYTES, BLOCK_CELLS = 16 << 20, 1 << 20
PROBES, PROBE_BYTES = 12, 1 << 13
SEPARATOR_NAMES = {";": "semicolons", "|": "pipes", "\t": "tabs", " ": "spaces", "  ": "spaces"}
_SEP_LINE = re.compile(r'(?i)"?sep=([^"\r\n])"?[,;\t]*(?=[\r\n])')
_CONTROL = re.compile("[\0-\x08\x0e-\x19\x1c-\x1e]")


def open_text(store: Store, encoding: str, options: Settings, notes: Sequence[Note]) -> Source:
    start = len(codecs.BOM_UTF8) if store.read(0, 3) == codecs.BOM_UTF8 else 0
    stop = store.size - (store.read(max(store.size - 1, 0), store.size) == b"\x1a")  # DOS's end
    head, is_bare = head_of(store, start, stop, options)
    text = decode(head, encoding, store.title)
    if "\0" in text or len(_CONTROL.findall(text)) > len(text) // 100:
        raise binary_file(store.title)

    sep = options.sep
    if announced := _SEP_LINE.match(text):
        sep, text = sep or announced[1], text[announced.end() :]
    if sep is None:
        sep = records.sniff(text)
    usual = sep == "\t" and re.search(r"(?i)\.(tsv|tab)(\.gz)?$", store.title)
    if not options.sep and sep in SEPARATOR_NAMES and not usual:
        notes = [*notes, Note(f"reader.{SEPARATOR_NAMES[sep]}")]

    rows = stripped(split_rows(text, sep))
    if sep == records.SPACES:
        rows = records.with_whole_names(rows, text)
    is_whole = start + len(head) == stop
    if is_whole and (options.transpose or len(rows) < SIDEWAYS_ROWS):
        across = names_apart(rows, is_typed=f"{sep} " in text)
        if is_sideways(across, options):
            return GridSource(store, across, options, notes)
    source = TextSource(store, encoding, sep, start, stop, is_bare)
    source.lay_out(head, rows if is_whole else rows[:-1], options, notes)
    return source


class TextSource(Source):
    parses_numbers = True

    def __init__(
        self, store: Store, encoding: str, sep: str, start: int, stop: int, is_bare: bool
    ) -> None:
        self.store, self.encoding, self.sep = store, encoding, sep
        self.start, self.stop, self.is_bare = start, stop, is_bare
        self._kept: list[Block] = []

    def lay_out(
        self, head: bytes, rows: list[Row], options: Settings, notes: Sequence[Note]
    ) -> None:
        """Find the names, and narrow start and stop to the rows of data."""
        title = self.store.title
        tail_start, tail, tail_rows = self.start, head, None
        if self.start + len(head) < self.stop:
            (tail_start,) = self._cuts([self.stop - len(head)])
            tail = self.store.read(tail_start, self.stop)
            tail_rows = stripped(split_rows(decode(tail, self.encoding, title), self.sep))
        found = survey(rows, tail_rows, options, title)
        self.layout, self.names, self.marks = found.layout, found.names, found.marks
        self.notes = (*notes, *found.notes)
        self.row_bytes = len(head) / len(rows)
        self.start = self.start + line_offset(head, found.first) if found.first else self.stop

        def end_before(line: int | None) -> None:
            above = tail[: line_offset(tail, line)] if line else tail
            self.stop = tail_start + len(above.rstrip(b"\r\n"))
            self.start, self._kept = min(self.start, self.stop), []

        end_before(found.last)
        if (last := found.unlabelled) and (self._is_short or found.is_outlying):
            column: Column = self._column
            if tail_rows is None:  # every row is already split
                lines = range(found.first or 0, last.line + 1)
                column = columns_of([row for row in rows if row.line in lines])
            if are_sums(last.cells, column):
                end_before(last.line)
                self.notes = (*self.notes, Note("reader.sum_row"))

    @property
    def _is_short(self) -> bool:
        return is_short(self.stop - self.start)

    def _column(self, field: int, mark: str) -> Iterator[float]:
        """A field's numbers. A short file's other fields come with it, and are kept for later."""
        names = {j: name for name, j in self.layout.fields.items()}
        if field not in names:
            return
        request = dict.fromkeys(names.values() if self._is_short else [names[field]], mark)
        for block in self.blocks(1, None):
            cells = block.read(request).columns[names[field]]
            values = filter(None, cells.to_list())
            is_parsed = cells.dtype != pl.String
            yield from values if is_parsed else (value_of(cell.strip(), mark) for cell in values)

    def blocks(self, columns: int, max_rows: int | None) -> Sequence[Block]:
        size = min(BLOCK_BYTES, int(BLOCK_CELLS * self.row_bytes / self.layout.width))
        if self.store.data is None:
            most = max(int(max_rows * self.row_bytes), 1) if max_rows else size
            return self._blocks_of(min(size, most))
        size = min(size, BLOCK_BYTES // 4)  # a block is a copy, and a small one reuses warm memory
        if self.is_remote:
            return self._blocks_of(size)
        if not self._kept:
            self._kept = list(map(KeptBlock, self._as_one_block() or self._blocks_of(size)))
        return self._kept

    def _as_one_block(self) -> list[Block]:
        """One call is quickest, where no part is likely to need the careful path."""
        if not self.is_bare:
            return []
        above, below = self.store.read(0, self.start), self.store.read(self.stop, self.store.size)
        if above.count(b"\n") != 1 or b'"' in above or below not in (b"", b"\n", b"\r\n"):
            return []
        return [replace(self._block(self.start, self.stop), is_all=True)]

    def _blocks_of(self, size: int) -> list[Block]:
        count = -(-(self.stop - self.start) // size)
        near = [self.start + (self.stop - self.start) * i // count for i in range(1, count)]
        edges = sorted({self.start, *self._cuts(near), self.stop})
        return [self._block(*ends) for ends in pairwise(edges)]

    def sample(self, names: Sequence[str]) -> dict[str, pl.Series]:
        if self._is_short and len(blocks := self.blocks(1, None)) == 1:
            return blocks[0].as_written(names)
        data = b"".join(self.store.read(probe.start, probe.stop) for probe in self._probes)
        joined = replace(self._block(0, len(data)), store=Store(self.store.title, data=data))
        if cells := joined.read_plain(dict.fromkeys(names)):
            return cells.columns
        rows = [row for probe in self._probes for row in probe.rows()[0]]
        return self.layout.columns(rows, names)

    @cached_property
    def _probes(self) -> list[TextBlock]:
        length = self.stop - self.start
        reach = max(PROBE_BYTES, int(4 * self.row_bytes))
        starts = [self.start + max(length - reach, 0) * i // PROBES for i in range(PROBES + 1)]
        firsts = [self.start, *self._cuts(starts[1:])]
        lasts = self._cuts([start + reach for start in starts])
        return [self._block(*ends) for ends in zip(firsts, lasts)]

    def _cuts(self, near: Sequence[int]) -> list[int]:
        offsets = [min(offset, self.stop) for offset in near]
        cuts = row_boundaries(self.store, self.sep, self.start, offsets)
        return [min(cut, self.stop) for cut in cuts]

    def _block(self, start: int, stop: int) -> TextBlock:
        return TextBlock(self.store, self.encoding, self.sep, self.layout, start, stop)
