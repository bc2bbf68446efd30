"""Bring the rows of each group together, in time proportional to their number."""

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.gram import Indices
from slopewise.numerics.kernel import Kernel


def sort_by_code(codes: NDArray[np.int32], count: int) -> tuple[Indices, Indices]:
    """The rows with each code in turn, and the edges between codes. Code -1 is left out."""
    order, edges = np.empty(len(codes), np.int64), np.zeros(count + 2, np.int64)
    _sort_by_code(np.require(codes, np.int32, ["C", "W"]), order, edges, steps=len(codes) / 4)
    return order[: edges[count]], edges[:-1]


@Kernel
def _sort_by_code(codes: NDArray[np.int32], order: Indices, edges: Indices) -> None:
    for code in codes:
        if code >= 0:
            edges[code + 2] += 1
    for code in range(2, len(edges)):
        edges[code] += edges[code - 1]
    for row in range(len(codes)):
        if codes[row] >= 0:
            order[edges[codes[row] + 1]] = row
            edges[codes[row] + 1] += 1


def largest(values: NDArray[np.float64], count: int) -> NDArray[np.intp]:
    """The places of so many of the largest values, in no order. NaN is less than any number."""
    if len(values) <= count:
        return np.arange(len(values))
    # The least of the maxima of `count` runs is no more than any value that is wanted.
    runs = np.linspace(0, len(values), count, endpoint=False, dtype=np.intp)
    rivals = np.flatnonzero(~(values < np.fmax.reduceat(values, runs).min()))
    order = np.argpartition(np.fmin(-values[rivals], np.inf), count - 1)
    return rivals[order[:count]]
