"""Adjusted means of y itself, from a model of a transform of y."""

from typing import NamedTuple

import numpy as np

from slopewise.errors import ModelError, OptionError
from slopewise.formula.terms import columns_in
from slopewise.inference.fitted import Fitted
from slopewise.inference.prediction.inverse import Steps, inverse_of, is_curved
from slopewise.inference.prediction.original_scale import errors_for, on_original_scale
from slopewise.inference.prediction.predictor import Predictions
from slopewise.inference.smearing import Smearing, normal_smearing
from slopewise.numerics.lanes import Floats

FIGURES = ("estimate", "std_error", "conf_low", "conf_high")


class BackTransform(NamedTuple):
    column: str
    steps: Steps
    errors: Smearing
    sigma: float

    def applied_to(self, numbers: dict[str, Floats]) -> dict[str, Floats]:
        """Put the means on the original scale as `predict` does, and add their plain inverses."""
        unflagged = np.zeros(len(numbers["estimate"]), bool)
        estimates, errors, low, high = (numbers[name] for name in FIGURES)
        found = Predictions(estimates, errors, low, high, unflagged, unflagged)
        means = on_original_scale(found, self.steps, self.errors, self.sigma, "confidence")
        point = found._replace(lower=estimates, upper=estimates)
        plain = on_original_scale(point, self.steps, self.errors, self.sigma, "prediction").lower
        return numbers | dict(zip(FIGURES, means[:4])) | {"back_transformed": plain}


def back_transform_of(fit: Fitted, others: str) -> BackTransform | None:
    """The way back to the response's own scale, or None if the model is already on it."""
    estimate, response = fit.estimate, fit.estimate.plan.formula.response
    if (steps := inverse_of(estimate.plan)) is None:
        raise ModelError("effects.error.no_inverse", response=response.label)
    if is_curved(steps) and (others != "balanced" or estimate.plan.weights is not None):
        raise OptionError("effects.error.original_balanced")
    if not steps:
        return None
    errors = errors_for(fit, False) or normal_smearing()
    return BackTransform(columns_in(response.node)[0], steps, errors, float(estimate.sigma))
