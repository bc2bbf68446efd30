"""One quick look at every byte, which says where the rows need a closer one."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from slopewise.sources.files.formats.encoding import decode
from slopewise.sources.files.formats.plain import CACHED_BYTES
from slopewise.sources.files.formats.records import COMMENT, CR, LF, line_offset
from slopewise.sources.files.formats.text import TextBlock
from slopewise.sources.files.layout.labels import TELLING_ASCII, TELLING_OTHER
from slopewise.sources.files.layout.shape import second_table

LOOK_AHEAD = 1 << 13  # for the names of a table that starts in the next block
_COMMENT = re.compile(f"(?m)^{COMMENT}".encode())


class Signs(NamedTuple):
    """What a block holds beside rows of data. Places are bytes of the file."""

    has_word: bool = False  # that might label a total
    comment: int | None = None
    second_table: int | None = None
    foreign: bytes = b""  # lines that the sheet's encoding cannot read


def signs_in(block: TextBlock) -> Signs:
    sheet, second = block.sheet, None
    data = sheet.store.read(block.start, block.stop)
    array = np.frombuffer(data, np.uint8)
    pieces = [array[at : at + CACHED_BYTES + 2] for at in range(0, len(data), CACHED_BYTES)]
    following = sheet.store.read(block.stop, block.stop + LOOK_AHEAD)
    if not any(map(_has_letters, [*pieces, np.frombuffer(following + b"\n", np.uint8)])):
        return Signs()
    is_ascii = array.max() < 128
    is_utf8 = is_ascii or sheet.encoding == "utf-8"
    written = data if is_utf8 else decode(data, sheet.encoding, sheet.store.title).encode()
    try:
        text = pl.Series([written, b""]).cast(pl.String)  # polars would copy a Series of one
    except pl.exceptions.PolarsError:
        return Signs(foreign=b"".join(s for s in data.splitlines(True) if not s.isascii()))
    patterns = [TELLING_ASCII] if is_ascii else [TELLING_ASCII, TELLING_OTHER]
    has_word = any(text.str.contains(pattern).any() for pattern in patterns)
    end, fillers = LF if LF in data else CR, f"\r\n {sheet.sep}".encode()
    pieces.append(np.frombuffer(bytes([end]) + data[:2], np.uint8))
    if any(_may_have_blank_line(piece, end, fillers) for piece in pieces):
        (stop,) = sheet.cuts(block.start, sheet.stop, [block.stop + LOOK_AHEAD])
        rows = sheet.rows(block.start, stop)
        if (at := second_table(rows, is_under_way=True)) is not None:
            second = block.start + line_offset(sheet.store.read(block.start, stop), rows[at].line)
    comment = _COMMENT.search(data) if b"#" in data else None
    return Signs(has_word, comment and block.start + comment.start(), second)


def _has_letters(piece: NDArray[np.uint8]) -> bool:
    """Other than the e of an exponent."""
    return bool(piece.max() > ord(";") and ((piece > ord(";")) & (piece != ord("e"))).any())


def _may_have_blank_line(piece: NDArray[np.uint8], end: int, fillers: bytes) -> bool:
    """Whether some line is empty, or starts with two bytes that are no part of a value."""
    first = piece[1:]
    if not len(first) or np.maximum(piece[:-1], first).min() > max(fillers):
        return False
    starts = (piece[:-1] == end) & ((first <= ord(" ")) | (first == fillers[-1]))
    if not starts.any():
        return False
    at = np.flatnonzero(starts)
    return bool(((first[at] == end) | np.isin(first.take(at + 1, mode="clip"), [*fillers])).any())
