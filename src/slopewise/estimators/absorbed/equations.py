"""From each level's sums to its effects, and to what those explain of the columns."""

import math
from collections.abc import Sequence
from functools import partial, reduce
from operator import call
from typing import Any, NamedTuple

import numpy as np

from slopewise.engines.threads import THREADS
from slopewise.estimators.absorbed.survey import Survey
from slopewise.numerics.effects.levels import average
from slopewise.numerics.effects.solve import EffectSolver
from slopewise.numerics.eliminate import EPSILON
from slopewise.numerics.lanes import Floats
from slopewise.numerics.lines import new_table
from slopewise.numerics.runs import runs_of
from slopewise.numerics.totals import square_rows


class Explained(NamedTuple):
    """What the effects explain of the shifted and scaled columns."""

    products: Floats  # in the lower triangle
    lengths: Sequence[Floats]  # of each effect's own part of each column


class SolvedEffects(NamedTuple):
    tables: list[Floats]  # for each effect, with a row for each level
    errors: Floats  # a cautious length for each column's
    explained: Explained


class EffectEquations:
    """The normal equations of the effects that a survey found, for any columns' sums."""

    def __init__(self, found: Survey) -> None:
        self.found, self.longest = found, [int(own.max()) for own in found.counts]
        self.solver: EffectSolver | None = None

    def solve(self, sums: list[Floats], shift: Floats, scale: Floats) -> SolvedEffects:
        """The sums are used up. The columns are solved for on the given scales."""
        width, scales, shifts = len(scale), np.ones(sums[0].shape[1]), new_table(1, len(scale))
        scales[:width], shifts[0, :width] = scale, shift * scale
        for own in sums if (scale != 1).any() else ():
            own *= scales
        jobs: Any = [
            partial(_between, own[:, :width], w) for own, w in zip(sums, self.found.weights)
        ]
        between: list[Any] = list(THREADS.map(call, [self._make_solver, *jobs]))[1:]
        tables, products, parts = sums[:1], between[0], [np.sqrt(between[0].diagonal())]
        lengths = np.sqrt(sum(own.diagonal() for own in between))
        errors = EPSILON * math.sqrt(min(max(self.longest), self.found.moments.kept)) * lengths
        if self.solver is None:
            average(sums[0], shifts, np.zeros(len(sums[0]), np.int32), THREADS.map)
        else:
            goals = np.full(len(scales), np.inf)  # the constant needs no solving for
            goals[1:width] = lengths[1:]
            others = self.solver.solve(sums[0], shifts, np.vstack(sums[1:]), goals)
            tables += np.split(others.effects, self.solver.table.edges[1:-1])
            errors += others.errors[:width]
            products, held = products + others.explained(width), others.lengths[:, :width]
            parts = [parts[0] + held.sum(axis=0), *held]
        for own in tables if (scale != 1).any() else ():
            own /= scales
        return SolvedEffects(tables, errors / scale, Explained(products, parts))

    def _make_solver(self) -> None:
        table, weights = self.found.table, self.found.weights
        if table is not None and self.solver is None:
            self.solver = EffectSolver(table, np.concatenate(weights[1:]), THREADS.map)

    def terms(self, of_sums: Sequence[int], has_weights: bool) -> list[int]:
        """For each effect, the most terms in any sum that goes into what it explains."""
        table = self.found.table
        if table and has_weights and table.size < self.found.moments.kept:
            return self.longest  # the weights of pooled cells were added one after another
        first, *others = map(min, of_sums, self.longest)
        cells = min(self.longest[0], math.prod(map(len, self.found.counts[1:])))
        return [first, *[own + cells for own in others]]  # the solver adds up each group's cells


def _between(sums: Floats, weights: Floats) -> Floats:
    """The cross-products that one effect explains alone: Σ w·x̄x̄ᵀ over its levels."""

    def of_run(run: slice) -> Floats:
        return square_rows(sums[run], 1 / np.where(weights[run] > 0, weights[run], np.inf))

    return reduce(np.add, THREADS.map(of_run, runs_of(len(sums), sums.size)))
