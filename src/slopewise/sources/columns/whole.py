"""Code a whole column of labels at once. Kernels do it for the long columns of usual types."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from slopewise.numerics.hashing import number_integers, number_texts
from slopewise.numerics.runs import Map
from slopewise.sources.columns.codes import encode_objects
from slopewise.sources.columns.of_numpy import NumpyVector, ObjectVector
from slopewise.sources.columns.vector import RememberedText, Vector
from slopewise.sources.table import Column

LONG = 1 << 16  # rows
GLANCE = 1 << 12


class AsciiLevels(Sequence[str]):
    """Levels that stay in an array, Arrow's or NumPy's, until they are read, if they ever are."""

    def __init__(self, array: Any) -> None:
        self.array = array

    @cached_property
    def _listed(self) -> list[str]:
        return self.array.tolist()

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, index: Any) -> Any:
        is_many = isinstance(index, np.ndarray)
        return AsciiLevels(self.array.take(index)) if is_many else self._listed[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)


def whole_labels(vector: Vector, size: int, map: Map) -> Column:
    vector = vector.text if isinstance(vector, RememberedText) else vector
    coded = None
    if size >= LONG:
        coded = _of_integers(vector, map) or _of_arrow_text(vector) or _of_strings(vector)
    return (coded or vector.labels(slice(0, size)))._replace(shared=True)


def _of_integers(vector: Vector, map: Map) -> Column | None:
    if not isinstance(vector, NumpyVector) or vector.missing is not None:
        return None
    found: Any = vector.values.dtype.kind == "i" and number_integers(vector.values, map)
    return Column("text", *found) if found else None


def _of_arrow_text(vector: Vector) -> Column | None:
    array: Any = getattr(vector, "array", None)
    if str(getattr(array, "type", "")) not in ("string", "large_string"):
        return None
    array = array.cast("large_string")
    array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    _, offsets, letters = array.buffers()
    offsets = np.frombuffer(offsets, np.int64)[array.offset : array.offset + len(array) + 1]
    missing = array.is_null().to_numpy(zero_copy_only=False) if array.null_count else None
    found = number_texts(offsets, np.frombuffer(letters or b"", np.uint8), missing)
    if found is None:
        return None
    codes, firsts, is_ascii = found
    levels = array.take(firsts)
    return Column("text", codes, AsciiLevels(levels) if is_ascii else levels.to_pylist())


def _of_strings(vector: Vector) -> Column | None:
    """Python's strings are laid end to end, as Arrow's are, each closed by a zero."""
    if not isinstance(vector, ObjectVector) or vector.missing is not None:
        return None
    if vector.values.dtype.kind != "O":
        return None
    if len(set(map(id, vector.values[:GLANCE]))) < GLANCE:  # repeated objects are coded by address
        return None
    try:
        text = "\0".join([*vector.values.tolist(), ""]).encode()
    except (TypeError, UnicodeError):  # some are missing, or are not text
        return None
    letters = np.frombuffer(text, np.uint8)
    offsets = np.append(0, np.flatnonzero(letters == 0) + 1)
    found = number_texts(offsets, letters, None) if len(offsets) == len(vector.values) + 1 else None
    if found is None:
        return None
    codes, firsts, is_ascii = found
    levels = vector.values[firsts]
    if is_ascii and set(map(type, levels)) == {str}:
        return Column("text", codes, AsciiLevels(levels))
    coded = encode_objects(levels.tolist(), as_text=True)
    return coded._replace(values=coded.values.take(codes))
