"""Find repeated values, such as −999 or 99, that lie so far from the rest as to look like codes."""

import math
import operator
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from slopewise.engines.engine import Engine, merge_pairs
from slopewise.errors import Note, some
from slopewise.numerics.lanes import Floats
from slopewise.numerics.univariate import values_between
from slopewise.sources.table import Column, Partition, Table

if TYPE_CHECKING:  # `describe` starts sooner without SciPy
    from slopewise.inference.estimate import Estimate

_NINES = [10**digits - less for digits in range(2, 10) for less in (1, 2, 3, 4)]
_REPEATED = [int(digit * digits) for digit in "678" for digits in range(2, 6)]
_POSITIVE = [9, *_NINES, *_REPEATED, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
USUAL_CODES = frozenset(map(float, [*_POSITIVE, *(-code for code in _POSITIVE), -1, -7, -8]))

# The gap to the other values, as a multiple of their range, and the largest share of the rows.
# A value that many rows hold is more likely to be a level of a designed experiment.
USUAL_GAP, USUAL_SHARE = 0.5, 0.25
OTHER_GAP, OTHER_SHARE = 2.0, 0.1
UNMISTAKABLE_GAP = 5.0


class ColumnEnds(NamedTuple):
    """The possible codes at the two ends of a column, and the range of the values between them."""

    counts: Counter[float]
    lowest: float
    highest: float


class CodeCounts(NamedTuple):
    by_column: Mapping[str, ColumnEnds]

    def merged(self, other: "CodeCounts") -> "CodeCounts":
        pairs = zip(self.by_column.items(), other.by_column.values())
        return CodeCounts(
            {
                name: ColumnEnds(
                    a.counts + b.counts, min(a.lowest, b.lowest), max(a.highest, b.highest)
                )
                for (name, a), b in pairs
            }
        )


def possible_codes(estimate: "Estimate") -> dict[str, frozenset[float]]:
    """For each numeric column that may hold a code: the usual ones, and its ends if they are whole.

    The moments know the ends of a column that enters as it is, and so rule most columns out.
    """
    plan = estimate.plan
    possible = {name: USUAL_CODES for name, kind in plan.kinds.items() if kind == "number"}
    for j, name in enumerate(plan.plain_names[: plan.response_column], 1):
        if name in possible:
            ends = estimate.range_of(j)
            possible[name] = codes_among(ends)
            if possible[name].isdisjoint(ends):
                del possible[name]
    return possible


def codes_among(ends: Iterable[float]) -> frozenset[float]:
    """The usual codes, and those of a column's ends that are whole."""
    return USUAL_CODES.union(end for end in map(float, ends) if end.is_integer())


def code_counts_in(
    columns: Mapping[str, Column],
    possible: Mapping[str, frozenset[float]],
    rows: Any = slice(None),
    copies: Floats | None = None,
) -> CodeCounts:
    """Count the possible codes in some rows, each of which stands for so many `copies`."""
    return CodeCounts(
        {n: column_ends(columns[n].values[rows], copies, codes) for n, codes in possible.items()}
    )


def usual_codes_in(table: Table, names: Sequence[str], engine: Engine) -> tuple[CodeCounts, int]:
    """The counts of the usual codes in some columns, and the number of rows."""
    merge = partial(merge_pairs, CodeCounts.merged, operator.add)
    return engine.reduce(_usual_codes, merge, table.partitions(names))


def _usual_codes(partition: Partition) -> tuple[CodeCounts, int]:
    chunk = partition.load()
    return code_counts_in(chunk.columns, dict.fromkeys(chunk.columns, USUAL_CODES)), chunk.size


def column_ends(
    values: Floats,
    copies: Floats | None,
    codes: frozenset[float],
    known_range: tuple[float, float] | None = None,
) -> ColumnEnds:
    """Take the codes off each end in turn, until neither end is one."""
    counts, low, high = Counter[float](), math.nan, math.nan
    lowest, highest = known_range or values_between(values, copies)[:2]
    while not codes.isdisjoint((lowest, highest)):
        low, high = lowest if lowest in codes else low, highest if highest in codes else high
        lowest, highest, at_low, at_high = values_between(values, copies, low, high)
        counts |= Counter({low: int(at_low), high: int(at_high)})
    return ColumnEnds(counts, lowest, highest)


def likely_codes(ends: ColumnEnds, nobs: int) -> Iterator[tuple[float, int]]:
    """Each code with its count. Working outwards, a value that is no code widens the range."""
    counts, lowest, highest = ends
    if lowest > highest:  # Every value is a possible code, so start from the one nearest zero.
        lowest = highest = min(counts, key=abs)
    for value in sorted(counts, key=lambda value: max(lowest - value, value - highest)):
        if counts[value] > 1 and _is_far(value, lowest, highest, counts[value] / nobs):
            yield value, counts[value]
        elif counts[value] > 1 or value not in USUAL_CODES:
            lowest, highest = min(lowest, value), max(highest, value)


def _is_far(value: float, lowest: float, highest: float, share: float) -> bool:
    if lowest == highest:
        return False
    gap = max(lowest - value, value - highest) / (highest - lowest)
    if value not in USUAL_CODES:
        return gap > OTHER_GAP and share <= OTHER_SHARE
    is_only_negative = value <= -9 and lowest >= 0
    if is_only_negative or (abs(value) > 9 and gap > UNMISTAKABLE_GAP):
        return True
    return gap > USUAL_GAP and share <= USUAL_SHARE


def notes_on_codes(counts: CodeCounts, nobs: int) -> Iterator[Note]:
    found = [
        f"{name} = {code:g}"
        for name, ends in counts.by_column.items()
        if ends.counts
        for code, _ in likely_codes(ends, nobs)
    ]
    if found:
        yield Note("describe.likely_codes", {"codes": some(found)})
