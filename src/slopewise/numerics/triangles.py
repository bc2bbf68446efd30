"""Steps of linear algebra for kernels, as LAPACK and NumPy do them. `native` makes them loops.

R is upper triangular, of order `count`, and packed column by column in `root`. So a new column is
simply added at its end.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr_delete
from scipy.linalg.blas import dtpsv
from scipy.linalg.lapack import dtpttr, dtrttp

from slopewise.numerics.lanes import Floats


def dot(a: Floats, b: Floats) -> float:
    return float(a @ b)


def dot_rows(matrix: Floats, rows: NDArray[np.int64], vector: Floats) -> Floats:
    """Each of some rows, times a vector."""
    return np.einsum("ij,j->i", matrix[rows], vector)


def sum_rows(matrix: Floats, rows: NDArray[np.int64], weights: Floats) -> Floats:
    """The weighted sum of some rows. `weights` has an entry for every row of the matrix."""
    return np.einsum("i,ij->j", weights[rows], matrix[rows])


def solve_upper(root: Floats, count: int, values: Floats) -> None:
    """Multiply the first `count` values by R⁻¹, in place."""
    if count:
        values[:count] = dtpsv(count, root, values[:count])


def solve_lower(root: Floats, count: int, values: Floats) -> None:
    """Likewise by R⁻ᵀ."""
    if count:
        values[:count] = dtpsv(count, root, values[:count], trans=True)


def remove_column(root: Floats, count: int, place: int) -> None:
    """Take a column out of R, and rotate the rest into a triangle that is one smaller."""
    if place < count - 1:
        packed = root[: count * (count + 1) // 2]
        whole, rotations = dtpttr(count, packed)[0], np.eye(count, order="F")
        rest = qr_delete(rotations, whole, place, 1, "col", True, False)[1]
        packed[:-count] = dtrttp(rest[: count - 1])[0]
