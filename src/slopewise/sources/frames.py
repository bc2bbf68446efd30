"""Frames, dicts and arrays as tables. A library is imported only if the data came from it."""

import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from slopewise.errors import DataError
from slopewise.sources.columns.of_numpy import numpy_vector
from slopewise.sources.columns.vector import Vector
from slopewise.sources.memory import MemoryTable
from slopewise.sources.names import caseless

Opener = Callable[[], Vector]


def is_a(data: object, module: str, name: str) -> bool:
    """Whether data is of a library's class. If it has not been imported, it cannot be."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def frame_table(data: Any, extra: Mapping[str, Any] = {}) -> MemoryTable:
    """A frame or dict of columns as a table, with the vectors of `extra` as further columns."""
    table = _frame(data)
    if table is None:
        raise DataError("sources.not_data", kind=type(data).__name__)
    return with_columns(table, list(extra.items()), table.index) if extra else table


def array_table(x: Any, y: Any, extra: Mapping[str, Any] = {}) -> MemoryTable:
    """The predictors, then the response, then the vectors of `extra`."""
    table = _frame(x) or _matrix(x)
    y = _single("y", y)
    name = _name_of(y) or "y"
    while name in table.names:
        name += "_"
    columns = [(name, y), *extra.items()]
    index = _first_index([y]) if table.index is None else table.index
    return with_columns(table, columns, index)


def _frame(data: Any) -> MemoryTable | None:
    """A shallow copy of a frame shares its values, and keeps its columns if the user edits it."""
    if is_a(data, "polars", "DataFrame"):
        from slopewise.sources.columns.of_polars import polars_vector

        data = data.clone()
        return MemoryTable(
            tuple(data.columns), data.height, lambda i: polars_vector(data.to_series(i))
        )
    if is_a(data, "pandas", "DataFrame"):
        index, data = data.index, data.copy(deep=False)
        labels = data.columns.tolist()
        names = tuple(map(str, labels))
        levels = _named_levels(index, names)

        def values(i: int) -> Any:
            is_column = i < len(labels)
            return data[labels[i]] if is_column else index.get_level_values(levels[i - len(labels)])

        table = MemoryTable((*names, *levels), len(index), lambda i: _vector(values(i)), index)
        table.row_names = levels
        if sys.modules["pandas"].__version__.startswith("2."):  # later ones copy before they write
            table.editable = lambda i: _editable(values(i)) if i < len(labels) else None
        return table
    if is_a(data, "pyarrow", "Table") or is_a(data, "pyarrow", "RecordBatch"):
        from slopewise.sources.columns.of_arrow import ArrowVector

        names = tuple(data.schema.names)
        return MemoryTable(names, data.num_rows, lambda i: ArrowVector(data.column(i)))
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {name: data[name] for name in data.dtype.names}
    if isinstance(data, Mapping):
        return _dict_table([(str(name), values) for name, values in data.items()])
    if hasattr(data, "__arrow_c_stream__") and not _is_series(data):
        import polars as pl

        return _frame(pl.DataFrame(data))
    return None


def _named_levels(index: Any, columns: Sequence[str]) -> tuple[str, ...]:
    """The levels of a pandas index that can serve as columns, since nothing else has their name."""
    names = [name for name in index.names if isinstance(name, str) and name]
    taken = [*map(caseless, (*columns, *names))] if names else []
    return tuple(name for name in names if taken.count(caseless(name)) == 1)


def _dict_table(columns: list[tuple[str, Any]]) -> MemoryTable:
    if not columns:
        raise DataError("sources.no_columns")
    size = len(_single(*columns[0]))
    return with_columns(MemoryTable((), size, [].__getitem__), columns, None)


def _matrix(x: Any) -> MemoryTable:
    """Unnamed predictors: one vector, or a row for each observation."""
    if not _is_series(x):
        x = _array("x", x)
        if x.ndim == 2:
            count = x.shape[1]
            names = ("x",) if count == 1 else tuple(f"x{i + 1}" for i in range(count))
            return MemoryTable(names, len(x), lambda i: numpy_vector(x[:, i]))
        if x.ndim > 2:
            raise DataError("sources.x_shape", shape=str(x.shape))
    table = _dict_table([(_name_of(x) or "x", x)])
    table.index = _first_index([x])
    return table


def with_columns(table: MemoryTable, columns: list[tuple[str, Any]], index: Any) -> MemoryTable:
    """Add columns. Those from pandas are matched by label, to `index` or else to each other."""
    columns = [(name, _single(name, values)) for name, values in columns]
    order = _first_index([values for _, values in columns]) if index is None else index
    openers: list[Opener] = []
    for name, values in columns:
        if is_a(values, "pandas", "Series"):
            from slopewise.sources.columns.of_pandas import aligned

            values = aligned(values, order, name)
        if len(values) != table.size:
            raise DataError("sources.other_length", name=name, count=len(values), rows=table.size)
        openers.append(partial(_vector, values))

    first = len(table.names)
    wider = MemoryTable(
        (*table.names, *[name for name, _ in columns]),
        table.size,
        lambda i: table.open_vector(i) if i < first else openers[i - first](),
        index,
        lambda i: table.editable(i) if i < first else _editable(columns[i - first][1]),
    )
    wider.record, wider.watched = table.record and table.record.copy(), dict(table.watched)
    wider.row_names = table.row_names
    return wider


def _editable(values: Any) -> np.ndarray | None:
    """The NumPy array that holds a vector, if there is one."""
    is_numpy = isinstance(getattr(values, "dtype", None), np.dtype)
    return np.asanyarray(values) if is_numpy else None


def _vector(values: Any) -> Vector:
    if isinstance(values, np.ndarray):
        return numpy_vector(values)
    if is_a(values, "polars", "Series"):
        from slopewise.sources.columns.of_polars import polars_vector

        return polars_vector(values)
    if _is_arrow(values):
        from slopewise.sources.columns.of_arrow import ArrowVector

        return ArrowVector(values)
    from slopewise.sources.columns.of_pandas import pandas_vector

    return pandas_vector(getattr(values, "array", values))


def _single(name: str, values: Any) -> Any:
    """A vector as some library's one-dimensional array. A single column counts as a vector.

    A Series is copied shallowly, as a frame is.
    """
    if is_a(values, "pandas", "Series"):
        return values.copy(deep=False)
    if is_a(values, "polars", "Series"):
        return values.clone()
    if (type(values) is np.ndarray and values.ndim == 1) or _is_series(values):
        return values
    if getattr(values, "shape", ())[1:] == (1,):
        if is_a(values, "pandas", "DataFrame"):
            return values.iloc[:, 0]
        if is_a(values, "polars", "DataFrame"):
            return values.to_series()
    array = _array(name, values)
    if array.shape[1:] not in ((), (1,)):
        raise DataError("sources.column_shape", name=name, shape=str(array.shape))
    return array.reshape(-1)


def _array(name: str, values: Any) -> np.ndarray:
    if isinstance(values, np.ndarray) and values.ndim:
        return values if np.ma.isMaskedArray(values) else np.asarray(values)
    if isinstance(values, Sequence) and not isinstance(values, str | bytes):
        return _from_list(name, values)
    if hasattr(values, "__array__") and np.ndim(values):
        return np.asarray(values)
    raise DataError("sources.not_a_column", name=name, kind=type(values).__name__)


def _from_list(name: str, values: Sequence[Any]) -> np.ndarray:
    types = set(map(type, values))
    if types <= {float} or types == {bool} or (types == {int} and max(map(abs, values)) < 2**63):
        return np.array(values)
    is_nested = any(issubclass(each, list | tuple | np.ndarray) for each in types)
    if is_nested and len({len(row) if isinstance(row, Collection) else -1 for row in values}) > 1:
        raise DataError("sources.ragged", name=name)
    # As objects, so that NumPy neither turns numbers into text nor rounds large integers.
    return np.array(values, object)


def _is_series(values: Any) -> bool:
    return (
        is_a(values, "polars", "Series")
        or is_a(values, "pandas", "Series")
        or is_a(values, "pandas", "Index")
        or is_a(values, "pandas.api.extensions", "ExtensionArray")
        or _is_arrow(values)
    )


def _is_arrow(values: Any) -> bool:
    return is_a(values, "pyarrow", "Array") or is_a(values, "pyarrow", "ChunkedArray")


def _name_of(values: Any) -> str:
    name = getattr(values, "name", None)
    return "" if name is None else str(name)


def _first_index(vectors: Sequence[Any]) -> Any:
    return next((each.index for each in vectors if is_a(each, "pandas", "Series")), None)
