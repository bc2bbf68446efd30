"""What the rows of data look like, and so which rows are something else."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from slopewise.sources.files.formats.records import Row, filled, is_blank
from slopewise.sources.files.spelling import (
    CENSORED,
    MISSING,
    YEAR,
    is_number,
    may_be_lists,
    readings_of,
)

STUDIED_ROWS, TITLE_ROWS, FEWEST_ROWS = 100, 6, 3
PERIOD = re.compile(rf"{YEAR}(?:[-./]?[01]?[0-9](?:[-./]?[0-3]?[0-9])?|[-. ]?[QM]?[0-9/]{{1,3}})?")
_VALUE = re.compile(
    r"(?i)\d{1,4}[-/.년] ?\d{1,2}[-/.월] ?\d{1,4}|(true|false|\d+:\d\d[:\d]*)$"
    r"|(\d{1,2}[- ])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[- ](\d\d?, )?\d\d+$"
    rf"|{YEAR}([-/][01]\d|[- ]?[QM]\d\d?|년 ?\d\d?월)$"
)
_CENSORED = re.compile(CENSORED)


def is_value(cell: str) -> bool:
    """A number, a date or a truth value."""
    return is_number(cell) or bool(_VALUE.match(cell))


def is_period(cell: str) -> bool:
    """A year, a month or a day, which may as well name a column as stand in one."""
    return bool(PERIOD.fullmatch(cell) or (_VALUE.match(cell) and cell[-1] not in "eE"))


class Shape(NamedTuple):
    width: int
    valued: tuple[int, ...]  # the fields that hold values, rather than text
    missing: frozenset[str]
    columns: Sequence[Sequence[str]]  # some cells of each field, from rows that are surely data

    def values(self, cells: list[str]) -> int:
        return sum(is_value(cells[j]) for j in self.valued if j < len(cells))

    def words(self, cells: list[str]) -> list[str]:
        """The text that stands where a value belongs, and is no placeholder for one."""
        held = ((j, cells[j]) for j in self.valued if j < len(cells))
        return [
            cell
            for j, cell in held
            if cell not in self.missing and not is_value(cell) and not _CENSORED.match(cell)
            if self.columns[j].count(cell) < 2
        ]

    def periods(self, cells: list[str]) -> int:
        """How many cells name their column by a year or a month, as none of its values would."""
        held = [j for j in self.valued if j < len(cells) and is_period(cells[j])]
        below = [cell for j in held for cell in self.columns[j] if cell not in self.missing]
        share = sum(map(is_period, below)) / max(len(below), 1)
        if len(held) == 1:
            return int(not share and any(c and not is_value(c) for c in cells))
        years = [cells[j] for j in held]
        is_ordered = years in (sorted(years), sorted(years, reverse=True))
        return len(held) if share < 1 / 4 and (is_ordered or not share) else 0


def shape_of(rows: Sequence[Row], missing: frozenset[str]) -> Shape:
    """Judged on the later of the first rows, where titles do not reach."""
    rows = rows[:STUDIED_ROWS]
    several = [len(row.cells) for row in rows if filled(row.cells) > 1]
    widths = several if 4 * len(several) > len(rows) else [len(row.cells) for row in rows]
    counts = Counter(widths)
    width = max(counts, key=lambda each: (counts[each], each))
    even = [row.cells for row in rows if len(row.cells) == width]
    columns = list(zip(*even[len(even) // 3 or len(even) > 1 :][-30:]))
    valued = []
    for j, column in enumerate(columns):
        present = [c for c in column if c not in missing and not _CENSORED.match(c)]
        if 2 * sum(map(is_value, present)) >= len(present) and any(column):
            valued.append(j)
    return Shape(width, tuple(valued), missing, columns)


def decimal_marks(cells: Sequence[str]) -> set[str]:
    """The marks that a column of numbers shows, by a value that the other mark cannot read."""
    present = [cell for cell in cells if cell not in MISSING]
    readings = list(map(readings_of, present))
    if 4 * readings.count({}) > len(readings) or may_be_lists(present):
        return set()
    return {mark for each in readings if len(each) == 1 for mark in each}


def second_table(rows: Sequence[Row], is_under_way: bool) -> int | None:
    """The blank row after which another table starts: perhaps titles, then names, then values."""
    seen = FEWEST_ROWS if is_under_way else 0
    for i, (_, cells) in enumerate(rows):
        if not is_blank(cells):
            seen += seen < FEWEST_ROWS and sum(map(is_value, cells)) > 1
        elif seen == FEWEST_ROWS and not any(cells):
            below = [row.cells for row in rows[i + 1 : i + 1 + TITLE_ROWS] if any(row.cells)]
            wide = [cells for cells in below if filled(cells) > 1]
            if len(wide) > 1 and _are_names(wide[0], wide[1:], is_titled=wide[0] != below[0]):
                return i
    return None


def _are_names(cells: list[str], below: list[list[str]], is_titled: bool) -> bool:
    """Whether a row has words, or a run of years, above the numbers of two or more columns."""
    values = list(filter(is_value, cells))
    if not all(map(is_period, values)) or any(map(_is_sentence, cells)):
        return False
    years = [int(cell) for cell in values if cell.isdecimal() and len(cell) == 4]
    if years and not is_titled and len({abs(b - a) for a, b in pairwise(years)} - {1, 5, 10}):
        return False
    for row in below:
        above = [name for name, cell in zip(cells, row) if is_number(cell) and not is_period(cell)]
        names = {name for name in above if name not in MISSING and not _CENSORED.match(name)}
        if len(names) >= min(2, len(row) - 1) and (is_titled or len(years) != 1):
            return True
    return False


def _is_sentence(cell: str) -> bool:
    return len(cell) > 80 or cell.startswith("#")
