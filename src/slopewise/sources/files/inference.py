"""Choose a column's reading from its cells."""

import re
from itertools import filterfalse
from math import isnan
from unicodedata import normalize

import polars as pl

from slopewise.sources.files.dates import as_dates
from slopewise.sources.files.numbers import as_numbers
from slopewise.sources.files.options import Settings
from slopewise.sources.files.reading import (
    TRUTH,
    Reading,
    Text,
    Truths,
    shortened,
    without_missing,
    without_stated,
)
from slopewise.sources.files.source import Source
from slopewise.sources.files.spelling import is_number

PADDED_ID = r"^[ \t]*0[0-9]{4,}[ \t]*$"
PADDED = r"^[ \t]*0[0-9]+[ \t]*$"
WORDS_FOR_MISSING = ["NA", "N/A", "#N/A", "NaN", "null", "NULL", "n/a", "<NA>", ".", "-"]
STUDIED_CELLS, MANY_LEVELS = 500, 12
_MEASURE = re.compile(r"""[='"]*[-−]?[0-9][0-9.,/:]*(?: ?[^\W\d]{1,4}[²³]?|")?""")  # 160cm, 1/2


def present(cells: pl.Series, options: Settings) -> pl.Series:
    cells = without_stated(cells, options.na)
    return cells if _are_numbers(cells) else without_missing(cells).drop_nulls()


def _are_numbers(cells: pl.Series) -> bool:
    """Then none is missing, which a cast shows sooner than a search for each spelling."""
    numbers = cells.cast(pl.Float64, strict=False)
    return not (numbers.has_nulls() or isnan(numbers.sum()))


def infer(
    name: str, cells: pl.Series, source: Source, marks: frozenset[str], options: Settings
) -> Reading:
    """`marks` are the decimal marks that the other columns show."""
    if name in options.text:
        return Text()
    values = present(cells, options)
    if name in source.types and values.str.contains(r"^[0-9]+$").all():
        return Text()  # codes, in a format that could have stored them as numbers
    compact_dates = options.date_format and len(values) and as_dates(values, options)
    decimal = options.decimal or source.decimal
    reading = (
        compact_dates or as_numbers(values, decimal, marks, source.sep) or as_dates(values, options)
    )
    if reading:
        return reading
    if values.str.to_lowercase().is_in(list(TRUTH)).all():
        return Truths()
    return as_text(cells, options)


def as_text(cells: pl.Series, options: Settings) -> Text:
    cells = without_stated(cells, options.na)
    looks = cells.filter(cells.is_in(WORDS_FOR_MISSING))
    written = [cell.strip() for cell in cells.head(STUDIED_CELLS).drop_nulls().to_list()]
    levels = [normalize("NFC", level) for level in dict.fromkeys(written) if level]
    is_varied = len(levels) > min(MANY_LEVELS, len(written) / 2)
    are_measures = is_varied and all(map(_MEASURE.fullmatch, levels))
    odd = next(filterfalse(is_number, levels), "") if are_measures else ""
    return Text(looks[0] if len(looks) else "", _twins(levels), odd)


def _twins(levels: list[str]) -> tuple[str, ...]:
    """Two levels that differ only in letter case or width, in spaces, or by a full stop."""
    seen: dict[str, str] = {}
    for level in levels:
        bare = "".join(normalize("NFKC", level).casefold().split()).rstrip(".")
        if seen.setdefault(bare, level) != level:
            return shortened(seen[bare]), shortened(level)
    return ()


def is_padded(cells: pl.Series, pattern: str) -> bool:
    """Whether leading zeros mark these as codes, of which 007 and 7 would be two."""
    return cells.dtype == pl.String and cells.str.contains(pattern).any()
