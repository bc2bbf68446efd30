"""Choose a column's reading from its cells."""

import re

import polars as pl

from slopewise.sources.files.spelling import ALWAYS_MISSING, COMPACT_DATE, DATE_NAME
from slopewise.sources.files.values.calendar import SERIAL
from slopewise.sources.files.values.dates import (
    PERIODS,
    Dates,
    Times,
    as_dates,
    as_times,
    by_stated_pattern,
)
from slopewise.sources.files.values.numbers import as_numbers
from slopewise.sources.files.values.reading import (
    TRUTH,
    Clues,
    Reading,
    Truths,
    present,
    without_stated,
)
from slopewise.sources.files.values.text import TextLevels, as_text

_DAY_NAME = re.compile(r"(?i:(?:^|[ _])date(?:$|[ _])|^day$)|Date$|날짜|일자$")


def infer(cells: pl.Series, clues: Clues, is_typed: bool, is_label: bool = False) -> Reading:
    """`is_typed` says that the format could have stored numbers, and chose text.

    Labels such as 2024-01 and 9:30 name their levels as they are written.
    """
    name, settings = clues.name, clues.settings
    fitted = settings.fitted.get(name)
    kind = "number" if name in settings.numbers else fitted and fitted.kind
    if name in settings.text:
        return TextLevels(kept=ALWAYS_MISSING - {""})
    if fitted and kind == "text":
        return TextLevels(kept=fitted.levels & ALWAYS_MISSING)
    values = present(cells, settings.na)
    reading: Reading | None = None
    if kind != "number" and len(values):
        is_named = kind == "date" or (not is_label and DATE_NAME.search(name))
        are_days = kind == "date" or (is_named and _DAY_NAME.search(name))
        are_serials = are_days and values.str.contains(SERIAL).all()
        if by_stated_pattern(values, clues) or are_serials or (is_named and _are_compact(values)):
            reading = as_dates(values, clues)
    if not reading and not (is_typed and not kind and values.str.contains(r"^[0-9]+$").all()):
        reading = as_numbers(values, clues) or as_dates(values, clues) or as_times(values)
        if is_label and not kind and _is_shorthand(reading):
            reading = None
        if not reading and values.str.to_lowercase().is_in(list(TRUTH)).all():
            reading = Truths()
    return reading or as_text(without_stated(cells, settings.na), values, clues)


def _is_shorthand(reading: Reading | None) -> bool:
    return isinstance(reading, Times) or (isinstance(reading, Dates) and PERIODS in reading.orders)


def _are_compact(values: pl.Series) -> bool:
    """2024.1 alone is a number. Among 2024.09 and 2024.11 it is October."""
    fits = values.str.contains(COMPACT_DATE)
    digits = values.filter(values.str.contains("^[0-9.]+$"))
    is_even = digits.str.contains(COMPACT_DATE).all() and 2 * fits.sum() > len(values)
    return is_even and not digits.str.ends_with(".1").all()
