"""Fit one model to the window that ends at each row."""

from datetime import timedelta
from numbers import Integral
from typing import Any, Unpack

import numpy as np

from slopewise.arguments import public
from slopewise.covariance.choice import choose
from slopewise.design.roles import several
from slopewise.errors import DataError, OptionError
from slopewise.features.groups.api.groups import names_of
from slopewise.features.groups.keys import window_keys
from slopewise.features.groups.result import Fits, fits_of
from slopewise.features.inputs import open_rows
from slopewise.inference.batch.windows import WindowRequest, fit_windows
from slopewise.moments.durations import Duration
from slopewise.moments.rolling import window_of
from slopewise.sources.frames import is_a
from slopewise.typing import ColumnLike, ColumnsLike, DaskClient, DataLike, DataOptions, Lang, Vcov


@public
def rolling(
    formula: str | DataLike | None = None,
    data: DataLike | None = None,
    window: int | str | timedelta | np.timedelta64 | None = None,
    *,
    on: ColumnLike | None = None,
    by: ColumnsLike | None = None,
    min_count: int | None = None,
    weights: ColumnLike | None = None,
    frequencies: ColumnLike | None = None,
    vcov: Vcov | None = None,
    lags: int | None = None,
    cluster: ColumnsLike | None = None,
    client: DaskClient | None = None,
    lang: Lang | None = None,
    **reading: Unpack[DataOptions],
) -> Fits:
    """Fit a model over a moving window.

    Args:
        formula, data: as in `ols`.
        window: a number of rows; a length of time, such as "90d" or a timedelta; or None for a
            window that grows from the first row.
        on: the dates or numbers that put the rows in order. A length of time needs dates, and by
            default takes those of a pandas DatetimeIndex.
        by: labels of groups that windows stay within, as for `ols_by`.
        min_count: the fewest observations to fit. By default a window of rows waits until it is
            full, and any other starts as soon as it determines the coefficients.
        weights, frequencies, vcov, lags, cluster: as in `ols`, within each window. Robust errors
            take time in proportion to the window's length.
        client: a Dask cluster whose workers read the data.
        lang: the language of errors, and by default of all that the result prints.
        reading: `subset`, a condition on the rows; `define`, a dict from new columns' names to
            their expressions; and options for a file, as `read` takes them.

    Returns:
        A fit for each row of the data, in the data's order.

    Example:
        >>> sw.rolling("MEDV ~ RM", boston, window=100).params["RM"][-2:].round(2).tolist()
        [2.24, 2.1]
    """
    span, groups, clusters = window_of(window), several("by", by), several("cluster", cluster)
    if isinstance(span, Duration) and on is None:
        on = _dated_index(data)
    _check(span, on, min_count, frequencies is not None)
    roles = {"weights": weights, "frequencies": frequencies, "on": on, **groups, **clusters}
    keys = (*groups, *clusters)
    opened = open_rows(formula, data, roles, client=client, keys=keys, reading=reading)
    covariance = choose(vcov, lags, [opened.columns[role] for role in clusters])
    time = opened.columns.get("on")
    if time is not None:
        kind = opened.rows.table.kinds([time])[0]
        if kind == "text" or (isinstance(span, Duration) and kind != "date"):
            key = "not_dates" if isinstance(span, Duration) else "not_times"
            raise DataError(f"groups.error.{key}", name=time)
    request = WindowRequest(span, time, names_of(opened, groups), min_count, covariance)
    fitted = fit_windows(opened.rows, request)
    return fits_of(fitted, window_keys(fitted, data, time, window), opened.notes)


def _dated_index(data: Any) -> Any:
    is_dated = is_a(data, "pandas", "DataFrame") and is_a(data.index, "pandas", "DatetimeIndex")
    return data.index if is_dated else None


def _check(span: int | Duration | None, on: Any, min_count: Any, counted: bool) -> None:
    if isinstance(span, Duration) and on is None:
        raise OptionError("groups.error.no_dates")
    if min_count is None:
        return
    if isinstance(min_count, bool) or not isinstance(min_count, Integral) or int(min_count) < 1:
        raise OptionError("groups.error.bad_min_count", min_count=repr(min_count))
    if isinstance(span, int) and int(min_count) > span and not counted:
        raise OptionError("groups.error.min_count_too_large", span=span, min_count=min_count)
