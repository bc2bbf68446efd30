"""Solve for the effects of every column at once, by preconditioned conjugate gradients.

Where the levels are well mixed, a few steps are enough, with the levels' weights as the
preconditioner. Where they form long chains the steps are slow, and once that shows, the solver
pays for an approximate factor of the equations and starts again from where it is.

Errors are lengths in the rows: ‖√w·D·(found − true)‖, which is what a residual is off by.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from slopewise.numerics.effects.laplacian import Cholesky, Laplacian
from slopewise.numerics.effects.levels import average
from slopewise.numerics.effects.patterns import patterns_of
from slopewise.numerics.effects.reduced import (
    FEW_CELLS,
    GroupSums,
    ReducedFactorisation,
    factors_of_pairs,
    large_effects,
    level_sums,
    moves_are_rare,
    written_out,
)
from slopewise.numerics.effects.table import CrossTable
from slopewise.numerics.eliminate import EPSILON
from slopewise.numerics.kernel import Kernel, blocks_in
from slopewise.numerics.lanes import Floats, each
from slopewise.numerics.lines import across, leading, line, new_table, put_line, summed
from slopewise.numerics.runs import Map
from slopewise.numerics.totals import square_rows

TOLERANCE = 2e-12  # for the error, relative to the length of what the effects explain
CAUTION = 2  # the estimate of the error is not a strict bound
MOST_STEPS = 20_000
SHORT_HISTORY = 60  # steps, whose eigenvalues take no time to find

# What a better preconditioner costs, in steps of the plain kind.
WRITING_OUT = 20
FACTORING_PAIRS = 200


class OtherEffects(NamedTuple):
    """The solution v of S·v = b, with a column for each of the data's."""

    effects: Floats
    errors: Floats
    lengths: Floats  # ‖√w·D·v‖, with a row for each effect's own part
    sums: Floats  # 2b − S·v

    def explained(self, columns: int) -> Floats:
        """The cross-products that they add to the groups'. Their errors count only as squares."""
        both = square_rows(np.hstack((self.effects[:, :columns], self.sums[:, :columns])))
        return (both[columns:, :columns] + both[columns:, :columns].T) / 2


class EffectSolver:
    """Keeps whatever it has had to build, for any later right-hand sides."""

    def __init__(self, table: CrossTable, weights: Floats, map: Map) -> None:
        """`weights` has the total for each level of the other effects."""
        self.patterns = patterns_of(table) if table.size > FEW_CELLS else None
        self.table = table if self.patterns is None else self.patterns.table
        self.map, self.weights, self.size = map, weights, len(weights)
        self.inverses = 1 / np.where(weights > 0, weights, np.inf)[:, None]
        self.graph: Laplacian | None = None
        self.cholesky: Cholesky | None = None  # of the graph's large effect
        self.factors: list[ReducedFactorisation] = []
        self.links_refused = 0  # a graph with no more than so many has been tried for
        if table.size > FEW_CELLS and moves_are_rare(table):  # then the steps are sure to be slow
            self._write_out(table.size)

    def solve(self, groups: Floats, shift: Floats, sums: Floats, lengths: Floats) -> OtherEffects:
        """The groups' sums are replaced by their effects, plus a shift.

        `sums` are the other levels', and `lengths` are what errors are relative to.
        """
        if self.patterns is None:
            return self._solve(groups, shift, sums, lengths)
        pooled = self.patterns.pooled(groups)
        means = pooled / np.where(pooled[:, :1] > 0, pooled[:, :1], np.inf)
        found = self._solve(pooled, shift, sums, lengths)
        average(groups, np.subtract(pooled, means, out=pooled), self.patterns.of_groups, self.map)
        return found

    def _solve(
        self, groups: Floats, shift: Floats, targets: Floats, lengths: Floats
    ) -> OtherEffects:
        effects = new_table(*targets.shape)
        residuals = self._residuals(targets, effects, GroupSums(groups))
        given, magnified = residuals.copy(), None
        while magnified is None:
            magnified = self._descend(effects, residuals, lengths)
        # The residuals are found afresh, so that they show any rounding that the steps let in.
        # A long chain magnifies that of the written-out equations, and then more steps remove it.
        settled = GroupSums(groups if self.graph is None else groups.copy(), groups, shift)
        residuals = self._residuals(targets, effects, settled)
        errors = self._errors(residuals, magnified)
        if self.graph is not None and (errors > 4 * TOLERANCE * lengths).any():
            self._descend(effects, residuals, lengths / np.sqrt(magnified))
            residuals = self._residuals(targets, effects, settled)
            errors = self._errors(residuals, magnified)
        weighted = effects * self.weights[:, None]
        squares = np.array([_dots(effects[own], weighted[own]) for own in self._spans])
        errors += 2 * EPSILON * np.sqrt(squares.sum(axis=0))
        return OtherEffects(effects, errors, np.sqrt(squares), given + residuals)

    def _errors(self, residuals: Floats, magnified: Floats) -> Floats:
        return CAUTION * np.sqrt(magnified * abs(_dots(residuals, self._preconditioned(residuals))))

    def _residuals(self, targets: Floats, effects: Floats, groups: GroupSums) -> Floats:
        residuals = level_sums(self.table, self.map, effects, groups)
        np.subtract(targets, residuals, out=residuals)
        # Each effect's residuals add up to zero, but for rounding that no step could remove.
        for span in self._spans:
            weights, own = self.weights[span], residuals[span]
            own -= np.outer(weights / weights.sum(), np.einsum("ij->j", own))
        return residuals

    @property
    def _spans(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise(self.table.edges.tolist())]

    def _descend(self, effects: Floats, residuals: Floats, lengths: Floats) -> Floats | None:
        """Improve the effects in place. Returns None on changing to a better preconditioner.

        Otherwise it returns the factor by which a squared error may exceed its squared residual.
        That is 1/λ for the least eigenvalue of Lanczos's matrix, whose inverse's trace is above it.
        """
        goal = (TOLERANCE * lengths) ** 2
        direction = self._preconditioned(residuals)
        left = first = _dots(residuals, direction)
        trace, growth = np.zeros_like(goal), np.ones_like(goal)
        best, least, magnified = effects.copy(), left.copy(), np.ones_like(goal)
        active, step, history = left > goal / 1e4, 0, []
        cost = 20 * blocks_in(effects.size)
        while active.any() and step < MOST_STEPS:
            if step >= 2 and self._has_improved(step, first[active], left[active], goal[active]):
                return None
            step += 1
            product = self._times(direction)
            curvature = _dots(direction, product)
            active &= curvature > 0
            size = np.divide(left, curvature, out=np.zeros_like(left), where=active)
            _advance(effects, residuals, direction, product, size[None], self.inverses, steps=cost)
            preconditioned = self._factored(residuals, product)
            now = _dots(residuals, preconditioned)
            if (turns := active & (left == least) & (now >= least)).any():
                best[:, turns] = effects[:, turns] - size[turns] * direction[:, turns]
            ratio = np.divide(now, left, out=np.zeros_like(left), where=active)
            _turn(direction, ratio[None], preconditioned, steps=cost)
            trace, growth = trace + size * growth, 1 + ratio * growth
            history.append((size, ratio))
            left = np.where(active, now, left)
            better = active & (left < least)
            least[better], magnified[better] = left[better], np.maximum(trace, 1.0)[better]
            # Three effects can hide a redundancy. Rounding along it makes the residual turn back.
            stalled = (least < 1e-18 * lengths**2) & (left > 1e6 * least)
            active &= (left * trace > goal) & (left > goal / 1e4) & ~stalled
        effects[:, left > least] = best[:, left > least]
        if 0 < step <= SHORT_HISTORY:
            slowest = np.argsort(trace)[-3:]  # all the columns share one spectrum
            worst: Floats = np.array(history)[:, :, slowest]
            return np.minimum(magnified, max(2 / _least_eigenvalue(worst), 1.0))
        return magnified

    def _has_improved(self, step: int, first: Floats, left: Floats, goal: Floats) -> bool:
        """Build a better preconditioner, if the steps still to come would cost more than that."""
        if self.graph is not None or self.factors or step & (step - 1):
            return False
        progress = np.maximum(np.log(first / left), 1e-3) / step
        to_come = float((np.log(left / goal) / progress).max())
        cells = self.table.gathered
        if cells <= FEW_CELLS and step < FACTORING_PAIRS:  # a factor needs the compiler
            return False
        if to_come > WRITING_OUT:  # the slower the steps are, the larger a graph is worth its cost
            self._write_out(2 * cells if to_come + step > 3 * WRITING_OUT else cells // 2)
        if self.graph is None and step >= 16 and to_come + step > FACTORING_PAIRS:
            self.factors = factors_of_pairs(self.table, self.map)
            self._set_inverses(0.0)
        return self.graph is not None or bool(self.factors)

    def _write_out(self, most_links: int) -> None:
        if most_links > self.links_refused:
            self.links_refused = most_links
            if built := written_out(self.table, self.map, self.size, 4096 + most_links):
                self.graph, self.cholesky = built
                self._set_inverses(1.0)

    def _set_inverses(self, value: float) -> None:
        """A factor takes the place of the large effects' weights as the preconditioner."""
        for effect in large_effects(self.table):
            self.inverses[self._spans[effect - 1]] = value

    def _times(self, vectors: Floats) -> Floats:
        if self.graph is None:
            return level_sums(self.table, self.map, vectors)
        return self.graph.times(vectors)

    def _preconditioned(self, residuals: Floats) -> Floats:
        scaled = new_table(*residuals.shape, zeroed=False)
        return self._factored(residuals, np.multiply(residuals, self.inverses, out=scaled))

    def _factored(self, residuals: Floats, scaled: Floats) -> Floats:
        """Finish preconditioning the residuals, in the place of their product with `inverses`."""
        if self.cholesky is not None:
            self.cholesky.solve(scaled)
        for factor in self.factors:
            factor.add_solution(residuals, scaled)
        return scaled


def _least_eigenvalue(history: Floats) -> float:
    """Of each column's Lanczos matrix, which its step sizes and ratios make as RᵀR."""
    least = np.inf
    for sizes, ratios in history.transpose(2, 1, 0):
        if count := int(np.count_nonzero(sizes)):
            upper = np.eye(count) + np.diag(np.sqrt(np.abs(ratios[: count - 1])), 1)
            root = upper / np.sqrt(np.abs(sizes[:count, None]))
            least = min(least, np.linalg.svd(root, compute_uv=False)[-1] ** 2)
    return max(least, 1e-300)


def _dots(a: Floats, b: Floats) -> Floats:
    """Column by column."""
    sums = np.zeros((1, a.shape[1]))
    _add_dots(a, b, sums, steps=10 * blocks_in(a.size))
    return sums[0]


@Kernel
def _add_dots(a: Floats, b: Floats, sums: Floats) -> None:
    for at in across(a):
        total = line(sums, 0, at)
        for level in each(len(a)):
            total = total + summed(line(a, level, at) * line(b, level, at))
        put_line(sums, 0, at, total)


@Kernel
def _advance(
    effects: Floats,
    residuals: Floats,
    direction: Floats,
    product: Floats,
    sizes: Floats,
    inverses: Floats,
) -> None:
    """Take a step. The new residuals times the inverses are left in the place of the product."""
    for level in each(len(effects)):
        for at in across(effects):
            size = line(sizes, 0, at)
            residual = line(residuals, level, at) - size * line(product, level, at)
            put_line(
                effects, level, at, line(effects, level, at) + size * line(direction, level, at)
            )
            put_line(residuals, level, at, residual)
            put_line(product, level, at, residual * leading(inverses, level))


@Kernel
def _turn(direction: Floats, ratios: Floats, preconditioned: Floats) -> None:
    for level in each(len(direction)):
        for at in across(direction):
            kept = line(ratios, 0, at) * line(direction, level, at)
            put_line(direction, level, at, line(preconditioned, level, at) + kept)
