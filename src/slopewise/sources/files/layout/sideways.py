"""A table whose rows are the variables, as a textbook prints x above y."""

import re
from collections.abc import Sequence
from itertools import takewhile

from slopewise.errors import DataError
from slopewise.sources.files.formats.records import Row, filled, is_blank
from slopewise.sources.files.options import Settings
from slopewise.sources.files.spelling import MISSING, YEAR, is_number

SIDEWAYS_ROWS, LONGEST_NAME = 20, 200
FEWEST_ACROSS = 3  # two rows of fewer numbers are more likely two observations
_NAME_AND_VALUE = re.compile(r"(.*?[^\W\d].*?)(\s*[:=|]\s*|\s+)([^\s:=|]+)")
_YEAR = re.compile(YEAR)


def is_sideways(rows: Sequence[Row], settings: Settings) -> bool:
    """Whether each row is a variable, as in a textbook's table of x above y."""
    if settings.transpose is not None or settings.header:
        return bool(settings.transpose)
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


def transposed(rows: Sequence[Row], title: str) -> list[list[str]]:
    table = _table_rows(rows)
    if len(table) == 2 or len({len(cells) for _, cells in table}) > 1:
        table = [Row(line, _named(cells)) for line, cells in table]
    for line, cells in table:
        if len(cells) != len(table[0].cells):
            first = {"first": table[0].line, "expected": len(table[0].cells)}
            raise DataError("reader.uneven_rows", file=title, line=line, found=len(cells), **first)
    return [[cell.rstrip(":=| ") for cell in cells] for cells in zip(*(c for _, c in table))]
