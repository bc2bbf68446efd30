"""Descriptive statistics of columns that are held in memory, within groups."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.design.levels import name_of, plain_level
from slopewise.numerics.lanes import Floats
from slopewise.sources.keys import (
    Keys,
    grouped,
    listed,
    ranks_of,
    sorting_order,
    taken,
    with_one_spelling,
)
from slopewise.sources.table import Column

Members = slice | NDArray[np.int64]  # the rows of one group


class Descriptives(NamedTuple):
    """Skewness and excess kurtosis are the adjusted G₁ and G₂ of SPSS, Excel and pandas."""

    nobs: int
    missing: int
    mean: float = math.nan
    sd: float = math.nan
    min: float = math.nan
    median: float = math.nan
    max: float = math.nan
    skew: float = math.nan
    kurtosis: float = math.nan


class LevelCount(NamedTuple):
    level: str | None  # None for the missing values
    nobs: int
    percent: float  # of those that are not missing


class Described(NamedTuple):
    """Each entry has the column's name and the place of its group."""

    groups: Mapping[str, Column]  # a label for each group; empty if the rows are not grouped
    numbers: list[tuple[str, int, Descriptives]]
    levels: list[tuple[str, int, LevelCount]]


def describe_columns(
    numbers: Mapping[str, Column],
    categories: Mapping[str, Column],
    by: Mapping[str, Column],
    frequencies: Floats | None,
) -> Described:
    members, keys = _groups(list(by.values()))
    categories = {name: with_one_spelling(column) for name, column in categories.items()}
    counts = [None if frequencies is None else frequencies[rows] for rows in members]
    return Described(
        dict(zip(by, keys)),
        [
            (name, group, descriptives_of(column.values[rows], counts[group]))
            for name, column in numbers.items()
            for group, rows in enumerate(members)
        ],
        [
            (name, group, each)
            for name, column in categories.items()
            for group, rows in enumerate(members)
            for each in _level_counts(taken(column, rows), counts[group])
        ],
    )


def descriptives_of(x: Floats, counts: Floats | None) -> Descriptives:
    gaps = np.isnan(x)
    missing = int(np.count_nonzero(gaps) if counts is None else counts @ gaps)
    if counts is not None:
        kept = ~gaps & (counts > 0)
        x, counts = x[kept], counts[kept]
    elif missing:
        x = x[~gaps]
    n = len(x) if counts is None else int(counts.sum())
    if not n:
        return Descriptives(0, missing)
    low, high = float(x.min()), float(x.max())
    if low == high:
        return Descriptives(n, missing, low, 0.0 if n > 1 else math.nan, low, low, high)

    def average(values: Floats) -> float:
        return float(values.sum() if counts is None else counts @ values) / n

    # In units of the range, from its lower end, no power overflows and no offset costs digits.
    unit = high - low
    z = (x - low) / unit
    centre = average(z)
    z -= centre
    squares = z * z
    m2, m3, m4 = average(squares), average(squares * z), average(squares * squares)
    skew = m3 / m2**1.5 * math.sqrt(n * (n - 1)) / (n - 2) if n > 2 else math.nan
    excess = (n + 1) * (m4 / m2**2 - 3) + 6
    kurtosis = excess * (n - 1) / ((n - 2) * (n - 3)) if n > 3 else math.nan
    sd = unit * math.sqrt(m2 * n / (n - 1))
    return Descriptives(n, missing, average(x), sd, low, _median(x, counts), high, skew, kurtosis)


def _median(x: Floats, counts: Floats | None) -> float:
    if counts is None:
        return float(np.median(x))
    order = np.argsort(x)
    reached = counts[order].cumsum()
    middle = np.searchsorted(reached, [(reached[-1] - 1) // 2, reached[-1] // 2], "right")
    return float(x[order[middle]].mean())


def _level_counts(column: Column, counts: Floats | None) -> Iterator[LevelCount]:
    missing, *tally = np.bincount(column.values + 1, counts, len(column.levels) + 1).tolist()
    levels, total = listed(column.levels), sum(tally)
    for code in np.argsort(ranks_of(column)).tolist():
        if tally[code]:
            name = name_of(plain_level(levels[code]))
            yield LevelCount(name, int(tally[code]), 100 * tally[code] / total)
    if missing:
        yield LevelCount(None, int(missing), math.nan)


def _groups(labels: Sequence[Column]) -> tuple[list[Members], Keys]:
    """The rows of each group, in the order of the groups' labels."""
    if not labels:
        return [slice(None)], ()
    codes, keys = grouped(labels)
    order, rows = sorting_order(keys), np.argsort(codes, kind="stable")
    edges: Any = np.searchsorted(codes[rows], np.arange(len(order) + 1))
    return [rows[edges[g] : edges[g + 1]] for g in order], tuple(taken(key, order) for key in keys)
