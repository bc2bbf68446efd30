"""The first rows of the data, with their residuals and the labels that may group them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from slopewise.design.crossed import with_crossed
from slopewise.design.roles import label_columns
from slopewise.design.rows import Rows
from slopewise.inference.passes import Scored
from slopewise.numerics.lanes import Floats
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
    """This reads only as many partitions as hold the first rows."""
    names = list(dict.fromkeys(names))
    parts: list[Mapping[str, Column]] = []
    for partition in rows.table.partitions(rows.plan.columns, label_columns(names), MOST_ROWS):
        parts += rows.engine.map(partial(_labels, names), [partition])
        if sum(len(part[names[0]].values) for part in parts) >= len(first.residuals):
            break
    kept = np.flatnonzero(~np.isnan(first.residuals))
    labels = {name: taken(joined([part[name] for part in parts]), kept) for name in names}
    residuals = first.residuals[kept]
    if residuals.any():
        residuals /= np.abs(residuals).max()  # so that their squares cannot overflow
        residuals /= np.sqrt(np.square(residuals).mean())
    return LabelledRows(residuals, first.whitened[:, kept], labels)


def _labels(names: Sequence[str], partition: Partition) -> Mapping[str, Column]:
    return dict(with_crossed(partition.load(), names).labels)
