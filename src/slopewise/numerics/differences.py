"""Take from each row of a matrix a multiple of another row."""

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.blocks import Matrix
from slopewise.numerics.double import add, multiply
from slopewise.numerics.lanes import Columns, Floats
from slopewise.numerics.matrices import floats_of


def quasi_differenced(
    now: Matrix, before: Matrix, shares: Floats, scales: Floats, exact: bool
) -> tuple[Matrix, NDArray[np.bool_] | None]:
    """The rows s·(√w·z − a·√w′·z′) of two dense matrices, and which of them changed sign.

    The constant becomes c = s·(√w − a·√w′). Each row is stated as c times a row whose constant is
    still 1, so the result is a matrix with weights c², and an intercept stays an intercept.
    """
    with np.errstate(all="ignore"):  # a row that is left out may have any values
        root = 1.0 if now.weights is None else np.sqrt(now.weights)
        carried = shares if before.weights is None else shares * np.sqrt(before.weights)
        constant = root - carried
        weights, stretch = np.square(scales * constant), carried / constant
        high: list[Floats | None] = [weights]
        low: list[Floats | None] = [None]
        for j in range(1, now.width):
            z, earlier = (_words(matrix, j) for matrix in (now, before))
            if exact:
                step = add(z, (-earlier[0], -earlier[1]))
                values, rest = add(z, multiply(step, (stretch, 0.0)))
            else:
                values, rest = z[0] - earlier[0], None
                values *= stretch
                values += z[0]
            high.append(values)
            low.append(rest)
    flipped = None if now.weights is None else constant < 0
    return now._replace(columns=Columns(high, low)), flipped


def _words(matrix: Matrix, column: int) -> tuple[Floats, Floats | float]:
    high, low = (word[column] for word in matrix.columns.words)
    return floats_of(high), 0.0 if low is None else low
