"""Split text into rows of cells, and find where a file can be cut between rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

import polars as pl

from slopewise.sources.files.formats.store import Store
from slopewise.sources.files.spelling import is_number

LF, CR = b"\n\r"
SPACES, GAPS, WHOLE_LINE = " ", "  ", ""  # separators that are not one character
NO_SEPARATOR = "\x1f"  # stands for WHOLE_LINE where a parser needs a character
CANDIDATES = (",", "\t", ";", "|", SPACES, GAPS)
SNIFFED_ROWS, SNIFFED_CELLS = 60, 600
FLAWLESS = 2  # the score of even rows that hold only numbers
COMMENT = "# (?!of )"
WINDOW = 1 << 17  # no field is longer: the csv module refuses one that is
_GAP = re.compile(r"\s{2,}|\t")
_GAP_BEFORE_NAME = re.compile(r"\s++(?![(\[])")
_TO_CLOSING_QUOTE = re.compile(rb'(?:[^"]++|"")*+"')
_COMMENTS = re.compile(r"\A(?:\s*#[^\r\n]*)+")
_RULE = re.compile(r"[-=_+:| ]*([-=_]{3}|:-|-:)[-=_+:| ]*|`{3}\w*")
_DELIMITED = re.compile(r"[,;|\t]")


class Row(NamedTuple):
    line: int  # where it starts, from 1
    cells: list[str]


class BadQuote(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def split_rows(text: str, sep: str, strict: bool = False) -> Iterator[Row]:
    """Every row, blank ones too. Unless strict, the rows just end where the quotes go wrong."""
    if sep == GAPS:
        lines = enumerate(io.StringIO(text, newline=""), 1)
        yield from (Row(number, _GAP.split(line.strip())) for number, line in lines)
        return
    if sep == SPACES:
        text = re.sub(r"(?m) +(?=[\r\n]|\Z)", "", re.sub("[\t\u00a0\u3000]", " ", text))
    elif '" ' in text:
        text = re.sub(rf'" +(?=[\r\n{re.escape(sep)}]|\Z)', '"', text)
    file = io.StringIO(text, newline="")
    reader = csv.reader(file, delimiter=sep or NO_SEPARATOR, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        if strict:
            raise BadQuote(line) from None


def stripped(rows: Iterator[Row]) -> list[Row]:
    return [Row(line, [c if "\n" in c else c.strip() for c in cells]) for line, cells in rows]


def are_apart(above: Row, below: Row) -> bool:
    """Whether some line lies between two rows, of which the first may take several."""
    return below.line > above.line + 1 + "".join(above.cells).count("\n")


def is_blank(cells: Sequence[str]) -> bool:
    """Empty, or a rule or code fence drawn between rows."""
    joined = "".join(cells).strip()
    return not joined or (len(joined) > len(cells) and bool(_RULE.fullmatch(joined)))


def is_comment(cells: Sequence[str], width: int) -> bool:
    """A row of the table's own width may start with a value such as #1 or "# of rooms"."""
    first = cells[0].strip()
    return first[:1] == "#" and (len(cells) != width or bool(re.match(COMMENT, first)))


def filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def with_whole_names(rows: list[Row], text: str) -> list[Row]:
    """Rejoin names that spaces have split, where wider gaps or a unit's brackets show how."""
    at = next((i for i, row in enumerate(rows) if any(map(is_number, row.cells[1:]))), 0)
    above = [i for i in range(at) if rows[i].cells and rows[i].cells[0][:1] != "#"]
    if not above or len(rows[above[-1]].cells) <= len(rows[at].cells):
        return rows
    line = rows[above[-1]].line
    written = next(islice(io.StringIO(text, newline=""), line - 1, None)).strip()
    for gap in (_GAP, _GAP_BEFORE_NAME):
        if len(names := gap.split(written)) == len(rows[at].cells):
            return [Row(line, names) if row.line == line else row for row in rows]
    return rows


def sniff(text: str) -> str:
    """The separator that gives the most even rows and the cleanest cells."""
    text = _COMMENTS.sub("", text) or text
    found = [sep for sep in CANDIDATES if sep in text or (sep == SPACES and "\t" in text)]
    scores = {}
    for sep in [*found, WHOLE_LINE]:
        scores[sep] = _score(text, sep)
        if scores[sep] == FLAWLESS:
            break
    best = max(scores, key=scores.__getitem__)
    if scores[best] > 0:
        return best
    return WHOLE_LINE if text.strip(",;| \t\r\n") or not found else found[0]


def _score(text: str, sep: str) -> float:
    filled = (row.cells for row in split_rows(text, sep) if "".join(row.cells).strip())
    rows = list(islice(filled, SNIFFED_ROWS))
    widths = Counter(len(row) for row in rows if len(row) > 1 or sep == WHOLE_LINE)
    if not widths:
        return 0
    width = widths.most_common(1)[0][0]
    even = [row for row in rows if len(row) >= width and not "".join(row[width:]).strip()]
    later = even[len(even) // 3 or len(even) > 1 :]
    cells = [cell for row in later for each in row if (cell := each.strip())][:SNIFFED_CELLS]
    words = [cell for cell in cells if not is_number(cell)]
    numeric = 1 - len(words) / len(cells)
    unsplit = sum(bool(_DELIMITED.search(word)) for word in words) / len(cells)
    if sep == WHOLE_LINE:
        # "3,9" is two numbers, unless the first line is a single name and all the rest fit.
        above = list(takewhile(lambda row: not is_number(row[0].strip()), rows))
        is_named = above and not _DELIMITED.search(above[-1][0])
        return numeric * (1.99 if is_named else 1) - unsplit
    if sep in (SPACES, GAPS) and not numeric:
        return 0
    if not any(map(is_number, even[0])):  # unsplit lines above a header are titles
        rows = rows[next(i for i, row in enumerate(rows) if len(row) > 1) :]
    return len(even) / len(rows) + numeric - unsplit


def searchable(data: bytes) -> pl.Series:
    """Text for polars to search. Its start comes again after a line break, like any other line."""
    return pl.Series([data, b"\n" + data[:256].decode(errors="ignore").encode()]).cast(pl.String)


def characters(any_of: str) -> str:
    """A pattern for one of them."""
    return "[{}]".format("".join(rf"\x{ord(c):02x}" for c in any_of))


def first_blank_line(text: pl.Series, fillers: str, end: str = "\n") -> int | None:
    """If some line holds only these characters and spaces, an offset that is not past the first."""
    filler = characters(fillers + " \t\r")
    return text.str.find(f"[\n{end}](?:{filler}*{end}|{filler}+$)").drop_nulls().last()  # type: ignore[return-value]


def line_offset(data: bytes, line: int) -> int:
    return sum(map(len, data.splitlines(True)[: line - 1]))


def row_boundaries(store: Store, sep: str, start: int, near: Sequence[int]) -> list[int]:
    """For each offset, in order, the start of the next row. `start` is known to begin a row."""
    bounds = re.escape(sep[:1].encode()) + rb"\r\n"
    rest_of_row = re.compile(
        rb'(?:(?<![^%s]) *+"(?:[^"]++|"")*+"|[^\r\n])*+(?:\r\n?|\n|\Z)' % bounds
    )
    boundaries = [start]
    for offset in near:
        first, reach = max(boundaries[-1], offset - WINDOW), WINDOW
        while first <= offset:
            data = store.read(first, offset + reach)
            at = _outside_quotes(data, offset - first, bounds)
            if at is None:  # only counting can tell
                at = len(data) - len(data.lstrip(b'"'))
                count = sum(part.count(b'"') for part in store.pieces(boundaries[-1], first + at))
                closing = _TO_CLOSING_QUOTE.match(data, at) if count % 2 else None
                at = closing.end() if closing else at
            while (row := rest_of_row.match(data, at)) and row.end() > at:
                at = row.end()
                if first + at > offset:
                    break
            if at < len(data) or offset + reach >= store.size:
                first += at
                break
            reach *= 4
        boundaries.append(first)
    return boundaries[1:]


def _outside_quotes(data: bytes, offset: int, bounds: bytes) -> int | None:
    """A place at or before the offset that is plainly in no quoted field."""
    if data.find(b'"', 0, offset) < 0:
        return offset
    # An odd run of quotes after an ordinary character closes a field, or stands in a bare one.
    closed = re.compile(rb'(?s).*[^%s" ]"(?:"")*+(?=[^"])' % bounds).match(data, 0, offset)
    return closed.end() if closed else None
