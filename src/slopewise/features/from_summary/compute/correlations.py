"""A table of correlations, however it is laid out, and telling one from rows of data."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from slopewise.design.rows import Rows
from slopewise.errors import DataError, OptionError, SlopewiseError
from slopewise.features.from_summary.compute.statistics import exact
from slopewise.sources.names import NameIndex
from slopewise.sources.open import is_paths, open_table
from slopewise.sources.table import Table

MatrixCells: TypeAlias = dict[tuple[str, str], Any]  # by row and column; an empty cell is left out

SPARE_ROWS = 4  # beside the correlations, a table may have rows for means, deviations and n
SAME = 1e-12  # a computed matrix is symmetric, with ones on its diagonal, only to this


def pairs_of(correlations: Any, names: Sequence[str]) -> MatrixCells:
    """`names` label a matrix that has no labels of its own."""
    if isinstance(correlations, Real):
        correlations = [[1], [correlations, 1]]
    if isinstance(correlations, Mapping):
        if all(isinstance(key, tuple) and len(key) == 2 for key in correlations):
            return {(str(a), str(b)): r for (a, b), r in correlations.items()}
        if all(isinstance(row, Mapping) for row in correlations.values()):
            return {(str(a), str(b)): r for a in correlations for b, r in correlations[a].items()}
    if is_paths(correlations) or not isinstance(correlations, list | tuple | np.ndarray):
        return _pairs_in(open_table(correlations))
    rows = correlations if getattr(correlations, "ndim", 1) else ()
    lengths = [len(row) if isinstance(row, list | tuple | np.ndarray) else 0 for row in rows]
    if not names or lengths not in ([len(names)] * len(names), [*range(1, len(names) + 1)]):
        raise OptionError("from_summary.error.unlabelled", count=len(names))
    return _filled({(a, b): r for a, row in zip(names, correlations) for b, r in zip(names, row)})


def _pairs_in(table: Table) -> MatrixCells:
    """Rows are named by a column of text or by the index, or else follow the columns' order."""
    names = [name for name in table.names if table.index is None or name not in table.row_names]
    cells: dict[str, list[Any]] = {name: [] for name in names}
    for partition in table.partitions(names):
        for name, column in partition.load().columns.items():
            values = column.values.tolist()
            if column.kind == "text":
                values = [column.levels[code] if code >= 0 else None for code in values]
            cells[name] += values
        if len(cells[names[0]]) > len(cells) + SPARE_ROWS:
            raise DataError("from_summary.error.not_square", table=table.title)
    index = NameIndex(names)
    for labels in (*cells.values(), [] if table.index is None else list(table.index)):
        found = [index.matches(each.strip()) if isinstance(each, str) else () for each in labels]
        rows = {match[0]: at for at, match in enumerate(found) if match}
        if len(rows) > 1:
            break
    else:
        numeric = [name for name, kind in zip(cells, table.kinds(names)) if kind != "text"]
        rows = {name: at for at, name in enumerate(numeric)}
        if len(rows) != len(cells[names[0]]):
            raise DataError("from_summary.error.not_square", table=table.title)
    return _filled({(a, b): _unstarred(cells[b][at]) for a, at in rows.items() for b in rows})


def _unstarred(cell: Any) -> Any:
    """Papers mark a correlation as .45**, and the diagonal with a dash."""
    if isinstance(cell, str):
        with suppress(ValueError):
            return float(cell.rstrip("* ").replace("−", "-")) if cell.strip("-–— ") else None
    return cell


def _filled(pairs: MatrixCells) -> MatrixCells:
    return {pair: r for pair, r in pairs.items() if r is not None and r == r}


def matrix_of(pairs: MatrixCells, names: Sequence[str]) -> list[list[Fraction]]:
    """The whole matrix, from either triangle. Where both are given, they must agree."""

    def entry(a: str, b: str) -> Fraction:
        found = [exact(f"r({a}, {b})", pairs[key]) for key in ((a, b), (b, a)) if key in pairs]
        if a == b:
            if found and abs(found[0] - 1) > SAME:
                raise DataError("from_summary.error.diagonal", name=a, value=float(found[0]))
            return Fraction(1)
        if not found:
            raise DataError("from_summary.error.no_correlation", a=a, b=b)
        low, high = min(found), max(found)
        if high - low > SAME:
            values = {"first": str(float(low)), "second": str(float(high))}
            raise DataError("from_summary.error.asymmetric", a=a, b=b, **values)
        if abs(high) > 1 + SAME:
            raise DataError("from_summary.error.past_one", a=a, b=b, value=str(float(high)))
        return max(Fraction(-1), min(high, Fraction(1)))

    return [[entry(a, b) for b in names] for a in names]


def refuse_correlation_matrix(rows: Rows, size: int | None = None) -> None:
    """Refuse to fit a correlation matrix as if it were data. `size` counts its rows, if known."""
    table = rows.table.source
    if size is not None and size > len(table.names) + SPARE_ROWS:
        return
    try:
        is_matrix = _could_be_matrix(table, rows.plan.columns) and _is_matrix(_pairs_in(table))
    except SlopewiseError:
        return
    if is_matrix:
        raise DataError("from_summary.error.matrix_as_rows", table=table.title) from None


def _could_be_matrix(table: Table, columns: Sequence[str]) -> bool:
    """A quick first test, on the columns that the fit has read, since the others may be many."""
    for partition in table.partitions([name for name in columns if name in table.names]):
        chunk = partition.load()
        has_one = (np.isclose(column.values, 1).any() for column in chunk.columns.values())
        return chunk.size <= len(table.names) + SPARE_ROWS and any(has_one)
    return False


def _is_matrix(pairs: MatrixCells) -> bool:
    matrix = matrix_of(pairs, list(dict.fromkeys(name for pair in pairs for name in pair)))
    return any(r != math.floor(r) for row in matrix for r in row)  # zeros and ones may be dummies
