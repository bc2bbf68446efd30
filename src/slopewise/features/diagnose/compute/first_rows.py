"""The first rows of the data, with their residuals and the labels that may group them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from slopewise.design.calculate import MICROSECONDS
from slopewise.design.crossed import with_crossed
from slopewise.design.roles import label_columns
from slopewise.design.rows import Rows
from slopewise.inference.passes import Scored
from slopewise.numerics.lanes import Floats
from slopewise.sources.columns.codes import encode_array
from slopewise.sources.keys import joined, taken
from slopewise.sources.table import Column, Partition

MOST_ROWS = 10_000
MOST_WHITENED = 100  # columns


class FirstRows(NamedTuple):
    """Rows that were left out of the fit hold NaN, so that places are those of the data."""

    residuals: Floats
    whitened: Floats  # (columns, rows); a wide model keeps no columns

    def merged(self, later: "FirstRows") -> "FirstRows":
        room = MOST_ROWS - len(self.residuals)
        if not room:
            return self
        return FirstRows(*[np.hstack((a, b[..., :room])) for a, b in zip(self, later)])


def first_rows_of(scored: Scored) -> FirstRows:
    residuals, whitened = scored.residuals[:MOST_ROWS], scored.whitened
    if whitened is None or len(whitened) > MOST_WHITENED:
        whitened = np.empty((0, len(residuals)))
    return FirstRows(residuals, whitened[:, :MOST_ROWS])


class LabelledRows(NamedTuple):
    """The first rows of the data, without those that were left out of the fit."""

    residuals: Floats  # with a mean square of 1
    whitened: Floats
    labels: Mapping[str, Column]


def labelled(first: FirstRows, rows: Rows, names: Sequence[str]) -> LabelledRows:
    """This reads only as many partitions as hold the first rows.

    Numbers and dates are read as values, since a file is read whole to settle a column of labels.
    """
    names, size = list(dict.fromkeys(names)), len(first.residuals)
    others = [name for name in label_columns(names) if name not in rows.plan.labels]
    values = [name for name, kind in zip(others, rows.table.kinds(others)) if kind != "text"]
    parts = _first_labels(rows, names, values, size)
    if inexact := {n for part in parts for n in values if _has_huge_numbers(part[n])}:
        parts = _first_labels(rows, names, [name for name in values if name not in inexact], size)
    kept = np.flatnonzero(~np.isnan(first.residuals))
    labels = {name: taken(joined([part[name] for part in parts]), kept) for name in names}
    residuals = first.residuals[kept]
    if residuals.any():
        residuals /= np.abs(residuals).max()  # so that their squares cannot overflow
        residuals /= np.sqrt(np.square(residuals).mean())
    return LabelledRows(residuals, first.whitened[:, kept], labels)


def _first_labels(
    rows: Rows, names: Sequence[str], values: Sequence[str], size: int
) -> list[Mapping[str, Column]]:
    columns = list(dict.fromkeys([*rows.plan.columns, *values]))
    labels = [name for name in label_columns(names) if name not in values]
    parts: list[Mapping[str, Column]] = []
    for partition in rows.table.partitions(columns, labels, MOST_ROWS):
        parts += rows.engine.map(partial(_labels, names, values), [partition])
        if sum(len(part[names[0]].values) for part in parts) >= size:
            break
    return parts


def _labels(
    names: Sequence[str], values: Sequence[str], partition: Partition
) -> Mapping[str, Column]:
    chunk = partition.load()
    coded = {name: _coded(chunk.columns[name]) for name in values}
    return dict(with_crossed(chunk._replace(labels={**chunk.labels, **coded}), names).labels)


def _coded(column: Column) -> Column:
    if column.kind != "date":
        return encode_array(column.values)
    with np.errstate(invalid="ignore"):
        return encode_array(np.rint(column.values * MICROSECONDS).astype("M8[us]"))


def _has_huge_numbers(labels: Column) -> bool:
    """Such identifiers may differ only in digits that float64 does not keep."""
    return isinstance(labels.levels, np.ndarray) and bool((np.abs(labels.levels) >= 2**53).any())
