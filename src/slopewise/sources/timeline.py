"""Where each row of a table lies in time, and in which unit's series.

A row's *place* is one number for both. Two rows of a unit are as far apart in place as in periods,
and rows of different units are at least `APART`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from slopewise.errors import DataError
from slopewise.numerics.gram import Indices
from slopewise.sources.columns.distinct import distinct_integers
from slopewise.sources.keys import taken
from slopewise.sources.periods import MOST_PERIODS, Step, as_times, periods_of
from slopewise.sources.table import Column

APART = MOST_PERIODS
UNIT_BITS = 32
SPARSEST_GRID = 8  # cells for each row, up to which filling a grid is quicker than sorting


class Calendar(NamedTuple):
    """The columns that place a row in time."""

    time: str
    unit: str | None = None  # only in a panel
    step: Step | None = None  # once the times have been read

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.time,) if self.unit is None else (self.time, self.unit)


@dataclass(frozen=True, eq=False)
class Timeline:
    size: int  # the table's rows, including any that have no time or no unit
    order: Indices | None  # the rows that have both, by unit and time; None if already so
    places: Indices  # in that order
    step: Step
    span: int  # how many periods there are from the first to the last

    @property
    def has_unplaced_rows(self) -> bool:
        return len(self.places) < self.size

    @cached_property
    def steps(self) -> Indices:
        """The difference in place between each row and the one before it, in order."""
        steps = np.empty_like(self.places)
        np.subtract(self.places[1:], self.places[:-1], out=steps[1:])
        steps[:1] = APART
        return steps

    @cached_property
    def period_count(self) -> int:
        """How many periods have a row."""
        return len(distinct_integers(self.places & (APART - 1))[1])

    @cached_property
    def unit_count(self) -> int:
        return int(np.count_nonzero(self.steps >= APART))

    def earlier(self, periods: int) -> Indices:
        """For each row, the row of its unit so many periods before, or −1. Leads are negative."""
        found = earlier_among(self.places, periods)
        if self.order is None:
            return found
        rows = np.full(self.size, -1)
        rows[self.order] = np.append(self.order, -1).take(found)
        return rows


def earlier_among(places: Indices, periods: int) -> Indices:
    """For each of some ascending places, which of them is so many periods before, or −1."""
    count = len(places)
    found, apart = np.arange(-periods, count - periods), min(abs(periods), count)
    lacking = np.ones(count, np.bool_)
    within = lacking[apart:] if periods > 0 else lacking[: count - apart]
    np.not_equal(places[apart:] - places[: count - apart], abs(periods), out=within)
    gaps = np.flatnonzero(lacking)
    found[gaps] = -1
    if abs(periods) > 1:  # the row may be nearer than it would be with no gaps
        gaps = gaps[(places[gaps] & (APART - 1)) >= periods]
        wanted = places[gaps] - periods
        at = np.minimum(np.searchsorted(places, wanted), count - 1)
        found[gaps] = np.where(places[at] == wanted, at, -1)
    return found


def timeline_of(
    calendar: Calendar, times: Column, units: Column | None, locate: Callable[[int], object]
) -> Timeline:
    """Refuses a time that repeats within a unit, since no row would then be the one before."""
    times = as_times(calendar.time, times)
    size, lacking = len(times.values), np.isnan(times.values)
    if units is not None and units.values.min(initial=0) < 0:
        lacking |= units.values < 0
    placed = np.flatnonzero(~lacking) if lacking.any() else None
    if placed is not None:
        times, units = taken(times, placed), units and taken(units, placed)

    def where(row: int) -> object:
        return locate(int(row if placed is None else placed[row]))

    periods, step = periods_of(calendar.time, times, where, calendar.step)
    span = int(periods.max(initial=0)) + 1
    places = periods if units is None else np.left_shift(units.values, UNIT_BITS, dtype=np.int64)
    if units is not None:
        places |= periods
    if _ascends(places):
        return Timeline(size, placed, places, step, span)
    order = _order_by_grid(periods, span, units)
    if order is None or len(order) < len(places):
        order = np.argsort(places, kind="stable")
    places = places.take(order)
    if not _ascends(places):
        first = int((places[1:] == places[:-1]).argmax())
        rows = {"first": where(order[first]), "second": where(order[first + 1])}
        key = "time.repeated" if units is None else "time.repeated_in_unit"
        raise DataError(key, time=calendar.time, unit=calendar.unit, **rows)
    return Timeline(size, order if placed is None else placed.take(order), places, step, span)


def _ascends(places: Indices) -> bool:
    return bool((places[1:] > places[:-1]).all())


def _order_by_grid(periods: Indices, span: int, units: Column | None) -> Indices | None:
    """Put each row in its cell of units by periods, and read the cells off. Repeats are lost."""
    count = 1 if units is None else len(units.levels)
    if span * count > SPARSEST_GRID * len(periods) or len(periods) >= 2**31:
        return None
    grid = np.full(span * count, -1, np.int32)
    cells = periods if units is None else units.values * np.int64(span) + periods
    grid[cells] = np.arange(len(periods), dtype=np.int32)
    return grid[grid >= 0].astype(np.int64)
