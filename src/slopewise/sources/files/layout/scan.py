"""One quick look at every byte of a text file, which says where the rows need a closer one."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from slopewise.sources.files.formats.plain import CACHED_BYTES, Punctuation
from slopewise.sources.files.formats.records import COMMENT, line_offset, searchable
from slopewise.sources.files.formats.text import TextBlock
from slopewise.sources.files.layout.labels import has_telling_word
from slopewise.sources.files.layout.shape import second_table

LOOK_AHEAD = 1 << 13  # for the names of a table that starts in the next block
_COMMENT = re.compile(f"(?m)^{COMMENT}".encode())


class Signs(NamedTuple):
    """What a block holds beside rows of data. Places are bytes of the file."""

    has_word: bool = False  # that might label a total
    has_quoted_na: bool = False
    comment: int | None = None
    second_table: int | None = None
    foreign: bytes = b""  # lines that are not UTF-8


def signs_in(block: TextBlock) -> Signs:
    grid, second = block.grid, None
    data = grid.store.read(block.start, block.stop)
    if not (
        _has_letters(data) or _has_letters(grid.store.read(block.stop, block.stop + LOOK_AHEAD))
    ):
        return Signs()
    try:
        text = searchable(data)
    except pl.exceptions.PolarsError:
        return Signs(foreign=data)
    if (blank := Punctuation(data, grid.sep).first_blank_row(text, grid.sep)) is not None:
        start, stop = grid.cuts(block.start, [block.start + blank - 1, block.stop + LOOK_AHEAD])
        rows = grid.rows(start, stop)
        if (at := second_table(rows, is_under_way=True)) is not None:
            second = start + line_offset(grid.store.read(start, stop), rows[at].line)
    comment = b"#" in data and text.str.contains("\n# ").any() and _COMMENT.search(data)
    return Signs(
        has_word=has_telling_word(
            text, grid.sep, is_ascii=np.frombuffer(data, np.uint8).max() < 128
        ),
        has_quoted_na=b'"' in data and text.str.contains('"NA"').any(),
        comment=block.start + comment.start() if comment else None,
        second_table=second,
    )


def _has_letters(data: bytes) -> bool:
    """Other than the e of an exponent. Every sign takes one."""
    array = np.frombuffer(data, np.uint8)
    pieces = (array[at : at + CACHED_BYTES] for at in range(0, len(data), CACHED_BYTES))
    high = (piece for piece in pieces if piece.max() >= ord("A"))
    return any(np.count_nonzero(p >= ord("A")) > np.count_nonzero(p == ord("e")) for p in high)
