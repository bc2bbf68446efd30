"""Columns from pyarrow arrays. Imported only when the user has passed one."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import Any

import numpy as np
import pyarrow as pa

from slopewise.numerics.stored import Stored
from slopewise.sources.columns.arrow_memory import ARROW_TYPES, stored_chunks
from slopewise.sources.columns.codes import encode_array, encode_objects, plain
from slopewise.sources.columns.of_numpy import from_numpy
from slopewise.sources.columns.vector import UnsupportedType, Vector
from slopewise.sources.table import Column, Kind

KINDS: dict[Kind, tuple[str, ...]] = {
    "number": ("floating", "integer", "decimal", "duration", "null"),
    "boolean": ("boolean",),
    "date": ("date", "timestamp"),
    "text": ("string", "large_string", "string_view", "dictionary"),
}


def _kind_of(dtype: Any) -> Kind:
    for kind, families in KINDS.items():
        if any(getattr(pa.types, f"is_{family}")(dtype) for family in families):
            return kind
    raise UnsupportedType(dtype)


def _zone_of(dtype: Any) -> tzinfo | None:
    return pa.scalar(0, dtype).as_py().tzinfo if getattr(dtype, "tz", None) else None


def _plainly_encoded(array: Any) -> Any:
    """The same values, out of the encodings that few of Arrow's own functions take."""
    dtype = array.type
    if pa.types.is_run_end_encoded(dtype):
        return pa.chunked_array([*map(_expanded, array.chunks)] or [pa.nulls(0, dtype.value_type)])
    if pa.types.is_dictionary(dtype) and pa.types.is_string_view(dtype.value_type):
        return array.cast(pa.dictionary(dtype.index_type, pa.large_string(), dtype.ordered))
    return array


def _expanded(runs: Any) -> Any:
    """A run-end encoded array with each run written out."""
    values = runs.values
    if pa.types.is_string_view(values.type):
        values = values.cast(pa.large_string())
    rows = np.arange(runs.offset, runs.offset + len(runs))
    return values.take(np.searchsorted(runs.run_ends.to_numpy(), rows, "right"))


class ArrowVector(Vector):
    def __init__(self, array: Any) -> None:
        array = array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
        self.array = array = _plainly_encoded(array)
        self.kind = _kind_of(array.type)
        self.categorical = pa.types.is_dictionary(array.type)
        is_float64 = pa.types.is_float64(array.type) and not array.null_count
        if is_float64 and self.array.num_chunks == 1:
            self.view = self.array.chunk(0).to_numpy()
        if self.categorical:  # each chunk has its own dictionary, but there is one declared order
            dictionaries = [chunk.dictionary for chunk in self.array.chunks]
            self.levels = pa.chunked_array(dictionaries, array.type.value_type).unique().drop_null()

    def column(self, rows: slice) -> Column:
        if self.kind == "text":
            return self.labels(rows)
        array = self.array[rows]
        if pa.types.is_decimal(array.type):  # Arrow's own cast to float is not correctly rounded
            array = array.cast(pa.string())
        if not pa.types.is_temporal(array.type) and not pa.types.is_float64(array.type):
            array = array.cast(pa.float64(), safe=False)
        return Column(self.kind, from_numpy(array.to_numpy()).values, zone=_zone_of(array.type))

    def labels(self, rows: slice) -> Column:
        array = self.array[rows]
        if self.categorical:
            return self._declared(array)
        if self.kind == "text" and not len(array):  # older pyarrow cannot combine no chunks
            return Column("text", np.zeros(0, np.int32), [])
        if self.kind == "text":
            coded = array.dictionary_encode().combine_chunks()
            return Column("text", _codes(coded.indices), coded.dictionary.to_pylist())
        if pa.types.is_decimal(array.type) or pa.types.is_null(array.type):
            return encode_objects(array.to_pylist())
        if pa.types.is_temporal(array.type):
            return encode_array(array.to_numpy(), zone=_zone_of(array.type))
        if not array.null_count:
            return encode_array(array.to_numpy())
        zero = pa.scalar(0).cast(array.type)
        return encode_array(array.fill_null(zero).to_numpy(), array.is_null().to_numpy())

    def stored_chunks(self) -> Sequence[Stored]:
        dtype = next((name for name in ARROW_TYPES if self.array.type == getattr(pa, name)()), None)
        return stored_chunks(self.array, dtype) if dtype else ()

    def chunk_count(self) -> int:
        return self.array.num_chunks

    def _declared(self, array: Any) -> Column:
        from pyarrow.compute import index_in

        codes = [index_in(part.dictionary, self.levels).take(part.indices) for part in array.chunks]
        levels = list(map(plain, self.levels.to_pylist()))
        return Column("text", _codes(pa.chunked_array(codes, pa.int32())), levels, declared=True)


def _codes(indices: Any) -> np.ndarray:
    return (indices.fill_null(-1) if indices.null_count else indices).to_numpy()
