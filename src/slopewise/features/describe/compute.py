"""Descriptive statistics of columns that are held in memory, within groups."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from slopewise.design.levels import name_of, plain_level
from slopewise.engines.threads import THREADS
from slopewise.inference.missing_codes import CodeCounts, code_counts_in, codes_among
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.numerics.sorting import sort_by_code
from slopewise.numerics.univariate import shapes_of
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

FEWEST_ROWS = (1, 2, 1, 1, 1, 3, 4)  # that each statistic needs, from the mean to the kurtosis


class SortedGroups(NamedTuple):
    """The rows of one group after another, in the order of the groups' labels."""

    rows: slice | Indices
    edges: Indices
    keys: Keys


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
    codes: CodeCounts  # of the values that may stand for missing ones


def describe_columns(
    numbers: Mapping[str, Column],
    categories: Mapping[str, Column],
    by: Mapping[str, Column],
    frequencies: Floats | None,
) -> Described:
    groups = _groups(list(by.values()), len(next(iter({**numbers, **categories}.values())).values))
    counts = None if frequencies is None else frequencies[groups.rows]

    def of_numbers(name: str) -> tuple[list[Descriptives], CodeCounts]:
        found = descriptives_of(numbers[name].values[groups.rows], counts, groups.edges)
        ends = (end for each in found for end in (each.min, each.max))
        return found, code_counts_in(numbers, {name: codes_among(ends)})

    def of_levels(name: str) -> list[list[LevelCount]]:
        return _level_counts(
            taken(with_one_spelling(categories[name]), groups.rows), counts, groups
        )

    described = dict(zip(numbers, THREADS.map(of_numbers, numbers)))
    levels = dict(zip(categories, THREADS.map(of_levels, categories)))
    return Described(
        dict(zip(by, groups.keys)),
        [(name, g, each) for name in numbers for g, each in enumerate(described[name][0])],
        [(name, g, each) for name in levels for g, own in enumerate(levels[name]) for each in own],
        CodeCounts({name: codes.by_column[name] for name, (_, codes) in described.items()}),
    )


def descriptives_of(x: Floats, counts: Floats | None, edges: Indices) -> list[Descriptives]:
    """The statistics of each segment of rows between the edges."""
    nobs, mean, low, high, powers = shapes_of(x, counts, edges)
    runs = [slice(*ends) for ends in pairwise(edges.tolist())]
    sizes = np.diff(edges if counts is None else np.append(0.0, counts.cumsum())[edges])

    n, missing = nobs.astype(int).tolist(), (sizes - nobs).astype(int).tolist()
    with np.errstate(all="ignore"):
        medians = [_median(x[r], None if counts is None else counts[r], m) for r, m in zip(runs, n)]
        a1, a2, a3, a4 = powers / nobs  # a1 is only the rounding of the mean
        m2, m3 = a2 - a1**2, a3 - 3 * a1 * a2 + 2 * a1**3
        m4 = a4 - 4 * a1 * a3 + 6 * a1**2 * a2 - 3 * a1**4
        sd = (high - low) * np.sqrt(m2 * nobs / (nobs - 1))
        skew = m3 / m2**1.5 * np.sqrt(nobs * (nobs - 1)) / (nobs - 2)
        excess = (nobs + 1) * (m4 / m2**2 - 3) + 6
        kurtosis = excess * (nobs - 1) / ((nobs - 2) * (nobs - 3))
    figures = np.array([np.where(low == high, low, mean), sd, low, medians, high, skew, kurtosis])
    figures[nobs < np.array(FEWEST_ROWS)[:, None]] = np.nan
    return list(map(Descriptives, n, missing, *figures.tolist()))


def _median(x: Floats, counts: Floats | None, n: int) -> float:
    """The median of the n observations that are not missing. NaN sorts last."""
    if not n:
        return math.nan
    if counts is None:
        parted = np.partition(x, n // 2)  # several times quicker than finding both middle values
        return float(parted[n // 2] if n % 2 else (parted[: n // 2].max() + parted[n // 2]) / 2)
    order = np.argsort(x)
    middle = np.searchsorted(counts[order].cumsum(), [(n - 1) // 2, n // 2], "right")
    return float(x[order[middle]].mean())


def _level_counts(
    column: Column, counts: Floats | None, groups: SortedGroups
) -> list[list[LevelCount]]:
    """For each group, the levels that it has, in order, and then its missing values."""
    levels, order = listed(column.levels), np.argsort(ranks_of(column))
    found = []
    for start, stop in pairwise(groups.edges.tolist()):
        own = None if counts is None else counts[start:stop]
        tally = np.bincount(column.values[start:stop] + 1, own, len(levels) + 1)
        missing, tally, total = int(tally[0]), tally[1:], float(tally[1:].sum())
        present = order[tally[order] > 0].tolist()
        rows = [
            LevelCount(name_of(plain_level(levels[code])), int(n), 100 * n / total)
            for code, n in zip(present, tally[present].tolist())
        ]
        found.append(rows + [LevelCount(None, missing, math.nan)] * bool(missing))
    return found


def _groups(labels: Sequence[Column], size: int) -> SortedGroups:
    if not labels:
        return SortedGroups(slice(None), np.array([0, size]), ())
    codes, keys = grouped(labels)
    order = sorting_order(keys)
    places = np.append(np.argsort(order), -1).astype(np.int32)
    rows, edges = sort_by_code(places.take(codes), len(order))
    return SortedGroups(rows, edges, tuple(taken(key, order) for key in keys))
