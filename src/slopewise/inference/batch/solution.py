"""Solve a model for each of many sets of moments, just as it would be solved for each alone."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from slopewise.design.coding import Coding, design_of
from slopewise.design.functions import Flags
from slopewise.design.levels import Layout, Levels, occupied, raw_places
from slopewise.design.plan import Plan
from slopewise.errors import FormulaError, ModelError
from slopewise.formula.terms import Factor
from slopewise.inference.batch.dropping import reorderings
from slopewise.inference.batch.estimates import ARITHMETIC_ERROR, Batch, Status
from slopewise.inference.constant import constant_as_response, explained_of, on_constant
from slopewise.inference.statistics import ratio
from slopewise.numerics.double import add
from slopewise.numerics.eliminate_many import (
    EXPLAINED,
    IN_COLUMNS,
    IN_RESPONSE,
    RANK,
    RESIDUAL,
    SolvedGrams,
    solve_all,
)
from slopewise.numerics.gram import Grams, Indices
from slopewise.numerics.lanes import Floats
from slopewise.numerics.segments import SegmentWeights


class BatchWhitening(NamedTuple):
    """What a second pass over each fit's rows needs. The fits are on the first axis."""

    combinations: SegmentWeights  # the residual, and then each whitened column
    directions: Floats  # (fits, k, k): the root's columns, each of length 1
    effects: Floats  # as in `Sandwiches`
    constant: Floats
    remeasured_error: Floats  # the rounding error left once the SSE is summed from residuals


class LevelCoding(NamedTuple):
    """The model's coding for a fit that has only some of the levels."""

    layout: Layout
    coding: Coding
    columns: Indices  # where its columns are among the terms


class Solver:
    """Solves a plan's model for each of many fits.

    `raw` has the levels that the moments were summed by, and `present` says which of them occur.
    """

    def __init__(self, plan: Plan, raw: Layout, present: tuple[Flags, ...]) -> None:
        self.plan, self.raw = plan, raw
        self.layout = tuple(levels.in_order(flags) for levels, flags in zip(raw, present))
        if not all(levels.values for levels in self.layout):
            raise ModelError("model.no_usable_rows")
        self.terms = design_of(plan, self.layout).names
        if not self.terms:
            raise ModelError("model.no_columns")
        self._codings: dict[bytes, LevelCoding | None] = {}

    def solve(
        self,
        grams: Grams,
        nobs: Indices,
        whitening: BatchWhitening | None = None,
        into: Batch | None = None,
    ) -> Batch:
        """Fills in a blank batch, or part of one, and any blank `whitening` too."""
        batch = into or self.blank(len(nobs))
        batch.nobs[:] = nobs
        if self.plan.factors:  # a fit may lack some of the columns
            batch.params[:] = batch.unscaled_errors[:] = np.nan
        for fits, found in self._by_levels(grams, batch):
            if found is None:
                batch.status[fits] = Status.NO_BASE_LEVEL
                continue
            layout, coding, columns = found
            own = grams if isinstance(fits, slice) else grams.take(fits)
            self._solve(own, coding, columns, batch, fits, whitening)
            for some, order in reorderings(self.plan, layout, coding, own, batch.rank[fits]):
                again = coding.select([*order, len(order)])
                places = np.arange(len(nobs))[fits][some]
                self._solve(own.take(some), again, columns[order], batch, places, whitening)
        batch.flag(batch.status == Status.NO_BASE_LEVEL, Status.NO_BASE_LEVEL)
        weight, short = grams.sums[0, :, 0].copy(), batch.rank < len(self.terms)
        perfect = batch.residual_length == 0
        batch.flag(perfect, Status.PERFECT_FIT)
        batch.flag(perfect & (batch.explained_length == 0), Status.CONSTANT_RESPONSE)
        batch.flag(short, Status.COLLINEAR)
        batch.flag((weight < 1e-100) | ~(weight < 1e100), Status.OUT_OF_RANGE)
        saturated = batch.df_resid < 1
        batch.flag(saturated, Status.NO_RESIDUAL_DF)
        batch.flag(saturated & short, Status.TOO_FEW_ROWS)
        batch.flag(nobs == 0, Status.NO_ROWS)
        return batch

    def blank(self, count: int) -> Batch:
        return Batch.blank(self.terms, count, self.plan.is_weighted)

    def blank_whitening(self, grams: Grams) -> BatchWhitening:
        (count, width), size = grams.shift.shape, len(self.terms)
        weights, factors = np.zeros((count, 2, size + 1, width)), np.zeros((count, size + 1))
        combinations = SegmentWeights(weights, factors, grams.shift, grams.scale)
        effects, constant = np.zeros((2, count, size))
        return BatchWhitening(
            combinations, np.zeros((count, size, size)), effects, constant, np.zeros(count)
        )

    def _solve(
        self,
        grams: Grams,
        coding: Coding,
        columns: Indices,
        batch: Batch,
        fits: Indices | slice,
        whitening: BatchWhitening | None,
    ) -> None:
        solved = solve_all(grams, coding, whitening is not None)
        totals = solved.totals
        at: Any = fits if isinstance(fits, slice) else np.ix_(columns, fits)
        batch.params[at], batch.unscaled_errors[at] = solved.coefficients, solved.unscaled_errors
        batch.rank[fits], batch.residual_length[fits] = totals[RANK], totals[RESIDUAL]
        batch.explained_length[fits], batch.has_constant[fits] = totals[EXPLAINED], True
        in_columns, in_response = totals[IN_COLUMNS], totals[IN_RESPONSE]
        moved = in_columns * np.maximum(in_columns, in_response * np.sqrt(batch.nobs[fits]))
        batch.error[fits] = ARITHMETIC_ERROR * (moved + in_response**2)
        constant = np.eye(len(columns), 1)
        if not coding.intercept:
            constant = self._find_constant(grams, coding, solved, batch, fits)
        if whitening is not None:
            whitening.remeasured_error[fits] = ARITHMETIC_ERROR * moved
            places = np.arange(len(batch.nobs))[fits]
            whitening.constant[np.ix_(places, columns)] = constant.T
            _whiten(grams, coding, columns, solved, places, whitening)

    def _find_constant(
        self, grams: Grams, coding: Coding, solved: SolvedGrams, batch: Batch, fits: Indices | slice
    ) -> Floats:
        """The constant's whitened direction in each fit that spans one. Its R² is centred."""
        on_columns = solve_all(grams, constant_as_response(coding), bool(solved.factor.size))
        batch.has_constant[fits] = spanned = on_columns.totals[RESIDUAL] == 0
        if spanned.any():
            total = solve_all(grams, on_constant(self.plan.response_column), False).totals[RESIDUAL]
            centred = explained_of(total, solved.totals[RESIDUAL])
            explained = np.where(spanned, centred, solved.totals[EXPLAINED])
            batch.explained_length[fits] = explained
        return np.where(spanned, ratio(on_columns.effects[:-1], on_columns.totals[EXPLAINED]), 0.0)

    def _by_levels(
        self, grams: Grams, batch: Batch
    ) -> Iterator[tuple[Indices | slice, LevelCoding | None]]:
        """The sets of fits that share a coding. Most absent levels only leave a column empty."""
        wanted = []
        for factor, present in zip(self.plan.factors, self._levels_present(grams)):
            batch.flag(np.logical_not(present.all(axis=1)), Status.ABSENT_LEVEL)
            node = factor.node
            if isinstance(node, Factor) and (node.coding == "sum" or node.base is not None):
                wanted.append(present)
            else:
                wanted.append(np.logical_or.accumulate(present, axis=1))
        if all(each.all() for each in wanted):
            yield slice(None), self._coding([each[0] for each in wanted])
            return
        packed = np.ascontiguousarray(np.packbits(np.hstack(wanted), axis=1))
        kinds = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
        for fits in np.split(np.argsort(kinds, kind="stable"), np.cumsum(np.bincount(kinds))[:-1]):
            flags = [each[fits[0]] for each in wanted]
            if self._changes_base(flags):
                batch.status[fits] = Status.OTHER_BASE_LEVEL
            yield fits, self._coding(flags)

    def _changes_base(self, flags: list[Flags]) -> bool:
        for factor, present in zip(self.plan.factors, flags):
            node = factor.node
            if isinstance(node, Factor) and node.coding == "sum":
                if not present.all():
                    return True
            elif not (present[0] or (isinstance(node, Factor) and node.base is not None)):
                return True
        return False

    def _levels_present(self, grams: Grams) -> list[Flags]:
        """For each factor, which of the layout's levels each fit has."""
        if not self.layout:
            return []
        filled = grams.squares(np.arange(grams.shift.shape[1])) > 0
        return [
            occupied(self.plan, self.raw, filled, [f])[:, self.raw[f].places_of(levels.values)]
            for f, levels in enumerate(self.layout)
        ]

    def _coding(self, flags: list[Flags]) -> LevelCoding | None:
        key = b"".join(each.tobytes() for each in flags)
        if key not in self._codings:
            layout = tuple(
                Levels(levels.values, True).in_order(present) if present.any() else levels
                for levels, present in zip(self.layout, flags)
            )
            try:
                names, _, coding = design_of(self.plan, layout)
            except FormulaError:  # the base level that the formula names is not among them
                return None
            source = raw_places(self.plan, layout, self.raw)[coding.source]
            places = {name: place for place, name in enumerate(self.terms)}
            columns = np.array([places[name] for name in names], np.int64)
            self._codings[key] = LevelCoding(layout, coding._replace(source=source), columns)
        return self._codings[key]


def _whiten(
    grams: Grams,
    coding: Coding,
    columns: Indices,
    solved: SolvedGrams,
    fits: Indices,
    into: BatchWhitening,
) -> None:
    """Fill in some fits' whitening: U's rows as weights on the raw columns, the response first."""
    outputs, scale = np.append(columns + 1, 0), np.ones((coding.size, len(fits)))
    weights = np.zeros((2, coding.size, grams.shift.shape[1], len(fits)))
    for target, source, sign in zip(coding.target, coding.source, coding.sign):
        (high, low), part = weights[:, :, source], sign * solved.factor[:, :, target]
        weights[:, :, source] = add((high, low), (part[0], part[1])) if high.any() else part
        scale[target] = grams.scale[:, source]
    lengths = solved.lengths[:-1]
    inverses = np.where(lengths > 0, ratio(1.0, lengths), 0.0)
    into.combinations.weights[fits[:, None], :, outputs] = weights.transpose(3, 1, 0, 2)
    into.combinations.factors[np.ix_(fits, outputs)] = np.vstack((inverses, 1 / scale[-1])).T
    root = solved.factor[0, :-1, :-1].copy()
    root[:, :1] = solved.constants[:-1, None]
    root *= inverses[:, None] * np.nan_to_num(scale[:-1] / solved.unscaled_errors)
    into.directions[np.ix_(fits, columns, columns)] = root.transpose(2, 0, 1)
    into.effects[np.ix_(fits, columns)] = (solved.effects[:-1] / scale[-1]).T
