"""One quick look at every byte, which says where the rows need a closer one."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from slopewise.sources.files.formats.encoding import decode
from slopewise.sources.files.formats.plain import CACHED_BYTES, CR, LF
from slopewise.sources.files.formats.records import line_offset
from slopewise.sources.files.formats.text import TextBlock
from slopewise.sources.files.layout.labels import TELLING, TELLING_LETTERS
from slopewise.sources.files.layout.shape import second_table

LOOK_AHEAD = 1 << 13  # for the names of a table that starts in the next block
_COMMENT = re.compile(rb"(?m)^# ")


class Signs(NamedTuple):
    """What a block holds beside rows of data. Places are bytes of the file."""

    has_word: bool = False  # that might label a total
    comment: int | None = None
    second_table: int | None = None
    foreign: bytes = b""  # lines that the sheet's encoding cannot read


def signs_in(block: TextBlock) -> Signs:
    sheet, has_word, second = block.sheet, False, None
    data = sheet.store.read(block.start, block.stop)
    if not (is_ascii := data.isascii()) or any(letter in data for letter in TELLING_LETTERS):
        is_utf8 = is_ascii or sheet.encoding == "utf-8"
        written = data if is_utf8 else decode(data, sheet.encoding, sheet.store.title).encode()
        try:
            has_word = pl.Series([written]).cast(pl.String).str.contains(TELLING).item()
        except pl.exceptions.PolarsError:
            return Signs(foreign=b"".join(s for s in data.splitlines(True) if not s.isascii()))
    if _may_have_blank_line(data, sheet.sep):
        (stop,) = sheet.cuts(block.start, sheet.stop, [block.stop + LOOK_AHEAD])
        rows = sheet.rows(block.start, stop)
        if (at := second_table(rows, is_under_way=True)) is not None:
            second = block.start + line_offset(sheet.store.read(block.start, stop), rows[at].line)
    comment = _COMMENT.search(data) if b"#" in data else None
    return Signs(has_word, comment and block.start + comment.start(), second)


def _may_have_blank_line(data: bytes, sep: str) -> bool:
    """Whether some line starts with two bytes that are no part of a value, or is empty."""
    array, end = np.frombuffer(data, np.uint8), LF if LF in data else CR
    pieces = (array[at : at + CACHED_BYTES] for at in range(0, len(data), CACHED_BYTES))
    ends = [np.flatnonzero(piece == end) + i * CACHED_BYTES for i, piece in enumerate(pieces)]
    starts = np.concatenate([[0], *ends]) + 1
    starts[0] = 0
    starts = starts[starts < len(data)]
    is_filler = np.isin(np.arange(256), [CR, LF, *f" {sep}".encode()])
    starts = starts[is_filler[array[starts]]]
    return bool((is_filler[array.take(starts + 1, mode="clip")] | (array[starts] == end)).any())
