"""Descriptive statistics of columns that are held in memory, within groups."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from slopewise.design.levels import name_of, plain_level
from slopewise.engines.threads import THREADS
from slopewise.inference.missing_codes import CodeCounts, ColumnEnds, codes_among, column_ends
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.numerics.sorting import sort_by_code
from slopewise.numerics.univariate import Shapes, shapes_of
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


class Measures(NamedTuple):
    """What is taken from one column's rows, for each group."""

    shapes: Shapes
    medians: list[float]
    ends: ColumnEnds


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

    def of_numbers(name: str) -> Measures:
        return _measures(numbers[name].values, counts, groups)

    def of_levels(name: str) -> list[list[LevelCount]]:
        return _level_counts(
            taken(with_one_spelling(categories[name]), groups.rows), counts, groups
        )

    measures = list(THREADS.map(of_numbers, numbers))
    levels = dict(zip(categories, THREADS.map(of_levels, categories)))
    sizes = np.diff(groups.edges if counts is None else np.append(0, counts.cumsum())[groups.edges])
    places = product(numbers, range(len(sizes)))
    return Described(
        dict(zip(by, groups.keys)),
        [(name, g, each) for (name, g), each in zip(places, _descriptives(measures, sizes))],
        [(name, g, each) for name in levels for g, own in enumerate(levels[name]) for each in own],
        CodeCounts({name: each.ends for name, each in zip(numbers, measures)}),
    )


def _measures(values: Floats, counts: Floats | None, groups: SortedGroups) -> Measures:
    x = values[groups.rows]
    shapes = shapes_of(x, counts, groups.edges)
    runs = [slice(*ends) for ends in pairwise(groups.edges.tolist())]
    with np.errstate(all="ignore"):
        medians = [
            _median(x[run], None if counts is None else counts[run], int(n))
            for run, n in zip(runs, shapes.nobs)
        ]
    ends = [*shapes.lowest, *shapes.highest]
    # The groups' ends are the column's own only if every row is in a group, and counts.
    is_whole = counts is None and len(x) == len(values) > 0
    known_range = (float(shapes.lowest.min()), float(shapes.highest.max())) if is_whole else None
    return Measures(shapes, medians, column_ends(values, None, codes_among(ends), known_range))


@np.errstate(all="ignore")
def _descriptives(measures: Sequence[Measures], sizes: Floats) -> list[Descriptives]:
    """The statistics of each column in each group, all worked out at once."""
    if not measures:
        return []
    nobs, mean, low, high, powers = map(np.hstack, zip(*[each.shapes for each in measures]))
    medians = [median for each in measures for median in each.medians]
    a1, a2, a3, a4 = powers / nobs  # a1 is only the rounding of the mean
    m2, m3 = a2 - a1**2, a3 - 3 * a1 * a2 + 2 * a1**3
    m4 = a4 - 4 * a1 * a3 + 6 * a1**2 * a2 - 3 * a1**4
    sd = (high - low) * np.sqrt(m2 * nobs / (nobs - 1))
    skew = m3 / m2**1.5 * np.sqrt(nobs * (nobs - 1)) / (nobs - 2)
    excess = (nobs + 1) * (m4 / m2**2 - 3) + 6
    kurtosis = excess * (nobs - 1) / ((nobs - 2) * (nobs - 3))
    figures = np.array([np.where(low == high, low, mean), sd, low, medians, high, skew, kurtosis])
    figures[nobs < np.array(FEWEST_ROWS)[:, None]] = np.nan
    tallies = np.array([nobs, np.tile(sizes, len(measures)) - nobs], int)
    return list(map(Descriptives, *tallies.tolist(), *figures.tolist()))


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
