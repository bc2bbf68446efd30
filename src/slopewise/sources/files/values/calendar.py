"""How people spell days, months, quarters and times, and the dates that each spelling gives.

A year of two digits is put in the 2000s here, and moved to its own century later.
"""

import re
from datetime import date, timedelta

import polars as pl

from slopewise.errors import OptionError
from slopewise.sources.files.options import spelled

MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBERS = {
    name: number
    for number, month in enumerate(MONTHS.split(), 1)
    for name in (month, month[:3], month[:4], str(number), f"{number:02}")
}
_PART = r"[0-9]{1,4}|[a-z]{3,9}"
DATE = (
    rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<a>{_PART})(?:st|nd|rd|th)?"
    rf"(?P<gap>[-/.년] ?| )(?P<b>{_PART})(?:st|nd|rd|th)?(?:[-/.,월] ?| )"
    r"(?P<c>[0-9]{1,4})[.일]?"
    r"(?:(?:t|,? +)(?P<before>오전|오후)? ?(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})"
    r"(?::(?P<second>[0-9]{2}(?:\.[0-9]+)?))? ?(?P<after>am|pm)?"
    r" ?(?P<zone>z|utc|gmt|[-+][0-9]{2}(?::?[0-9]{2})?)?)?$"
)
_DIGITS = re.compile(r"\d+([-/.])\d+\1\d+(?:([ T])\d+:\d\d(:\d\d)?(\.\d+)?(Z?)([-+]\d\d:\d\d)?)?")
SERIAL = "^[34][0-9]{4}$"  # a spreadsheet's count of days, from 1982 to 2036
ORDERS = ("ymd", "dmy", "mdy")
_YEAR = "(?P<year>(?:1[5-9]|2[01])[0-9]{2})"
_PERIODS = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}(?:[-/ m]|년 ?|\. |\.(?![0-9]$))(?P<month>[0-9]{{1,2}}|[a-z]{{3,9}})[월.]?",
        rf"{_YEAR}(?P<month>[0-9]{{2}})(?P<day>[0-9]{{2}})?",
        rf"(?P<month>[0-9]{{1,2}}|[a-z]{{3,9}})[-/ .,]+{_YEAR}",
        r"(?P<month>[a-z]{3,9})(?:[-/]| ?')(?P<year>[0-9]{2})",
        rf"{_YEAR}[-/ :]?q(?P<quarter>[1-4])",
        rf"{_YEAR}[. 년]+(?P<quarter>[1-4])(?:/4|q|(?:/4)? ?분기)",
        rf"q(?P<quarter>[1-4])[-/ ]{_YEAR}",
    )
]


def period_start(cell: str) -> date | None:
    """The first day of a month or a quarter, or the day that digits alone spell."""
    if re.fullmatch(SERIAL, cell):
        return date(1899, 12, 30) + timedelta(int(cell))
    cell = re.sub(r" ?[pe]\)$", "", cell.lower())  # KOSIS marks provisional and estimated figures
    cell = re.sub(r"^([0-9]{4}\.1)$", r"\g<1>0", cell)  # as a number, 2024.10 loses its 0
    found = next(filter(None, (pattern.fullmatch(cell) for pattern in _PERIODS)), None)
    if not found:
        return None
    parts = found.groupdict()
    year = int(parts["year"]) + 2000 * (len(parts["year"]) == 2)
    month = (
        3 * int(parts["quarter"]) - 2 if "quarter" in parts else MONTH_NUMBERS.get(parts["month"])
    )
    try:
        return date(year, month or 0, int(parts.get("day") or 1))
    except ValueError:
        return None


def by_pattern(cells: pl.Series, pattern: str) -> pl.Series:
    timed = any(code in pattern for code in ("%H", "%I", "%T", "%R", "%s"))
    try:
        dtype = pl.Datetime("us") if timed else pl.Date()
        dates = cells.str.strptime(dtype, pattern, strict=False, cache=False)
    except pl.exceptions.PolarsError as error:
        option = spelled("date_format", pattern)
        raise OptionError("reader.bad_pattern", option=option, cause=str(error)) from None
    return dates.dt.replace_time_zone(None) if timed else dates


def like_the_first(cells: pl.Series, order: str) -> pl.Series | None:
    """The quick way, if all the dates are in digits with long years, and spelled like the first."""
    if order not in ORDERS or not (found := _DIGITS.fullmatch(str(cells.first(ignore_nulls=True)))):
        return None
    gap, space, seconds, fraction, utc, offset = found.groups()
    pattern = gap.join(f"%{letter}" for letter in order.replace("y", "Y"))
    if space:
        pattern += f"{space}%H:%M" + ":%S" * bool(seconds) + "%.f" * bool(fraction)
        pattern += "%:z" if offset else utc
    dates = by_pattern(cells, pattern)
    is_whole = dates.null_count() == cells.null_count()
    return dates if is_whole and dates.bottom_k(1).dt.year().item() >= 1000 else None


def parts_of(cells: pl.Series) -> pl.DataFrame:
    return cells.str.to_lowercase().str.extract_groups(DATE).struct.unnest()


def assembled(parts: pl.DataFrame, order: str) -> pl.Series:
    """The dates under one order of year, month and day; null where there is no such date."""
    year, month, day = (pl.col("abc"[order.index(letter)]) for letter in "ymd")
    digits, number = year.str.len_bytes(), year.cast(pl.Int32, strict=False)
    year = pl.when(digits == 4).then(number).when(digits == 2).then(number + 2000)
    month = month.replace_strict(MONTH_NUMBERS, default=None, return_dtype=pl.Int32)
    day = pl.when(day.str.len_bytes() <= 2).then(day)
    dates = pl.format("{}-{}-{}", year, month, day).str.to_date("%Y-%m-%d", strict=False)
    if parts["hour"].count():
        dates = dates.cast(pl.Datetime("us")) + _time_of_day()
    return parts.select(dates).to_series()


def _time_of_day() -> pl.Expr:
    """The time since midnight, in UTC where a zone is given."""
    hour, minute, second = (
        pl.col(part).cast(pl.Float64).fill_null(0) for part in ("hour", "minute", "second")
    )
    valid = (hour <= 24) & (minute < 60) & (second < 61)
    half = pl.coalesce("before", "after")
    afternoon = half.is_in(["pm", "오후"]).cast(pl.Float64)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * afternoon)
    zone = pl.col("zone").str.replace(":", "").str.pad_end(5, "0").cast(pl.Int32, strict=False)
    offset = (zone.sign() * (zone.abs() // 100 * 60 + zone.abs() % 100)).fill_null(0)
    microseconds = ((hour * 60 + minute - offset) * 60 + second) * 1e6
    return pl.when(valid).then(microseconds.round().cast(pl.Int64).cast(pl.Duration("us")))
