"""The raw columns, or their derivatives, averaged over rows in which some columns are set.

Every average slope, contrast and adjusted mean is such an average times the coefficients.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from slopewise.design.block import Block, make_block, observed_block
from slopewise.design.derivatives import Derivatives
from slopewise.design.evaluate import Evaluator
from slopewise.design.levels import Layout, Level, Levels, cell_grids, cell_starts, plain_level
from slopewise.design.new_rows import MadeUp
from slopewise.design.plan import Plan
from slopewise.design.rows import Rows
from slopewise.inference.estimate import Estimate
from slopewise.inference.passes import Replay, Scored
from slopewise.inference.variables import Input, row_weights
from slopewise.numerics.double import add, divide, multiply
from slopewise.numerics.elementwise import Values
from slopewise.numerics.lanes import Floats
from slopewise.sources.table import Chunk, Column

ReferenceGrid = dict[str, Sequence[Level]]
Setting = tuple[tuple[str, Level | None], ...]  # None weighs all of a factor's levels equally
Mixture = tuple[tuple[float, tuple[tuple[int, int], ...]], ...]  # shares of (factor, level) cells


class Average(NamedTuple):
    setting: Setting
    slope: str | None = None  # the column to differentiate in
    mixture: Mixture = ()  # where the rows are moved to, among the cells of nested factors


class GroupTotals(NamedTuple):
    counts: Floats  # for each group
    sums: Any  # (2, averages, groups, raw columns)

    def merged(self, other: "GroupTotals") -> "GroupTotals":
        with np.errstate(all="ignore"):
            return GroupTotals(self.counts + other.counts, np.array(add(self.sums, other.sums)))


def averages_of(
    estimate: Estimate,
    rows: Rows | Block,
    inputs: Mapping[str, Input],
    wanted: Sequence[Average],
    groups: Sequence[Input] = (),
    weighted: bool = False,
) -> tuple[Floats, list[Any]]:
    """Each group's count of rows, and each average in two words, as (2, groups, raw columns).

    The rows are the fitted ones, or one block that is made up.
    Setting a factor only moves its cells' averages, so all its levels share one sum over the rows.
    """
    plan, layout = estimate.plan.for_prediction(), estimate.layout
    summed = [
        Average(tuple(s for s in each.setting if inputs[s[0]].factor is None), each.slope)
        for each in wanted
    ]
    places = {each: place for place, each in enumerate(dict.fromkeys(summed))}
    visit = partial(_totals, plan, layout, inputs, list(places), groups, weighted)
    if isinstance(rows, Rows):
        totals = Replay(estimate, rows).reduce(partial(_of_scored, visit), GroupTotals.merged)
    else:
        totals = visit(rows)
    with np.errstate(all="ignore"):
        means = np.array(divide(totals.sums, (totals.counts[:, None], 0.0)))
    averages = [means[:, places[each]].copy() for each in summed]
    for average, each in zip(averages, wanted):
        for name, level in each.setting:
            if (factor := inputs[name].factor) is not None:
                _move_cells(plan, layout, average[0], factor, level)
                _move_cells(plan, layout, average[1], factor, level)
        if each.mixture:
            _mix_cells(plan, layout, average[0], each.mixture)
            _mix_cells(plan, layout, average[1], each.mixture)
    return totals.counts, averages


def reference_block(estimate: Estimate, inputs: Mapping[str, Input], grid: ReferenceGrid) -> Block:
    """A row for each combination of some values of every input."""
    shape = [len(values) for values in grid.values()]
    size = math.prod(shape)
    strides = size // np.cumprod(shape)  # np.indices would allow only 64 inputs
    codes = [(np.arange(size) // stride % n).astype(np.int32) for stride, n in zip(strides, shape)]
    labels = {name: Column("text", own, grid[name]) for name, own in zip(grid, codes)}
    columns = {name: inputs[name].column_of(label) for name, label in labels.items()}
    chunk = Chunk(size, columns, labels)
    block = make_block(estimate.plan.for_prediction(), MadeUp(chunk), estimate.layout)
    block.source.usable = np.ones(chunk.size, np.bool_)  # some values are yet to be replaced
    return block


def _move_cells(
    plan: Plan, layout: Layout, means: Floats, factor: int, level: Level | None
) -> None:
    levels = layout[factor]
    shares = np.full(len(levels.values), 1 / len(levels.values))
    if level is not None:
        shares = 1.0 * (np.arange(len(shares)) == levels.values.index(level))
    for _, factors, columns, shape in cell_grids(plan, layout):
        if factor in factors:
            axis = 1 + factors.index(factor)
            pooled = means[:, columns].reshape(-1, *shape).sum(axis)
            moved = np.moveaxis(pooled[..., None] * shares, -1, axis)
            means[:, columns] = moved.reshape(len(means), -1)


def _mix_cells(plan: Plan, layout: Layout, means: Floats, mixture: Mixture) -> None:
    mixed, cells = np.zeros_like(means), slice(plan.response_column + 1, None)
    for share, cell in mixture:
        moved = means.copy()
        for factor, place in cell:
            _move_cells(plan, layout, moved, factor, layout[factor].values[place])
        mixed += share * moved
    means[:, cells] = mixed[:, cells]


def _of_scored(visit: Callable[[Block], GroupTotals], scored: Scored) -> GroupTotals:
    return visit(scored.block)


def _totals(
    plan: Plan,
    layout: Layout,
    inputs: Mapping[str, Input],
    wanted: Sequence[Average],
    groups: Sequence[Input],
    weighted: bool,
    block: Block,
) -> GroupTotals:
    chunk, counts = _fitted_rows(block, weighted)
    group, size = np.zeros(chunk.size, np.intp), 1
    for each in groups:
        assert each.levels is not None
        group = group * len(each.levels.values) + _codes(chunk, each.name, each.levels)
        size *= len(each.levels.values)
    adder = _GroupAdder(group, counts, np.bincount(group, counts, size))
    sums = np.zeros((2, len(wanted), size, cell_starts(plan, layout)[-1]))
    setting, changed = None, block
    for place, average in enumerate(wanted if chunk.size else ()):
        if average.setting != setting:
            setting = average.setting
            source = Evaluator(plan, MadeUp(_with(chunk, inputs, setting)))
            changed = observed_block(source, layout)  # its cells are coded, even under AR(1)
        with np.errstate(all="ignore"):
            adder.add(changed, _columns(changed.source, average.slope), sums[:, place])
        if plan.calls_with_own_gaps:  # a value outside the breaks of a cut has no level
            sums[:, place, np.unique(group[~changed.source.usable])] = np.nan
    return GroupTotals(adder.sizes, sums)


def _fitted_rows(block: Block, weighted: bool) -> tuple[Chunk, Floats]:
    chunk, usable = block.source.chunk, block.source.usable
    size, kept = int(np.count_nonzero(usable)), slice(None) if usable.all() else usable
    columns, labels = (
        {name: column._replace(values=column.values[kept]) for name, column in each.items()}
        for each in (chunk.columns, chunk.labels)
    )
    return Chunk(size, columns, labels), row_weights(block, weighted)[kept]


def _codes(chunk: Chunk, name: str, levels: Levels) -> Any:
    column = chunk.labels.get(name) or chunk.columns[name]
    if column.kind == "boolean":
        return levels.places_of([False, True])[column.values.astype(np.intp)]
    return levels.places_of([plain_level(level) for level in column.levels])[column.values]


def _with(chunk: Chunk, inputs: Mapping[str, Input], setting: Setting) -> Chunk:
    columns, labels = dict(chunk.columns), dict(chunk.labels)
    first = np.zeros(chunk.size, np.int32)
    for name, value in setting:
        labels[name] = Column("text", first, [value])
        columns[name] = inputs[name].column_of(labels[name])
    return Chunk(chunk.size, columns, labels)


def _columns(source: Evaluator, slope: str | None) -> list[Values | None]:
    """The constant and then the plan's products, or their derivatives. None is zero."""
    plan, constant = source.plan, None if slope else (np.ones(source.chunk.size), None)
    values_of = source.product if slope is None else Derivatives(source, slope).of_product
    return [constant, *(values_of(each) if plan.reads(each) else None for each in plan.products)]


class _GroupAdder(NamedTuple):
    group: Any  # of each row
    counts: Floats
    sizes: Any  # of each group

    def add(self, block: Block, columns: list[Values | None], sums: Floats) -> None:
        matrix, shape = block.matrix, sums.shape[1:]
        for j, values in enumerate(columns[: matrix.dense]):
            if values is not None:
                sums[:, :, j] = self._total(*values)
        for cells, carrier in zip(matrix.cells, matrix.carriers):
            if (values := columns[carrier]) is not None:
                places, weights = self.group * matrix.width + cells, self.counts * values[0]
                sums[0] += np.bincount(places, weights, math.prod(shape)).reshape(shape)

    def _total(self, high: Floats, low: Floats | None) -> Any:
        """Sum each group about the first value, so that a large mean costs no digits."""
        rest = (high - high[0] if low is None else high - high[0] + low) * self.counts
        size = len(self.sizes)
        total = rest.sum() if size == 1 else np.bincount(self.group, rest, size)
        return add(multiply((self.sizes, 0.0), (high[0], 0.0)), (total, 0.0))
