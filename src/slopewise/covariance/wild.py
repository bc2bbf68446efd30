"""The wild cluster bootstrap with the null imposed, from each cluster's cross-products alone.

Each draw multiplies every cluster's restricted residuals by one random factor, fits again, and
takes the clustered t or F. See Roodman, MacKinnon, Nielsen and Webb (2019).

A hypothesis is a `basis` of orthonormal directions among the whitened columns, and the `gaps` by
which the fit departs from it along them, in units of σ.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from slopewise.covariance.cluster_products import ClusterProducts
from slopewise.covariance.draws import Draws
from slopewise.covariance.labelled import ranks_of
from slopewise.covariance.totals import sparse_array
from slopewise.numerics.lanes import Floats

TIE = 1e-9  # statistics this near, relatively, differ only by rounding
FARTHEST = 2.0**14  # standard errors from the estimate, beyond which an interval is endless
ROOM = 1 << 16  # numbers that are worked on at a time


class Refits(NamedTuple):
    """The refitted departures and cluster scores of some draws, along a hypothesis."""

    departures: Floats  # (draws, q)
    scores: Floats  # (draws, q, cells)


Refit = Callable[[Floats], Refits]  # from each draw's factor for each cell


class WildBootstrap:
    """The bootstrap of least squares. A *cell* is a cluster, or with two ways an intersection.

    The factors are drawn for the way that has the fewer clusters, in the order of their labels,
    and so do not depend on the order of the rows.
    """

    def __init__(self, products: ClusterProducts, asked: int, seed: int) -> None:
        ranks = [ranks_of(way) for way in products.labels]
        order = np.lexsort(ranks)
        self.grams, self.scores = products.grams[order], products.scores[order]
        ways = [way[order] for way in ranks]
        counts = [int(way.max()) + 1 for way in ways]
        self.way = int(np.argmin(counts))
        self.draws = Draws(counts[self.way], asked, seed)
        self.owners: Any = slice(None) if len(ways) == 1 else ways[self.way]
        # Each part of the clustered variance: how it groups the cells, and its multiplier.
        self.parts: list[tuple[Any, float]] = [(None, 1.0)]
        if len(ways) == 2:
            cells = len(order)
            self.parts = [(None, -cells / (cells - 1))] + [
                (sparse_array(np.ones(cells), (np.arange(cells), way), (cells, g)), g / (g - 1))
                for way, g in zip(ways, counts)
            ]

    def refit(self, basis: Floats, gaps: Floats) -> Refit:
        pulls = self.grams[:, :, : len(basis)] @ basis
        restricted = self.scores + pulls @ gaps
        tested, pulls = (restricted[:, : len(basis)] @ basis).T, pulls.transpose(1, 2, 0)
        pulls = pulls.reshape(len(pulls), -1)

        def refit(factors: Floats) -> Refits:
            moves = factors @ restricted  # of the whitened coefficients
            scores = factors[:, None, :] * tested
            scores -= (moves @ pulls).reshape(scores.shape)
            return Refits(moves[:, : len(basis)] @ basis, scores)

        return refit

    def t_values(self, direction: Floats) -> Callable[[float], Floats]:
        """Every draw's t as a function of the gap, in which departures and scores are linear."""
        at_zero, at_one = (self.refit(direction[:, None], np.array([gap])) for gap in (0.0, 1.0))
        parts = []
        for factors in self._runs(1):
            base, moved = at_zero(factors), at_one(factors)
            slope = Refits(moved.departures - base.departures, moved.scores - base.scores)
            pairs = (base, base), (base, slope), (slope, slope)
            squares = [self._products(left.scores, right.scores)[:, 0, 0] for left, right in pairs]
            parts.append([base.departures[:, 0], slope.departures[:, 0], *squares])
        start, rate, a, b, c = np.hstack(parts)
        return lambda gap: studentised(start + gap * rate, a + gap * (2 * b + gap * c))

    def wald_values(self, basis: Floats, gaps: Floats) -> Floats:
        """Every draw's Wald statistic, or NaN where its variance is not positive definite."""
        parts = []
        for departures, variance in self.outcomes(basis, gaps):
            values, vectors = np.linalg.eigh(variance)
            along = np.einsum("bq,bqr->br", departures, vectors)
            parts.append(np.square(studentised(along, values)).sum(axis=1))
        return np.concatenate(parts)

    def outcomes(self, basis: Floats, gaps: Floats) -> Iterator[tuple[Floats, Floats]]:
        """The departures and their clustered variance, for each run of draws."""
        for departures, scores in map(self.refit(basis, gaps), self._runs(len(gaps))):
            yield departures, self._products(scores, scores)

    def spread(self, direction: Floats) -> float:
        """The sample's own standard error, on the same scale as those of the draws."""
        scores = (self.scores[:, : len(direction)] @ direction)[None, None]
        return math.sqrt(self._products(scores, scores).item())

    def _runs(self, q: int) -> Iterator[Floats]:
        cells, width = self.scores.shape
        for factors in self.draws.runs(max(ROOM // (q * max(cells, width)), 16)):
            yield factors[:, self.owners]

    def _products(self, left: Floats, right: Floats) -> Floats:
        total: Any = 0.0
        for members, multiplier in self.parts:
            first, second = _grouped(left, members), _grouped(right, members)
            total = total + multiplier * (first @ second.swapaxes(1, 2))
        return total


def _grouped(scores: Floats, members: Any) -> Floats:
    if members is None:
        return scores
    return (scores.reshape(-1, scores.shape[2]) @ members).reshape(*scores.shape[:2], -1)


def studentised(departures: Floats, variances: Floats) -> Floats:
    return departures / np.sqrt(np.where(variances > 0, variances, np.nan))


def tail_share(statistics: Sequence[float] | Floats, observed: float) -> float:
    """The p-value: the share of the draws that are at least as large, of those that are defined."""
    known = _known(statistics)
    return float(np.mean(known >= observed - TIE * max(abs(observed), 1.0)))


def critical_value(statistics: Floats, alpha: float) -> float:
    """The largest statistic whose p-value is not below alpha."""
    known = _known(statistics)
    place = len(known) - math.ceil(alpha * len(known) - TIE)
    return float(np.partition(known, place)[place])


def farthest_accepted(statistics: Callable[[float], Floats], alpha: float) -> float:
    """The t at which a test begins to reject, given the draws' statistics under each such null."""
    from scipy.optimize import brentq

    def margin(t: float) -> float:
        return critical_value(statistics(t), alpha) - t + TIE * max(abs(t), 1.0)

    is_accepted = margin(0.0) >= 0  # false only for a one-sided test at a level near or over 50%
    near, far = 0.0, 1.0 if is_accepted else -1.0
    while (margin(far) >= 0) == is_accepted:
        if abs(far) > FARTHEST:
            return math.copysign(math.inf, far)
        near, far = far, 2 * far
    return float(brentq(margin, near, far, xtol=1e-9))


def _known(statistics: Any) -> Floats:
    return statistics[~np.isnan(statistics)]
