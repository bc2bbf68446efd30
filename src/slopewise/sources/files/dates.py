"""Read a column of cells as dates, with or without a time of day."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from slopewise.errors import Note, OptionError
from slopewise.sources.files.options import Settings, spelled
from slopewise.sources.files.reading import Misfit, Reading, first, without_missing

MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBERS = {
    name: number
    for number, month in enumerate(MONTHS.split(), 1)
    for name in (month, month[:3], month[:4], str(number), f"{number:02}")
}
_PART = r"[0-9]{1,4}|[a-z]{3,9}"
DATE = (
    rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<a>{_PART})(?:st|nd|rd|th)?"
    rf"(?P<gap>[-/ ]|[.년] ?)(?P<b>{_PART})(?:st|nd|rd|th)?(?:[-/ ]|[.,월] ?)"
    r"(?P<c>[0-9]{1,4})[.일]?"
    r"(?:(?:t|,? +)(?P<before>오전|오후)? ?(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})"
    r"(?::(?P<second>[0-9]{2}(?:\.[0-9]+)?))? ?(?P<after>am|pm)?"
    r" ?(?P<zone>z|utc|gmt|[-+][0-9]{2}(?::?[0-9]{2})?)?)?$"
)
ISO_DATE = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$"
ORDERS = ("ymd", "dmy", "mdy")
CENTURY_PIVOT = 69  # as in POSIX: 68 is 2068, and 69 is 1969


@dataclass(frozen=True)
class Dates(Reading):
    orders: tuple[str, ...] = ("ymd",)  # more than one where the values allow several
    pattern: str | None = None
    inferred: bool = False

    kind = "date"

    def convert(self, cells: pl.Series) -> pl.Series:
        cells = without_missing(cells)
        if self.pattern:
            dates = _by_pattern(cells, self.pattern)
        elif self.orders == ("ymd",) and cells.str.contains(ISO_DATE).all():
            dates = cells.str.to_date("%Y-%m-%d", strict=False)
        else:
            distinct = cells.unique()
            parts = _parts(distinct)
            dates, *others = (
                cells.replace_strict(distinct, _assemble(parts, order)) for order in self.orders
            )
            for other in others:
                if (row := first(dates.ne_missing(other))) is not None:
                    raise Misfit(row, cells[row], "has dates that are ambiguous", self._remedy())
        if (row := first(dates.is_null() & cells.is_not_null())) is not None:
            order = "-".join({"y": "year", "m": "month", "d": "day"}[c] for c in self.orders[0])
            raise Misfit.stray(row, cells, f"dates in the form {self.pattern or order}")
        return dates.alias(cells.name)

    def _remedy(self) -> str:
        choices = {
            "dmy": f"{spelled('dayfirst', True)} if the day comes first",
            "mdy": f"{spelled('dayfirst', False)} if the month comes first",
            "ymd": f"a pattern such as {spelled('date_format', '%y/%m/%d')} if the year does",
        }
        return f"Pass {', or '.join(v for k, v in choices.items() if k in self.orders)}."

    def decisions(self, name: str) -> Iterator[Note]:
        if self.inferred:
            yield Note(f"reader.dates_{self.orders[0]}", {"columns": [name]})


def as_dates(values: pl.Series, options: Settings) -> Dates | None:
    """How to read values that are not missing, if most of them are dates."""
    pattern = options.date_format
    if pattern and 2 * _by_pattern(values, pattern).count() > len(values):
        return Dates(pattern=pattern)
    if 2 * values.str.contains(r"[0-9][-/. 년]|[-/. ][0-9]").sum() <= len(values):
        return None
    if values.str.contains(ISO_DATE).all():
        return Dates()
    parts = _parts(values)
    counts = {order: _assemble(parts, order).count() for order in ORDERS}
    if 2 * max(counts.values()) <= len(values):
        return None
    orders = tuple(order for order in ORDERS if counts[order] == max(counts.values()))
    if (parts["a"].str.len_bytes() == 4).any() and "ymd" in orders:
        return Dates()
    if parts["a"].str.contains("[a-z]").any():
        return Dates(("mdy",))
    if parts["b"].str.contains("[a-z]").any():
        return Dates(("dmy",))
    if options.dayfirst is not None:
        return Dates(("dmy" if options.dayfirst else "mdy",))
    if "dmy" in orders and parts["gap"].str.starts_with(".").all():
        orders = tuple(order for order in orders if order != "mdy")  # no one writes 12.31.2024
    return replace(Dates(orders), inferred=len(orders) == 1)


def _by_pattern(cells: pl.Series, pattern: str) -> pl.Series:
    timed = any(code in pattern for code in ("%H", "%I", "%T", "%R", "%s"))
    try:
        dates = cells.str.strptime(pl.Datetime("us") if timed else pl.Date, pattern, strict=False)
    except pl.exceptions.PolarsError as error:
        raise OptionError(f"{spelled('date_format', pattern)} is not valid: {error}") from None
    return dates.dt.replace_time_zone(None) if timed else dates


def _parts(cells: pl.Series) -> pl.DataFrame:
    return cells.str.to_lowercase().str.extract_groups(DATE).struct.unnest()


def _assemble(parts: pl.DataFrame, order: str) -> pl.Series:
    """The dates under one order of year, month and day; null where there is no such date."""
    year, month, day = (pl.col("abc"[order.index(letter)]) for letter in "ymd")
    digits, number = year.str.len_bytes(), year.cast(pl.Int32, strict=False)
    century = pl.when(number < CENTURY_PIVOT).then(2000).otherwise(1900)
    year = pl.when(digits == 4).then(number).when(digits == 2).then(number + century)
    month = month.replace_strict(MONTH_NUMBERS, default=None, return_dtype=pl.Int32)
    day = pl.when(day.str.len_bytes() <= 2).then(day)
    date = pl.format("{}-{}-{}", year, month, day).str.to_date("%Y-%m-%d", strict=False)
    if parts["hour"].count():
        date = date.cast(pl.Datetime("us")) + _time_of_day()
    return parts.select(date).to_series()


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
