"""The scores of one fit, as a covariance asks for them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slopewise.covariance import Covariance
from slopewise.covariance.model import Scores, Squares, WhitenedRows, least_complement
from slopewise.covariance.sandwich import NEAR_ONE
from slopewise.covariance.totals import Totals, sparse_array
from slopewise.design.block import Block
from slopewise.design.evaluate import Evaluator
from slopewise.design.plan import Plan
from slopewise.design.rows import Rows
from slopewise.engines.engine import Output, merge_pairs
from slopewise.errors import SlopewiseError
from slopewise.inference.basis import Basis, Whitening, unit_of
from slopewise.inference.estimate import Estimate
from slopewise.inference.passes import Seen, check_unchanged
from slopewise.numerics.combine import combine
from slopewise.numerics.lanes import Floats
from slopewise.numerics.products import TILE_OVERHANG
from slopewise.numerics.scores import Discount, ScoreSummary, square_scores, total_scores
from slopewise.sources.keys import Codes
from slopewise.sources.table import Column
from slopewise.sources.timed import steps_in

NEARLY_FULL = 4  # up to this many totals for each score, it is quicker to keep all than to sort


class ScoredFit:
    """The `ScoredModel` of one fit. Scores are in a basis's working columns."""

    def __init__(
        self,
        estimate: Estimate,
        rows: Rows,
        covariance: Covariance,
        basis: Basis,
        whitening: Whitening,
    ) -> None:
        self.estimate, self.rows, self.basis, self.whitening = estimate, rows, basis, whitening
        self.covariance, self.timeline = covariance, None
        if covariance.follows_order:
            self.rows = rows.in_time_order()
            self.timeline = self.rows.table.timeline if rows.plan.timing else None
        self.nobs = np.array([estimate.nobs])
        self.df_resid = np.array([estimate.df_correction(rows, covariance.clusters)])
        self.has_frequencies = estimate.plan.frequencies is not None
        self.has_weights = estimate.plan.weights is not None and not estimate.plan.has_ar1_errors
        self.absorbed = estimate.plan.formula.absorbed_columns
        self.width, self.rounding = whitening.weights.shape[1], whitening.rounding
        is_sparse = basis.sparse and not estimate.plan.has_dense_cells
        self.cell_sets = len(estimate.plan.cell_sets) if is_sparse else 0

    def sum(
        self,
        visit: Callable[[Scores], Output],
        merge: Callable[[Output, Output], Output],
        room: int = 0,
    ) -> Output:
        rows, basis, fitted = self.rows, self.basis, self.rows.plan
        if basis.replacements is not None:
            room += 8 * basis.replacements.weights.shape[1]
        keys = tuple(dict.fromkeys(fitted.keys + self.covariance.labels))
        if keys != fitted.keys:
            rows = rows._replace(plan=replace(fitted, keys=keys))
        needs_leverage = self.covariance.needs_leverage
        form = _leverage_form(self.whitening) if needs_leverage else np.zeros((0, 0))
        scoring = partial(BlockScores, fitted, basis, form, least_complement(self.rounding))
        result, seen = rows.reduce(
            partial(_visit, scoring, visit),
            partial(merge_pairs, merge, _added),
            room,
            in_order=self.covariance.follows_order,
        )
        length = unit_of(self.estimate) * math.sqrt(seen.squares)
        check_unchanged(self.estimate, rows, Seen(seen.kept, length))
        return result

    def refuse(self, fits: NDArray[np.bool_], status: str, error: SlopewiseError) -> None:
        if fits.any():
            raise error


@dataclass(eq=False)
class BlockScores:
    """The `Scores` of one block. Whatever sums them also records what it has `seen`."""

    fitted: Plan
    basis: Basis
    leverage_form: Floats
    least_complement: float
    block: Block
    seen: ScoreSummary = ScoreSummary(0, 0.0)  # noqa: RUF009
    fits = None

    def labels(self, name: str) -> Column:
        if name not in self.fitted.keys:
            _check_labelled(self.fitted, name, self.block)
        return self.block.source.chunk.labels[name]

    def squared(self, power: int) -> Squares:
        basis, block = self.basis, self.block
        discount = Discount(power, self.leverage_form, NEAR_ONE)
        matrix = basis.working(block.matrix)
        sums, self.seen = square_scores(
            matrix, basis.residual, block.frequencies, discount, block.absorbed_leverage
        )
        complement, row = self.seen.least_complement, self.seen.row
        place = block.source.partition.locate(row) if complement < self.least_complement else ""
        return Squares(sums[None], np.array([complement]), place)

    def _all_totals(self, codes: Codes, count: int) -> Totals:
        matrix = self.basis.working(self.block.matrix)
        dense, carried, self.seen = total_scores(matrix, self.basis.residual, codes, count)
        cells = None
        if len(carried):
            shape = count, matrix.width - matrix.dense
            cells = _cell_totals(carried, codes, matrix.cells - matrix.dense, shape)
        return Totals(dense, cells)

    def totals(self, codes: Codes, count: int) -> tuple[Totals, Any]:
        totals = self._all_totals(codes, count)
        has_rows = totals.dense[:, -1] > 0  # their count is in the response's place
        if has_rows.all():
            return totals, slice(None)
        present = np.flatnonzero(has_rows)
        return totals.take(present), present

    def each(self, reach: int = 0) -> Totals:
        size, steps = self.block.matrix.size, steps_in(self.block.source.partition)
        if steps is not None and size:
            slots = np.cumsum(np.minimum(steps, reach + 1), dtype=np.int32) - 1
            return self._all_totals(slots, int(slots[-1]) + 1)
        return self.totals(np.arange(size, dtype=np.int32), size)[0]

    def whitened(self) -> WhitenedRows:
        basis, block, matrix = self.basis, self.block, self.block.matrix
        assert basis.replacements is not None  # as `whitened_basis` makes it
        combined = combine(matrix, basis.replacements)
        residuals = combined[0] * basis.residual.weights.max()  # in units of σ
        fitted = residuals[~np.isnan(residuals)]
        self.seen = ScoreSummary(len(fitted), float(np.square(fitted).sum()))
        with np.errstate(invalid="ignore"):  # a row that is left out may have any weight
            constant = np.ones(matrix.size) if matrix.weights is None else np.sqrt(matrix.weights)
        weights = None if self.fitted.has_ar1_errors else block.weights  # AR(1) takes them in
        return WhitenedRows(
            combined[1:], residuals, weights, block.frequencies, constant, block.absorbed_leverage
        )


def _cell_totals(scores: Floats, codes: Codes, cells: Codes, shape: tuple[int, int]) -> Any:
    """Each group's total in each cell, as a sparse array. The arrays are (sets, rows)."""
    from scipy import sparse

    groups, width = shape
    if groups * width > NEARLY_FULL * scores.size:
        scored = scores != 0
        rows = np.broadcast_to(codes, scored.shape)
        return sparse_array(scores[scored], (rows[scored], cells[scored]), shape)
    places = np.maximum(codes, 0) * np.intp(width) + cells  # a row with no group has no score
    totals = np.bincount(places.ravel(), scores.ravel(), groups * width)
    columns = np.tile(np.arange(width, dtype=np.int32), groups)
    return sparse.csr_array((totals, columns, np.arange(groups + 1) * width), shape)


def _visit(
    scoring: Callable[[Block], BlockScores], visit: Callable[[Scores], Output], block: Block
) -> tuple[Output, ScoreSummary]:
    scores = scoring(block)
    return visit(scores), scores.seen


def _added(left: ScoreSummary, right: ScoreSummary) -> ScoreSummary:
    return ScoreSummary(left.kept + right.kept, left.squares + right.squares)


def _leverage_form(whitening: Whitening) -> Floats:
    """The quadratic form that gives a working row's leverage: its squared length once whitened."""
    inverse = whitening.weights.T @ whitening.weights
    form = np.tril(inverse) + np.tril(inverse, -1)
    return np.vstack((form, np.zeros((TILE_OVERHANG, len(form)))))


def _check_labelled(fitted: Plan, name: str, block: Block) -> None:
    """Refuse a fitted row that lacks a label, where the fit itself did not read that column."""
    labels = block.source.chunk.labels
    unlabelled = labels[name].values < 0
    if unlabelled.any():
        source = Evaluator(fitted, block.source.partition)
        source.chunk = source.chunk._replace(labels={key: labels[key] for key in fitted.labels})
        source.refuse(unlabelled, "design.unlabelled", name=name)
