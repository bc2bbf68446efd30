"""The distribution of the residuals, in few enough numbers to merge, save and average over.

It is kept as the recurrence of its orthogonal polynomials. With m terms, that gives a Gaussian
quadrature rule: m points and shares that have the same first 2m − 1 moments as the residuals. The
mean of any smooth function over the one is its mean over the other.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from slopewise.design.rows import Rows
from slopewise.formula.terms import Expression
from slopewise.inference.estimate import Estimate
from slopewise.inference.passes import Replay, Scored
from slopewise.numerics.blocks import room_for
from slopewise.numerics.kernel import Kernel, blocks_in
from slopewise.numerics.lanes import (
    Floats,
    block_rows,
    load,
    multiply_add,
    splat,
    store,
    total,
    width,
)

POINTS = 24


class Smearing(NamedTuple):
    """The distribution of u = √w·e/σ, and what else is needed to undo the response's transform."""

    diagonal: Floats  # of the recurrence's Jacobi matrix
    beside: Floats  # the entries next to that diagonal
    nobs: float = 1.0
    rate: float = 0.0
    log_mean: float = 0.0  # the log of the mean of exp(rate·u): all that a logarithm needs
    signs: tuple[float, ...] = ()  # of the base of each power in the response; 0 if it has both
    error: float | None = None  # the relative error of a mean, once the rule is cut for saving

    @property
    def rule(self) -> tuple[Floats, Floats]:
        """The points and their shares, as Golub and Welsch (1969) find them."""
        points, vectors = np.linalg.eigh(np.diag(self.diagonal) + np.diag(self.beside, -1))
        return points, vectors[0] ** 2

    def shortened(self, size: int) -> "Smearing":
        return self._replace(diagonal=self.diagonal[:size], beside=self.beside[: size - 1])

    def log_mean_at(self, rate: Floats | float) -> Floats | float:
        """The log of the mean of exp(rate·u)."""
        if np.ndim(rate) == 0 and rate == self.rate:
            return self.log_mean
        points, shares = self.rule
        peak = np.maximum(rate * points[0], rate * points[-1])
        return peak + np.log(sum(s * np.exp(rate * u - peak) for u, s in zip(points, shares)))

    def merged(self, other: "Smearing", size: int = POINTS) -> "Smearing":
        if not (self.nobs and other.nobs):
            return self if self.nobs else other
        (points, shares), (more, their_shares) = self.rule, other.rule
        counts = np.append(self.nobs * shares, other.nobs * their_shares)
        ours, theirs = (each.log_mean + math.log(each.nobs) for each in (self, other))
        return condensed(np.append(points, more), counts, size)._replace(
            rate=self.rate,
            log_mean=float(np.logaddexp(ours, theirs)) - math.log(self.nobs + other.nobs),
            signs=tuple(a if a == b else 0.0 for a, b in zip(self.signs, other.signs)),
        )


def smearing_of(
    estimate: Estimate, rows: Rows, size: int, rate: float, bases: Sequence[Expression]
) -> Smearing:
    visit = partial(_smearing_of, estimate.sigma or 1.0, size, rate, bases)
    return Replay(estimate, rows).reduce(visit, partial(Smearing.merged, size=size))


def normal_smearing() -> Smearing:
    """The recurrence of Hermite's polynomials."""
    return Smearing(np.zeros(POINTS), np.sqrt(np.arange(1.0, POINTS)))


def _smearing_of(
    sigma: float, size: int, rate: float, bases: Sequence[Expression], scored: Scored
) -> Smearing:
    block, left_out = scored.block, np.isnan(scored.residuals)
    if left_out.all():
        return Smearing(np.zeros(0), np.zeros(0), nobs=0)
    kept = ~left_out if left_out.any() else slice(None)
    u = scored.whole_errors[kept] / sigma
    counts = np.ones(len(u))
    if block.frequencies is not None:
        counts = block.frequencies[kept]
        u /= np.sqrt(counts)
    signs = tuple(common_sign(block.source.values(base)[0][kept]) for base in bases)
    found = condensed(u, counts, size)._replace(signs=signs)
    if not rate:
        return found
    peak = rate * (u.max() if rate > 0 else u.min())
    summed = np.einsum("i,i", counts, np.exp(rate * u - peak))
    return found._replace(rate=rate, log_mean=float(peak + np.log(summed / found.nobs)))


def common_sign(values: Floats) -> float:
    return 1.0 if values.min() >= 0 else -1.0 if values.max() <= 0 else 0.0


def condensed(points: Floats, counts: Floats, size: int = POINTS) -> Smearing:
    """Lanczos's recurrence for points that each stand for some observations."""
    nobs = float(counts.sum())
    count, diagonal, steps = len(points), np.zeros(size), np.zeros(size)
    vectors = room_for(3, count)
    vectors[:, count:] = vectors[2] = 0.0
    vectors[0, :count], vectors[1, :count] = points, np.sqrt(counts / nobs)
    work = 12 * size * blocks_in(count)
    found = _lanczos(count, vectors, diagonal, steps, steps=work)
    return Smearing(diagonal[:found], steps[: found - 1], nobs)


@Kernel
def _lanczos(size: int, vectors: Floats, diagonal: Floats, steps: Floats) -> int:
    """`vectors` are the points, and two polynomials' values there, which take turns as the later.

    Returns how many terms were found. Each polynomial is stored before it is scaled to length 1.
    """
    end = -(-size // block_rows()) * block_rows()
    step, scale = 0.0, 1.0
    for k in range(len(diagonal)):
        current, other, along, squares = 1 + k % 2, 2 - k % 2, splat(0.0), splat(0.0)
        for at in range(0, end, width()):
            value = load(vectors, current, at) * scale
            following = load(vectors, 0, at) * value - load(vectors, other, at) * step
            store(vectors, current, at, value)
            store(vectors, other, at, following)
            along = multiply_add(following, value, along)
        diagonal[k] = total(along)
        for at in range(0, end, width()):
            following = load(vectors, other, at) - load(vectors, current, at) * diagonal[k]
            store(vectors, other, at, following)
            squares = multiply_add(following, following, squares)
        steps[k] = step = math.sqrt(total(squares))
        if step < 1e-12:  # there are no more distinct points
            return k + 1
        scale = 1.0 / step
    return len(diagonal)
