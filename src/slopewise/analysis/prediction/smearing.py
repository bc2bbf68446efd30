"""The distribution of the residuals, in few enough numbers to merge, save and average over.

It is kept as its Gaussian quadrature rule: some points and shares that have the same first 47
moments as the residuals. The mean of any smooth function over the one is its mean over the other.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from slopewise.design.rows import Rows
from slopewise.inference.estimate import Estimate
from slopewise.inference.passes import Replay, Scored
from slopewise.numerics.lanes import Floats

POINTS = 24


class Smearing(NamedTuple):
    points: Floats  # values of √w·e/σ
    counts: Floats  # how many observations each stands for

    def merged(self, other: "Smearing") -> "Smearing":
        return condensed(*map(np.concatenate, zip(self, other)))


def smearing_of(estimate: Estimate, rows: Rows) -> Smearing:
    return Replay(estimate, rows).reduce(
        partial(_smearing_of, estimate.sigma or 1.0), Smearing.merged
    )


def normal_smearing() -> Smearing:
    return Smearing(*np.polynomial.hermite_e.hermegauss(POINTS))


def _smearing_of(sigma: float, scored: Scored) -> Smearing:
    kept, frequencies = ~np.isnan(scored.residuals), scored.block.frequencies
    counts = np.ones(np.count_nonzero(kept)) if frequencies is None else frequencies[kept]
    return condensed(scored.residuals[kept] / (sigma * np.sqrt(counts)), counts)


def condensed(points: Floats, counts: Floats) -> Smearing:
    """Lanczos's recurrence, whose matrix gives the rule as Golub and Welsch (1969) showed."""
    if len(points) <= POINTS:
        order = np.argsort(points)
        return Smearing(points[order], counts[order])
    total = counts.sum()
    current, previous, step = np.sqrt(counts / total), np.zeros(len(points)), 0.0
    diagonal, steps = [], []
    for _ in range(POINTS):
        following = points * current - step * previous
        diagonal.append(np.einsum("i,i", following, current))
        following -= diagonal[-1] * current
        steps.append(step := np.sqrt(np.einsum("i,i", following, following)))
        if step < 1e-12:  # there are no more distinct points
            break
        current, previous = following / step, current
    nodes, vectors = np.linalg.eigh(np.diag(diagonal) + np.diag(steps[:-1], -1))
    return Smearing(nodes, total * vectors[0] ** 2)
