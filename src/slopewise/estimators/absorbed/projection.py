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
from slopewise.design.rows import Rows
from slopewise.engines.threads import THREADS
from slopewise.estimators.absorbed.effects import AbsorbedEffects, Absorption
from slopewise.estimators.absorbed.equations import EffectEquations, SolvedEffects
from slopewise.estimators.absorbed.subtraction import within_gram, without_rows
from slopewise.estimators.absorbed.survey import EffectSums, effects_of, singletons_of, survey
from slopewise.estimators.absorbed.within import Places, Within
from slopewise.inference.constant import on_constant
from slopewise.inference.solution import solve
from slopewise.moments.levels import BlockSums, LevelSums, LevelTotals
from slopewise.moments.whole import SMALL, Moments, moments_of_rows
from slopewise.numerics import gram
from slopewise.numerics.accumulate import accumulate
from slopewise.numerics.blocks import Matrix
from slopewise.numerics.double import add, multiply
from slopewise.numerics.effects.levels import densified_for_kernels, sum_by_level
from slopewise.numerics.eliminate import EPSILON, RANK_TOLERANCE
from slopewise.numerics.gram import Gram, Indices, safe_scale
from slopewise.numerics.lanes import HIGH, Columns, Floats
from slopewise.numerics.lines import new_table
from slopewise.numerics.runs import runs_of

WithinMoments = tuple[Moments, Absorption]


class Projection:
    """The effects as they stand, with a cautious length for each residualised column's error.

    Singletons are left out of the rows, but stay in the equations, where they change nothing.
    """

    def __init__(self, rows: Rows) -> None:
        rows, columns = rows._replace(maker=None, layout=None), rows.plan.formula.absorbed_columns
        rows.table.settle_labels(rows.plan.labels, THREADS.map)
        found = survey(rows, columns)
        self.found, sums = found._replace(sums=None), found.sums
        self.equations, self.singletons = EffectEquations(self.found), singletons_of(found)
        fitted, ordered = self.singletons.fitted, [columns[e] for e in found.order]
        self.places = Places(ordered, found.directories, fitted if self.singletons.size else None)
        self.rows = rows._replace(maker=self.places, checked=not rows.table.in_memory)
        self.raw, self.has_refined = found.moments, False
        if self.singletons.size and rows.plan.factors:  # some of their levels may have gone too
            self.raw = self._fitted_moments
        jobs: Any = partial(self._first_round, sums), partial(effects_of, found, columns, fitted)
        results: list[Any] = list(THREADS.map(call, jobs))
        self.absorbed: AbsorbedEffects = results[1]
        effects, flags = results[0], np.split(fitted, self.places.edges[1:-1])
        if self.raw is found.moments and self.singletons.size and _stand_out(effects, flags):
            self.raw = self._fitted_moments
            effects = self._first_round(None)
        # The effects fit a singleton exactly, so they give its response.
        y = rows.plan.response_column
        self.lone_responses = np.sum(
            [own[at, y] for own, at in zip(effects, self.singletons.levels)], 0
        )
        for own, is_fitted in zip(effects, flags):
            own[np.flatnonzero(~is_fitted)] = np.nan
        self.within = Within(self.places, [own[None] for own in effects], self.room_for_cells)

    @property
    def width(self) -> int:
        return len(self.raw.gram.shift)

    @property
    def room_for_cells(self) -> int:
        """Bytes for each row. Indicators need few, since they are seldom written out."""
        plan = self.rows.plan
        return (self.width - plan.response_column - 1) * (8 if plan.carriers else 1)

    @cached_property
    def _fitted_moments(self) -> Moments:
        """Those of the rows as they are, without the singletons. This takes a pass."""
        return moments_of_rows(self.rows)._replace(census=self.found.moments.census)

    def _first_round(self, sums: EffectSums | None) -> list[Floats]:
        """The effects, from the survey's sums by level if those serve, or else from a pass."""
        self.rows, raw = self.rows._replace(layout=self.raw.layout), self.raw.gram
        if sums is None:
            shift = raw.shift / raw.scale
            sums = self._sums(self.rows, densified_for_kernels, shift, self.room_for_cells)
        effects, errors, self.explained = self.equations.solve(sums.tables, sums.shift, raw.scale)
        terms = self.equations.terms(sums.terms, self.rows.plan.weights is not None)
        self.sums = sums._replace(tables=[], terms=terms)
        self.errors = errors + len(sums.tables) * EPSILON * _lengths(raw)  # each subtraction rounds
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
        sums = self._sums(self.within_rows, densified_for_kernels, no_shift, 0)
        for own, step in zip(self.within.effects, self._step(sums.tables).tables):
            own[HIGH][:, columns] += step[:, columns]

    def _refine_precisely(self, moments: Gram) -> None:
        if len(self.within.effects[0]) == 1:
            effects = [new_table(2, *own.shape[1:]) for own in self.within.effects]
            for both, own in zip(effects, self.within.effects):
                both[HIGH] = own[HIGH]
            self.within = self.within._replace(effects=effects)
        lengths = _lengths(moments) + self.errors
        bounds = 8 * math.sqrt(moments.sums[0, 0, 0]) / safe_scale(lengths)  # above any Σ w·|x|
        split, no_shift = partial(_split, bounds), np.zeros(2 * self.width - 1)
        parts = self._sums(self.within_rows, split, no_shift, 32 * self.width).tables
        sums = [new_table(len(own), self.width) for own in parts]
        for own, part in zip(sums, parts):
            coarse, fine = part[:, 1 : self.width], part[:, self.width : 2 * self.width - 1]
            own[:, 0], own[:, 1 : self.width] = part[:, 0], coarse + fine
        before = self.errors
        steps, self.errors, _ = self._step(sums)
        for own, step in zip(self.within.effects, steps):
            own[0], own[1] = add((own[0], own[1]), (step, 0.0))
        self.errors += EPSILON * before + EPSILON**2 * self.found.moments.kept * lengths

    @property
    def is_small(self) -> bool:
        return self.raw.kept * self.width**2 <= SMALL

    def moments(self, precise: bool) -> WithinMoments:
        """From a pass over the residualised rows."""
        precise = precise or self.is_small
        visit = partial(_within_gram, precise)
        within = self.within_rows.reduce(visit, _merged)
        return self._within_moments(within, precise, *self._response(precise))

    def moments_by_subtraction(self) -> WithinMoments | None:
        """From the first round's sums, if those leave enough."""
        if self.is_small:
            return None
        response, log_weight = self._response(precise=False)
        within = within_gram(self.raw.gram, self.sums, self.explained, self.errors, response.weight)
        return within and self._within_moments(within, False, response, log_weight)

    def _response(self, precise: bool) -> tuple[Gram, float]:
        """The moments of the constant and the response, and Σ log w, without the singletons."""
        raw, columns = self.raw, np.array([0, self.rows.plan.response_column])
        if self.singletons.size and raw is self.found.moments:
            weights = self.singletons.weights
            whole = gram.select(raw.gram, columns)
            if not precise and (left := without_rows(whole, weights, self.lone_responses)):
                return left, raw.log_weight - float(np.log(weights).sum())
            raw = self._fitted_moments
        return gram.select(raw.gram, columns), raw.log_weight

    def _within_moments(
        self, within: Gram, precise: bool, response: Gram, log_weight: float
    ) -> WithinMoments:
        raw, singletons = self.raw, self.singletons.size
        moments = raw._replace(
            gram=_beside(raw.gram, within),
            census=raw.census._replace(kept=raw.kept - singletons, singletons=singletons),
            precise=precise,
            nobs=self.found.moments.nobs - singletons,
            log_weight=log_weight,
        )
        length = solve(response, on_constant(1)).residual_length
        mean = float(response.means[1])
        return moments, Absorption(self.absorbed, singletons, mean, length, self.errors)

    def with_estimates(self, weights: Floats) -> AbsorbedEffects:
        """The effects on some combinations of the raw columns, each a row of weights."""
        on_columns = new_table(len(weights), self.width)
        on_columns[:, 1 : self.width] = weights[:, 1:]
        estimates = [_combined(own[HIGH], on_columns) for own in self.within.effects]
        effects = (
            effect._replace(estimates=estimates[self.found.order.index(e)])
            for e, effect in enumerate(self.absorbed.effects)
        )
        return self.absorbed._replace(effects=tuple(effects))

    def _sums(
        self, rows: Rows, prepare: Callable[[Matrix], Matrix], shift: Floats, room: int
    ) -> EffectSums:
        totals = [LevelTotals(directory, grows=False) for directory in self.places.directories]
        visit = partial(_level_sums, self.places.effects, prepare, shift)
        for parts in rows.map(visit, room, in_order=False):
            for own, part in zip(totals, parts):
                own.add(part)
        for own, weights in zip(totals, self.found.weights):
            own.sums[:, 0] = weights  # with the singletons, which the equations keep
        return EffectSums.of(shift, totals)

    def _step(self, sums: list[Floats]) -> SolvedEffects:
        """What is left of the effects in the residualised rows' sums."""
        return self.equations.solve(sums, np.zeros(self.width), self.raw.gram.scale)


def _combined(effects: Floats, weights: Floats) -> Floats:
    """A column for each row of weights."""
    combined = np.empty((len(effects), len(weights)))

    def of_run(run: slice) -> None:
        np.einsum("ij,kj->ik", effects[run], weights, out=combined[run])

    list(THREADS.map(of_run, runs_of(len(effects), effects.size)))
    return combined


def _stand_out(effects: Sequence[Floats], fitted: Sequence[NDArray[np.bool_]]) -> bool:
    """Whether some singleton is so large that its rounding would swamp the other rows' sums."""
    usual = np.zeros(effects[0].shape[1])
    for own, flags in zip(effects, fitted):
        step = len(own) // 1000 + 1
        usual = np.maximum(usual, np.abs(own[::step][flags[::step]]).max(axis=0, initial=0.0))
    lone = (own.take(np.flatnonzero(~flags), axis=0) for own, flags in zip(effects, fitted))
    return any((np.abs(own) > 1e6 * usual).any() for own in lone)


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
    levels = BlockSums(labels, len(shift))
    sum_by_level(prepare(block.matrix), shift, levels.lookups)
    return levels.results(None if block.weights is None else levels.counted(slice(None), None))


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


def _within_gram(precise: bool, block: Block) -> Gram:
    return accumulate(block.matrix, precise).gram


def _merged(left: Gram, right: Gram) -> Gram:
    places = np.arange(len(left.shift))
    return gram.merge(len(places), (left, places), (right, places))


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
