"""Correlations and partial correlations, from moments."""

from typing import Any, NamedTuple

import numpy as np

from slopewise.design.coding import Coding, design_of
from slopewise.design.rows import Rows
from slopewise.inference.solution import coded, solve
from slopewise.inference.statistics import ratio
from slopewise.moments.whole import Moments
from slopewise.numerics.double import add, divide, multiply
from slopewise.numerics.gram import Gram, Indices, symmetric
from slopewise.numerics.lanes import Floats

# Where less than this share of a length is left, the rank rule decides whether any is.
SUSPICIOUS = 1e-4


class CorrelationMatrix(NamedTuple):
    """Square matrices, with an entry for each pair of columns."""

    r: Floats  # NaN for a column that does not vary
    unexplained: Floats  # 1 − r², found before rounding so that it keeps its digits near r = ±1
    nobs: Indices
    df: Indices


def undefined(count: int) -> CorrelationMatrix:
    shape = count, count
    return CorrelationMatrix(*np.full((2, *shape), np.nan), *np.zeros((2, *shape), np.int64))


def correlations_from(rows: Rows, moments: Moments, count: int) -> tuple[CorrelationMatrix, float]:
    """Correlate the last `count` columns, given the others, and bound the error of 1 − r²."""
    if not moments.kept:
        return undefined(count), 0.0
    coding = design_of(rows.plan, moments.layout).coding
    gram, first = coded(moments.gram, coding), coding.size - count
    given = solve(moments.gram, coding.select(range(first + 1)))
    (high, low), noise = _partialled(gram, given.kept, first)

    def is_explained(*columns: Any) -> bool:
        return _is_explained(moments.gram, coding, [*range(first), *np.add(first, columns)])

    lengths = np.sqrt(np.abs(high.diagonal()))
    sizes = np.hypot(np.sqrt(gram.sums[0].diagonal()), gram.shift * np.sqrt(gram.sums[0, 0, 0]))
    flat = [j for j in np.flatnonzero(lengths <= SUSPICIOUS * sizes[first:]) if is_explained(j)]
    lengths[flat] = np.nan
    scales = np.outer(lengths, lengths)
    squares = np.array([high.diagonal(), low.diagonal()])
    variances = multiply(tuple(squares[:, :, None]), tuple(squares))
    determinants = add(variances, multiply((-high, -low), (high, low)))[0]
    r = np.clip(ratio(high, scales), -1, 1)
    unexplained = np.clip(ratio(determinants, scales**2), 0, 1)
    pairs = above_diagonal(count)
    for i, j in zip(*np.nonzero(pairs & (unexplained < SUSPICIOUS**2))):
        if is_explained(i, j):
            unexplained[i, j] = unexplained[j, i] = 0.0
    r[unexplained == 0] = np.sign(r[unexplained == 0])
    r[np.abs(r) < 2.0**-90] = 0.0

    relative = ratio(noise, lengths)
    errors = np.add.outer(relative, relative) ** 2 / np.maximum(unexplained, 1e-32)
    # Float64 sums are too coarse for the rank rule, unless a column is exactly constant.
    unsure = noise[flat].any() or given.norms[given.dropped].any()
    error = np.inf if unsure else np.fmax.reduce(errors[pairs], initial=0.0)
    if first > 1:  # a constant alone is solved exactly
        error = max(error, given.errors(1)[0])
    nobs = np.full(r.shape, moments.nobs)
    return CorrelationMatrix(r, unexplained, nobs, np.maximum(nobs - given.rank - 1, 0)), float(
        error
    )


def _partialled(gram: Gram, given: Indices, first: int) -> tuple[Floats, Floats]:
    """Sxy − Sxz·Szy/Szz for each given z in turn, in two words, and the noise in what is left."""
    sums, noise = symmetric(gram.sums), gram.noise.copy()
    for z in given:
        later = slice(z + 1, None)
        slopes = divide(tuple(-sums[:, later, z, None]), tuple(sums[:, z, z]))
        taken = multiply(slopes, tuple(sums[:, z, later]))
        sums[:, later, later] = add(tuple(sums[:, later, later]), taken)
        noise[later] += np.abs(slopes[0][:, 0]) * noise[z]
    return symmetric(sums[:, first:, first:]), noise[first:]


def above_diagonal(count: int) -> Any:
    return ~np.tri(count, dtype=np.bool_)


def _is_explained(gram: Gram, coding: Coding, columns: list[int]) -> bool:
    """Whether the last column is a combination of the others, but for rounding."""
    return solve(gram, coding.select(columns)).residual_length == 0
