"""Coefficients on scales that have no units. No choice of covariance changes them."""

import numpy as np

from slopewise.inference.collinearity import vif
from slopewise.inference.estimate import Estimate
from slopewise.inference.statistics import ratio
from slopewise.numerics.lanes import Floats


def standardised(estimate: Estimate) -> Floats:
    """b·√(Sxx/Syy) for each column. With no intercept the sums are about zero, as in SPSS."""
    return semipartial_correlations(estimate) * np.sqrt(vif(estimate))


def partial_correlations(estimate: Estimate) -> Floats:
    """Each column's correlation with the response, once the other columns are taken from both."""
    own = _own_effects(estimate)
    return ratio(own, np.hypot(own, estimate.residual_length))


def semipartial_correlations(estimate: Estimate) -> Floats:
    """The other columns are taken from the column alone. The square is what it adds to R²."""
    centred = estimate.plan.formula.spans_constant
    total = estimate.total_length if centred else estimate.solution.norms[-1]
    return ratio(_own_effects(estimate), total)


def _own_effects(estimate: Estimate) -> Floats:
    """The signed root of the sum of squares that each column adds when it comes last."""
    return estimate.params / estimate.unscaled_errors
