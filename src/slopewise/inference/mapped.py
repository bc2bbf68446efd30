"""Columns that are combinations of the raw ones, such as fitted values and residuals.

Their cross-products follow from the raw columns' own, so a regression among them needs no rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from slopewise.design.coding import Coding
from slopewise.inference.solution import Solution, mapping_of, shift_and_scale
from slopewise.numerics.combine import pull_back
from slopewise.numerics.gram import Gram, Indices, LinearMap, transform
from slopewise.numerics.lanes import Floats


class MappedColumns(NamedTuple):
    """Combinations of the raw columns, each with a shift and a scale, as in a `Gram`."""

    raw: Gram
    mapping: LinearMap
    shift: Floats
    scale: Floats

    @classmethod
    def of(cls, raw: Gram, coding: Coding) -> "MappedColumns":
        """A model's columns, and then its response."""
        return cls(raw, mapping_of(raw, coding), *shift_and_scale(raw, coding))

    def take(self, columns: Sequence[int] | Indices) -> "MappedColumns":
        """Some of them, each at most once, in a new order."""
        columns, (size, target, source, weight) = np.array(columns, np.int64), self.mapping
        places = np.full(size, -1)
        places[columns] = range(len(columns))
        kept = places[target] >= 0
        weight = np.ascontiguousarray(weight[:, kept])
        mapping = LinearMap(len(columns), places[target[kept]], source[kept], weight)
        return MappedColumns(self.raw, mapping, self.shift[columns], self.scale[columns])

    def beside(self, *others: "MappedColumns") -> "MappedColumns":
        _, mappings, shifts, scales = zip(self, *others)
        sizes, targets, sources, weights = zip(*mappings)
        targets = tuple(each + start for each, start in zip(targets, np.cumsum([0, *sizes])))
        mapping = LinearMap(sum(sizes), *map(np.hstack, (targets, sources, weights)))
        return MappedColumns(self.raw, mapping, np.hstack(shifts), np.hstack(scales))

    def combined(self, weights: Floats, shift: float = 0.0) -> "MappedColumns":
        """One column, on the scale of the last, from a weight in two words for each of these."""
        on_raw = pull_back(weights[:, None], self.mapping, np.ones(1), len(self.raw.shift))[:, 0]
        source = np.flatnonzero(on_raw[0])
        weight = np.ascontiguousarray(on_raw[:, source])
        mapping = LinearMap(1, np.zeros_like(source), source, weight)
        return MappedColumns(self.raw, mapping, np.array([shift]), self.scale[-1:])

    def residual(self, solution: Solution) -> "MappedColumns":
        """The last column less the others times a solution's coefficients."""
        return self.combined(solution.factor[:, -1])

    def fitted(self, solution: Solution) -> "MappedColumns":
        """The part of the last column that `residual` takes off."""
        weights = -solution.factor[:, -1]
        weights[:, -1] = 0.0
        return self.combined(weights, self.shift[-1])

    def gram(self) -> Gram:
        return transform(*self)

    def solved(self) -> Solution:
        """The regression of the last column on the others."""
        return Solution.of(self.gram())


def raw_column(raw: Gram, j: int) -> MappedColumns:
    """Raw column j as it was summed, which is with its shift subtracted."""
    mapping = LinearMap(1, np.array([0]), np.array([j]), np.array([[1.0], [0.0]]))
    return MappedColumns(raw, mapping, np.zeros(1), raw.scale[j : j + 1])
