"""Choose a penalty by cross-validation, from the moments of the folds."""

from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from slopewise.design.coding import Coding
from slopewise.engines.threads import THREADS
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
from slopewise.numerics.gram import Gram
from slopewise.numerics.lanes import Floats

PenaltyRule: TypeAlias = Literal["min", "1se"]


class Tuning(NamedTuple):
    """The error at each falling penalty, over the square of the response's unit."""

    errors: Floats
    std_errors: Floats
    folds: int
    seed: int | None  # None unless the folds were drawn at random
    rule: PenaltyRule

    def place(self, rule: PenaltyRule) -> int:
        """Of the least error, or of the largest penalty within one standard error of that."""
        best = int(self.errors.argmin())
        margin = self.std_errors[best] if rule == "1se" else 0.0
        return int((self.errors <= self.errors[best] + margin).argmax())


def tuned(
    moments: FoldMoments,
    is_forward: bool,
    coding: Coding,
    whole: Covariation,
    problem: PenalisedProblem,
    penalties: Floats,
    seed: int | None,
    rule: PenaltyRule,
) -> Tuning:
    visit = partial(_errors, coding, whole, problem, penalties)
    # Ridge spends its time in LAPACK, which has threads of its own.
    errors = list((THREADS.map if problem.l1_ratio else map)(visit, moments.trials(is_forward)))
    weights = [fold.weight for fold in moments.grams[is_forward:]]
    mean = np.average(errors, axis=0, weights=weights)
    variance = np.average((errors - mean) ** 2, axis=0, weights=weights) / (len(errors) - 1)
    return Tuning(mean, np.sqrt(variance), len(errors), seed, rule)


def _errors(
    coding: Coding,
    whole: Covariation,
    problem: PenalisedProblem,
    penalties: Floats,
    trial: tuple[Gram, Gram],
) -> Floats:
    """Each training set is standardised afresh, so that nothing of its fold leaks into it."""
    (training, scale), (held_out, _) = (covariation_of(gram, coding) for gram in trial)
    own = problem_of(training, whole, scale, coding.intercept, problem.l1_ratio)
    units = own.units * scale
    residuals = residual_weights(own.solutions(penalties) * units[-1] * reciprocals(units[:-1]))
    residuals /= problem.response_unit * scale[-1]
    offsets = held_out.gaps - training.gaps if coding.intercept else held_out.means
    return mean_squares(held_out.covariances, residuals) + (residuals @ offsets) ** 2
