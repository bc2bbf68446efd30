"""The moments of a set of rows: all that a fit needs of them. Two sets of moments merge."""

import math
from collections.abc import Sized
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.design.block import Block
from slopewise.design.evaluate import is_missing
from slopewise.design.levels import Layout, cell_starts, occupied, raw_owners, raw_places
from slopewise.design.plan import Plan
from slopewise.design.rows import Rows
from slopewise.moments.census import Census, census_of, merge_censuses
from slopewise.numerics import gram
from slopewise.numerics.accumulate import NO_MARKS, Accumulated, accumulate
from slopewise.numerics.gram import Gram
from slopewise.numerics.lanes import Floats
from slopewise.numerics.lookups import NO_LOOKUPS, Lookups

SMALL = 1 << 21  # rows × columns², up to which the precise path takes no time to speak of


class Moments(NamedTuple):
    gram: Gram  # of the plan's raw columns
    layout: Layout
    census: Census
    precise: bool
    nobs: int  # rows kept, each times its frequency
    log_weight: float  # Σ log w over the observations
    lowest: Floats  # of the constant's place (unused), then each of the plan's products
    highest: Floats

    @property
    def kept(self) -> int:
        return self.census.kept


def moments_of_rows(rows: Rows, precise: bool = False) -> Moments:
    """One pass. Factors end with just the levels present, in order."""
    partitions = rows.partitions()
    small = SMALL / (len(partitions) if isinstance(partitions, Sized) else 1)
    visit = partial(moments_of_block, math.inf if precise else small)
    moments = rows.reduce_columns(rows.on_columns(visit), partial(merge, rows.plan), partitions)
    return tidy_levels(rows.plan, moments)


def moments_of_block(precise_up_to: float, block: Block, levels: Lookups = NO_LOOKUPS) -> Moments:
    """Summed precisely up to a size, in rows × columns². `levels` are as for `accumulate`."""
    matrix, source = block.matrix, block.source
    precise = matrix.size * matrix.dense**2 <= precise_up_to
    by_row = block.weights is not None or block.frequencies is not None or source.plan.carriers
    marks = np.ones(matrix.size, np.bool_) if by_row else NO_MARKS
    tally = accumulate(matrix, precise, marks, levels)
    summed = zip(source.plan.plain_names, tally.fingerprints[1:])
    source.fingerprints = {name: each for name, each in summed if name is not None}
    if not tally.ordinary:
        _check_finite(block, tally)
    if not precise and tally.kept and not 1e-60 < tally.gram.sums[0, 0, 0] < 1e60:
        # The fast path bounds its error with fourth powers, which such weights would overflow.
        for table in levels.tables:
            table[:] = 0.0
        return moments_of_block(math.inf, block, levels)
    kept = slice(None) if tally.kept == matrix.size else marks
    nobs, log_weight = tally.kept, 0.0
    counts = None if block.frequencies is None else block.frequencies[kept]
    if counts is not None:
        nobs = int(counts.sum())
    if block.weights is not None:
        logs = np.log(block.weights[kept])
        log_weight = float((logs if counts is None else counts * logs).sum())
    census = Census(
        tally.kept,
        tally.incomplete,
        matrix.size - tally.kept - tally.incomplete,
        _gaps(block, tally) if tally.incomplete else {},
        _present_levels(block, tally, kept) if block.layout else (),
        source.chunk.notes,
    )
    return Moments(
        tally.gram, block.layout, census, precise, nobs, log_weight, tally.lowest, tally.highest
    )


def merge(plan: Plan, left: Moments, right: Moments) -> Moments:
    layout = tuple(a.union(b) for a, b in zip(left.layout, right.layout))
    parts = [(each.gram, raw_places(plan, each.layout, layout)) for each in (left, right)]
    return Moments(
        gram.merge(cell_starts(plan, layout)[-1], *parts),
        layout,
        merge_censuses(layout, (left.census, left.layout), (right.census, right.layout)),
        left.precise and right.precise,
        left.nobs + right.nobs,
        left.log_weight + right.log_weight,
        np.minimum(left.lowest, right.lowest),
        np.maximum(left.highest, right.highest),
    )


def tidy_levels(plan: Plan, moments: Moments) -> Moments:
    """Drop the levels that no kept row has, sort the rest, and put their cells on one scale."""
    if plan.carriers and (moments.gram.scale != 1).any():
        moments = moments._replace(gram=_on_common_scales(plan, moments))
    layout = tuple(
        levels.in_order(present) for levels, present in zip(moments.layout, moments.census.present)
    )
    if layout == moments.layout or not moments.kept:
        return moments
    places = raw_places(plan, layout, moments.layout)
    present = tuple(np.ones(len(levels.values), np.bool_) for levels in layout)
    census = moments.census._replace(present=present)
    return moments._replace(gram=gram.select(moments.gram, places), layout=layout, census=census)


def _on_common_scales(plan: Plan, moments: Moments) -> Gram:
    """Contrasts add up cells of one carrier, which separate partitions may have scaled apart."""
    sums, shift, scale, noise, _ = moments.gram
    owners = raw_owners(plan, moments.layout)
    filled, common = sums[0].diagonal() > 0, scale.copy()
    for carrier in np.unique(owners[filled & (owners > plan.response_column)]):
        common[owners == carrier] = scale[filled & (owners == carrier)].min()
    ratio = np.divide(common, scale, out=np.zeros_like(scale), where=filled)
    return Gram(sums * np.outer(ratio, ratio), shift, common, noise * ratio)


def _present_levels(
    block: Block, tally: Accumulated, kept: slice | NDArray[np.bool_]
) -> tuple[NDArray[np.bool_], ...]:
    """Which levels the kept rows have. The sums show it, except for a factor seen only in x:g."""
    plan, layout = block.source.plan, block.layout
    found = tuple(occupied(plan, layout, tally.gram.filled, [f]) for f in range(len(layout)))
    for f, present in enumerate(found):
        if all(each.carrier for each in plan.cell_sets if f in each.factors):  # x may be all zeros
            present[block.codes[f][kept]] = True
    return found


def _gaps(block: Block, tally: Accumulated) -> dict[str, int]:
    if block.source.plan.calls_with_own_gaps:
        return dict(census_of(block).gaps)
    counted = dict(zip(block.source.plan.plain_names, tally.gaps[1:]))
    chunk = block.source.chunk
    counts = {
        name: int(counted[name] if name in counted else np.count_nonzero(is_missing(columns[name])))
        for columns in (chunk.columns, chunk.labels)
        for name in columns
    }
    return {name: count for name, count in counts.items() if count}


def _check_finite(block: Block, tally: Accumulated) -> None:
    plan = block.source.plan
    for name, lowest, highest in zip(plan.plain_names, tally.lowest[1:], tally.highest[1:]):
        if name is not None and (lowest == -np.inf or highest == np.inf):
            block.source.refuse_infinity(name)
