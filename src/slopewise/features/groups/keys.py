"""What tells the fits of a batch apart, as columns of the types that the data had."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from slopewise.features.columns import pandas_column, polars_column
from slopewise.inference.batch.groups import GroupFits
from slopewise.inference.batch.windows import WindowFits
from slopewise.sources.frames import is_a
from slopewise.sources.keys import labels_of, taken
from slopewise.sources.table import Column


@dataclass(frozen=True, eq=False)
class FitKeys:
    labels: Mapping[str, Column]  # the columns of `by`, with a label for each fit
    pandas: bool
    dtypes: Mapping[str, Any]
    rolling: bool = False
    window: Any = None  # as it was given
    times: Mapping[str, Column] = field(default_factory=dict)  # the column of `on`, if any
    index: Any = None

    @cached_property
    def of_groups(self) -> list[Any]:
        """For each fit, its group's label, or a tuple of several."""
        columns = [labels_of(column) for column in self.labels.values()]
        return columns[0] if len(columns) == 1 else list(zip(*columns))

    def in_polars(self) -> "FitKeys":
        return replace(self, pandas=False, dtypes={}, index=None)

    def columns(self, fits: Any) -> dict[str, Any]:
        """The key columns of a table whose rows belong to these fits."""
        columns = {"row": fits} if self.rolling else {}
        for name, column in {**self.labels, **self.times}.items():
            make = pandas_column if self.pandas else polars_column
            series = make(taken(column, fits), self.dtypes.get(name))
            columns[f"{name}_key" if name in columns else name] = series
        return columns

    def text(self, words: Any, codes: Any) -> Any:
        """A long column of few words, made without a Python string for each row."""
        make = pandas_column if self.pandas else polars_column
        return make(Column("text", codes, words), None)


def group_keys(groups: GroupFits, data: Any) -> FitKeys:
    labels = {_shown(name): key for name, key in zip(groups.by, groups.keys)}
    return FitKeys(labels, groups.rows.table.index is not None, _dtypes(data, groups.by))


def window_keys(rolls: WindowFits, data: Any, on: str | None, window: Any) -> FitKeys:
    labels = {_shown(name): key for name, key in zip(rolls.by, rolls.keys)}
    times = {} if on is None or rolls.times is None else {_shown(on): rolls.times}
    index, dtypes = rolls.rows.table.index, _dtypes(data, (*rolls.by, *times))
    return FitKeys(labels, index is not None, dtypes, True, window, times, index)


def _shown(name: str) -> str:
    """A vector passed as by= is the column "(by)"."""
    return name[1:-1] if name.startswith(("(by", "(on)")) and name.endswith(")") else name


def _dtypes(data: Any, names: tuple[str, ...]) -> dict[str, Any]:
    if is_a(data, "polars", "LazyFrame"):
        return {name: dtype for name, dtype in data.collect_schema().items() if name in names}
    if is_a(data, "polars", "DataFrame") or is_a(data, "pandas", "DataFrame"):
        levels = set(data.index.names).intersection(names) if hasattr(data, "index") else ()
        dtypes = {name: data.index.get_level_values(name).dtype for name in levels}
        return dtypes | {name: data[name].dtype for name in names if name in data.columns}
    return {}
