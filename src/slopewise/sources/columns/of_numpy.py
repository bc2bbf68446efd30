"""Columns from NumPy arrays, masked or not, and from Python objects."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slopewise.errors import Note
from slopewise.numerics.stored import STORED_TYPES, Stored
from slopewise.sources.columns.codes import (
    FEW_ROWS,
    MISSING_TYPES,
    Mask,
    encode_array,
    encode_objects,
    is_missing,
)
from slopewise.sources.columns.distinct import mostly_distinct
from slopewise.sources.columns.vector import UnsupportedType, Vector
from slopewise.sources.table import Column, Kind

FLOAT64 = np.dtype(np.float64)
DAY = np.timedelta64(1, "D")
EPOCH = np.datetime64(0, "D")

KINDS: dict[str, Kind] = {
    **dict.fromkeys("fium", "number"),
    "b": "boolean",
    "M": "date",
    **dict.fromkeys("UT", "text"),
}
OBJECT_KINDS: tuple[tuple[tuple[type, ...], Kind], ...] = (
    ((str,), "text"),
    ((bool, np.bool_), "boolean"),
    ((Real, Decimal, timedelta), "number"),
    ((date, np.datetime64), "date"),
)


def from_numpy(values: NDArray[Any], missing: Mask | None = None) -> Column:
    """Numbers, booleans, dates or durations (in days) as float64. Float64 itself is not copied."""
    kind = KINDS[values.dtype.kind]
    if values.dtype.kind in "mM":
        values = (values - EPOCH if kind == "date" else values) / DAY
    if missing is not None and missing.any():
        values = values.astype(FLOAT64)
        values[missing] = np.nan
    return Column(kind, np.require(values, FLOAT64, "A"))


def numpy_vector(values: NDArray[Any], zone: tzinfo | None = None) -> Vector:
    missing = None
    if type(values) is not np.ndarray:
        missing = np.ma.getmaskarray(values) if np.ma.is_masked(values) else None
        values = np.asarray(values)
    if values.dtype.kind in "OUT":
        return ObjectVector(values, missing)
    return NumpyVector(values, missing, zone)


class NumpyVector(Vector):
    """Numbers, booleans, durations, or dates in UTC whose labels are shown in `zone`."""

    def __init__(
        self, values: NDArray[Any], missing: Mask | None = None, zone: tzinfo | None = None
    ) -> None:
        self.values, self.missing, self.zone = values, missing, zone
        dtype = values.dtype
        if dtype == FLOAT64 and missing is None and values.flags.aligned:
            self.kind, self.view = "number", values
        elif dtype.kind in KINDS:
            self.kind = KINDS[dtype.kind]
        else:
            raise UnsupportedType(dtype)

    def column(self, rows: slice) -> Column:
        return from_numpy(self.values[rows], self._missing(rows))._replace(zone=self.zone)

    def labels(self, rows: slice) -> Column:
        return encode_array(self.values[rows], self._missing(rows), self.zone)

    def stored_chunks(self) -> Sequence[Stored]:
        is_readable = self.missing is None and self.values.dtype in STORED_TYPES
        return [Stored(self.values)] if is_readable else ()

    def _missing(self, rows: slice) -> Mask | None:
        return None if self.missing is None else self.missing[rows]


class ObjectVector(Vector):
    """Strings, or Python objects whose types decide the kind."""

    def __init__(self, values: NDArray[Any], missing: Mask | None = None) -> None:
        self.values, self.missing = values, missing
        self.kind = KINDS.get(values.dtype.kind) or _kind_of_objects(values)

    def column(self, rows: slice) -> Column:
        if self.kind == "text":
            return self.labels(rows)
        objects = self._objects(rows)
        if set(map(type, objects)) <= {int, float, bool, Decimal, type(None)}:
            return Column(self.kind, np.array(objects, FLOAT64))
        zone = next(filter(None, (getattr(each, "tzinfo", None) for each in objects)), None)
        return Column(self.kind, np.array(list(map(_as_float, objects)), FLOAT64), zone=zone)

    def labels(self, rows: slice) -> Column:
        values, as_text = self.values[rows], self.kind == "text"
        try:
            if len(values) <= FEW_ROWS or self.missing is not None or values.dtype.kind == "T":
                return encode_objects(self._objects(rows), as_text)
            codes, examples = mostly_distinct(values)
            coded = encode_objects(examples.tolist(), as_text)
        except TypeError as error:  # a list or the like, hidden among text
            raise UnsupportedType(error) from None
        return coded._replace(values=coded.values.take(codes))

    def _objects(self, rows: slice) -> list[Any]:
        values = self.values[rows]
        if self.missing is not None:
            return np.ma.array(values, mask=self.missing[rows]).tolist()
        return values.tolist()


def _kind_of_objects(values: NDArray[Any]) -> Kind:
    if len(values) and isinstance(values[0], str):
        return "text"
    kinds = _kinds_of_types(set(map(type, values)))
    if len(kinds) > 1 and "text" not in kinds:  # NaN may stand for a missing date or boolean
        kinds = _kinds_of_types({type(value) for value in values if not is_missing(value)})
    if "text" in kinds:
        return "text"
    if "date" in kinds and len(kinds) > 1:
        raise UnsupportedType(Note("sources.dates_and_numbers"))
    return kinds.pop() if len(kinds) == 1 else "number"


def _kinds_of_types(types: set[type]) -> set[Kind]:
    kinds = set()
    for each in types:
        if each.__name__ not in MISSING_TYPES:
            kind = next((kind for bases, kind in OBJECT_KINDS if issubclass(each, bases)), None)
            if kind is None:
                raise UnsupportedType(each.__name__)
            kinds.add(kind)
    return kinds


def _as_float(value: Any) -> float:
    if is_missing(value):
        return np.nan
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, date | np.datetime64):
        value = np.datetime64(value) - EPOCH
    if isinstance(value, timedelta | np.timedelta64):
        value = np.timedelta64(value) / DAY
    return float(value)
