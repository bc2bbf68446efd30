"""Tables for the user: pandas where the data was pandas, and otherwise polars."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def table_of(columns: Mapping[str, Any], pandas: bool, index: Any = None) -> Any:
    """Columns are NumPy arrays or lists. `index` labels the rows of a pandas table."""
    if pandas:
        import pandas as pd

        return pd.DataFrame(columns, index=index, copy=False)
    import polars as pl

    first, *others = (pl.Series(name, values) for name, values in columns.items())
    return first.to_frame().hstack(others)  # twice as quick as the constructor on a small table


def vector_of(name: str, values: np.ndarray, index: Any = None) -> Any:
    """One value a row: a Series on the data's own index if it had one, or else an array."""
    values.flags.writeable = False
    if index is None:
        return values
    import pandas as pd

    return pd.Series(values, index=index, name=name, copy=False)


def records_of(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The rows of a table, in Python's own types."""
    lists = [each.tolist() if isinstance(each, np.ndarray) else each for each in columns.values()]
    return [dict(zip(columns, row)) for row in zip(*lists)]
