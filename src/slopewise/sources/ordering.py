"""The order in time of a table's rows, where its index holds dates."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from slopewise.errors import DataError
from slopewise.sources.keys import grouped
from slopewise.sources.subsets import Held, Picked
from slopewise.sources.table import Table

DATED = ("datetime64", "datetime", "date", "period")  # as pandas names the type of an index


def in_time_order(table: Table, within: Sequence[str] = (), *, strict: bool = True) -> Table:
    """The table with its rows sorted by a dated index, or as it is if they need no sorting.

    `within` names the labels of separate series. Dates that are out of order, and also repeat in
    a series or are missing, give no one order: that is refused if `strict`, and else left as it is.
    """
    index = table.index
    if index is None or index.inferred_type not in DATED or index.is_monotonic_increasing:
        return table
    held, times = Held(table), index.factorize(sort=True)[0]
    series = np.zeros(len(times), np.int32)
    if within:
        series = grouped(list(held.load((), within).labels.values()))[0]
    steps = _steps(times, series, np.argsort(series, kind="stable"))
    if (steps >= 0).all():
        return table
    if (steps <= 0).all():
        return Picked(held, np.arange(len(times))[::-1])
    order = np.lexsort((times, series))
    if times.min() >= 0 and _steps(times, series, order).all():
        return Picked(held, order)
    if strict:
        raise DataError("rows.no_time_order")
    return table


def _steps(
    times: NDArray[np.int64], series: NDArray[np.int32], order: NDArray[np.int64]
) -> NDArray[np.int64]:
    """The change in time from each dated row to the next of its series, in this order of rows."""
    order = order[(times[order] >= 0) & (series[order] >= 0)]
    return np.diff(times[order])[np.diff(series[order]) == 0]
