"""Descriptive statistics of columns that are held in memory, within groups."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.design.levels import name_of, plain_level
from slopewise.engines.threads import THREADS
from slopewise.numerics.lanes import Floats
from slopewise.numerics.sorting import sort_by_code
from slopewise.numerics.univariate import sums_of_powers, values_between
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

    def describe(name: str) -> list[tuple[str, int, Descriptives]]:
        values = numbers[name].values
        return [
            (name, g, descriptives_of(values[rows], counts[g])) for g, rows in enumerate(members)
        ]

    return Described(
        dict(zip(by, keys)),
        list(chain.from_iterable(THREADS.map(describe, numbers))),
        [
            (name, group, each)
            for name, column in categories.items()
            for group, rows in enumerate(members)
            for each in _level_counts(taken(column, rows), counts[group])
        ],
    )


def descriptives_of(x: Floats, counts: Floats | None) -> Descriptives:
    nobs, summed = sums_of_powers(x, counts, 0.0, 1.0)[:2].tolist()
    n, missing = int(nobs), int((len(x) if counts is None else counts.sum()) - nobs)
    if not n:
        return Descriptives(0, missing)
    low, high, *_ = values_between(x, counts)
    if low == high:
        return Descriptives(n, missing, low, 0.0 if n > 1 else math.nan, low, low, high)
    # In units of the range, from about the mean, no power overflows and no offset costs digits.
    mean, unit = summed / n, high - low
    _, a1, a2, a3, a4 = (sums_of_powers(x, counts, mean, unit) / n).tolist()
    m2, m3 = a2 - a1**2, a3 - 3 * a1 * a2 + 2 * a1**3
    m4 = a4 - 4 * a1 * a3 + 6 * a1**2 * a2 - 3 * a1**4
    skew = m3 / m2**1.5 * math.sqrt(n * (n - 1)) / (n - 2) if n > 2 else math.nan
    excess = (n + 1) * (m4 / m2**2 - 3) + 6
    kurtosis = excess * (n - 1) / ((n - 2) * (n - 3)) if n > 3 else math.nan
    sd = unit * math.sqrt(m2 * n / (n - 1))
    return Descriptives(n, missing, mean, sd, low, _median(x, counts, n), high, skew, kurtosis)


def _median(x: Floats, counts: Floats | None, n: int) -> float:
    """Of the n observations that are not missing. NaN sorts last."""
    if counts is None:
        parted = np.partition(x, n // 2)  # several times quicker than finding both middle values
        return float(parted[n // 2] if n % 2 else (parted[: n // 2].max() + parted[n // 2]) / 2)
    order = np.argsort(x)
    middle = np.searchsorted(counts[order].cumsum(), [(n - 1) // 2, n // 2], "right")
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
    order = sorting_order(keys)
    rows, edges = sort_by_code(codes, len(order))
    return [rows[edges[g] : edges[g + 1]] for g in order], tuple(taken(key, order) for key in keys)
