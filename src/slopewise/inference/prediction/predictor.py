"""Fitted values for any rows, with their standard errors and intervals."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from slopewise.covariance.sandwich import Sandwich
from slopewise.design.block import Block
from slopewise.design.functions import Flags
from slopewise.design.kinds import OWN_RULE_FOR_MISSING
from slopewise.design.plan import Plan, variables_of
from slopewise.design.transforms.registry import bases_in, is_linear
from slopewise.formula.terms import (
    BasisColumn,
    Call,
    Constant,
    Expansion,
    Expression,
    Name,
    Operation,
    columns_in,
)
from slopewise.inference.estimate import Estimate
from slopewise.inference.fitted import Fitted, remembered
from slopewise.inference.passes import combinations_of, relations_of
from slopewise.inference.statistics import t_critical
from slopewise.inference.variance import Variance, variance_of
from slopewise.numerics.blocks import Matrix
from slopewise.numerics.combine import Combinations, combine, combine_within
from slopewise.numerics.effects.levels import densified
from slopewise.numerics.lanes import Floats

INTERVALS = ("confidence", "prediction")
BYTES_PER_ROW = 48


class Predictions(NamedTuple):
    """An entry for every row. A row with a missing value, or that is not estimable, holds NaN."""

    fitted: Floats
    std_error: Floats  # of the fitted value, whichever the interval
    lower: Floats
    upper: Floats
    extrapolates: Flags
    inestimable: Flags  # the row breaks a relation that held in all the fitted rows

    @staticmethod
    def joined(parts: Iterable["Predictions"], size: int | None = None) -> "Predictions":
        """Knowing the `size` lets each part be dropped as it comes, which is much the quicker."""
        if size is None:
            return Predictions(*map(np.concatenate, zip(*parts)))
        whole, start = Predictions(*np.empty((4, size)), *np.empty((2, size), np.bool_)), 0
        for part in parts:
            for column, values in zip(whole, part):
                column[start : start + len(values)] = values
            start += len(part.fitted)
        return whole


class FittedRegion:
    """The ranges of a plan's columns in the fitted rows. A row beyond them extrapolates."""

    def __init__(self, plan: Plan, lowest: Floats, highest: Floats, columns: int) -> None:
        self.plan, self.domains, ranged = plan, _domains(plan), _ranged_columns(plan)
        self.ranges = np.array([[-np.inf], [np.inf]]).repeat(columns, axis=1)
        if plan.has_dense_cells:  # the carriers have no columns of their own
            ranged = [j for j in ranged if j < plan.response_column]
        self.ranges[:, ranged] = lowest[ranged], highest[ranged]

    def combine(
        self, block: Block, matrix: Matrix, outputs: Combinations
    ) -> tuple[Floats, Floats, Flags]:
        """The first output, the sum of the others' squares, and which rows extrapolate."""
        fitted, squares, outside = combine_within(matrix, outputs, self.ranges)
        for basis, (low, high) in self.domains.items():
            x = block.source.values(basis.argument)[0]
            outside[(x < low) | (x > high)] = 1
        known = np.isfinite(fitted)
        if not known.all():
            _refuse_infinities(block, self.plan)
        return fitted, squares, known & (outside == 1)


class Predictor:
    """What an estimate needs to predict, worked out once. It can be sent to a worker."""

    def __init__(self, estimate: Estimate) -> None:
        self.estimate, self.plan = estimate, estimate.plan.for_prediction()
        weights, shift, scale, exact = combinations_of(estimate, estimate.regressors)
        self.residual = Combinations(weights[:, :1].copy(), shift, scale, 1)
        self.whitening = Combinations(weights[:, 1:].copy(), shift, scale, exact - 1)
        self.variance = self._variance(estimate.sandwich)
        self.relations = relations_of(estimate) if len(estimate.dropped) else None
        moments = estimate.moments
        self.region = FittedRegion(self.plan, moments.lowest, moments.highest, len(shift))
        squared = self.variance.positive.combinations
        outputs = np.concatenate([-self.residual.weights, squared.weights], axis=1)
        exact = 1 + squared.exact if squared.exact or not _floats_suffice(estimate) else 0
        self.outputs = Combinations(outputs, shift, scale, exact)  # ŷ, then its variance's roots

    def _variance(self, sandwich: Sandwich | None) -> Variance:
        dense = (
            len(self.whitening.shift)
            if self.plan.has_dense_cells
            else self.plan.response_column + 1
        )
        return variance_of(self.whitening, sandwich, dense)

    @cached_property
    def leverage(self) -> Variance:
        return self.variance if self.estimate.sandwich is None else self._variance(None)

    def predict(
        self, interval: str, level: float, block: Block, weight: float = 1.0
    ) -> Predictions:
        """A new observation's variance is σ² over its weight: the block's, or else `weight`."""
        estimate, matrix = self.estimate, self.matrix_of(block)
        fitted, squares, outside = self.region.combine(block, matrix, self.outputs)
        known = np.isfinite(fitted)
        with np.errstate(all="ignore"):
            variance = self._variance_of(matrix, squares)
            absorbed = estimate.absorbed_parts(block.source)
            if absorbed is not None:
                fitted += absorbed[0]
            inestimable = known & (self._breaks_a_relation(matrix, absorbed) | np.isnan(fitted))
            if not (shown := known & ~inestimable).all():
                fitted[~shown] = variance[~shown] = np.nan
            weights = np.float64(weight) if block.weights is None else block.weights
            noise = estimate.error_scale**2 / weights if interval == "prediction" else 0.0
            df = self.df_of(matrix)
            if np.ndim(df):
                variance[np.isnan(df) & (variance > 0)] = np.nan
                df = np.nan_to_num(df, nan=estimate.df_tests)  # for a mean that is known exactly
            t = t_critical(df, (1 - level) / 2)
            margin = variance + noise
            std_error = np.sqrt(variance, out=variance)  # in place, to stay in the cache
            std_error *= estimate.sigma
            np.multiply(np.sqrt(margin, out=margin), t * estimate.sigma, out=margin)
            bounds = fitted - margin, fitted + margin
        return Predictions(fitted, std_error, *bounds, outside, inestimable)

    def df_of(self, matrix: Matrix) -> Any:
        """The degrees of freedom of each row's intervals, or one number for them all."""
        sandwich = self.estimate.sandwich
        if sandwich is None or sandwich.reference is None:
            return self.estimate.df_tests
        return sandwich.df_of(combine(matrix, self.whitening))

    def _variance_of(self, matrix: Matrix, squares: Floats) -> Floats:
        if not self.estimate.can("mean_variance"):
            return np.full(matrix.size, np.nan)
        variance = self.variance.of(matrix, squares)
        if least := self.variance.least_inflation:
            variance[variance < least * self.leverage.of(matrix)] = np.nan
        return variance

    def _breaks_a_relation(self, matrix: Matrix, absorbed: Floats | None) -> Flags:
        if self.relations is None:
            return np.zeros(matrix.size, np.bool_)
        distance, relation = (
            np.sqrt(np.abs(self.leverage.of(matrix))),
            combine(matrix, self.relations)[0],
        )
        if absorbed is not None:
            relation -= absorbed[1]
        return ~(np.abs(relation) <= tolerance_of(self.estimate, distance))

    def matrix_of(self, block: Block) -> Matrix:
        return prediction_matrix(self.plan, block)


def prediction_matrix(plan: Plan, block: Block) -> Matrix:
    """Any block's raw columns, without its weights, and with zero for its response."""
    weights = None
    labels = block.source.chunk.labels
    effects = (labels[name].values for name in chain(*plan.formula.absorbed_columns))
    for codes in (*block.codes, *effects):
        if codes.min(initial=0) < 0:
            weights = np.where(codes < 0, np.nan, 1.0 if weights is None else weights)
    response = block.source.values(plan.response)
    matrix = block.matrix.with_column(0, weights)
    matrix = matrix.with_column(plan.response_column, *response)
    return densified(matrix) if plan.has_dense_cells else matrix


def _floats_suffice(estimate: Estimate) -> bool:
    """Rounding is lost in the errors, and the data is too long for anyone to work it by hand."""
    return estimate.nobs > 1000 and estimate.residual_length > 1e12 * estimate.solution.rounding


def _refuse_infinities(block: Block, plan: Plan) -> None:
    for name in filter(None, plan.plain_names):
        if np.isinf(block.source.chunk.columns[name].values).any():
            block.source.refuse_infinity(name)


def tolerance_of(estimate: Estimate, distance: Floats, of_rows: Any = True) -> Floats:
    """How far a row may miss a relation between columns. Leverage magnifies the rounding."""
    mean_weight = estimate.moments.gram.weight / estimate.moments.kept
    return 2 * (of_rows / np.sqrt(mean_weight) + distance)


def _ranged_columns(plan: Plan) -> list[int]:
    """The columns whose ranges are the data's. Once x is in range, x² and x:z need not be."""
    products = {j: each for j, each in enumerate(plan.products, 1) if j != plan.response_column}
    products = {j: each for j, each in products.items() if plan.reads(each)}
    ordered = {j for j, each in products.items() if len(each) == 1 and _is_monotone(each[0])}
    covered = {*columns_in(*[piece for j in ordered for piece in products[j]], *_domains(plan))}
    return [j for j, each in products.items() if j in ordered or {*columns_in(*each)} - covered]


def _domains(plan: Plan) -> dict[Expansion, tuple[float, float]]:
    """The boundary knots of each spline, whose columns' own ranges say nothing of x."""
    read = [each.node for each in variables_of(plan.formula) if each not in plan.unread]
    bases = bases_in(*read)
    found = {node: basis.domain(plan.learned.get(node, ())) for node, basis in bases.items()}
    return {node: domain for node, domain in found.items() if domain}


def _is_monotone(node: Expression) -> bool:
    if isinstance(node, BasisColumn):
        return is_linear(node) and _is_monotone(node.expansion.argument)
    if isinstance(node, Call):
        return node.function not in ("abs", "sin", "cos", *OWN_RULE_FOR_MISSING) and _is_monotone(
            node.argument
        )
    if isinstance(node, Operation) and node.operator in ("+", "-", "*", "/"):
        if isinstance(node.left, Constant) and node.operator != "/":
            return _is_monotone(node.right)
        return isinstance(node.right, Constant) and _is_monotone(node.left)
    return isinstance(node, Name)


@remembered
def predictor_of(fit: Fitted) -> Predictor:
    return Predictor(fit.estimate)
