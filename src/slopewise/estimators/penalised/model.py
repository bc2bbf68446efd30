"""The numbers of a penalised fit. They hold no rows, so they can be saved or sent."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from slopewise.design.coding import Design, design_of
from slopewise.design.levels import Layout
from slopewise.design.plan import Plan
from slopewise.errors import Note
from slopewise.estimators.penalised.problem import PenalisedProblem, reciprocals
from slopewise.estimators.penalised.tuning import Tuning
from slopewise.moments.census import Census
from slopewise.numerics.lanes import Floats

MOST_WORKED = 6  # predictors, in a fit that is worked by hand


class CoefficientPath(NamedTuple):
    penalties: Floats  # falling
    solutions: Floats  # a row for each penalty, as `PenalisedProblem.solutions` gives them


@dataclass(frozen=True, eq=False)
class PenalisedModel:
    plan: Plan
    layout: Layout
    census: Census
    nobs: int
    ranges: Floats  # the lowest and highest of the constant's place, then of the plan's products
    means: Floats  # of the predictors, and then the response
    problem: PenalisedProblem  # a saved model with many columns keeps none of its products
    penalty: float
    solution: Floats
    rsquared: float
    df_model: float
    known_path: CoefficientPath | None = None
    tuning: Tuning | None = None  # along that path, if cross-validation chose the penalty
    remarks: tuple[Note, ...] = ()

    @property
    def design(self) -> Design:
        return design_of(self.plan, self.layout)

    @property
    def has_intercept(self) -> bool:
        return self.plan.formula.intercept

    @property
    def predictors(self) -> tuple[str, ...]:
        return self.design.names[self.has_intercept :]

    @property
    def method(self) -> str:
        return {0: "ridge", 1: "lasso"}.get(self.problem.l1_ratio, "elastic_net")  # type: ignore[call-overload]

    @cached_property
    def path(self) -> CoefficientPath:
        """With a given penalty, it is solved only when it is asked for."""
        if self.known_path is not None:
            return self.known_path
        penalties = self.problem.usual_penalties()
        penalties = np.union1d(penalties, [self.penalty])[::-1]
        return CoefficientPath(penalties, self.problem.solutions(penalties))

    @cached_property
    def params(self) -> Floats:
        return self.coefficients(self.solution)

    def coefficients(self, solutions: Floats) -> Floats:
        """In the data's units, with any intercept first."""
        slopes = self.standardised(solutions) * reciprocals(self.problem.units[:-1])
        if not self.has_intercept:
            return slopes
        return np.insert(slopes, 0, self.means[-1] - slopes @ self.means[:-1], axis=-1)

    def standardised(self, solutions: Floats) -> Floats:
        """The b of the objective: the change in the response for one standard deviation."""
        return solutions * self.problem.response_unit

    def rmse(self, error: float) -> float:
        return math.sqrt(error) * self.problem.response_unit
