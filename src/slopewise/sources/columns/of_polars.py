"""Columns from polars Series."""

from collections.abc import Sequence
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from slopewise.numerics.stored import Stored
from slopewise.sources.columns.arrow_memory import ARROW_TYPES, stored_chunks
from slopewise.sources.columns.codes import FEW_ROWS, encode_array, encode_objects
from slopewise.sources.columns.of_numpy import from_numpy, numpy_vector
from slopewise.sources.columns.vector import UnsupportedType, Vector
from slopewise.sources.table import Column, Kind

LONG_CHUNK_ROWS = 8192  # from here on, NumPy turns nulls into NaN sooner than polars does
KINDS: dict[type, Kind] = {
    pl.Float64: "number",
    pl.Duration: "number",
    pl.Null: "number",
    pl.Boolean: "boolean",
    pl.Date: "date",
    pl.Datetime: "date",
    pl.String: "text",
    pl.Categorical: "text",
    pl.Enum: "text",
}


def kind_of(dtype: pl.DataType) -> Kind:
    """The kind of a polars type. Raises UnsupportedType for lists, structs and the like."""
    kind = KINDS.get(dtype.base_type()) or ("number" if dtype.is_numeric() else None)
    if kind is None:
        raise UnsupportedType(dtype)
    return kind


def from_polars(series: pl.Series) -> Column:
    """A Series as a variable. One chunk of Float64 with no nulls is not copied."""
    dtype = series.dtype
    kind = kind_of(dtype)
    if kind == "text":
        return labels_from_polars(series)
    if dtype.is_temporal():
        return from_numpy(series.to_numpy())._replace(zone=_zone_of(dtype))
    if not isinstance(dtype, pl.Float64):
        series = series.cast(pl.Float64)
    return Column(kind, series.to_numpy())


def labels_from_polars(series: pl.Series) -> Column:
    """A Series of any kind as codes into exact levels."""
    dtype = series.dtype
    if isinstance(dtype, pl.Enum):
        return Column("text", _codes(series), dtype.categories.to_list(), declared=True)
    if kind_of(dtype) == "text" and len(series) <= FEW_ROWS:
        return encode_objects(series.to_list())
    if isinstance(dtype, pl.Categorical):
        column = labels_from_polars(series.to_physical())
        return column._replace(levels=_categories(column.levels, dtype))
    if isinstance(dtype, pl.String):
        # Categories of its own give the Series small codes, and keep polars' shared ones clean.
        coded = series.cast(pl.Categorical(pl.Categories.random()))
        codes = _codes(coded)
        return Column("text", codes, _categories(np.arange(codes.max() + 1), coded.dtype))
    if isinstance(dtype, pl.Decimal | pl.Int128 | pl.UInt128 | pl.Null):
        return encode_objects(series.to_list())
    if dtype.is_temporal():
        return encode_array(series.to_numpy(), zone=_zone_of(dtype))
    if not series.null_count():
        return encode_array(series.to_numpy())
    return encode_array(series.fill_null(strategy="zero").to_numpy(), series.is_null().to_numpy())


def _categories(codes: Any, dtype: Any) -> list[str]:
    """The labels that these codes stand for, in a Categorical."""
    return pl.Series(codes).cast(dtype.categories.physical()).cat.to(dtype).to_list()


def _zone_of(dtype: pl.DataType) -> ZoneInfo | None:
    name = getattr(dtype, "time_zone", None)
    return ZoneInfo(name) if name else None


def _codes(series: pl.Series) -> np.ndarray:
    codes = series.to_physical().to_numpy()  # not fill_null(-1), which hangs in a forked process
    return (np.nan_to_num(codes, nan=-1) if series.null_count() else codes).astype(np.int32)


def _stored(series: pl.Series) -> Sequence[Stored]:
    dtype = str(series.dtype).lower()
    return stored_chunks(series, dtype) if dtype in ARROW_TYPES else ()


def polars_vector(series: pl.Series) -> Vector:
    dtype = series.dtype
    if type(dtype) is pl.Object:
        return numpy_vector(series.to_numpy())
    return PolarsVector(series, dtype)


class PolarsVector(Vector):
    def __init__(self, series: pl.Series, dtype: pl.DataType) -> None:
        self.series = series
        is_float64 = type(dtype) is pl.Float64 and not series.null_count()
        self.kind = "number" if is_float64 else kind_of(dtype)
        if not is_float64:
            self.categorical = isinstance(dtype, pl.Categorical | pl.Enum)
        elif series.n_chunks() == 1:
            self.view = series.to_numpy()

    def column(self, rows: slice) -> Column:
        series = self._slice(rows)
        is_long = len(series) >= LONG_CHUNK_ROWS * series.n_chunks()
        if is_long and series.null_count() and (chunks := _stored(series)):
            parts = [chunk.floats() for chunk in chunks]
            return Column(self.kind, np.concatenate(parts) if parts[1:] else parts[0])
        return from_polars(series)

    def labels(self, rows: slice) -> Column:
        return labels_from_polars(self._slice(rows))

    def stored_chunks(self) -> Sequence[Stored]:
        return _stored(self.series)

    def chunk_count(self) -> int:
        return self.series.n_chunks()

    def _slice(self, rows: slice) -> pl.Series:
        series = self.series.slice(rows.start, rows.stop - rows.start)
        return series.gather_every(rows.step) if rows.step else series
