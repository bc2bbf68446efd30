"""Solve for the effects of every column at once, by preconditioned conjugate gradients.

Where the levels are well mixed, a few steps are enough, with the levels' weights as the
preconditioner. Where they form long chains the steps are slow, and once that shows, the solver
pays for an approximate factor of the equations and starts again from where it is.

Errors are lengths in the rows: ‖√w·D·(found − true)‖, which is what a residual is off by.
"""

import numpy as np

from slopewise.numerics.effects.laplacian import Laplacian
from slopewise.numerics.effects.reduced import (
    FEW_CELLS,
    Map,
    ReducedFactorisation,
    factors_of_pairs,
    large_effects,
    level_sums,
    moves_are_rare,
    written_out,
)
from slopewise.numerics.effects.table import CrossTable
from slopewise.numerics.eliminate import EPSILON
from slopewise.numerics.lanes import Floats
from slopewise.numerics.lines import new_table

TOLERANCE = 2e-12  # for the error, relative to the length of what the effects explain
CAUTION = 2  # the estimate of the error is not a strict bound
MOST_STEPS = 20_000
SHORT_HISTORY = 60  # steps, whose eigenvalues take no time to find
FOLD = 32  # rows of a table that NumPy takes as one, since it is slow along a short axis

# What a better preconditioner costs, in steps of the plain kind.
WRITING_OUT = 12
FACTORING_PAIRS = 200


class EffectSolver:
    """Keeps whatever it has had to build, for any later right-hand sides."""

    def __init__(self, table: CrossTable, weights: Floats, columns: int, map: Map) -> None:
        """`weights` has the total for each level of the other effects."""
        self.table, self.map = table, map
        self.size = -(-len(weights) // FOLD) * FOLD
        self.weights = np.append(weights, np.zeros(self.size - len(weights)))
        self.inverses = new_table(self.size, columns)
        self.inverses[:] = 1 / np.where(self.weights > 0, self.weights, np.inf)[:, None]
        self.graph: Laplacian | None = None
        self.factors: list[ReducedFactorisation] = []
        self.can_write_out = True
        if table.size > FEW_CELLS and moves_are_rare(table):  # then the steps are sure to be slow
            self._write_out()

    def solve(self, means: Floats, sums: Floats, lengths: Floats) -> tuple[Floats, Floats]:
        """The other levels' effects, and each column's error. The groups' replace their means.

        `sums` are the other levels', and `lengths` are what errors are relative to.
        """
        targets, effects = new_table(2, self.size, sums.shape[1])
        targets[: len(sums)] = sums
        residuals = self._residuals(targets, effects, means, settle=False)
        magnified = None
        while magnified is None:
            magnified = self._descend(effects, residuals, lengths)
        # The residuals are found afresh, so that they show any rounding that the steps let in.
        # A long chain magnifies that of the written-out equations, and then more steps remove it.
        given = None if self.graph is None else means.copy()
        residuals = self._residuals(targets, effects, means, settle=True)
        errors = self._errors(residuals, magnified)
        if given is not None and (errors > 4 * TOLERANCE * lengths).any():
            self._descend(effects, residuals, lengths / np.sqrt(magnified))
            means[:] = given
            errors = self._errors(self._residuals(targets, effects, means, settle=True), magnified)
        held = np.sqrt(_dots(effects, effects * self.weights[:, None]))
        return effects[: len(sums)], errors + 2 * EPSILON * held

    def _errors(self, residuals: Floats, magnified: Floats) -> Floats:
        return CAUTION * np.sqrt(magnified * abs(_dots(residuals, self._preconditioned(residuals))))

    def _residuals(self, targets: Floats, effects: Floats, means: Floats, settle: bool) -> Floats:
        residuals = level_sums(self.table, self.map, effects, means, settle)
        np.subtract(targets, residuals, out=residuals)
        # Each effect's residuals add up to zero, but for rounding that no step could remove.
        for start, stop in zip(self.table.edges, self.table.edges[1:]):
            weights, own = self.weights[start:stop], residuals[start:stop]
            own -= np.outer(weights / weights.sum(), own.sum(axis=0))
        return residuals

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
        while active.any() and step < MOST_STEPS:
            if step >= 2 and self._has_improved(step, first[active], left[active], goal[active]):
                return None
            step += 1
            product = self._times(direction)
            curvature = _dots(direction, product)
            active &= curvature > 0
            size = np.divide(left, curvature, out=np.zeros_like(left), where=active)
            _add_multiples(residuals, -size, product)
            preconditioned = self._preconditioned(residuals)
            now = _dots(residuals, preconditioned)
            if (turns := active & (left == least) & (now >= least)).any():
                best[:, turns] = effects[:, turns]
            _add_multiples(effects, size, direction)
            ratio = np.divide(now, left, out=np.zeros_like(left), where=active)
            _add_multiples(preconditioned, ratio, direction)
            trace, growth = trace + size * growth, 1 + ratio * growth
            history.append((size, ratio))
            direction, left = preconditioned, np.where(active, now, left)
            better = active & (left < least)
            least[better], magnified[better] = left[better], np.maximum(trace, 1.0)[better]
            # Three effects can hide a redundancy. Rounding along it makes the residual turn back.
            stalled = (least < 1e-18 * lengths**2) & (left > 1e6 * least)
            active &= (left * trace > goal) & (left > goal / 1e4) & ~stalled
        effects[:, left > least] = best[:, left > least]
        if 0 < step <= SHORT_HISTORY:
            worst: Floats = np.array(history)[
                :, :, np.argsort(trace)[-3:]
            ]  # all share one spectrum
            return np.minimum(magnified, max(2 / _least_eigenvalue(worst), 1.0))
        return magnified

    def _has_improved(self, step: int, first: Floats, left: Floats, goal: Floats) -> bool:
        """Build a better preconditioner, if the steps still to come would cost more than that."""
        if self.graph is not None or self.factors or step & (step - 1):
            return False
        progress = np.maximum(np.log(first / left), 1e-3) / step
        to_come = float((np.log(left / goal) / progress).max())
        if self.table.size <= FEW_CELLS and step < FACTORING_PAIRS:  # a factor needs the compiler
            return False
        if self.can_write_out and to_come > WRITING_OUT:
            self._write_out()
        if self.graph is None and step >= 16 and to_come + step > FACTORING_PAIRS:
            self._use(factors_of_pairs(self.table, self.map))
        return self.graph is not None or bool(self.factors)

    def _write_out(self) -> None:
        self.can_write_out = False
        if built := written_out(self.table, self.map, self.size, 4096 + self.table.size // 4):
            self.graph, factors = built
            self._use(factors)

    def _use(self, factors: list[ReducedFactorisation]) -> None:
        """The factors take the place of the large effects' weights as the preconditioner."""
        self.factors = factors
        for effect in large_effects(self.table):
            self.inverses[slice(*self.table.edges[effect - 1 : effect + 1])] = 0.0

    def _times(self, vectors: Floats) -> Floats:
        if self.graph is None:
            return level_sums(self.table, self.map, vectors)
        product = new_table(*vectors.shape, zeroed=False)
        self.graph.times(vectors, product)
        return product

    def _preconditioned(self, residuals: Floats) -> Floats:
        solution = new_table(*residuals.shape, zeroed=False)
        np.multiply(residuals, self.inverses, out=solution)
        for factor in self.factors:
            factor.add_solution(residuals, solution)
        return solution


def _least_eigenvalue(history: Floats) -> float:
    """Of each column's Lanczos matrix, which its step sizes and ratios make as RᵀR."""
    least = np.inf
    for sizes, ratios in history.transpose(2, 1, 0):
        if count := int(np.count_nonzero(sizes)):
            upper = np.eye(count) + np.diag(np.sqrt(np.abs(ratios[: count - 1])), 1)
            root = upper / np.sqrt(np.abs(sizes[:count, None]))
            least = min(least, np.linalg.svd(root, compute_uv=False)[-1] ** 2)
    return max(least, 1e-300)


def _folded(table: Floats) -> Floats:
    return table.reshape(-1, FOLD * table.shape[1])


def _dots(a: Floats, b: Floats) -> Floats:
    """Column by column."""
    return np.einsum("ij,ij->j", _folded(a), _folded(b)).reshape(FOLD, -1).sum(axis=0)


def _add_multiples(target: Floats, factors: Floats, source: Floats) -> None:
    _folded(target)[:] += _folded(source) * np.tile(factors, FOLD)
