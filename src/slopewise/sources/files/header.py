"""Find the names and the first row of data among a file's first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from slopewise.errors import DataError
from slopewise.sources.files.options import Settings, spelled
from slopewise.sources.files.records import Row
from slopewise.sources.files.spelling import MISSING, is_number

STUDIED_ROWS, DETAIL_ROWS = 100, 12
_VALUE = re.compile(r"(?i)\d{1,4}[-/.년] ?\d{1,2}[-/.월] ?\d{1,4}|(true|false)$")
_UNIT = re.compile(
    r"[(\[].*[)\]]|[-–%$€£₩원명개일년세]|°?[CFK]|[kcmµμn]?(g|m|l|L|s|Pa|W|J|V|mol)[²³23]?(/\w+)?"
    r"|h|min|sec|days?|years?|yrs?|ppm|USD|EUR|KRW|units?"
)
_RULE = re.compile(r"[-=_+:| ]*([-=_]{3}|:-|-:)[-=_+:| ]*|`{3}\w*")


class Shape(NamedTuple):
    """What the rows of data look like."""

    width: int
    numeric: tuple[int, ...]  # the columns of numbers, dates or truth values
    missing: frozenset[str]

    def values(self, cells: list[str]) -> int:
        return sum(is_value(cells[j]) for j in self.numeric if j < len(cells))

    def words(self, cells: list[str]) -> int:
        """How many cells hold text where a value belongs."""
        held = [cells[j] for j in self.numeric if j < len(cells)]
        return sum(cell not in self.missing and not is_value(cell) for cell in held)


class Header(NamedTuple):
    names: list[str] | None
    titles: int  # how many rows above it are left out
    body: int  # the index of the first row of data
    units: bool = False


def is_value(cell: str) -> bool:
    return is_number(cell) or bool(_VALUE.match(cell))


def is_blank(cells: Sequence[str]) -> bool:
    """Empty, or a rule or code fence drawn between rows."""
    joined = "".join(cells).strip()
    return not joined or (len(joined) > len(cells) and bool(_RULE.fullmatch(joined)))


def filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def shape_of(rows: Sequence[Row], options: Settings) -> Shape:
    """Judged on the later of the first rows, where titles do not reach."""
    rows = [row for row in rows[:STUDIED_ROWS] if not is_blank(row.cells)]
    several = [len(row.cells) for row in rows if filled(row.cells) > 1]
    widths = several if 4 * len(several) > len(rows) else [len(row.cells) for row in rows]
    counts = Counter(widths)
    width = max(counts, key=lambda each: (counts[each], each))
    even = [row.cells for row in rows if len(row.cells) == width]
    later = even[len(even) // 3 or len(even) > 1 :][-30:]
    missing = MISSING | set(options.na)
    numeric = []
    for j, column in enumerate(zip(*later)):
        present = [cell for cell in column if cell not in missing]
        if present and 2 * sum(map(is_value, present)) >= len(present):
            numeric.append(j)
    return Shape(width, tuple(numeric), missing)


def find_header(rows: Sequence[Row], shape: Shape, options: Settings, title: str) -> Header:
    """`rows` holds no blank row."""
    if options.header is not None and options.header is not True:
        return _stated(rows, int(options.header), shape, title)
    cells = [row.cells for row in rows[:STUDIED_ROWS]]
    top = _top(cells, shape)
    run = _first_run(rows[:STUDIED_ROWS], shape)
    labels = [i for i in range(run) if _is_labels(cells[i], shape)]
    if not labels:
        named = not shape.numeric or shape.words(cells[top]) or _counts_up(cells[top:], shape)
        if named or options.header:
            return _under(cells, top, shape)
        return Header(None, top, top)

    # Of several rows of words, the names are the fullest; a row of units does not count.
    stack = [labels.pop()]
    while labels and rows[labels[-1]].line == rows[stack[0]].line - 1:
        stack.insert(0, labels.pop())
    stack = [i for i in stack if i == stack[0] or not _is_units(cells[i], shape)]
    best = max(stack, key=lambda i: (len(cells[i]) == shape.width, len({*cells[i], ""}), i))
    header = _under(cells, best, shape)
    if best - 1 in stack and filled(cells[best - 1]) > 1:  # cells merged over two rows
        above = cells[best - 1] + [""] * len(cells[best])
        return header._replace(names=[name or upper for name, upper in zip(cells[best], above)])
    return header


def _stated(rows: Sequence[Row], line: int, shape: Shape, title: str) -> Header:
    if not line:
        top = _top([row.cells for row in rows[:STUDIED_ROWS]], shape)
        return Header(None, top, top)
    for i, row in enumerate(rows):
        if row.line == line:
            return _under([row.cells for row in rows[: i + 3]], i, shape)
    raise DataError(
        f"Line {line} of {title} is blank or too far down, so {spelled('header', line)} "
        "finds no names there. Count the lines from 1."
    )


def _under(cells: Sequence[list[str]], at: int, shape: Shape) -> Header:
    units = at + 2 < len(cells) and _is_units(cells[at + 1], shape)
    is_comment = cells[at][0] == "#" and len(cells[at]) == shape.width + 1  # as NumPy writes
    return Header(cells[at][is_comment:], at, at + 1 + units, units)


def _top(cells: Sequence[list[str]], shape: Shape) -> int:
    """The first row that is not a title."""
    for i, row in enumerate(cells):
        alone = filled(row) == 1 and row[0] and not is_value(row[0]) and shape.width > 1
        if not (alone or row[0].startswith("# ")):
            return i
    return 0


def _first_run(rows: Sequence[Row], shape: Shape) -> int:
    """Where rows of data start to follow one another. Details above a table may look like some."""
    data_rows = (
        i
        for i, (_, cells) in enumerate(rows)
        if len(cells) >= shape.width - 1 and shape.values(cells) > shape.words(cells)
    )
    if (first := next(data_rows, None)) is None:
        return 0
    reach = range(first, min(len(rows) // 2, DETAIL_ROWS + 1))
    named = [i for i in reach if _is_labels(rows[i].cells, shape)]
    data = [first, *data_rows] if named else []
    for i in named:
        apart = rows[i].line > rows[i - 1].line + 1
        details = all(filled(cells) == 1 or not is_value(cells[0]) for _, cells in rows[:i])
        no_header = not any(_is_labels(rows[k].cells, shape) for k in range(first))
        if details and (no_header or (apart and sum(k < i for k in data) < 3)):
            return next((k for k in data if k >= i), first)
    return first


def _is_labels(cells: list[str], shape: Shape) -> bool:
    if cells[0].startswith("# ") and len(cells) != shape.width:
        return False
    needed = [j for j in shape.numeric if j or cells[0]]  # an index column has no name
    return (
        not shape.values(cells)
        and 2 * shape.words(cells) > len(needed)
        and (filled(cells) > 1 or shape.width == 1 or not cells[0])
    )


def _is_units(cells: list[str], shape: Shape) -> bool:
    written = [cell for cell in cells if cell]
    units = sum(bool(_UNIT.fullmatch(cell)) for cell in written)
    is_words = shape.words(cells) or set(written) == {"-"}
    return bool(is_words) and not shape.values(cells) and 2 * units > len(written)


def _counts_up(cells: Sequence[list[str]], shape: Shape) -> bool:
    """Whether a first row of numbers names the columns: years, or 0, 1, 2 as pandas writes."""
    first, *rest = ([row[j] for j in shape.numeric if j < len(row) and row[j]] for row in cells)
    if len(first) < 2 or not rest or not all(c.isdecimal() and len(c) <= 4 for c in first):
        return False
    numbers, below = [int(cell) for cell in first], [cell for row in rest for cell in row]
    if numbers == list(range(len(numbers))):
        return 2 * sum(cell.lstrip("-").isdecimal() for cell in below) < len(below)
    years = sum(bool(re.fullmatch(r"(19|20)\d\d", cell)) for cell in below)
    is_rising = numbers == sorted(set(numbers)) and 1900 <= numbers[0] < numbers[-1] <= 2100
    return is_rising and 4 * years < len(below)
