"""Find the effects of every raw column, and the moments of the rows once those are taken off.

One round usually does. Where the effects dwarf what is left, or the columns are nearly collinear,
its error would show in the results. A further round then sums the residualised rows by level, in
double-double, and adds the effects that it finds in them, which gains about twelve digits.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from operator import call
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slopewise.design.block import Block
from slopewise.design.evaluate import Evaluator
from slopewise.design.levels import Layout
from slopewise.design.rows import Rows
from slopewise.engines.threads import THREADS
from slopewise.estimators.absorbed.effects import AbsorbedEffects
from slopewise.estimators.absorbed.survey import effects_of, survey, without_singletons
from slopewise.estimators.absorbed.within import Places, Within
from slopewise.inference.constant import on_constant
from slopewise.inference.solution import solve
from slopewise.moments.levels import LevelSums, LevelTotals, empty_sums
from slopewise.moments.whole import SMALL, Moments, moments_of_rows
from slopewise.numerics import gram
from slopewise.numerics.accumulate import accumulate
from slopewise.numerics.blocks import Matrix
from slopewise.numerics.double import add, multiply
from slopewise.numerics.effects.levels import average, densified_for_kernels, sum_by_level
from slopewise.numerics.effects.solve import EffectSolver
from slopewise.numerics.eliminate import EPSILON, RANK_TOLERANCE
from slopewise.numerics.gram import Gram, Indices, safe_scale
from slopewise.numerics.lanes import HIGH, Columns, Floats
from slopewise.numerics.lines import new_table
from slopewise.numerics.stored import Stored


class Projection:
    """The effects as they stand, with a cautious length for each residualised column's error.

    Singletons are left out of the rows, but stay in the equations, where they change nothing.
    """

    def __init__(self, rows: Rows) -> None:
        rows, columns = rows._replace(maker=None, layout=None), rows.plan.formula.absorbed_columns
        rows.table.settle_labels(rows.plan.labels, THREADS.map)
        self.found = found = survey(rows, columns)
        self.singletons, fitted = without_singletons(found)
        ordered = [columns[e] for e in found.order]
        self.places = Places(ordered, found.directories, fitted if self.singletons else None)
        self.rows = rows._replace(maker=self.places, checked=not rows.table.in_memory)
        self.raw, sums, self.has_refined = found.moments, found.sums, False
        if self.singletons and rows.plan.factors:  # some of their levels may have gone too
            self._sum_without_singletons()
        jobs: Any = partial(self._first_round, sums), partial(effects_of, found, columns, fitted)
        results: list[Any] = list(THREADS.map(call, jobs))
        self.absorbed: AbsorbedEffects = results[1]
        effects = results[0]
        if self.raw is found.moments and self.singletons and _stand_out(effects, fitted):
            self._sum_without_singletons()
            effects = self._first_round(None)
        effects[np.flatnonzero(~fitted)] = np.nan
        self.within = Within(self.places, effects[None], self.room_for_cells)

    @property
    def width(self) -> int:
        return len(self.raw.gram.shift)

    @property
    def room_for_cells(self) -> int:
        """Bytes for each row. Indicators need few, since they are seldom written out."""
        plan = self.rows.plan
        return (self.width - plan.response_column - 1) * (8 if plan.carriers else 1)

    def _sum_without_singletons(self) -> None:
        self.raw = moments_of_rows(self.rows)._replace(census=self.found.moments.census)

    def _first_round(self, sums: list[Floats] | None) -> Floats:
        """The effects, from the survey's sums by level if those serve, or else from a pass."""
        self.rows, raw, shift = (
            self.rows._replace(layout=self.raw.layout),
            self.raw.gram,
            self.found.shift,
        )
        if sums is None:
            shift = raw.shift / raw.scale
            sums = self._sums(self.rows, densified_for_kernels, shift, self.room_for_cells)
        effects, self.errors = self._solve(sums)
        effects[: self.places.edges[1]] += np.pad(shift, (0, effects.shape[1] - self.width))
        self.errors += len(sums) * EPSILON * _lengths(raw)  # each subtraction rounds
        return effects

    @property
    def within_rows(self) -> Rows:
        return self.rows._replace(maker=self.within)

    def refine(self, moments: Gram) -> None:
        """Another round. `moments` are those of the rows as they were last residualised."""
        left = _lengths(moments)
        vanishing = np.flatnonzero((left > 0) & (left <= 100 * self.errors))
        if len(vanishing) and not self.has_refined:
            self._clear(vanishing)
        else:
            self._refine_precisely(moments)
        self.has_refined = True

    def _clear(self, columns: Indices) -> None:
        """For columns of which only the error seems to be left. Float64 can take that off."""
        no_shift = np.zeros(self.width)
        step, _ = self._solve(self._sums(self.within_rows, densified_for_kernels, no_shift, 0))
        self.within.effects[HIGH][:, columns] += step[:, columns]

    def _refine_precisely(self, moments: Gram) -> None:
        effects = self.within.effects
        if len(effects) == 1:
            effects = new_table(2, *effects.shape[1:])
            effects[0] = self.within.effects[0]
            self.within = self.within._replace(effects=effects)
        lengths = _lengths(moments) + self.errors
        bounds = 8 * math.sqrt(moments.sums[0, 0, 0]) / safe_scale(lengths)  # above any Σ w·|x|
        split, no_shift = partial(_split, bounds), np.zeros(2 * self.width - 1)
        parts = self._sums(self.within_rows, split, no_shift, 32 * self.width)
        sums = [new_table(len(own), self.width) for own in parts]
        for own, part in zip(sums, parts):
            coarse, fine = part[:, 1 : self.width], part[:, self.width : 2 * self.width - 1]
            np.add(coarse, fine, out=own[:, 1 : self.width])
        before = self.errors
        step, self.errors = self._solve(sums)
        effects[0], effects[1] = add((effects[0], effects[1]), (step, 0.0))
        self.errors += EPSILON * before + EPSILON**2 * self.found.moments.kept * lengths

    def moments(self, precise: bool) -> tuple[Moments, float, float]:
        """Those of the residualised rows. Then the mean of the response itself, and its √Syy."""
        raw, y = self.raw, self.rows.plan.response_column
        precise = precise or raw.kept * self.width**2 <= SMALL
        visit = partial(_within_sums, self.within, raw.layout, precise)
        partitions = self.within_rows.partitions()
        within, response, log_weight = self.rows.reduce_columns(visit, _merge, partitions)
        response = gram.select(raw.gram, np.array([0, y])) if response is None else response
        moments = raw._replace(
            gram=_beside(raw.gram, within),
            census=raw.census._replace(kept=raw.kept - self.singletons, singletons=self.singletons),
            precise=precise,
            nobs=self.found.moments.nobs - self.singletons,
            log_weight=log_weight if self.singletons else raw.log_weight,
        )
        return moments, float(response.means[1]), solve(response, on_constant(1)).residual_length

    def with_estimates(self, weights: Floats) -> AbsorbedEffects:
        """The effects on some combinations of the raw columns, each a row of weights."""
        table = self.within.effects[HIGH]
        weights = np.pad(weights[:, 1:], ((0, 0), (1, table.shape[1] - self.width)))
        estimates = np.split(np.einsum("ij,kj->ik", table, weights), self.places.edges[1:-1])
        effects = (
            effect._replace(estimates=estimates[self.found.order.index(e)])
            for e, effect in enumerate(self.absorbed.effects)
        )
        return self.absorbed._replace(effects=tuple(effects))

    @cached_property
    def solver(self) -> EffectSolver | None:
        table, weights = self.found.table, self.found.weights
        return table and EffectSolver(table, np.concatenate(weights[1:]), self.width, THREADS.map)

    def _sums(
        self, rows: Rows, prepare: Callable[[Matrix], Matrix], shift: Floats, room: int
    ) -> list[Floats]:
        totals = [LevelTotals(directory, grows=False) for directory in self.places.directories]
        visit = partial(_level_sums, self.places.effects, prepare, shift)
        for parts in rows.map(visit, room, in_order=False):
            for own, part in zip(totals, parts):
                own.add(part)
        return [own.sums for own in totals]

    def _solve(self, sums: list[Floats]) -> tuple[Floats, Floats]:
        """The effects that have these sums by level, and each column's error."""
        scale = np.ones(sums[0].shape[1])
        scale[: self.width] = self.raw.gram.scale
        is_scaled = (scale != 1).any()
        if is_scaled:
            sums = [own * scale for own in sums]
        for own in sums[1:]:
            own[:, 0] = 0.0  # the constant needs no solving for
        edges = self.places.edges
        effects = new_table(edges[-1], self.width, zeroed=False)
        means = np.split(effects, edges[1:-1])
        lengths = np.sqrt(sum(map(average, sums, self.found.weights, means)))
        longest = max(int(counts.max()) for counts in self.found.counts)
        errors = EPSILON * math.sqrt(min(longest, self.found.moments.kept)) * lengths
        if self.solver is not None:
            lengths[0] = np.inf
            effects[edges[1] :], unsolved = self.solver.solve(
                means[0], np.vstack(sums[1:]), lengths
            )
            errors += unsolved
        if is_scaled:
            effects /= scale
        return effects, (errors / scale)[: self.width]


def _stand_out(effects: Floats, fitted: NDArray[np.bool_]) -> bool:
    """Whether some singleton is so large that its rounding would swamp the other rows' sums."""
    step = len(fitted) // 1000 + 1
    usual = np.abs(effects[::step][fitted[::step]])
    largest = np.abs(effects[np.flatnonzero(~fitted)]).max(axis=0)
    return bool((largest > 1e6 * usual.max(axis=0, initial=0.0)).any())


def _lengths(moments: Gram) -> Floats:
    """Each column's √Σwx², near enough."""
    spreads = np.sqrt(moments.sums[0].diagonal())
    return np.hypot(spreads, moments.shift * spreads[0]) / moments.scale


def _level_sums(
    effects: Sequence[tuple[str, ...]],
    prepare: Callable[[Matrix], Matrix],
    shift: Floats,
    block: Block,
) -> list[LevelSums]:
    labels = [[block.source.chunk.labels[name] for name in names] for names in effects]
    sums, levels = empty_sums(labels, len(shift))
    sum_by_level(prepare(block.matrix), shift, levels)
    return sums


def _split(bounds: Floats, matrix: Matrix) -> Matrix:
    """Each w·x as a part on a grid so coarse that sums of it are exact, and the remainder."""
    (weights, *high), (_, *low) = matrix.columns.words
    coarse, fine = [], []
    with np.errstate(invalid="ignore"):
        for bound, value in zip(bounds[1:], zip(high, low)):
            value = value if weights is None else multiply(value, (weights, 0.0))
            coarse.append((value[0] + bound) - bound)
            fine.append((value[0] - coarse[-1]) + value[1])
    columns = [None if weights is None else np.sign(weights), *coarse, *fine]
    return Matrix(matrix.size, Columns(columns, [None] * len(columns)), len(columns), len(columns))


_Sums = tuple[Gram, Gram | None, float]


def _within_sums(within: Within, layout: Layout, precise: bool, source: Evaluator) -> _Sums:
    """If there are singletons, the response and Σ log w are summed again, without them."""
    block, residualised = within.both(source, layout)
    matrix, y = residualised.matrix, source.plan.response_column
    if within.places.fitted is None:
        return accumulate(matrix, precise).gram, None, 0.0
    kept = np.ones(matrix.size, np.bool_)
    products, log_weight = accumulate(matrix, precise, kept).gram, 0.0
    if block.weights is not None:
        counts = 1.0 if block.frequencies is None else block.frequencies[kept]
        log_weight = float((counts * np.log(block.weights[kept])).sum())
    weights = kept if matrix.weights is None else matrix.weights * kept
    high, low = block.matrix.columns.words
    response = Matrix(matrix.size, Columns([Stored(weights), high[y]], [None, low[y]]), 2, 2)
    return products, accumulate(response, precise).gram, log_weight


def _merge(left: _Sums, right: _Sums) -> _Sums:
    def merged(first: Gram, second: Gram) -> Gram:
        places = np.arange(len(first.shift))
        return gram.merge(len(places), (first, places), (second, places))

    response = left[1] and right[1] and merged(left[1], right[1])
    return merged(left[0], right[0]), response, left[2] + right[2]


def _beside(raw: Gram, within: Gram) -> Gram:
    """The within Gram on the raw one's scales, knowing how long its columns were.

    A column of which the effects leave only the data's own rounding becomes exactly zero.
    """
    before = _lengths(raw)
    ratio = np.where(_lengths(within) > RANK_TOLERANCE * before, raw.scale / within.scale, 0.0)
    sums, norms = (
        within.sums * ratio * ratio[:, None],
        before * raw.scale * (np.arange(len(ratio)) > 0),
    )
    return Gram(sums, within.shift * ratio, raw.scale, within.noise * ratio, norms)
