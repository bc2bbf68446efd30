"""The levels of factors, and where their cells lie among the raw columns."""

import math
from collections.abc import Sequence
from datetime import datetime, time
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from slopewise.design.plan import Plan, Product, check_width
from slopewise.formula.names import composed
from slopewise.numerics.gram import Indices

Level: TypeAlias = str | int | float | bool


class Levels(NamedTuple):
    values: tuple[Level, ...]
    declared: bool = False

    @property
    def names(self) -> list[str]:
        return [name_of(level) for level in self.values]

    def places_of(self, other: Sequence[Level]) -> NDArray[np.int32]:
        """Where each of some levels is among these, or -1."""
        places = {name: place for place, name in enumerate(self.names)}
        return np.array([places.get(name_of(level), -1) for level in other], np.int32)

    def union(self, other: "Levels") -> "Levels":
        places = self.places_of(other.values)
        new = [level for level, place in zip(other.values, places) if place < 0]
        return Levels((*self.values, *new), self.declared and other.declared)

    def in_order(self, present: NDArray[np.bool_]) -> "Levels":
        """The levels present, in their declared order, or else by value or by code point."""
        kept = [level for level, is_present in zip(self.values, present) if is_present]
        if not self.declared:
            kept.sort(key=lambda level: (isinstance(level, str), level))
        return Levels(tuple(kept), self.declared)


Layout: TypeAlias = tuple[Levels, ...]  # for each of a plan's factors


def plain_level(level: Any) -> Level:
    """A level as JSON can hold it. Dates become text that sorts in the same order."""
    level = level.item() if isinstance(level, np.generic) else level
    if isinstance(level, datetime) and level.time() == time():
        level = level.date()
    return level if isinstance(level, int | float) else composed(str(level))


def name_of(level: Level) -> str:
    """Levels match by name, so 2, 2.0 and "2" are one level."""
    is_whole = isinstance(level, float) and level.is_integer() and abs(level) < 1e16
    return str(int(level) if is_whole else level)


class CellGrid(NamedTuple):
    """A `CellSet` with its place among the raw columns. `shape` counts each factor's levels."""

    carrier: Product
    factors: tuple[int, ...]
    columns: slice
    shape: tuple[int, ...]


def cell_grids(plan: Plan, layout: Layout) -> list[CellGrid]:
    grids, start = [], plan.response_column + 1
    for carrier, factors in plan.cell_sets:
        shape = tuple(len(layout[f].values) for f in factors)
        grids.append(CellGrid(carrier, factors, slice(start, start + math.prod(shape)), shape))
        start += math.prod(shape)
    check_width(start - 2)
    return grids


def cell_starts(plan: Plan, layout: Layout) -> list[int]:
    """The raw column at which each set of cells starts, and then the number of raw columns."""
    return [plan.response_column + 1, *[grid.columns.stop for grid in cell_grids(plan, layout)]]


def raw_owners(plan: Plan, layout: Layout) -> Indices:
    """For each raw column, the column of a block that holds its values: for a cell, its carrier."""
    starts = cell_starts(plan, layout)
    cells = np.repeat(np.array(plan.carrier_columns, np.int64), np.diff(starts))
    return np.append(np.arange(starts[0]), cells)


def raw_places(plan: Plan, layout: Layout, within: Layout) -> Indices:
    """Where each raw column of one layout is in another that has all its levels."""
    places = [np.arange(plan.response_column + 1)]
    moved = [outer.places_of(inner.values) for inner, outer in zip(layout, within)]
    for _, factors, columns, shape in cell_grids(plan, within):
        grid = np.arange(columns.start, columns.stop).reshape(shape)
        places.append(grid[np.ix_(*[moved[f] for f in factors])].ravel())
    return np.concatenate(places)


def occupied(
    plan: Plan, layout: Layout, filled: NDArray[np.bool_], factors: Sequence[int]
) -> NDArray[np.bool_]:
    """Which combinations of some factors' levels have rows, with an axis for each factor.

    `filled` says which raw columns are not all zero. Any leading axes, for many fits, are kept.
    """
    fits = filled.shape[:-1]
    found = np.zeros((*fits, *[len(layout[f].values) for f in factors]), np.bool_)
    for grid in cell_grids(plan, layout):
        if set(factors) <= set(grid.factors):
            cells = filled[..., grid.columns].reshape(*fits, *grid.shape)
            axes = [len(fits) + grid.factors.index(f) for f in factors]
            cells = np.moveaxis(cells, axes, range(len(fits), found.ndim))
            found |= cells.any(axis=tuple(range(found.ndim, cells.ndim)))
    return found
