"""Minimise ½·bᵀGb − cᵀb + ½·l2·Σbⱼ² for many penalties, from one decomposition of G."""

import numpy as np
from scipy.linalg.lapack import dpstrf

from slopewise.estimators.penalised.solver import LEAST_PIVOT, TOLERANCE
from slopewise.numerics.lanes import Floats


def ridge_path(products: Floats, targets: Floats, l2: Floats) -> Floats:
    """b = (G + l2·I)⁻¹c, with a row for each penalty, from one decomposition of G."""
    sizes, directions = spectrum_of(products)
    along = targets @ directions
    path = (along / (sizes + l2[:, None])) @ directions.T
    across = targets - directions @ along  # in directions whose eigenvalues are lost in rounding
    if len(sizes) < len(targets) and np.abs(across).max() > TOLERANCE:
        across -= directions @ (across @ directions)  # once more, since little was left
        path += across / l2[:, None]
    return path


def spectrum_of(products: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues that are more than rounding, and their vectors.

    With more columns than rows there are few, and a pivoted Cholesky factor finds their span.
    """
    if not len(products):
        return np.zeros(0), products
    root, order, rank, _ = dpstrf(products, LEAST_PIVOT * products.diagonal().max())
    if 2 * rank > len(products):
        sizes, directions = np.linalg.eigh(products)
    else:
        spanning = np.triu(root[:rank]).T[np.argsort(order)]
        directions, lengths, _ = np.linalg.svd(spanning, full_matrices=False)
        sizes = lengths**2
    real = sizes > LEAST_PIVOT * sizes.max()
    return sizes[real], directions[:, real]
