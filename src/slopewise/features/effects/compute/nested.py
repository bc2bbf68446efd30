"""Settings of nested factors. To set a site is to average over the plots that are in it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from slopewise.design.levels import Layout
from slopewise.design.nesting import Nest, uneven_nests
from slopewise.design.rows import Rows
from slopewise.inference.averages import Average, Mixture, Setting, averages_of
from slopewise.inference.estimate import Estimate
from slopewise.inference.variables import Input
from slopewise.numerics.lanes import Floats


class NestedFactors(NamedTuple):
    """Nested factors with those that hold them, each by its position among the plan's factors."""

    names: Mapping[int, str]  # outermost first
    nests: Mapping[int, Nest]
    layout: Layout
    counts: Floats | None = None  # of rows, with an axis for each factor; None for equal shares

    def spread(self, average: Average) -> Average:
        """The same average, shared among the cells that its setting allows."""
        return average._replace(mixture=self.mixture(average.setting))

    def has(self, setting: Setting) -> bool:
        """Whether the levels that are set occur together."""
        return not self._chosen(setting) or bool(self.mixture(setting))

    def mixture(self, setting: Setting) -> Mixture:
        chosen = self._chosen(setting)
        if not self.names or not (chosen or self.counts is None):  # the rows keep their own cells
            return ()
        cells = list(self._cells(list(self.names), chosen, {}, 1.0))
        total = sum(share for share, _ in cells)
        return tuple((share / total, tuple(cell.items())) for share, cell in cells)

    def _chosen(self, setting: Setting) -> dict[int, int]:
        given = dict(setting)
        return {
            f: self.layout[f].values.index(level)
            for f, name in self.names.items()
            if (level := given.get(name)) is not None
        }

    def _cells(
        self, rest: list[int], chosen: Mapping[int, int], cell: dict[int, int], share: float
    ) -> Iterator[tuple[float, dict[int, int]]]:
        if not rest:
            yield share, cell
            return
        f, sizes = rest[0], self._sizes(rest[0], cell)
        if not sizes.any():  # an empty outer cell stays in, and makes the average not estimable
            sizes = np.ones(len(sizes))
        for level in np.flatnonzero(sizes).tolist():
            if chosen.get(f, level) == level:
                part = 1.0 if f in chosen else sizes[level] / sizes.sum()
                yield from self._cells(rest[1:], chosen, {**cell, f: level}, share * part)

    def _sizes(self, f: int, cell: Mapping[int, int]) -> Floats:
        """How much each level of a factor weighs, within the cell that holds it."""
        outers = self.nests[f].outers if f in self.nests else ()
        if self.counts is not None:
            axes = [list(self.names).index(each) for each in (*outers, f)]
            sizes = np.moveaxis(self.counts, axes, range(len(axes)))
            sizes = sizes.reshape(*sizes.shape[: len(axes)], -1).sum(axis=-1)
        elif outers:
            sizes = self.nests[f].occupied.astype(np.float64)
        else:
            sizes = np.ones(len(self.layout[f].values))
        return sizes[tuple(cell[outer] for outer in outers)]


def balanced_nesting(
    estimate: Estimate, inputs: Mapping[str, Input], grouped: Sequence[Input] = ()
) -> NestedFactors:
    """The nested factors, with equal shares. Those that `grouped` names keep their own cells."""
    plan, moments = estimate.plan, estimate.moments
    free = {each.factor: name for name, each in inputs.items() if each not in grouped}
    nests = {
        nest.inner: nest
        for nest in uneven_nests(plan, moments.layout, moments.gram)
        if {nest.inner, *nest.outers} <= free.keys()
    }
    outermost = [f for nest in nests.values() for f in nest.outers if f not in nests]
    return NestedFactors({f: free[f] for f in (*outermost, *nests)}, nests, moments.layout)


def observed_nesting(
    estimate: Estimate,
    rows: Rows,
    inputs: Mapping[str, Input],
    weighted: bool,
    grouped: Sequence[Input] = (),
) -> NestedFactors:
    """The nested factors, with each cell weighted by its share of the rows."""
    nesting = balanced_nesting(estimate, inputs, grouped)
    if not nesting.names:
        return nesting
    members = [inputs[name] for name in nesting.names.values()]
    counts, _ = averages_of(estimate, rows, inputs, [], members, weighted)
    return nesting._replace(
        counts=counts.reshape([len(nesting.layout[f].values) for f in nesting.names])
    )
