"""Read a column of cells as dates, with or without a time of day, or as times alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from slopewise.errors import Note
from slopewise.sources.files.values import calendar
from slopewise.sources.files.values.calendar import ORDERS, period_start
from slopewise.sources.files.values.reading import Clues, Misfit, Reading, first, stray
from slopewise.typing import ReadOptions

PERIODS = "periods"  # in place of an order: months, quarters, and digits such as 20240131
NEAR_FUTURE, WIDEST_GAP = 25, 40  # in years
TIME = r"^([0-9]+):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?$"
ANSWERS: dict[str, ReadOptions] = {
    "dmy": {"dayfirst": True},
    "mdy": {"dayfirst": False},
    "ymd": {"date_format": "%y/%m/%d"},
}


@dataclass(frozen=True)
class Dates(Reading):
    orders: tuple[str, ...] = ("ymd",)  # more than one where the values allow several
    pattern: str | None = None
    is_inferred: bool = False  # the order was
    latest_year: int | None = None  # for years of two digits; None while that is in doubt
    has_short_years: bool = False

    kind = "date"

    def convert(self, cells: pl.Series) -> pl.Series:
        order, *others = self.orders
        dates = None if others or self.pattern else calendar.like_the_first(cells, order)
        if dates is None:
            dates = self._with_centuries(cells, self._in_every_order(cells))
        if cell := first(cells, dates.is_null() & cells.is_not_null()):
            raise stray(cell, "dates")
        return dates

    def _in_every_order(self, cells: pl.Series) -> pl.Series:
        dates, *others = (self._parsed(cells, order) for order in self.orders)
        for other in others:
            if cell := first(cells, dates.ne_missing(other)):
                answers = {order: ANSWERS[order] for order in self.orders}
                if "ymd" in answers:
                    gap = next(c for c in cell if not c.isdigit())
                    answers["ymd"] = {"date_format": gap.join(["%y", "%m", "%d"])}
                raise Misfit(f"reader.order.{'_'.join(self.orders)}", cell, answers)
        return dates

    def _with_centuries(self, cells: pl.Series, dates: pl.Series) -> pl.Series:
        if not (is_short := _has_short_year(cells)).any():
            return dates
        if self.orders == ("ymd",) and not (self.is_inferred or self.pattern):
            # Beside 2024-01-31, nothing shows that 03/04/24 starts with its year.
            raise stray(first(cells, is_short), "dates")
        now = date.today().year
        years = _in_century(dates.dt.year(), self.latest_year or now)
        could_be_future = is_short & (years + 100 <= now + NEAR_FUTURE)
        if not self.latest_year and (cell := first(cells, could_be_future)):
            answers: dict[str, ReadOptions] = {
                "past": {"latest_year": now},
                "future": {"latest_year": now + 50},
            }
            raise Misfit("reader.century", cell, answers)
        shift = (years - dates.dt.year()) * is_short
        return dates.dt.offset_by(shift.cast(pl.String) + "y")

    def _parsed(self, cells: pl.Series, order: str) -> pl.Series:
        if self.pattern:
            return calendar.by_pattern(cells, self.pattern)
        if order == PERIODS:
            return pl.Series([cell and period_start(cell) for cell in cells], dtype=pl.Date)
        return calendar.assembled(calendar.parts_of(cells), order)

    def witnesses(self, distinct: pl.Series) -> pl.Series:
        """One for each day, with a time and without."""
        return distinct.filter(distinct.str.replace("[0-9]+:.*", ":").is_first_distinct())

    def decisions(self, name: str) -> Iterator[Note]:
        if self.is_inferred or self.orders == (PERIODS,):
            yield Note(f"reader.dates_{self.orders[0]}", {"columns": [name]})
        if self.has_short_years:
            year = str(self.latest_year or date.today().year)
            yield Note("reader.short_years", {"columns": [name], "year": year})


def as_dates(values: pl.Series, clues: Clues) -> Dates | None:
    """How to read values that are not missing, if most of them are dates."""
    values, settings = values.unique(maintain_order=True), clues.settings
    reading = by_stated_pattern(values, clues)
    if not reading and _are_periods(values):
        reading = Dates(orders=(PERIODS,))
    reading = reading or _by_order(values, settings.dayfirst)
    if not reading or not _has_short_year(values).any():
        return reading and replace(reading, latest_year=settings.latest_year)
    latest, now = settings.latest_year, date.today().year
    if not latest and clues.is_whole:
        # The past is meant, unless it tears the column in two: 2025, 2026, 1928.
        years = _in_century(reading._parsed(values, reading.orders[0]).dt.year(), now).sort()
        latest = None if (years.diff() > WIDEST_GAP).any() else now
    return replace(reading, latest_year=latest, has_short_years=True)


def by_stated_pattern(values: pl.Series, clues: Clues) -> Dates | None:
    pattern = clues.settings.date_format
    fits = pattern and 2 * calendar.by_pattern(values, pattern).count() > len(values)
    return Dates(pattern=pattern) if fits else None


def _by_order(values: pl.Series, dayfirst: bool | None) -> Dates | None:
    if 2 * values.str.contains(r"[0-9][-/. 년]|[-/. ][0-9]").sum() <= len(values):
        return None
    if calendar.like_the_first(values, "ymd") is not None:
        return Dates()
    parts = calendar.parts_of(values)
    counts = {order: calendar.assembled(parts, order).count() for order in ORDERS}
    if 2 * max(counts.values()) < len(values) or not max(counts.values()):
        return None
    orders = tuple(order for order in ORDERS if counts[order] == max(counts.values()))
    if (parts["a"].str.len_bytes() == 4).any() and "ymd" in orders:
        return Dates()
    if parts["a"].str.contains("[a-z]").any():
        return Dates(orders=("mdy",))
    if parts["b"].str.contains("[a-z]").any():
        return Dates(orders=("dmy",))
    if dayfirst is not None:
        return Dates(orders=("dmy" if dayfirst else "mdy",))
    if "dmy" in orders and parts["gap"].str.starts_with(".").all():
        orders = tuple(order for order in orders if order != "mdy")  # no one writes 12.31.2024
    return Dates(orders=orders, is_inferred=len(orders) == 1)


def _are_periods(values: pl.Series) -> bool:
    cells = values.gather_every(len(values) // 50 + 1).to_list()
    # 2010-11 beside 2011-12 is a season or a school year.
    are_seasons = all(
        len(c) == 7
        and c[:4].isdecimal()
        and c[4:] in (f"{m}{(int(c[2:4]) + 1) % 100:02}" for m in "-/")
        for c in cells
    )
    return (
        2 * sum(period_start(cell) is not None for cell in cells) > len(cells) and not are_seasons
    )


def _has_short_year(cells: pl.Series) -> pl.Series:
    is_long = cells.str.replace("[0-9]+:.*", "").str.contains("(?:^|[^0-9])[0-9]{4}")
    return ~is_long.fill_null(True)


def _in_century(years: pl.Series, latest: int) -> pl.Series:
    return latest - (latest - years) % 100


@dataclass(frozen=True)
class Times(Reading):
    """Times of day and durations are counted in days, as a workbook stores them."""

    kind = "number"

    def convert(self, cells: pl.Series) -> pl.Series:
        if cell := first(cells, ~cells.str.contains(TIME)):
            raise stray(cell, "times")
        hours, minutes, seconds = cells.str.extract_groups(TIME).struct.unnest().cast(pl.Float64)
        return ((hours * 60 + minutes) * 60 + seconds.fill_null(0)) / 86_400

    def decisions(self, name: str) -> Iterator[Note]:
        yield Note("reader.times", {"columns": [name]})


def as_times(values: pl.Series) -> Times | None:
    are_ratios = values.str.contains("^1:[0-9]+$").all()  # dilutions such as 1:10 and 1:20
    return Times() if 2 * values.str.contains(TIME).sum() > len(values) and not are_ratios else None
