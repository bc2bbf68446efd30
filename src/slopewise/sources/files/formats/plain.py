"""Parse a block of plain rows with polars, and prove that polars has not mended any of them.

polars pads a short row, and cuts a long one unless it reads every field. A block with such a row,
a stray quote, a comment or a blank row is left to the csv module, which knows the lines.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from math import isnan

import numpy as np
import polars as pl

from slopewise.sources.files.formats.records import CR, GAPS, LF, NO_SEPARATOR, SPACES, split_rows
from slopewise.sources.files.spelling import MISSING

QUOTE, HASH = b'"#'
GLIMPSE_BYTES, GLIMPSE_ROWS = 1 << 12, 20
CACHED_BYTES = 1 << 18
INT64_DIGITS = 18  # longer ids are read as text, and then kept exact
_WHOLE = re.compile(r"[-+]?[0-9]+")
_REAL = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?")
_COMMENT = re.compile(rb'(?m)^[ "]*# ')
_MAY_BE_BLANK = r"^[-=_+:|`\s]*$|^\s*`{3}"

Types = Mapping[int, type[pl.DataType]]


def parse_plain(
    data: bytes, sep: str, width: int, marks: Mapping[int, str | None]
) -> dict[int, pl.Series] | None:
    """At least the fields in `marks`, or None if some row needs a closer look."""
    sep = sep or NO_SEPARATOR
    if sep == SPACES:
        data = _single_spaced(data)
    if LF not in data and QUOTE not in data:
        data = data.replace(b"\r", b"\n")
    if not data or sep == GAPS or _has_stray_return(data) or _has_stray_quote(data, ord(sep)):
        return None
    if HASH in data and b"# " in data and _COMMENT.search(data):
        return None
    # With no short row, the right number of separators means that there is no long one either.
    last = width - 1
    if (columns := _parse(data, sep, width, sorted({*marks, last}), marks)) is None:
        return None
    may_be_short, lines = columns[last].has_nulls(), len(columns[last])
    if len(columns) < width:
        is_even = not may_be_short and not _surplus(data, sep, last, lines)
        if is_even and not _may_have_blank_row(columns.values()):
            return columns
        if (columns := _parse(data, sep, width, range(width), marks)) is None:
            return None
    if may_be_short and _surplus(data, sep, last, lines) != _quoted(sep, columns):
        return None
    return None if _may_have_blank_row(columns.values()) else columns


def _parse(
    data: bytes,
    sep: str,
    width: int,
    fields: Sequence[int],
    marks: Mapping[int, str | None],
) -> dict[int, pl.Series] | None:
    """As numbers where the first rows show plain ones, or if the rest belie that, as text."""
    mark = "," if "," in marks.values() and b"." not in data else "."  # polars would take either
    wants_numbers = any(each is not None for each in marks.values())
    numeric, gap = _glimpse(data, sep, marks, mark) if wants_numbers else ({}, "")
    attempts: list[tuple[Types, str]] = [(numeric, gap), (numeric, gap or "NA"), ({}, "")]
    for i, (types, missing) in enumerate(attempts):
        if (types, missing) in attempts[:i]:
            continue
        rows = pl.scan_csv(
            data,
            has_header=False,
            separator=sep,
            schema={str(field): types.get(field, pl.String) for field in range(width)},
            null_values={str(field): missing for field in types} if missing else None,
            decimal_comma=mark == ",",
        )
        if len(fields) < width:
            rows = rows.select(map(str, fields))
        try:
            frame = rows.collect(engine="in-memory")
        except (pl.exceptions.PolarsError, OSError):  # OSError: it took the text for a zip stream
            continue
        return {int(column.name): _without_nan(column) for column in frame}
    return None


def _glimpse(
    data: bytes, sep: str, marks: Mapping[int, str | None], mark: str
) -> tuple[Types, str]:
    """The fields that start with plain numbers, and a word that they use for a missing one."""
    text = data[: data.find(b"\n", GLIMPSE_BYTES) + 1 or None].decode(errors="replace")
    rows = [row.cells for row in islice(split_rows(text, sep), GLIMPSE_ROWS)]
    types: dict[int, type[pl.DataType]] = {}
    gaps: set[str] = set()
    for field, column in enumerate(zip(*rows)):
        if marks.get(field) is None:
            continue
        cells = set(column) - (MISSING - {"?"})  # whether that one is missing is judged later
        is_whole = all(map(_WHOLE.fullmatch, cells))
        if is_whole and all(len(cell) <= INT64_DIGITS for cell in cells):
            types[field] = pl.Int64
        elif marks[field] == mark and all(map(_REAL.fullmatch, cells)) and not is_whole:
            types[field] = pl.Float64
        if field in types:
            gaps |= MISSING.intersection(column)
    return types, max(gaps, default="")


def _without_nan(column: pl.Series) -> pl.Series:
    has_nan = column.dtype == pl.Float64 and isnan(column.sum())
    return column.fill_nan(None) if has_nan else column


def _may_have_blank_row(columns: Collection[pl.Series]) -> bool:
    """Whether in some row all these fields are empty, or part of a rule."""
    if any(column.dtype != pl.String and not column.has_nulls() for column in columns):
        return False
    blank = pl.Series([True])
    for column in sorted(columns, key=lambda column: column.dtype == pl.String):
        is_text = column.dtype == pl.String
        blank &= column.str.contains(_MAY_BE_BLANK).fill_null(True) if is_text else column.is_null()
        if not blank.any():
            return False
    return True


def _surplus(data: bytes, sep: str, each: int, rows: int) -> int:
    """How many more separators there are than so many for each row."""
    array = np.frombuffer(data, np.uint8)
    pieces = (array[at : at + CACHED_BYTES] for at in range(0, len(data), CACHED_BYTES))
    return sum(int(np.count_nonzero(piece == ord(sep))) for piece in pieces) - each * rows


def _quoted(sep: str, columns: Mapping[int, pl.Series]) -> int:
    """How many separators stand inside text."""
    texts = (column for column in columns.values() if column.dtype == pl.String)
    return sum(int(column.str.count_matches(sep, literal=True).sum()) for column in texts)


def _has_stray_return(data: bytes) -> bool:
    array = np.frombuffer(data, np.uint8)
    return CR in data and bool(((array[:-1] == CR) & (array[1:] != LF)).any())


def _has_stray_quote(data: bytes, sep: int) -> bool:
    """Whether a quote neither opens a field, nor closes one, nor is doubled."""
    if QUOTE not in data:
        return False
    array = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(array == QUOTE)
    outside = array.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
    return len(quotes) % 2 == 1 or bool(outside.tobytes().translate(None, b'%c\r\n"' % sep))


def _single_spaced(data: bytes) -> bytes:
    """With one space between fields and none around them, or nothing if that may alter a cell."""
    text = pl.Series([data.decode(errors="replace")])
    text = text.str.replace_all("[ \t\u00a0\u3000]{2,}|[\t\u00a0\u3000]", " ")
    tidy: bytes = text.str.replace_all("(?mR)^ | $", "").item().encode()
    is_safe = tidy == data or not (QUOTE in data or "\ufffd".encode() in tidy)
    return tidy if is_safe else b""
