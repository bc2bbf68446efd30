"""The types in the public signatures. They need no other library, so they cost no start-up."""

import os
from collections.abc import Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, Literal, Never, Protocol, TypeAlias, TypedDict


class SupportsArray(Protocol):
    """A NumPy or Arrow array, or a pandas or polars Series."""

    def __array__(self) -> Any: ...


class SupportsColumns(Protocol):
    """A pandas, polars (eager or lazy), Arrow or Dask frame."""

    @property
    def columns(self) -> Any: ...


class SupportsArrowStream(Protocol):
    """Any table that offers its rows through Arrow's C interface."""

    def __arrow_c_stream__(self) -> Any: ...


class DaskClient(Protocol):
    """A `dask.distributed.Client`."""

    def scheduler_info(self) -> Any: ...


PathLike: TypeAlias = str | os.PathLike[str]
"""The path of a file."""
Paths: TypeAlias = PathLike | Sequence[PathLike]
"""A path, a glob, or a list of them."""
Value: TypeAlias = float | str | date
"""One value of a column."""
VectorLike: TypeAlias = Sequence[Value | None] | SupportsArray
"""A list, array or Series with a value for each row."""
ColumnLike: TypeAlias = str | VectorLike
"""A column's name, or a vector."""
ColumnsLike: TypeAlias = ColumnLike | Sequence[ColumnLike]
"""A column's name or a vector, or a list of them."""
FrameLike: TypeAlias = SupportsColumns | SupportsArrowStream | Mapping[str, object]
"""A pandas, polars (eager or lazy), Arrow or Dask frame, or a dict of columns."""
DataLike: TypeAlias = Paths | FrameLike | SupportsArray
"""Files, a frame, or an array with named fields."""
MatrixLike: TypeAlias = VectorLike | Sequence[VectorLike] | FrameLike
"""Predictors, with a row for each observation: a vector, a 2-D array or a frame."""
Settable: TypeAlias = Mapping[str, Value | VectorLike]
"""A value, or several, for each of some columns."""
NewData: TypeAlias = DataLike | MatrixLike | float | Sequence[Mapping[str, object]]
"""Data, a dict in which a single value stands for every row, a list of dicts, or numbers."""
ByVariable: TypeAlias = Mapping[str, float] | SupportsArray
"""A number for each variable: a dict, or a pandas Series indexed by their names."""
CorrelationsLike: TypeAlias = DataLike | Mapping[tuple[str, str], float] | MatrixLike | float
"""A table of correlations, a dict of them by pairs of names, a matrix, or the only one."""

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    import polars as pl

    DataFrame: TypeAlias = pd.DataFrame | pl.DataFrame
    """A pandas frame where the data was pandas, and otherwise a polars frame."""
    Series: TypeAlias = pd.Series | np.ndarray
    """A Series on the data's index where the data was pandas, and otherwise a NumPy array."""
else:
    DataFrame, Series = SupportsColumns, SupportsArray


class SupportsSavefig(Protocol):
    """A matplotlib figure, such as `Fit.plot` gives."""

    def savefig(self, fname: Any) -> None: ...


if TYPE_CHECKING:  # matplotlib is slow to import, and most programs draw nothing
    from matplotlib.axes import Axes as Axes
    from matplotlib.figure import Figure as Figure
else:
    Axes, Figure = object, SupportsSavefig


Lang: TypeAlias = Literal["en", "ko"]
"""A language. A call that is given none uses that of `set_language`."""
Vcov: TypeAlias = Literal[
    "classical", "HC0", "HC1", "HC2", "HC3", "HAC", "DK", "cluster", "CR2", "CR3"
]
"""A covariance of the coefficients."""
ErrorModel: TypeAlias = Literal["independent", "AR1"]
"""What the errors are taken to follow, which decides the estimator."""
Unseen: TypeAlias = Literal["error", "missing"]
"""What a prediction makes of a row with a level that the model was not fitted on."""
TableStyle: TypeAlias = Literal["standard", "thesis"]
"""The layout of a table of coefficients."""
ThesisColumn: TypeAlias = Literal["B", "SE", "beta", "t", "p", "tolerance", "VIF", "CI"]
"""A column of the thesis table. "CI" is the two confidence limits."""
Adjustment: TypeAlias = Literal["none", "holm", "bh", "bonferroni"]
"""A correction of p-values for their number. "bh" is Benjamini and Hochberg's."""
Penalties: TypeAlias = float | Sequence[float] | SupportsArray
"""A penalty, or several for cross-validation to choose among."""
Tail: TypeAlias = Literal["two-sided", "greater", "less"]
"""The alternative to a null hypothesis."""
Topic: TypeAlias = Literal["partial_f", "lack_of_fit", "vif", "durbin_watson", "influence"]
"""A part of a regression course that `Fit.explain` can work by itself."""
PlotKind: TypeAlias = Literal[
    "scatter", "deviations", "contour", "t", "coefficients", "event", "residuals", "qq",
    "scale_location", "leverage", "diagnostics", "added_variable", "component_residual", "matrix",
    "order", "histogram", "normal_curves",
]  # fmt: skip
"""A plot of a fit."""


class ReadOptions(TypedDict, total=False):
    """The keywords for reading a file. Whatever is left out is worked out from the file itself."""

    encoding: str | None
    sep: str | None
    decimal: Literal[".", ","] | None
    na: str | float | Sequence[str | float] | None
    sheet: str | int | None
    header: bool | int | None
    transpose: bool | None
    dayfirst: bool | None
    date_format: str | None
    latest_year: int | None
    text: str | Sequence[str] | None
    numbers: str | Sequence[str] | None
    totals: Literal["keep", "drop"] | None


class DataOptions(ReadOptions, total=False):
    """The keywords of whatever takes data: its rows and defined columns, and how to read a file."""

    subset: str | None
    define: Mapping[str, str] | Sequence[str] | None


class SelectOptions(DataOptions, total=False):
    """The keywords that `select` hands to `ols`."""

    x: MatrixLike | None
    y: VectorLike | None
    intercept: bool | None
    weights: ColumnLike | None
    frequencies: ColumnLike | None
    time: ColumnLike | None
    unit: ColumnLike | None
    client: DaskClient | None
    # These are known, so that `select` can say why it refuses them.
    vcov: Never
    lags: Never
    cluster: Never


class PenalisedOptions(DataOptions, total=False):
    """The keywords that `ridge` and `lasso` share with `ols`."""

    x: MatrixLike | None
    y: VectorLike | None
    intercept: bool | None
    weights: ColumnLike | None
    frequencies: ColumnLike | None
    time: ColumnLike | None
    unit: ColumnLike | None
    client: DaskClient | None


class TableOptions(TypedDict, total=False):
    """The keywords that lay out a table to publish. docs/tables.md explains each."""

    keep: str | Sequence[str] | None
    drop: str | Sequence[str] | None
    labels: Mapping[str, str] | None
    digits: int | None
    stars: bool | float | Sequence[float] | Mapping[str, float] | None
    columns: Sequence[ThesisColumn] | None
    statistics: Sequence[str] | None
    leading_zero: bool | None


class PlotOptions(TypedDict, total=False):
    """The keywords of `Fit.plot`. Each kind of plot takes some of them."""

    term: str | Sequence[str] | None
    alpha: float | None
    null: float | None
    alternative: Tail | None
