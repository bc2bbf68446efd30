"""Recognise a panel: a column, outside the formula, whose labels are units seen several times."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from slopewise.design.block import Codes
from slopewise.design.roles import label_columns
from slopewise.design.rows import Rows
from slopewise.errors import SlopewiseError
from slopewise.features.diagnose.compute.first_rows import FirstRows, LabelledRows, labelled
from slopewise.inference.statistics import f_tail
from slopewise.numerics.lanes import Floats
from slopewise.sources.keys import grouped, listed
from slopewise.sources.table import Column

MOST_COLUMNS_TRIED = 30
FEWEST_UNITS = 5
LEAST_FILLED = 0.4  # the share of the grid of units and periods that has a row
YEARS = range(1900, 2101)


class Units(NamedTuple):
    """A column of units, and the analysis of variance of the residuals between them."""

    name: str
    number: int
    f: float
    df_denominator: int
    p_value: float  # with Bonferroni's correction for the columns that were tried
    correlation: float  # intraclass
    is_sorted: bool  # each unit's rows are together
    is_clustered: bool  # each unit lies within one of the fit's clusters
    can_cluster: bool  # no coefficient rests on a single unit


def correlated_units(first: FirstRows, rows: Rows, clusters: Sequence[str]) -> list[Units]:
    """The columns of units, beginning with the one whose residuals differ most surely."""
    own = label_columns(clusters)
    used = [*rows.plan.columns, *(name for name in rows.plan.labels if name not in own)]
    names = [name for name in dict.fromkeys([*clusters, *rows.table.names]) if name not in used]
    names, periods = names[:MOST_COLUMNS_TRIED], used[:MOST_COLUMNS_TRIED]
    if not names:
        return []
    sample = _if_readable(first, rows, [*names, *periods])
    if sample is None:  # A column that the model never asked for must not stop its diagnosis.
        names = [name for name in names if _if_readable(first, rows, [name])]
        sample = labelled(first, rows, [*names, *periods])
    found = [units for name in names for units in _as_units(name, sample, clusters)]
    found = [each._replace(p_value=min(1.0, len(found) * each.p_value)) for each in found]
    return sorted(found, key=lambda each: (each.p_value, -each.correlation))


def crosses_boundaries(residuals: Floats, together: NDArray[np.bool_], sign: float = 1.0) -> bool:
    """Whether the correlation of neighbours goes on from one group to the next, as in a series.

    `together` marks the pairs of neighbours that share a group. The mean squared step of the other
    pairs is 2 if groups are independent. It must be clearly below that, and nearer to the rest's.
    """
    steps = np.square(residuals[1:] - sign * residuals[:-1])
    within, across = steps[together], steps[~together]
    if not (len(within) and len(across)):
        return not len(within)
    by_chance = 2 * special.chdtri(len(across), 0.9) / len(across)
    return bool(across.mean() < min(by_chance, math.sqrt(2 * within.mean())))


def _if_readable(first: FirstRows, rows: Rows, names: list[str]) -> LabelledRows | None:
    try:
        return labelled(first, rows, names)
    except SlopewiseError:
        return None


def _as_units(name: str, sample: LabelledRows, clusters: Sequence[str]) -> Iterator[Units]:
    column, size = sample.labels[name], len(sample.residuals)
    if not size or column.values.min() < 0:
        return
    codes, (distinct,) = grouped([column])
    count = len(distinct.values)
    if not (FEWEST_UNITS <= count <= 0.6 * size and _are_identifiers(distinct)):
        return
    together = codes[1:] == codes[:-1]
    is_sorted = np.count_nonzero(~together) == count - 1
    if is_sorted and crosses_boundaries(sample.residuals, together):
        return
    if not (is_sorted or _has_periods(name, sample)):
        return
    # A cell holds the rows that share both their unit and their cluster.
    cells = sorted((grouped([column, sample.labels[way]])[0] for way in clusters), key=np.max)
    is_clustered = bool(cells and cells[0].max() + 1 == count)
    values, groups = sample.residuals, codes
    if cells and not is_clustered:  # The fit allows for correlation within a cluster already.
        values, groups = _means(values, cells[0]), codes[np.unique(cells[0], return_index=True)[1]]
    means, df = _means(values, groups)[groups], len(values) - count
    within = float(np.square(values - means).sum()) / df
    between = float(np.square(means - values.mean()).sum()) / (count - 1)
    if within:
        f, p = between / within, float(f_tail(count - 1, df, between / within))
        correlation = (f - 1) / (f - 1 + len(values) / count)
        can_cluster = not _has_leverage_one(sample.whitened, codes)
        yield Units(name, count, f, df, p, correlation, is_sorted, is_clustered, can_cluster)


def _are_identifiers(distinct: Column) -> bool:
    """Text and whole numbers can name units. Dates and calendar years name periods."""
    levels = listed(distinct.levels)
    labels = [levels[code] for code in distinct.values]
    if all(isinstance(label, int | float) for label in labels):
        return all(label % 1 == 0 for label in labels) and not all(int(x) in YEARS for x in labels)
    return all(isinstance(label, str) for label in labels)


def _has_periods(name: str, sample: LabelledRows) -> bool:
    """Whether some other column forms a grid with this one, with at most one row in each cell."""
    size = len(sample.residuals)
    for other, periods in sample.labels.items():
        if other != name and periods.values.min() >= 0:
            units, times = grouped([sample.labels[name], periods])[1]
            cells = len(np.unique(units.values)) * len(np.unique(times.values))
            if len(units.values) == size >= LEAST_FILLED * cells:
                return True
    return False


def _means(values: Floats, groups: Codes) -> Floats:
    return np.bincount(groups, values) / np.bincount(groups)


def _has_leverage_one(whitened: Floats, units: Codes) -> bool:
    """Whether some unit alone determines a coefficient, whose error clustering would then lose."""
    nearly_one = 1 - 1e-8
    traces = np.bincount(units, np.square(whitened).sum(axis=0))
    return any(
        np.linalg.norm(whitened[:, units == unit], 2) > nearly_one
        for unit in np.flatnonzero(traces > nearly_one)
    )
