"""Choose a column's reading from its cells."""

import re
from contextlib import suppress
from dataclasses import replace

import polars as pl

from slopewise.sources.files.layout.shape import is_value
from slopewise.sources.files.spelling import COMPACT_DATE, DATE_NAME
from slopewise.sources.files.values import dates
from slopewise.sources.files.values.calendar import SERIAL
from slopewise.sources.files.values.dates import PERIODS, Dates, Times
from slopewise.sources.files.values.numbers import as_numbers, as_plain_numbers
from slopewise.sources.files.values.reading import (
    TRUTH,
    Clues,
    Misfit,
    Reading,
    Truths,
    present,
    values_of,
    without_stated,
)
from slopewise.sources.files.values.text import TextLevels, as_text

FIRM_CELLS = 50
INT64_DIGITS = 18
PADDED = r"^[ \t]*0[0-9]+[ \t]*$"  # leading zeros mark codes, of which 007 and 7 would be two
_DAY_NAME = re.compile(r"(?i:(?:^|[ _])date(?:$|[ _])|^day$)|Date$|날짜|일자$")


def infer(cells: pl.Series, clues: Clues) -> Reading:
    name, settings = clues.name, clues.settings
    fitted = settings.fitted.get(name)
    kind = "number" if name in settings.numbers else fitted and fitted.kind
    if name in settings.text:
        return TextLevels(is_final=True, missing=frozenset([""]))
    if fitted and kind == "text":
        return TextLevels(is_final=True, known=fitted.levels)
    reading = _as_values(cells, kind, clues)
    if reading and clues.is_label:
        reading = _as_identifiers(reading, cells, kind, settings.na)
    if not reading:
        reading = as_text(without_stated(cells, settings.na), present(cells, settings.na), clues)
    return replace(reading, is_final=clues.is_whole)


def is_firm(reading: Reading, cells: pl.Series, na: tuple[str, ...], is_label: bool) -> bool:
    """Whether other rows could do no more than break a sample's reading, or settle a doubt that it
    leaves. Otherwise one odd cell might change what these very cells mean."""
    if reading.is_final:
        return True
    if isinstance(reading, Truths) or (is_label and reading.kind != "text"):
        return False
    if reading.plain.dtype.is_numeric() and not reading.plain.gap:
        return cells.count() >= FIRM_CELLS
    values = present(cells, na)
    if len(values) < FIRM_CELLS:
        return False
    if reading.kind == "date" and values.cast(pl.Float64, strict=False).count():
        return False  # 202401 is a month only as long as all its fellows are
    try:
        values_of(cells, reading, na)
    except Misfit:
        return False
    some = values.gather_every(len(values) // FIRM_CELLS)
    return reading.kind != "text" or 4 * sum(map(is_value, some)) < len(some)


def _as_values(cells: pl.Series, kind: str | None, clues: Clues) -> Reading | None:
    """`kind` is what the user or a fitted model expects."""
    is_named = kind == "date" or (not clues.is_label and DATE_NAME.search(clues.name))
    if not (is_named or clues.settings.date_format) and (found := as_plain_numbers(cells, clues)):
        return found
    values = present(cells, clues.settings.na)
    if kind != "number" and len(values):
        are_days = kind == "date" or (is_named and _DAY_NAME.search(clues.name))
        are_digits = is_named and (
            _are_compact(values) or (are_days and values.str.contains(SERIAL).all())
        )
        if (are_digits or dates.by_stated_pattern(values, clues)) and (
            days := dates.as_dates(values, clues)
        ):
            return days
    if clues.is_typed and not kind and values.str.contains(r"^[0-9]+$").all():
        return None
    if values.str.to_lowercase().is_in(TRUTH).all() and len(values):
        return Truths()
    return (
        as_numbers(cells, values, clues) or dates.as_dates(values, clues) or dates.as_times(values)
    )


def _as_identifiers(
    reading: Reading, cells: pl.Series, kind: str | None, na: tuple[str, ...]
) -> Reading | None:
    """Identifiers are numbers or dates only if every one of them is. Such as 2024-01 and 9:30 name
    their levels as they are written."""
    is_padded = reading.kind == "number" and cells.str.contains(PADDED).any()
    if is_padded or (not kind and _is_shorthand(reading)):
        return None
    with suppress(Misfit):
        dtype = values_of(cells, reading, na).dtype
        is_long = dtype.is_integer() and (cells.str.len_bytes() > INT64_DIGITS).any()
        return replace(reading, dtype=pl.Int128() if is_long else dtype)
    return None


def _is_shorthand(reading: Reading) -> bool:
    return isinstance(reading, Times) or (isinstance(reading, Dates) and PERIODS in reading.orders)


def _are_compact(values: pl.Series) -> bool:
    """2024.1 alone is a number. Among 2024.09 and 2024.11 it is October."""
    fits = values.str.contains(COMPACT_DATE)
    digits = values.filter(values.str.contains("^[0-9.]+$"))
    is_even = digits.str.contains(COMPACT_DATE).all() and 2 * fits.sum() > len(values)
    return is_even and not digits.str.ends_with(".1").all()
