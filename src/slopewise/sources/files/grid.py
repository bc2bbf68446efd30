"""A table that is held as rows of cells: a workbook's sheet, or text that had to be transposed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import polars as pl

from slopewise.errors import DataError, Note
from slopewise.sources.files.header import filled, is_blank
from slopewise.sources.files.layout import Layout, survey
from slopewise.sources.files.options import Settings
from slopewise.sources.files.records import Row
from slopewise.sources.files.source import Block, Cells, Request, Source
from slopewise.sources.files.spelling import MISSING, is_number
from slopewise.sources.files.store import Store
from slopewise.sources.files.totals import are_sums, columns_of

BLOCK_ROWS = 1 << 16
SURVEYED_ROWS = 2000
SIDEWAYS_ROWS, LONGEST_NAME = 20, 200
FEWEST_ACROSS = 3  # two rows of fewer numbers are more likely two observations
_NAME_AND_VALUE = re.compile(r"(.*?[^\W\d].*?)(\s*[:=|]\s*|\s+)([^\s:=|]+)")
_YEAR = re.compile(r"(19|20)\d\d")


class GridSource(Source):
    def __init__(
        self,
        store: Store,
        rows: list[Row],
        options: Settings,
        notes: Sequence[Note],
        unit: str = "line",
    ) -> None:
        if is_sideways(rows, options):
            notes = [*notes, Note("reader.transposed")]
            rows, unit = _transposed(rows, store.title), "column"
            options = replace(options, header=options.header and True)
        tail = rows[-SURVEYED_ROWS:] if len(rows) > 2 * SURVEYED_ROWS else None
        found = survey(rows[:SURVEYED_ROWS] if tail else rows, tail, options, store.title)
        first, last = found.first or rows[-1].line + 1, found.last or rows[-1].line + 1
        self.store, self.names, self.marks = store, found.names, found.marks
        self.layout, self.place = found.layout, f"{unit} {{}} of "
        self.rows, remarks = self.layout.body(
            (row for row in rows if first <= row.line < last),
            lambda line: self.place.format(line) + store.title,
        )
        self.notes = (*notes, *found.notes, *remarks)
        if found.unlabelled and are_sums(found.unlabelled.cells, columns_of(self.rows)):
            self.rows, self.notes = self.rows[:-1], (*self.notes, Note("reader.sum_row"))

    def blocks(self, columns: int, max_rows: int | None) -> list[Block]:
        return [
            GridBlock(
                self.rows[start : start + BLOCK_ROWS], self.layout, self.place, self.store.title
            )
            for start in range(0, len(self.rows), BLOCK_ROWS)
        ]

    def sample(self, names: Sequence[str]) -> dict[str, pl.Series]:
        return self.layout.columns(self.rows, names)


@dataclass(frozen=True)
class GridBlock(Block):
    rows: list[Row]
    layout: Layout
    place: str
    title: str

    def read(self, request: Request) -> Cells:
        return Cells(self.layout.columns(self.rows, request), len(self.rows))

    def locate(self, row: int) -> str:
        return self.place.format(self.rows[row].line) + self.title


def is_sideways(rows: Sequence[Row], options: Settings) -> bool:
    """Whether each row is a variable, as in a textbook's table of x above y."""
    if options.transpose is not None or options.header:
        return bool(options.transpose)
    table = _table_rows(rows[:SIDEWAYS_ROWS])
    return (
        len(rows) < SIDEWAYS_ROWS
        and (len(table) == 2 or _is_numbered(table))
        and all(
            sum(map(is_number, cells)) >= max(FEWEST_ACROSS, 3 * _stray(_named(cells)[1:]))
            for _, cells in table
        )
    )


def _is_numbered(table: list[Row]) -> bool:
    """Whether the first of a few named rows counts the observations: 1, 2, 3 and so on."""
    if len(table) < 3 or any(is_number(cells[0]) for _, cells in table):
        return False
    counted = _named(table[0].cells)[1:]
    return len(counted) > len(table) and counted == [str(i + 1) for i in range(len(counted))]


def _stray(cells: list[str]) -> int:
    return sum(cell not in MISSING and not is_number(cell) for cell in cells)


def _table_rows(rows: Sequence[Row]) -> list[Row]:
    """The rows without the titles and footnotes around them."""
    table = [row for row in rows if not is_blank(row.cells) and filled(row.cells) > 1]
    widths = {len(cells) for _, cells in table if sum(map(is_number, cells)) > 1}
    table = [row for row in table if len(row.cells) in widths] if widths else table
    while table and all(cells[:1] == [""] for _, cells in table):  # blank columns on the left
        table = [Row(line, cells[1:]) for line, cells in table]
    return table


def names_apart(rows: list[Row], is_typed: bool) -> list[Row]:
    """Part a name from its first value, as in "x = 1, 2, 3", or if `is_typed`, "x 1, 2, 3".

    In "Test 1" over "Test 2", and in "Sales 2020", the number belongs to the name.
    """
    table, parted = _table_rows(rows), {}
    for line, (first, *rest) in table:
        if found := _NAME_AND_VALUE.fullmatch(first[:LONGEST_NAME]):
            name, sign, value = found.groups()
            in_name = _YEAR.fullmatch(value) and not _YEAR.fullmatch(rest[0])
            is_apart = sign.strip() or (is_typed and not in_name)
            if is_apart and (is_number(value) or value in MISSING):
                parted[name] = Row(line, [name, value, *rest])
    if table and len(parted) == len(table):
        return list(parted.values())
    return rows


def _named(cells: list[str]) -> list[str]:
    """Join the words of a row's name, which splitting at spaces has set apart."""
    words = list(takewhile(lambda cell: cell not in MISSING and not is_number(cell), cells))
    several = 1 < len(words) < len(cells)
    return [" ".join(words), *cells[len(words) :]] if several else cells


def _transposed(rows: Sequence[Row], title: str) -> list[Row]:
    table = _table_rows(rows)
    if len(table) == 2 or len({len(cells) for _, cells in table}) > 1:
        table = [Row(line, _named(cells)) for line, cells in table]
    for line, cells in table:
        if len(cells) != len(table[0].cells):
            raise DataError(
                f"The rows of {title} are ragged: line {table[0].line} has {len(table[0].cells)} "
                f"fields and line {line} has {len(cells)}. Give each variable as many values."
            )
    columns = zip(*(cells for _, cells in table))
    return [Row(j, [cell.rstrip(":=| ") for cell in cells]) for j, cells in enumerate(columns, 1)]
