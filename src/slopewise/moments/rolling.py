"""Which rows each window holds."""

from datetime import timedelta, tzinfo
from typing import Any, NamedTuple

import numpy as np

from slopewise.errors import OptionError
from slopewise.moments.durations import LONGEST, Duration, microseconds, parse_duration
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.numerics.sorting import sort_by_code
from slopewise.sources.keys import Codes


class Windows(NamedTuple):
    """Window w ends at row order[w], and holds the rows order[starts[w]:stops[w]]."""

    order: Indices | None  # None where the rows are in order already
    starts: Indices
    stops: Indices


def window_of(window: Any) -> int | Duration | None:
    """A count of rows, a length of time, or None for a window that only grows."""
    found: int | Duration | None = None
    if isinstance(window, np.timedelta64):
        window = window.astype("m8[us]").item()
    if isinstance(window, timedelta) and window > timedelta(0):
        found = Duration(microseconds=min(window // timedelta(microseconds=1), LONGEST))
    elif isinstance(window, int | np.integer) and not isinstance(window, bool) and window > 0:
        found = min(int(window), 2**62)
    elif isinstance(window, str):
        found = parse_duration(window.replace("D", "d").replace("W", "w"))
    if window is not None and (found is None or found == Duration()):
        raise OptionError("model.bad_window", window=repr(window))
    return found


def windows_of(
    size: int,
    window: int | Duration | None,
    times: Floats | None,
    groups: Codes | None,
    zone: tzinfo | None = None,
) -> Windows:
    """A row with no time or no group is in no window. A span of time takes tied rows together."""
    order, edges = None, np.array([0, size])
    if times is not None and (np.isnan(times[0]) or not (times[1:] >= times[:-1]).all()):
        order = np.argsort(times, kind="stable")[: np.count_nonzero(times == times)]
        edges[1] = len(order)
    if groups is not None:
        codes = groups if order is None else groups[order]
        within, edges = sort_by_code(codes, int(groups.max(initial=0)) + 1)
        order = within if order is None else order[within]
    firsts, stops = np.repeat(edges[:-1], np.diff(edges)), np.arange(1, edges[-1] + 1)
    if isinstance(window, int):
        return Windows(order, np.maximum(stops - window, firsts, out=firsts), stops)
    if times is None:
        return Windows(order, firsts, stops)
    times = times if order is None else times[order]
    ends = np.flatnonzero(np.append((np.diff(times) != 0) | (np.diff(firsts) != 0), True)) + 1
    stops = np.repeat(ends, np.diff(ends, prepend=0))[: len(times)]
    if window is None:
        return Windows(order, firsts, stops)
    ticks: Any = microseconds(times)
    limits: Any = window.before(ticks, zone, firsts)
    if groups is not None:  # complex numbers sort by their real parts first
        ticks, limits = firsts + 1j * ticks, firsts + 1j * limits
    return Windows(order, np.searchsorted(ticks, limits, "right"), stops)
