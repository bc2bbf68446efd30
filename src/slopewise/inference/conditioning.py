"""How near the design is to singular, in the data's own units."""

import math

import numpy as np

from slopewise.inference.estimate import Estimate
from slopewise.numerics.gram import Gram
from slopewise.numerics.lanes import Floats

WIDE = 500  # columns


def condition_number(estimate: Estimate) -> float:
    """‖X‖·‖X⁺‖ over the kept columns. It changes with the units, so no warning rests on it."""
    gram, kept = estimate.solution.gram, estimate.solution.kept
    if not len(kept):
        return math.nan
    scale = gram.scale[kept]
    units = scale.min() / scale
    products = unshifted_products(gram)[np.ix_(kept, kept)] * np.outer(units, units)
    root = estimate.root[:, kept] / scale.max()
    return math.sqrt(_norm(products)) * _norm(root) * float(scale.max()) / float(scale.min())


def _norm(matrix: Floats) -> float:
    """The largest singular value. Lanczos's iteration spares a wide model the cubic cost."""
    if len(matrix) <= WIDE:
        return float(np.linalg.norm(matrix, 2))
    from scipy.sparse.linalg import svds

    peak, start = np.abs(matrix).max(), np.random.default_rng(0).normal(size=len(matrix))
    return float(
        peak * svds(matrix / peak, 1, tol=1e-6, v0=start, return_singular_vectors=False)[0]
    )


def unshifted_products(gram: Gram) -> Floats:
    """XᵀX in float64, for the columns as the Gram scales them."""
    lower = gram.sums[0]
    shifted = lower + np.tril(lower, -1).T
    half = np.outer(gram.shift, shifted[0] + gram.shift * shifted[0, 0] / 2)
    return shifted + half + half.T
