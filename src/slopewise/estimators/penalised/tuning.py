"""Choose a penalty by cross-validation, from the moments of the folds."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from slopewise.design.coding import Coding
from slopewise.estimators.penalised.problem import (
    Covariation,
    PenalisedProblem,
    covariation_of,
    mean_squares,
    problem_of,
    reciprocals,
    residual_weights,
)
from slopewise.moments.folds import FoldMoments
from slopewise.numerics.gram import plus
from slopewise.numerics.lanes import Floats

PenaltyRule: TypeAlias = Literal["min", "1se"]


class Tuning(NamedTuple):
    """The error at each falling penalty, over the square of the response's unit."""

    errors: Floats
    std_errors: Floats
    folds: int
    seed: int | None  # None if the folds were given
    rule: PenaltyRule

    def place(self, rule: PenaltyRule) -> int:
        """Of the least error, or of the largest penalty within one standard error of that."""
        best = int(self.errors.argmin())
        margin = self.std_errors[best] if rule == "1se" else 0.0
        return int((self.errors <= self.errors[best] + margin).argmax())


def tuned(
    moments: FoldMoments,
    coding: Coding,
    whole: Covariation,
    problem: PenalisedProblem,
    penalties: Floats,
    seed: int | None,
    rule: PenaltyRule,
) -> Tuning:
    """Each training set is standardised afresh, so that nothing of its fold leaks into it."""
    errors, weights = [], [fold.weight for fold in moments.grams]
    for fold in moments.grams:
        held_out, scale = covariation_of(fold, coding)
        training, _ = covariation_of(plus(moments.whole.gram, fold, -1), coding)
        own = problem_of(training, whole, scale, coding.intercept, problem.l1_ratio)
        units = own.units * scale
        residuals = residual_weights(own.solutions(penalties) * units[-1] * reciprocals(units[:-1]))
        residuals /= problem.response_unit * scale[-1]
        offsets = held_out.gaps - training.gaps if coding.intercept else held_out.means
        errors.append(mean_squares(held_out.covariances, residuals) + (residuals @ offsets) ** 2)
    mean = np.average(errors, axis=0, weights=weights)
    variance = np.average((errors - mean) ** 2, axis=0, weights=weights) / (len(errors) - 1)
    return Tuning(mean, np.sqrt(variance), len(errors), seed, rule)
