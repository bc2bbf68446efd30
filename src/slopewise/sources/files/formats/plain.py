"""Parse a block of plain rows with polars, and prove that polars has not mended any of them.

polars pads a short row, and cuts a long one unless it reads every field. A block with such a row,
a stray quote, a comment or a blank row is left to the csv module, which knows the lines.
"""

import re
from collections.abc import Mapping
from functools import cached_property, reduce
from math import isnan
from operator import and_

import numpy as np
import polars as pl
from numpy.typing import NDArray

from slopewise.sources.files.formats import records
from slopewise.sources.files.formats.records import CR, GAPS, LF, NO_SEPARATOR, SPACES, searchable
from slopewise.sources.files.spelling import AS_WRITTEN, Plain

Bits = NDArray[np.uint64]  # one for each byte of a block, from the lowest bit of the first word

QUOTE, HASH = b'"#'
CACHED_BYTES = 1 << 19
HIDDEN_POINT = "\x01"
RULES = '-=_+:|`"'  # what a rule is drawn with, or a blank row in quotes
_COMMENT = re.compile(rb'(?m)^[ "]*# ')


def parse_plain(
    data: bytes, sep: str, width: int, forms: Mapping[int, Plain]
) -> dict[int, pl.Series] | None:
    """The fields in `forms`, or None if some row needs a closer look."""
    sep = sep or NO_SEPARATOR
    if sep == SPACES:
        data = _single_spaced(data)
    if LF not in data and QUOTE not in data:
        data = data.replace(b"\r", b"\n")
    if not data or sep == GAPS or (HASH in data and b"# " in data and _COMMENT.search(data)):
        return None
    marks = Punctuation(data, sep)
    if marks.has_stray() or not (columns := _parse(data, sep, width, forms)):
        return None
    last = columns.get(width - 1)
    none_long, none_short = len(columns) == width, last is not None and not last.has_nulls()
    if none_long != none_short:  # no fault can then make up for another, and one count will do
        if _count(marks.separators) != (width - 1) * len(next(iter(columns.values()))):
            return None
    elif not (none_long or marks.has_even_rows(width)):
        return None
    may_be_blank = _all_have_a_gap([own for own in columns.values() if own.dtype != pl.String])
    has_blank = may_be_blank and marks.first_blank_row(searchable(data), RULES + sep) is not None
    return None if has_blank else columns


def _all_have_a_gap(numbers: list[pl.Series]) -> bool:
    """Whether in some row all these fields are missing, as they are in a blank row."""
    if not all(column.has_nulls() for column in numbers):
        return False
    return not numbers or reduce(and_, map(pl.Series.is_null, numbers)).any()


def _parse(
    data: bytes, sep: str, width: int, forms: Mapping[int, Plain]
) -> dict[int, pl.Series] | None:
    """In their plain forms, or if some cell belies those, as written."""
    has_comma = any(form.mark == "," for form in forms.values())
    if has_comma and b"." in data:  # polars would take either mark, and so 1.200 for 1.2
        hidden = data.replace(b".", HIDDEN_POINT.encode())
        columns = ord(HIDDEN_POINT) not in data and _parse(hidden, sep, width, forms)
        if not columns:
            return _parse(data, sep, width, dict.fromkeys(forms, AS_WRITTEN))
        return {j: _with_points(column) for j, column in columns.items()}
    with_na = {j: f._replace(gap=f.gap or "NA" * (f.dtype != pl.String)) for j, f in forms.items()}
    for attempt in (forms, with_na, dict.fromkeys(forms, AS_WRITTEN)):
        rows = pl.scan_csv(
            data,
            has_header=False,
            separator=sep,
            schema={str(j): attempt.get(j, AS_WRITTEN).dtype for j in range(width)},
            null_values={str(j): form.gap for j, form in attempt.items() if form.gap} or None,
            decimal_comma=has_comma,
        )
        if len(forms) < width:
            rows = rows.select(map(str, forms))
        try:
            frame = rows.collect(engine="in-memory")
        except (pl.exceptions.PolarsError, OSError):  # OSError: it took the text for a zip stream
            continue
        return {int(column.name): _without_nan(column) for column in frame}
    return None


def _with_points(column: pl.Series) -> pl.Series:
    is_text = column.dtype == pl.String
    return column.str.replace_all(HIDDEN_POINT, ".", literal=True) if is_text else column


def _without_nan(column: pl.Series) -> pl.Series:
    has_nan = column.dtype == pl.Float64 and isnan(column.sum())
    return column.fill_nan(None) if has_nan else column


class Punctuation:
    """A block's quotes, separators and line ends as bits, so that 64 bytes are judged at once."""

    def __init__(self, data: bytes, sep: str) -> None:
        self.data, self.array = data, np.frombuffer(data, np.uint8)
        self.sep = ord(sep[:1] or NO_SEPARATOR)

    @cached_property
    def quotes(self) -> Bits:
        return self._where(QUOTE)

    def _where(self, byte: int) -> Bits:
        bits = np.zeros(len(self.data) // 64 + 1, "<u8")
        for at in range(0, len(self.data), CACHED_BYTES) if byte in self.data else ():
            packed = np.packbits(self.array[at : at + CACHED_BYTES] == byte, bitorder="little")
            bits.view(np.uint8)[at // 8 :][: len(packed)] = packed
        return bits

    @cached_property
    def quoted(self) -> Bits:
        """From each opening quote to the byte before the closing one: a running parity."""
        odd = self.quotes.copy()
        if QUOTE in self.data:
            for shift in (1, 2, 4, 8, 16, 32):
                odd ^= odd << shift
            odd[1:] ^= -np.bitwise_xor.accumulate(odd[:-1] >> 63)
        return odd

    @cached_property
    def separators(self) -> Bits:
        return self._where(self.sep) & ~self.quoted

    @cached_property
    def ends(self) -> Bits:
        """Of rows. The last one needs no line break."""
        ends = self._where(LF) & ~self.quoted
        ends[-1] |= np.uint64(self.data[-1] != LF) << len(self.data) % 64
        return ends

    def has_stray(self) -> bool:
        """Whether some return ends no row, or some quote is neither doubled nor around a field."""
        returns = self._where(CR)
        if CR in self.data and (_after(returns & ~self.quoted) & ~self.ends).any():
            return True
        if QUOTE not in self.data:
            return False
        bounds = self.ends | returns | self.separators | self.quotes
        opening = self.quotes & self.quoted
        stray = opening & ~_after(bounds, first=1) | _after(self.quotes ^ opening) & ~bounds
        return bool(stray.any() or self.quoted[-1] >> 63)

    def first_blank_row(self, text: pl.Series, fillers: str) -> int | None:
        """`text` is the block as `searchable`. A blank line in quotes only parts two paragraphs."""
        at = records.first_blank_line(text, fillers, "\n" if LF in self.data else "\r")
        if at is None or not (inner := self._where(LF) & self.quoted).any() or self.has_stray():
            return at
        unbroken = self.array.copy()
        unbroken[np.flatnonzero(np.unpackbits(inner.view(np.uint8), bitorder="little"))] = ord(" ")
        return records.first_blank_line(searchable(unbroken.tobytes()), fillers)

    def has_even_rows(self, width: int) -> bool:
        """Whether at the end of each row there have been `width` − 1 separators for every row."""
        separators, ends = self.separators, self.ends
        gained = np.bitwise_count(separators) - np.bitwise_count(ends) * np.int64(width - 1)
        surplus = np.cumsum(gained) - gained  # at the start of each word
        while len(at := np.flatnonzero(ends != 0)):  # each turn takes every word's first end
            separators, ends, surplus = separators[at], ends[at], surplus[at] - (width - 1)
            if (surplus + np.bitwise_count(separators & (ends - 1) & ~ends)).any():
                return False
            ends &= ends - 1
        return True


def _count(bits: Bits) -> int:
    return int(np.bitwise_count(bits).sum())


def _after(bits: Bits, first: int = 0) -> Bits:
    """The bytes that follow these, and the block's very first byte if `first` is 1."""
    after = bits << np.uint64(1)
    after[0] |= first
    after[1:] |= bits[:-1] >> 63
    return after


def _single_spaced(data: bytes) -> bytes:
    """With one space between fields and none around them, or nothing if that may alter a cell."""
    text = pl.Series([data.decode(errors="replace")])
    text = text.str.replace_all("[ \t\u00a0\u3000]{2,}|[\t\u00a0\u3000]", " ")
    tidy: bytes = text.str.replace_all("(?mR)^ | $", "").item().encode()
    is_safe = tidy == data or not (QUOTE in data or "\ufffd".encode() in tidy)
    return tidy if is_safe else b""
