"""Products of matrices held in two words."""

import numpy as np

from slopewise.numerics.combine import pull_back
from slopewise.numerics.gram import LinearMap
from slopewise.numerics.lanes import Floats
from slopewise.numerics.stored import Stored

QUIET_WORK = 1 << 18  # multiplications, up to which BLAS uses only the calling thread


def in_two_words(values: Floats) -> Floats:
    return np.array([values, np.zeros_like(values)])


def floats_of(column: Floats | Stored) -> Floats:
    return column.floats() if isinstance(column, Stored) else column


def quiet_product(left: Floats, right: Floats) -> Floats:
    """left @ right, without waking BLAS's threads for a small job.

    Once woken they spin for a tenth of a second, which takes a core from the next pass.
    """
    work = left.size * right.shape[1]
    if not QUIET_WORK < work < 1 << 24:
        return left @ right
    height = QUIET_WORK * len(left) // work
    if height < 4:
        return np.einsum("ij,jk->ik", left, right)
    whole = len(left) - len(left) % height  # slabs of rows, each too small to wake them
    slabs = left[:whole].reshape(-1, height, left.shape[1]) @ right
    return np.vstack((slabs.reshape(whole, -1), left[whole:] @ right))


def matrix_product(left: Floats, right: Floats, exact: bool) -> Floats:
    """left·right. If `exact`, it is in double-double, at a cost for each nonzero in `right`."""
    if not exact:
        return in_two_words(quiet_product(left[0], right[0]))
    rows, columns = (np.ascontiguousarray(each) for each in np.nonzero(right[0]))
    entries = np.ascontiguousarray(right[:, rows, columns])
    mapping = LinearMap(right.shape[1], rows, columns, entries)
    return pull_back(left, mapping, np.ones(left.shape[1]), right.shape[2])
