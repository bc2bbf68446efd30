"""From a column of times to periods, which are whole numbers of steps.

The step is the longest one that fits all the times, so 1990, 1995 and 2005 are periods 0, 1 and 3.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.errors import DataError, Note
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.sources.columns.distinct import distinct_floats
from slopewise.sources.keys import comparable
from slopewise.sources.table import Column

Tick = Literal["number", "microsecond", "day", "month"]

DAY = 86_400 * 10**6  # in microseconds
EPOCH, MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
FIRST_TIME, LAST_TIME = -719_160 * DAY, 2_932_894 * DAY  # just within the years 1 to 9999
SHORTEST_MONTH = 24  # days between two monthly dates, which may be business days
MOST_PERIODS = 2**31
SPELT_PERIOD = re.compile(  # a week is its first and last days
    r"(?P<year>\d{4})"
    r"(?:[- ]?[Qq](?P<quarter>[1-4])|-(?P<month>\d\d)(?:-(?P<day>\d\d)(?:/[-\d]+)?)?)?"
)
LONGER_TICKS = {
    "microsecond": (("hour", 3600 * 10**6), ("minute", 60 * 10**6), ("second", 10**6)),
    "day": (("week", 7),),
    "month": (("year", 12), ("quarter", 3)),
}


class Step(NamedTuple):
    """How long a period is."""

    tick: Tick
    ticks: int
    digits: int = 0  # 6 or 8 where numbers spell dates, as 202403 and 20240331 do

    @property
    def note(self) -> Note:
        longer = (each for each in LONGER_TICKS.get(self.tick, ()) if self.ticks % each[1] == 0)
        name, length = next(longer, (self.tick, 1))
        return Note(f"time.step.{name}", {"count": self.ticks // length})


def periods_of(
    name: str, times: Column, locate: Callable[[int], object], step: Step | None = None
) -> tuple[Indices, Step]:
    """Each row's period, counting from 0, and the step. No time may be missing."""
    if not len(times.values):
        return np.zeros(0, np.int64), step or Step("number", 1)
    if times.kind == "date":
        codes, distinct = distinct_floats(times.values)
        ticks, tick = _of_dates(distinct, times, step and step.tick)
        ticks, digits = ticks.take(codes), 0
    else:
        ticks, tick = _whole(name, times.values, locate), "number"
        if digits := step.digits if step else _digits_of_dates(ticks):
            codes, distinct = distinct_floats(times.values)
            ticks, tick = _of_dates(_spelt_days(distinct, digits), times, step and step.tick)
            ticks = ticks.take(codes)
    ticks -= ticks.min()
    step = step or Step(tick, _common_divisor(ticks), digits)
    periods = ticks if step.ticks == 1 else ticks // step.ticks
    if step.ticks > 1 and (between := periods * step.ticks != ticks).any():
        where = locate(int(between.argmax()))
        raise DataError("time.between_steps", name=name, where=where, step=step.note)
    if periods.max() >= MOST_PERIODS:
        raise DataError("time.irregular", name=name, step=step.note)
    return periods, step


def _whole(name: str, values: Floats, locate: Callable[[int], object]) -> Indices:
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    if (faulty := whole != values).any():
        row = int(faulty.argmax())
        raise DataError("time.not_whole", name=name, value=f"{values[row]:g}", where=locate(row))
    return whole


def _common_divisor(ticks: Indices) -> int:
    """The greatest common divisor. The first rows nearly always show that it is 1."""
    return 1 if np.gcd.reduce(ticks[:4096]) == 1 else max(int(np.gcd.reduce(ticks)), 1)


def _digits_of_dates(numbers: Indices) -> int:
    """6 or 8 if the numbers spell dates, or else 0. As numbers, 202312 and 202401 are 89 apart."""
    least, most = int(numbers.min()), int(numbers.max())
    for digits, scale in ((6, 100), (8, 10_000)):
        if 1800 * scale <= least and most < 2200 * scale and least // 100 < most // 100:
            distinct = distinct_floats(numbers.astype(np.float64))[1]
            if not np.isnan(_spelt_days(distinct, digits)).any():
                return digits
    return 0


def _spelt_days(numbers: Floats, digits: int) -> Floats:
    """Days since 1970, or NaN for a number that spells no date."""
    spelt = numbers.astype(np.int64) if digits == 8 else numbers.astype(np.int64) * 100 + 1
    year, month, day = spelt // 10_000, spelt // 100 % 100, spelt % 100
    months = (12 * (year - 1970) + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1)
    is_date = (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
    return np.where(is_date, days.astype(np.int64), np.nan)


def _of_dates(distinct: Floats, times: Column, tick: Tick | None) -> tuple[Indices, Tick]:
    """Distinct dates as counts of the longest tick that tells them apart, or of the one given."""
    if np.isnan(distinct).any():
        raise DataError("time.not_spelt")
    # A count of days holds a modern time to well within ten microseconds.
    instants = np.rint(distinct * (DAY // 10)).astype(np.int64) * 10
    days = (instants + utc_offsets(instants, times.zone)) // DAY  # on the local calendar
    months = days.astype("M8[D]").astype("M8[M]")
    if tick is None:
        apart = np.diff(np.sort(days))
        tick = "microsecond" if not apart.all() else "month" if _monthly(days, months) else "day"
    return {"microsecond": instants, "day": days, "month": months.astype(np.int64)}[tick], tick


def utc_offsets(times: Indices, zone: tzinfo | None) -> Indices:
    """How far the zone's clocks are ahead of UTC at each time, all in microseconds."""
    if zone is None:
        return np.zeros_like(times)

    def look_up(moments: Indices) -> Indices:
        distinct, places = np.unique(moments.clip(FIRST_TIME, LAST_TIME), return_inverse=True)
        local = ((EPOCH + each * MICROSECOND).astimezone(zone) for each in distinct.tolist())
        found = [(each.utcoffset() or timedelta(0)) // MICROSECOND for each in local]
        return np.array(found, np.int64)[places]

    # Asking the zone is slow, so it is asked about single times only on days when clocks change.
    midnights = times - times % DAY
    offsets = look_up(midnights)
    changing = offsets != look_up(midnights + DAY)
    offsets[changing] = look_up(times[changing])
    return offsets


def _monthly(days: Indices, months: NDArray[np.datetime64]) -> bool:
    """Whether the dates are monthly. Those that are whole weeks apart and drift are not."""
    apart = np.diff(np.sort(days)).astype(np.int64)
    if not len(apart) or apart.min() < SHORTEST_MONTH or len(np.unique(months)) < len(days):
        return False
    day_of_month = days - months.astype("M8[D]").astype(np.int64)
    return bool((apart % 7).any() or np.ptp(day_of_month) < 10)


def as_times(name: str, column: Column) -> Column:
    """Numbers or dates. Text may spell periods as pandas does: 2024Q1, 2024-03 or 2024-03-31."""
    if column.kind == "boolean":
        raise DataError("time.not_times", name=name, value="True")
    if column.kind != "text":
        return column
    days = np.full(len(column.levels) + 1, np.nan)  # the last is for a missing value
    for code in np.unique(column.values[column.values >= 0]).tolist():
        days[code] = _first_day(name, str(column.levels[code]))
    return Column("date", days.take(column.values))


def _first_day(name: str, text: str) -> float:
    if spelt := SPELT_PERIOD.fullmatch(text.strip()):
        month = 3 * int(spelt["quarter"]) - 2 if spelt["quarter"] else int(spelt["month"] or 1)
        with suppress(ValueError):
            return (date(int(spelt["year"]), month, int(spelt["day"] or 1)) - date(1970, 1, 1)).days
    raise DataError("time.not_times", name=name, value=text[:40])


def times_of(name: str, levels: Any, chosen: Indices) -> Column:
    """The times that some levels stand for, where the time column was read as labels."""
    levels = np.asarray(comparable(levels))[chosen]
    if len(levels) and not isinstance(levels[0], date | np.datetime64 | np.number | int | float):
        distinct, codes = np.unique(levels.astype(str), return_inverse=True)
        return as_times(name, Column("text", codes, distinct.tolist()))
    if not (len(levels) and isinstance(levels[0], date | np.datetime64)):
        return Column("number", levels.astype(np.float64))
    if zone := getattr(levels[0], "tzinfo", None):
        levels = np.array([each.astimezone(UTC).replace(tzinfo=None) for each in levels])
    return Column("date", levels.astype("M8[us]").astype(np.int64) / DAY, zone=zone)
