"""Columns from pandas arrays. Imported only when the user has passed one."""

from typing import Any

import numpy as np
import pandas as pd

from slopewise.errors import DataError
from slopewise.sources.columns.codes import encode_array, plain
from slopewise.sources.columns.of_numpy import KINDS, from_numpy, numpy_vector
from slopewise.sources.columns.vector import UnsupportedType, Vector
from slopewise.sources.table import Column


def pandas_vector(array: Any) -> Vector:
    """Wrap the NumPy or extension array behind a Series."""
    if isinstance(array, np.ndarray):
        return numpy_vector(array)
    dtype = array.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return CategoricalVector(array)
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        from slopewise.sources.columns.of_arrow import ArrowVector

        return ArrowVector(array.__arrow_array__())
    if isinstance(dtype, pd.PeriodDtype):  # months and quarters are levels, in order of time
        return CategoricalVector(pd.Categorical(array))
    if isinstance(dtype, pd.DatetimeTZDtype):
        return numpy_vector(array.tz_convert(None).to_numpy(), dtype.tz)
    if isinstance(dtype, np.dtype) or isinstance(array, pd.arrays.NumpyExtensionArray):
        return numpy_vector(np.asarray(array))
    return ExtensionVector(array)


class CategoricalVector(Vector):
    kind = "text"
    categorical = True

    def __init__(self, array: Any) -> None:
        self.codes = array.codes
        levels = array.categories.tolist()
        self.levels = levels if set(map(type, levels)) <= {str, int} else list(map(plain, levels))

    def labels(self, rows: slice) -> Column:
        return Column("text", self.codes[rows].astype(np.int32), self.levels, declared=True)

    column = labels


class ExtensionVector(Vector):
    """Nullable or sparse numbers and booleans."""

    def __init__(self, array: Any) -> None:
        dtype = array.dtype
        if dtype.kind not in "fiub":
            raise UnsupportedType(dtype)
        self.array = array
        self.dtype = np.dtype(dtype.type)
        self.kind = KINDS[dtype.kind]

    def column(self, rows: slice) -> Column:
        return from_numpy(*self._values_and_missing(rows))

    def labels(self, rows: slice) -> Column:
        return encode_array(*self._values_and_missing(rows))

    def _values_and_missing(self, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        array = self.array[rows]
        return array.to_numpy(self.dtype, na_value=self.dtype.type(0)), np.asarray(array.isna())


def aligned(data: Any, index: Any, name: str) -> Any:
    """A Series or DataFrame with its rows in the order of `index`, matched by label."""
    if data.index is index or data.index.equals(index):
        return data
    if not data.index.is_unique or data.index.nlevels != index.nlevels:
        raise DataError("sources.other_index", name=name)
    positions = data.index.get_indexer(index)
    if (positions < 0).any():
        label = plain(index[positions.argmin()])
        raise DataError("sources.index_lacks_label", name=name, label=repr(label))
    return data.take(positions)
