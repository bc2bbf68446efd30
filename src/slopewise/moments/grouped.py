"""The moments of every group, in one pass. Those of two sets of rows merge, group by group."""

import math
from collections.abc import Sized
from functools import partial
from typing import NamedTuple

import numpy as np

from slopewise.design.block import Block
from slopewise.design.levels import Layout, cell_starts, raw_places
from slopewise.design.plan import Plan
from slopewise.design.rows import Rows
from slopewise.engines.threads import THREADS
from slopewise.moments.batch import check_room, segments_of
from slopewise.moments.census import Census, census_of, merge_censuses
from slopewise.numerics.gram import Grams, Indices, merge_fits
from slopewise.numerics.lanes import Floats
from slopewise.numerics.sorting import sort_by_code
from slopewise.sources.keys import Keys, grouped, matched
from slopewise.sources.subsets import Coarse

ROWS_PER_GROUP = 32
FEWEST_PARTS = 4  # for the threads to share
STREAMED_CELLS = 1 << 22  # 32 MB of a file at a time


class GroupMoments(NamedTuple):
    """The groups are in no particular order, and include any whose rows were all left out."""

    keys: Keys
    grams: Grams
    layout: Layout
    nobs: Indices
    log_weight: Floats
    census: Census


def coarsened(rows: Rows, by: tuple[str, ...]) -> Rows:
    """Longer partitions where groups are many, since merging a group costs as much as many rows."""
    partitions = rows.partitions()
    most = len(partitions) // FEWEST_PARTS if isinstance(partitions, Sized) else math.inf
    if most < 2 or rows.engine is not THREADS:
        return rows
    chunk = next(iter(partitions)).load()
    codes = grouped([chunk.labels[name] for name in by])[0]
    sizes = np.bincount(codes + 1)[1:]
    # Chao's (1984) estimate of how many groups there are, from those seen once and twice.
    groups = len(sizes) + np.count_nonzero(sizes == 1) ** 2 / (2 * np.count_nonzero(sizes == 2) + 2)
    wanted = ROWS_PER_GROUP * float(groups)
    if not rows.table.in_memory:
        wanted = min(wanted, STREAMED_CELLS / (len(chunk.columns) + len(chunk.labels)))
    factor = int(min(wanted / max(chunk.size, 4096), most))
    return rows._replace(table=Coarse(rows.table, factor)) if factor > 1 else rows


def moments_of_groups(rows: Rows, by: tuple[str, ...]) -> GroupMoments:
    return rows.reduce(partial(_of_block, by), partial(_merge, rows.plan))


def rows_by_group(by: tuple[str, ...], block: Block) -> tuple[Keys, Indices, Indices]:
    """A block's groups, its usable rows group by group, and the edges between the groups."""
    codes, keys = grouped([block.source.chunk.labels[name] for name in by])
    if not block.source.usable.all():
        codes = np.where(block.source.usable, codes, -1)
    return keys, *sort_by_code(codes, len(keys[0].values))


def _of_block(by: tuple[str, ...], block: Block) -> GroupMoments:
    keys, order, edges = rows_by_group(by, block)
    _check_room(len(edges) - 1, block.matrix.width)
    groups = segments_of(block, order, edges[:-1], edges[1:])
    grams, census = groups.grams(), census_of(block)
    return GroupMoments(keys, grams, block.layout, groups.nobs, groups.log_weight, census)


def _merge(plan: Plan, left: GroupMoments, right: GroupMoments) -> GroupMoments:
    places, keys = matched(left.keys, right.keys)
    layout = tuple(a.union(b) for a, b in zip(left.layout, right.layout))
    count, width = len(keys[0].values), cell_starts(plan, layout)[-1]
    _check_room(count, width)
    nobs, log_weight = np.zeros(count, np.int64), np.zeros(count)
    parts = []
    for each, groups in zip((left, right), places):
        nobs[groups] += each.nobs
        log_weight[groups] += each.log_weight
        parts.append((each.grams, groups, raw_places(plan, each.layout, layout)))
    census = merge_censuses(layout, (left.census, left.layout), (right.census, right.layout))
    return GroupMoments(keys, merge_fits(count, width, *parts), layout, nobs, log_weight, census)


def _check_room(groups: int, width: int) -> None:
    check_room(groups, width * (width + 3), "groups")
