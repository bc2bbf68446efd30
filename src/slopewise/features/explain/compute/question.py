"""What a worked solution is asked: which test, at what level, and where to predict."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from slopewise.errors import ModelError, OptionError, check_choice
from slopewise.estimators.instrumented.estimate import TwoStage
from slopewise.formula.hypothesis import parse_hypothesis
from slopewise.formula.names import enclose
from slopewise.inference.estimate import Estimate
from slopewise.inference.hypotheses import RELATIONS
from slopewise.inference.statistics import check_probability


@dataclass(frozen=True)
class Question:
    null: float = 0.0
    alternative: str = "two-sided"
    alpha: float = 0.05
    at: Any = None  # the value of the only predictor, or values by column
    term: str | None = None  # the coefficient to test; `focus` says which it is by default

    def __post_init__(self) -> None:
        null: Any = self.null
        if isinstance(null, bool) or not isinstance(null, Real) or not math.isfinite(null):
            raise OptionError("explain.error.bad_null", null=repr(null))
        check_choice("alternative", self.alternative, tuple(RELATIONS))
        check_probability("alpha", self.alpha)
        if not isinstance(self.term, str | None) or self.term == "":
            raise OptionError("explain.error.bad_term", term=repr(self.term))

    def focus(self, estimate: Estimate) -> int:
        """The place of the tested coefficient among those that were estimated."""
        kept, names = estimate.kept, estimate.names
        if not len(kept):
            raise ModelError("model.no_coefficient")
        if self.term is None:
            if isinstance(estimate, TwoStage) and len(estimate.stages.instrumented):
                return int(np.searchsorted(kept, estimate.stages.instrumented[0]))
            return int(estimate.plan.formula.intercept and len(kept) > 1)
        column = int(parse_hypothesis(enclose(self.term), names).matrix[0].argmax())
        if column not in kept:
            raise ModelError("explain.error.dropped", name=names[column])
        return int(np.searchsorted(kept, column))
