"""Estimates of lᵀβ, for vectors l stated in the raw columns."""

from typing import Any, NamedTuple

import numpy as np

from slopewise.design.levels import raw_owners
from slopewise.inference.prediction.predictor import Flags, Predictor, tolerance_of
from slopewise.numerics.combine import Combinations
from slopewise.numerics.double import add, multiply
from slopewise.numerics.lanes import Floats
from slopewise.numerics.matrices import matrix_product


class LinearForms(NamedTuple):
    """Estimates and errors are NaN unless the vector is both finite and estimable."""

    estimates: Floats
    std_errors: Floats
    finite: Flags
    estimable: Flags
    df: Any  # of each, or one number for all
    whitened: Floats  # a column for each, of its weights on the whitened coefficients


def linear_forms(predictor: Predictor, vectors: Floats, of_rows: Flags) -> LinearForms:
    """`vectors` is (2, forms, raw columns). Those made `of_rows` share the rows' rounding."""
    estimate = predictor.estimate
    finite: Any = np.isfinite(vectors).all(axis=(0, 2))
    with np.errstate(all="ignore"):
        centred = _centred(predictor, np.where(finite[:, None], vectors, 0.0))
        estimates = 0.0 - _applied(predictor.residual, centred)[0]
        whitened = _applied(predictor.whitening, centred)
        unscaled_errors = np.hypot.reduce(whitened, axis=0, initial=0.0)
        std_errors = estimate.standard_errors_of(whitened)
        df = estimate.df_of(whitened) if estimate.covariance.has_own_df else estimate.df_tests
        estimable = np.ones_like(finite)
        if predictor.relations is not None:
            broken = np.abs(_applied(predictor.relations, centred)[0])
            estimable = broken <= tolerance_of(estimate, unscaled_errors, of_rows)
    if not estimate.can("mean_variance"):  # a mean, unlike a difference, takes in the effects
        estimable &= np.abs(vectors[0, :, 0]) < 1e-9
    estimates[~(finite & estimable)] = std_errors[~(finite & estimable)] = np.nan
    return LinearForms(estimates, std_errors, finite, estimable, df, whitened)


def _centred(predictor: Predictor, vectors: Any) -> Floats:
    """The vectors, scaled and shifted as the fit's columns were. Each becomes a column."""
    plan, (_, shift, scale, _) = predictor.plan, predictor.residual
    owner = raw_owners(plan, predictor.estimate.layout)
    if plan.has_dense_cells:
        owner = np.arange(len(owner))
    moved = multiply(vectors[:, :, :1], (-shift[owner], 0.0))
    return np.array(add(vectors * scale[owner], moved)).transpose(0, 2, 1)


def _applied(combinations: Combinations, centred: Floats) -> Floats:
    return matrix_product(combinations.weights, centred, bool(combinations.exact))[0]
