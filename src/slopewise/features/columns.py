"""The engine's columns as those of polars or pandas, in the types that the data had."""

from typing import Any

import numpy as np

from slopewise.moments.durations import DAY, microseconds
from slopewise.sources.keys import comparable
from slopewise.sources.table import Column


def dates_of(days: Any) -> Any:
    """Days since 1970 as NumPy's dates, with a time of day only if some have one."""
    ticks = microseconds(np.nan_to_num(days))
    dates = ticks.view("M8[us]") if (ticks % DAY).any() else (ticks // DAY).view("M8[D]")
    dates[np.isnan(days)] = "NaT"
    return dates


def polars_column(column: Column, dtype: Any) -> Any:
    import polars as pl

    if column.kind == "text":
        levels = comparable(column.levels)
        series = pl.Series(levels, strict=False)
        if dtype is not None and dtype != pl.Object:
            series = series.cast(dtype)
        places = column.values
        if places.min(initial=0) < 0:
            places = np.where(places < 0, len(levels), places)
            series = series.extend_constant(None, 1).rechunk()
        return series[places.astype(np.uint32)]
    values = dates_of(column.values) if column.kind == "date" else column.values
    series = pl.Series(values, nan_to_null=True)
    return series.cast(dtype) if dtype is not None and dtype != pl.Duration else series


def pandas_column(column: Column, dtype: Any) -> Any:
    import pandas as pd

    if column.kind == "text":
        levels = pd.Series(column.levels, dtype=dtype).array
        return levels.take(column.values, allow_fill=True)
    if column.kind != "date":
        is_number = dtype is not None and dtype.kind in "iuf"
        return pd.Series(column.values).astype(dtype).array if is_number else column.values
    dates = pd.Series(dates_of(column.values))
    if getattr(dtype, "tz", None) is not None:
        dates = dates.dt.tz_localize("UTC")
    return (dates.astype(dtype) if dtype is not None and dtype.kind == "M" else dates).array
