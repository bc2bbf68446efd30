"""Lengths of time, and where a window of such a length begins on the calendar."""

import re
from datetime import tzinfo
from typing import NamedTuple

import numpy as np

from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.sources.periods import DAY, utc_offsets

# Times are compared in whole microseconds since 1970, in UTC.
MONTHS = {"mo": 1, "q": 3, "y": 12}
DAYS = {"d": 1, "w": 7}
MICROSECONDS = {"us": 1, "ms": 1000, "s": 10**6, "m": 6 * 10**7, "min": 6 * 10**7, "h": DAY // 24}
LONGEST = 10_000 * 366 * DAY  # longer than any two dates are apart


class Duration(NamedTuple):
    """Months and days are counted on the local calendar, so a day may last 23 or 25 hours."""

    months: int = 0
    days: int = 0
    microseconds: int = 0

    def before(self, times: Indices, zone: tzinfo | None, series: Indices) -> Indices:
        """The moment this long before each time. Times are in order within each of the series."""
        if self.months or self.days:
            offsets = utc_offsets(times, zone)
            local = times + offsets
            if self.months:
                local = _months_before(local, self.months, series)
            local = local - self.days * DAY
            # The clocks may have changed in between. The second step settles a time near a change.
            for _ in range(2):
                offsets = utc_offsets(local - offsets, zone)
            times = local - offsets
        return times - self.microseconds


def parse_duration(text: str) -> Duration | None:
    """Read a length such as "1w2d", or give None if it is not one."""
    parts = re.findall(r"(\d{1,18})([a-z]+)", text)
    scales = MONTHS, DAYS, MICROSECONDS
    if "".join(map("".join, parts)) != text or {unit for _, unit in parts}.difference(*scales):
        return None
    months, days, rest = (sum(int(n) * each.get(unit, 0) for n, unit in parts) for each in scales)
    return Duration(min(months, 120_000), min(days, LONGEST // DAY), min(rest, LONGEST))


def microseconds(days: Floats) -> Indices:
    whole = np.floor(days)
    return whole.astype(np.int64) * DAY + np.rint((days - whole) * DAY).astype(np.int64)


def _months_before(times: Indices, count: int, series: Indices) -> Indices:
    """A month before 31 March is the last day of February.

    Monthly figures are dated by the first or last day of their month, or by the nearest working
    day. Each stands for its whole month, so a window of them begins where a month ends.
    """
    days = (times // DAY).astype("M8[D]")
    month = days.astype("M8[M]")
    earlier = month - np.timedelta64(count, "M")
    one_month, one_day, week = (np.timedelta64(1, unit) for unit in ("M", "D", "W"))
    last_day = earlier + one_month - one_day
    shares_month = (month[1:] == month[:-1]) & (days[1:] != days[:-1]) & (np.diff(series) == 0)
    at_one_end = (days - month < week).all() or (month + one_month - days <= week).all()
    if at_one_end and not shares_month.any():
        return (last_day.astype(np.int64) + 1) * DAY - 1
    return np.minimum(earlier + (days - month), last_day).astype(np.int64) * DAY + times % DAY
