"""Find the rows of names among a file's first rows, and make a name for each column."""

import re
from collections.abc import Sequence
from itertools import accumulate, zip_longest
from typing import NamedTuple

from slopewise.errors import DataError, Note
from slopewise.sources.files.formats.records import Row, are_apart, filled
from slopewise.sources.files.layout.shape import STUDIED_ROWS, Shape, is_period, is_value
from slopewise.sources.files.options import Settings, spelled

DETAIL_ROWS = 12
TICKERS = ("ticker", "symbol")  # these start a row that says whose prices each column holds
_UNIT = re.compile(
    r"[(\[].*[)\]]|[-–%$€£₩원명개일년세]|°?[CFK]|[kcmµμn]?(g|m|l|L|s|Pa|W|J|V|mol)[²³23]?(/\w+)?"
    r"|hr?|min|sec|days?|mo|years?|yrs?|deg[CFT]?|hPa|ft|ppm|USD|EUR|KRW|units?"
)


class Header(NamedTuple):
    names: list[str] | None
    first: int  # the index of its first row; those above are titles
    body: int  # the index of the first row of data
    notes: tuple[Note, ...] = ()


def find_header(rows: Sequence[Row], shape: Shape, settings: Settings, title: str) -> Header:
    """`rows` holds no blank row, and none of the comments that open the file."""
    cells = [row.cells for row in rows]
    top = _below_titles(cells, shape)
    if settings.header is not None and settings.header is not True:
        if not settings.header:
            return Header(None, top, top)
        for i, row in enumerate(rows):
            if row.line == settings.header:
                return _with_rows_below(cells, i, i, shape)
        option = spelled("header", settings.header)
        raise DataError("reader.no_header_there", line=settings.header, file=title, option=option)

    start = _start_of_data(rows[:STUDIED_ROWS], shape)
    named = [i for i in range(start) if _is_names(cells[i], shape)]
    if not named:
        is_named = not shape.valued or shape.words(cells[top]) or _counts_up(cells[top], shape)
        if is_named or settings.header:
            return _with_rows_below(cells, top, top, shape)
        return Header(None, top, top)
    stack = [named.pop()]
    while named and named[-1] == stack[0] - 1 and not are_apart(rows[named[-1]], rows[stack[0]]):
        stack.insert(0, named.pop())
    return _from_stack(cells, stack, shape)


def _from_stack(cells: list[list[str]], stack: list[int], shape: Shape) -> Header:
    """Of several rows of words, one that tells every column apart holds the names, or else all."""
    while len(stack) > 1 and (_is_units(cells[stack[-1]], shape) or _is_data(cells, stack, shape)):
        stack.pop()
    stack = [i for i in stack if len(cells[i]) >= shape.width] or stack
    held = {i: [(cells[i] + [""] * shape.width)[j] for j in shape.valued if j] for i in stack}
    own = [i for i in stack if cells[i][0].lower() not in TICKERS]
    distinct = [i for i in own if len({*held[i]} - {""}) == len(held[i])]
    above = stack[0] - 1
    if above >= 0 and filled(cells[above]) == 1 and not cells[above][0] and not distinct:
        stack.insert(0, above)
    if len(stack) > 1 and (not distinct or any(shape.periods(cells[i]) for i in stack)):
        header = _with_rows_below(cells, stack[-1], stack[-1], shape, [cells[i] for i in stack])
        return header._replace(first=stack[0], notes=(Note("reader.joined"), *header.notes))

    def wordiness(i: int) -> tuple[int, int]:
        """A title or a row of questions has more words than a row of names."""
        return sum(len(re.findall('[ "]', cell)) for cell in cells[i]), -i

    best = min(distinct or stack, key=wordiness)
    header = _with_rows_below(cells, best, stack[-1], shape)
    if best - 1 in stack:  # a name may stand in the upper of two merged cells
        upper = [*cells[best - 1], *[""] * len(cells[best])]
        return header._replace(names=[own or up for own, up in zip(header.names or (), upper)])
    return header


def _with_rows_below(
    cells: list[list[str]], at: int, last: int, shape: Shape, joined: Sequence[list[str]] = ()
) -> Header:
    """The names in row `at`, which rows up to `last` describe, as may rows of units after them."""
    names = _joined(joined) if joined else list(cells[at])
    notes = [Note("reader.descriptions", {"count": last - at})] * (last > at)
    has_blank_corner = at > 0 and not (cells[at - 1][0] or cells[at][0])
    is_stacked = joined or last > at or has_blank_corner or cells[at - 1][0].lower() in TICKERS
    body = last + 1
    if body + 1 < len(cells) and _is_units(cells[body], shape):
        notes.append(Note("reader.units"))
        body += 1
    elif is_stacked and body < len(cells) and filled(cells[body]) == 1:
        label = cells[body][0]
        if label and not is_value(label):  # pandas names the index apart
            names[0], body = label, body + 1
    return Header(names, at, body, tuple(notes))


def _joined(rows: Sequence[list[str]]) -> list[str]:
    """A blank in an upper row continues the name on its left, as under a merged cell."""
    *upper, lowest = rows
    spread = [list(accumulate(row, _own_or_left)) for row in upper]
    names = []
    for j, parts in enumerate(zip_longest(*spread, lowest, fillvalue="")):
        is_written = any(row[j] for row in rows if j < len(row))
        names.append(" ".join(dict.fromkeys(filter(None, parts))) if is_written else "")
    return names


def _own_or_left(left: str, own: str) -> str:
    return own or left


def _below_titles(cells: Sequence[list[str]], shape: Shape) -> int:
    for i, row in enumerate(cells):
        if not (filled(row) == 1 and row[0] and not is_value(row[0]) and shape.width > 1):
            return i
    return 0


def _start_of_data(rows: Sequence[Row], shape: Shape) -> int:
    """Where rows of data start to follow one another. Details above a table may look like some."""
    data_rows = (
        i
        for i, (_, cells) in enumerate(rows)
        if len(cells) >= shape.width - 1 and shape.values(cells) > len(shape.words(cells))
        if not _is_names(cells, shape) or _is_under_names(rows, i, shape)
    )
    if (first := next(data_rows, None)) is None:
        return 0
    reach = range(first + 1, min(len(rows) // 2, DETAIL_ROWS + 1))
    named = [i for i in reach if _is_names(rows[i].cells, shape)]
    data = [first, *data_rows] if named else []
    for i in named:
        apart = are_apart(rows[i - 1], rows[i])
        details = all(filled(cells) == 1 or not is_value(cells[0]) for _, cells in rows[:i])
        no_header = not any(_is_names(rows[k].cells, shape) for k in range(first))
        if details and (no_header or (apart and sum(k < i for k in data) < 3)):
            return next((k for k in data if k > i), first)
    return first


def _is_under_names(rows: Sequence[Row], i: int, shape: Shape) -> bool:
    """Whether each column already has its own name, so that years in this row are values."""
    if not i or are_apart(rows[i - 1], rows[i]) or not _is_names(rows[i - 1].cells, shape):
        return False
    above = [rows[i - 1].cells[j] for j in shape.valued if j < len(rows[i - 1].cells)]
    return len({*above} - {""}) == len(shape.valued)


def _is_names(cells: list[str], shape: Shape) -> bool:
    needed = [j for j in shape.valued if j or cells[0]]  # a column of row names has no name
    is_short = len(cells) == shape.width - 1  # and R leaves out even its field
    periods = shape.periods(cells) if len(cells) >= shape.width - 1 else 0
    return (
        shape.values(cells) == periods
        and 2 * (len(shape.words(cells)) + periods) > len(needed) - is_short - _gaps(cells, needed)
        and bool(periods or shape.words(cells))
        and (filled(cells) > 1 or shape.width == 1 or not cells[0])
    )


def _gaps(cells: list[str], fields: list[int]) -> int:
    """The blanks that a merged cell leaves, between or after two or more names."""
    held = [cells[j] for j in fields if j < len(cells)]
    return held.count("") if filled(held) > 1 else 0


def _is_data(rows: list[list[str]], stack: list[int], shape: Shape) -> bool:
    """Whether the words of the stack's last row are only stray text in the first row of data."""
    above, cells, *below = rows[stack[-2]], *rows[stack[-1] : STUDIED_ROWS]
    if cells[0] and (cells[0] == above[0] or cells[0].lower() in TICKERS):
        return False
    is_titled = len(above) < shape.width or any(" " in cell for cell in above)
    recurs = any(cell and cell == other for row in below for cell, other in zip(cells, row))
    is_plain = len({*above} - {""}) == len(above) and not shape.periods(above)
    is_stray = len(set(shape.words(cells))) < min(2, len(shape.valued)) and not shape.periods(cells)
    return is_plain and (recurs or (is_stray and not is_titled))


def _is_units(cells: list[str], shape: Shape) -> bool:
    written = [cell for cell in cells if cell]
    units = sum(bool(_UNIT.fullmatch(cell)) for cell in written)
    is_words = shape.words(cells) or set(written) == {"-"}
    return bool(is_words) and not shape.values(cells) and 2 * units > len(written)


def _counts_up(cells: list[str], shape: Shape) -> bool:
    """Whether a first row names the columns 0, 1, 2, as pandas does, above other numbers."""
    first = [cells[j] for j in shape.valued if j < len(cells) and cells[j]]
    below = [cell for j in shape.valued for cell in shape.columns[j]]
    is_count = len(first) > 1 and first == [str(j) for j in range(len(first))]
    return is_count and 2 * sum(cell.lstrip("-").isdecimal() for cell in below) < len(below)


def names_in_comment(cells: list[str], shape: Shape) -> list[str] | None:
    """NumPy and many instruments write the names as the last comment above the numbers."""
    names = cells[cells[0] == "#" :]
    is_prose = any(name.endswith((":", ",")) or is_value(name) for name in names)
    return names if len(names) == len(set(names)) == shape.width and not is_prose else None


def column_names(
    written: list[str] | None, body: list[list[str]], shape: Shape, quotes_text: bool
) -> tuple[list[str], tuple[str, ...], list[Note]]:
    """A name for each field ("" for one that is left out), that of any row names, and notes."""
    used = [any(row[j] for row in body if j < len(row)) for j in range(shape.width)]
    if written is None:
        count = sum(used)
        made = ["x", "y"] if count == 2 else [f"x{j + 1}" for j in range(count)]
        note = Note("reader.no_header", {"names": made[:2] + ["…"] * (count > 2)})
        return [made.pop(0) if is_used else "" for is_used in used], (), [note]

    first = [row[0] for row in body[:STUDIED_ROWS]]
    names = [" ".join(name.split()) if re.search("[\n\v]", name) else name for name in written]
    if all(re.fullmatch("'[^']+'", name) for name in names):
        names = [name.strip("'") for name in names]
    are_distinct = len(first) > 1 and len(set(first)) == len(first)
    counted = [int(cell) for cell in first if cell.isdecimal() and len(cell) < 10]
    counts_up = any(counted == list(range(start, start + len(first))) for start in (0, 1))
    are_numbers = are_distinct and (counts_up or (quotes_text and all(map(str.isdecimal, first))))
    are_words = are_distinct and (quotes_text or 0 not in shape.valued)
    if len(names) == shape.width - 1 and used[-1] and (are_numbers or are_words):
        names = ["", *names]  # as R's write.table leaves it
    while len(names) > shape.width and not names[-1]:
        names.pop()
    if not any(used[len(names) :]):  # or else the rows are too long, and will be refused
        names += [""] * (shape.width - len(names))
    are_periods = all(map(is_period, first))
    names_rows = are_distinct and not names[0] and len(names) > 2 and not are_periods
    if is_left_out := names_rows and are_numbers:
        used[0] = False
    names = [n or (f"column{j + 1}" if used[j:][:1] == [True] else "") for j, n in enumerate(names)]
    is_kept = names_rows and not is_left_out and (are_words or all(map(str.isdecimal, first)))
    return names, (names[0],) * is_kept, [Note("reader.row_numbers")] * is_left_out
