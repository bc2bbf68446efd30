"""Errors of prediction: leaving out each row, leaving out each fold, and on new rows."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from slopewise.design.block import Block
from slopewise.design.rows import Rows
from slopewise.errors import ModelError
from slopewise.formula.terms import columns_in
from slopewise.inference.constant import on_constant
from slopewise.inference.estimate import Estimate
from slopewise.inference.influence import LEAST_ROUNDING
from slopewise.inference.passes import Seen, check_unchanged, combinations_of
from slopewise.inference.prediction.predictor import BYTES_PER_ROW, Predictor
from slopewise.inference.solution import Solution, coded, solve
from slopewise.inference.statistics import ratio
from slopewise.inference.variables import ColumnSummary
from slopewise.inference.variance import SumOfSquares, variance_of
from slopewise.moments.folds import moments_of_folds
from slopewise.moments.splits import Split
from slopewise.numerics.combine import Combinations, combine_and_square
from slopewise.numerics.gram import Gram, plus
from slopewise.numerics.lanes import Floats

LEAST_SHARE = 1e-5  # of a column's own length, which the training rows must hold to estimate it


class PredictionError(NamedTuple):
    """Lengths are roots of sums of squares, and are NaN where the rows cannot be predicted."""

    length: float
    nobs: int
    total_length: float  # of the response in those rows

    @property
    def rmse(self) -> float:
        return self.length / math.sqrt(self.nobs)

    @property
    def rsquared(self) -> float:
        return float(1 - ratio(self.length, self.total_length) ** 2)


class FoldErrors(NamedTuple):
    together: PredictionError
    lengths: list[float]
    counts: list[int]


def error_of_fitted(estimate: Estimate) -> PredictionError:
    return PredictionError(estimate.residual_length, estimate.nobs, float(estimate.total_length))


def error_leaving_one_out(estimate: Estimate, rows: Rows) -> PredictionError:
    """PRESS = Σ(e/(1 − h))²."""
    both = combinations_of(estimate, estimate.regressors)
    whitening = both._replace(weights=both.weights[:, 1:], exact=both.exact - 1)
    leverage = variance_of(whitening, None, estimate.plan.response_column + 1).positive
    outputs = np.concatenate((both.weights[:, :1], leverage.combinations.weights), axis=1)
    unit = estimate.residual_length or estimate.solution.rounding or 1.0
    visit = partial(_press, both._replace(weights=outputs), leverage, unit)
    count, squares, press = sum(rows.map(visit, BYTES_PER_ROW), np.zeros(3))
    check_unchanged(estimate, rows, Seen(int(count), unit * math.sqrt(squares)))
    length = estimate.residual_length * math.sqrt(press)
    return error_of_fitted(estimate)._replace(length=length)


def _press(outputs: Combinations, leverage: SumOfSquares, unit: float, block: Block) -> Floats:
    """The block's count of rows, SSE and PRESS."""
    residuals, squares = combine_and_square(block.matrix, outputs, 1)
    h = leverage.of(block.matrix, squares)
    if block.frequencies is not None:
        h = ratio(h, block.frequencies)
    if (left_out := np.isnan(residuals)).any():
        residuals, h = residuals[~left_out], h[~left_out]
    residuals /= unit
    rest = np.subtract(1, h, out=h)
    rest[rest <= LEAST_ROUNDING] = np.nan
    deleted = np.divide(residuals, rest, out=rest)
    return np.array([len(rest), *(np.square(e, out=e).sum() for e in (residuals, deleted))])


def errors_of_folds(estimate: Estimate, rows: Rows, split: Split) -> FoldErrors:
    """Each fold is predicted by a model that is solved from the moments of other folds."""
    moments = moments_of_folds(rows, split.parts, split.dealer, estimate.moments.precise)
    whole, coding = moments.whole.gram, estimate.design.coding
    coding = coding.select([*estimate.kept.tolist(), coding.size - 1])
    total, counts = float(estimate.total_length), moments.counts[split.is_forward :]
    if split.is_forward:
        total = _total_length(estimate, plus(whole, moments.grams[0], -1))
    full = solve(whole, coding)
    lengths = [
        _held_out_length(solve(training, coding), coded(held_out, coding), full)
        for training, held_out in moments.trials(split.is_forward)
    ]
    return FoldErrors(PredictionError(math.hypot(*lengths), sum(counts), total), lengths, counts)


def _total_length(estimate: Estimate, gram: Gram) -> float:
    """√SST of some rows. It is about their own mean, if the model has a constant."""
    column = estimate.plan.response_column
    if estimate.has_constant:
        return solve(gram, on_constant(column)).residual_length
    return float(solve(gram, on_constant(column)).norms[-1])


def _held_out_length(training: Solution, held_out: Gram, full: Solution) -> float:
    if (training.own_lengths <= LEAST_SHARE * full.own_lengths).any():
        return math.nan  # Some column varies only outside the training rows.
    return training.residual_length_in(held_out)


class _Score(NamedTuple):
    """The errors of some new rows, and a summary of their response."""

    rows: int  # predicted or not
    kept: int = 0
    length: float = 0.0
    response: ColumnSummary = ColumnSummary()

    def merged(self, other: "_Score") -> "_Score":
        length, response = (
            math.hypot(self.length, other.length),
            self.response.merged(other.response),
        )
        return _Score(self.rows + other.rows, self.kept + other.kept, length, response)


def error_of_new_rows(predictor: Predictor, rows: Rows) -> tuple[PredictionError, int]:
    """The error, and how many rows were left out for lack of a response or a prediction."""
    score = rows.reduce(partial(_score, predictor), _Score.merged, 2 * BYTES_PER_ROW)
    if not score.kept:
        raise ModelError("validate.error.nothing_to_score")
    response, total = score.response, score.response.length
    if not predictor.estimate.is_centred:
        total = math.hypot(total, response.mean * math.sqrt(response.total))
    return PredictionError(score.length, int(response.nobs), total), score.rows - score.kept


def _score(predictor: Predictor, block: Block) -> _Score:
    y, weights = block.response, block.matrix.weights
    if np.isinf(y).any():
        block.source.refuse_infinity(columns_in(block.source.plan.formula.response.node)[0])
    errors = y - predictor.predict("confidence", 0.95, block).fitted
    weights = np.ones(len(y)) if weights is None else weights
    kept = ~np.isnan(errors) & (weights > 0)
    if not (count := int(kept.sum())):
        return _Score(len(y))
    nobs = count if block.frequencies is None else int(block.frequencies[kept].sum())
    weights = weights[kept]
    mean = float(np.average(y[kept], weights=weights))
    length, total = (_length(np.sqrt(weights) * each[kept]) for each in (errors, y - mean))
    return _Score(
        len(y), count, length, ColumnSummary(float(weights.sum()), mean, total, nobs=nobs)
    )


def _length(values: Floats) -> float:
    peak = float(np.abs(values).max())
    return peak and peak * math.sqrt(np.square(values / peak).sum())
