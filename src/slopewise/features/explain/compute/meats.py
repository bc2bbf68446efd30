"""Each covariance for the second computation, written as a textbook writes it."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from slopewise.covariance.bell_mccaffrey import CR2
from slopewise.covariance.cluster import Cluster
from slopewise.covariance.driscoll_kraay import DriscollKraay
from slopewise.covariance.heteroskedastic import HC
from slopewise.covariance.jackknife import CR3
from slopewise.covariance.kind import Classical
from slopewise.covariance.newey_west import NeweyWest
from slopewise.design.block import Block
from slopewise.design.levels import name_of, plain_level
from slopewise.design.rows import Rows
from slopewise.features.explain.compute.columns import MOST_DENSE, PlainRows, dense
from slopewise.inference.estimate import Estimate
from slopewise.numerics.lanes import Floats
from slopewise.sources.keys import joined
from slopewise.sources.periods import periods_of, times_of
from slopewise.sources.table import Column
from slopewise.sources.timed import places_in


@dataclass(frozen=True)
class TextbookMeat:
    """What a pass gathers, part by part, for a covariance. The classical one needs nothing."""

    asked: Any  # the covariance, for its options
    inverse: Floats
    k: int = 0  # the parameters that a correction counts
    most_rows: ClassVar[float] = np.inf
    is_dense: ClassVar[bool] = False  # it holds every column of a factor for each row

    def rows(self, rows: Rows) -> Rows:
        return rows

    def room(self, estimate: Estimate) -> int:
        """The bytes that it needs for each row."""
        return 24 * estimate.rank if self.is_dense else room_for(estimate)

    def part(self, plain: PlainRows, e: Floats, block: Block, chosen: Any) -> Any:
        return 0

    def merged(self, left: Any, right: Any) -> Any:
        return left + right

    def covariance(self, parts: Any, mse: float, n: float) -> Floats:
        return mse * self.inverse

    def sandwich(self, meat: Floats) -> Floats:
        return self.inverse @ meat @ self.inverse


def room_for(estimate: Estimate) -> int:
    plan = estimate.plan
    return 24 * max(len(plan.products) + len(plan.cell_sets), min(estimate.rank, MOST_DENSE))


class White(TextbookMeat):
    is_dense = True

    def part(self, plain: PlainRows, e: Floats, block: Block, chosen: Any) -> Floats:
        x, squares = plain.x, plain.counts * (plain.weights * e) ** 2
        if power := {2: 1, 3: 2}.get(self.asked.version):
            leverages = plain.weights * (plain.observed * (x @ self.inverse)).sum(axis=1)
            squares /= (1 - leverages) ** power
        return x.T @ (x * squares[:, None])

    def covariance(self, parts: Any, mse: float, n: float) -> Floats:
        factor = n / (n - self.k) if self.asked.version == 1 else 1
        return factor * self.sandwich(dense(parts))


class LaggedScores(NamedTuple):
    """Consecutive rows: their meat, and the scores at each end that a lag can reach."""

    meat: Floats
    head: Floats
    tail: Floats


class TextbookNeweyWest(TextbookMeat):
    is_dense = True

    def rows(self, rows: Rows) -> Rows:
        return rows.in_time_order()

    def part(self, plain: PlainRows, e: Floats, block: Block, chosen: Any) -> LaggedScores:
        scores = dense(plain.x) * (plain.weights * e)[:, None]
        return self._stretch(self._meat(scores), scores, scores)

    def merged(self, left: LaggedScores, right: LaggedScores) -> LaggedScores:
        joint = self._meat(np.vstack((left.tail, right.head)))
        meat = left.meat + right.meat + (joint - self._meat(left.tail) - self._meat(right.head))
        heads, tails = np.vstack((left.head, right.head)), np.vstack((left.tail, right.tail))
        return self._stretch(meat, heads, tails)

    def covariance(self, parts: LaggedScores, mse: float, n: float) -> Floats:
        return self.sandwich(parts.meat)

    def _meat(self, scores: Floats) -> Floats:
        lags, meat = self.asked.lags, scores.T @ scores
        for j in range(1, min(lags + 1, len(scores))):
            gamma = scores[j:].T @ scores[:-j]
            meat += (1 - j / (lags + 1)) * (gamma + gamma.T)
        return meat

    def _stretch(self, meat: Floats, heads: Floats, tails: Floats) -> LaggedScores:
        lags = self.asked.lags
        return LaggedScores(meat, heads[:lags].copy(), tails[max(len(tails) - lags, 0) :].copy())


class ScoresInTime(TextbookMeat):
    """Newey-West on a timeline, and Driscoll-Kraay. Each score finds its lags by its place."""

    most_rows, is_dense = 1_000_000, True

    def rows(self, rows: Rows) -> Rows:
        return rows.in_time_order()

    def part(self, plain: PlainRows, e: Floats, block: Block, chosen: Any) -> list[Any]:
        places = places_in(block.source.partition)
        assert places is not None
        return [(places[chosen], dense(plain.x) * (plain.weights * e)[:, None])]

    def covariance(self, parts: list[Any], mse: float, n: float) -> Floats:
        return self.sandwich(self._meat(*map(np.concatenate, zip(*parts))))

    def _meat(self, places: Any, scores: Floats) -> Floats:
        lags, meat = self.asked.lags, scores.T @ scores
        for j in range(1, lags + 1):
            _, now, before = np.intersect1d(places, places + j, True, return_indices=True)
            gamma = scores[now].T @ scores[before]
            meat += (1 - j / (lags + 1)) * (gamma + gamma.T)
        return meat


class TotalsInTime(ScoresInTime):
    def rows(self, rows: Rows) -> Rows:
        keys = tuple(dict.fromkeys([*rows.plan.keys, self.asked.time]))
        return rows._replace(plan=replace(rows.plan, keys=keys))

    def part(self, plain: PlainRows, e: Floats, block: Block, chosen: Any) -> list[Any]:
        labels = block.source.chunk.labels[self.asked.time]
        scores = dense(plain.x) * (plain.counts * plain.weights * e)[:, None]
        times = times_of(self.asked.time, labels.levels, labels.values[chosen])
        return [(times, scores)] if len(scores) else []

    def covariance(self, parts: list[Any], mse: float, n: float) -> Floats:
        times, scores = zip(*parts)
        periods = periods_of(self.asked.time, joined(times), str, self.asked.step)[0]
        distinct, codes = np.unique(periods, return_inverse=True)
        totals = np.zeros((count := len(distinct), len(self.inverse)))
        np.add.at(totals, codes, np.concatenate(scores))
        factor = count / (count - 1) * (n - 1) / (n - self.k)
        return factor * self.sandwich(self._meat(distinct, totals))


class ClusterScores(NamedTuple):
    labels: list[Any]  # for each way of clustering, each group's label
    scores: Any  # a sparse array, with each group's total


class Clusters(TextbookMeat):
    def rows(self, rows: Rows) -> Rows:
        keys = tuple(dict.fromkeys([*rows.plan.keys, *self.asked.labels]))
        return rows._replace(plan=replace(rows.plan, keys=keys))

    def part(self, plain: PlainRows, e: Floats, block: Block, chosen: Any) -> list[ClusterScores]:
        ways = [block.source.chunk.labels[name] for name in self.asked.labels]
        scores = plain.x * (plain.counts * plain.weights * e)[:, None]
        codes, totals = _grouped([way.values[chosen] for way in ways], scores)
        return [ClusterScores([_labels(way, each) for way, each in zip(ways, codes)], totals)]

    def merged(self, left: list[ClusterScores], right: list[ClusterScores]) -> list[ClusterScores]:
        """Parts are pooled only once that may halve their size, so that time stays linear."""
        sizes = [part.scores.shape[0] for part in left + right]
        return [_pooled(left + right)] if sum(sizes) > 2 * max(sizes) else left + right

    def covariance(self, parts: list[ClusterScores], mse: float, n: float) -> Floats:
        def squares(totals: Any) -> Floats:
            clusters = totals.shape[0]
            return clusters / (clusters - 1) * dense(totals.T @ totals)

        labels, scores = _pooled(parts)
        meat = squares(scores)
        if len(labels) == 2:
            meat = sum(squares(_grouped([way], scores).scores) for way in labels) - meat
        return (n - 1) / (n - self.k) * self.sandwich(meat)


def _labels(way: Column, codes: Any) -> Any:
    if isinstance(way.levels, np.ndarray):
        return way.levels[codes]
    used, places = np.unique(codes, return_inverse=True)
    return np.array([name_of(plain_level(way.levels[code])) for code in used.tolist()], str)[places]


def _grouped(labels: list[Any], scores: Any) -> ClusterScores:
    from scipy import sparse

    size = len(labels[0])
    pairs = labels[0]
    if len(labels) == 2:
        first, second = (np.unique(way, return_inverse=True)[1] for way in labels)
        pairs = first * size + second
    _, leaders, groups = np.unique(pairs, return_index=True, return_inverse=True)
    members = sparse.csc_array((np.ones(size), groups, np.arange(size + 1)), (len(leaders), size))
    return ClusterScores([way[leaders] for way in labels], sparse.csr_array(members @ scores))


def _pooled(parts: list[ClusterScores]) -> ClusterScores:
    from scipy import sparse

    parts = [part for part in parts if part.scores.shape[0]] or parts
    labels = [np.concatenate(way) for way in zip(*[part.labels for part in parts])]
    return _grouped(labels, sparse.vstack([part.scores for part in parts], "csr"))


class AdjustedClusters(Clusters):
    """CR2 and CR3 with a matrix for each cluster's rows, so the rows are all kept."""

    most_rows = 1000

    def part(self, plain: PlainRows, e: Floats, block: Block, chosen: Any) -> list[Any]:
        way = block.source.chunk.labels[self.asked.labels[0]]
        columns = _labels(way, way.values[chosen]), dense(plain.x), plain.weights, e
        return [[np.repeat(each, plain.counts.astype(int), axis=0) for each in columns]]

    def merged(self, left: list[Any], right: list[Any]) -> list[Any]:
        return left + right

    def covariance(self, parts: list[Any], mse: float, n: float) -> Floats:
        labels, x, w, e = map(np.concatenate, zip(*parts))
        annihilator = np.eye(len(x)) - x @ self.inverse @ (x.T * w)
        is_jackknife, scores = isinstance(self.asked, CR3), []
        for label in np.unique(labels):
            own = labels == label
            if is_jackknife:  # the root weights make the block symmetric
                root = np.sqrt(w[own])
                block = annihilator[np.ix_(own, own)] * root[:, None] / root
                adjusted = _power(block, -1.0) @ (root * e[own]) / root
            else:
                adjusted = _power(annihilator[own] @ annihilator[own].T, -0.5) @ e[own]
            scores.append(x[own].T @ (w[own] * adjusted))
        factor = 1 - is_jackknife / len(scores)
        return factor * self.sandwich(np.transpose(scores) @ scores)


def _power(matrix: Floats, power: float) -> Floats:
    """A power of a symmetric matrix. Eigenvalues that are zero but for rounding stay zero."""
    if not np.isfinite(matrix).all():
        return matrix
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.where(values > 1e-10, values, np.inf) ** power @ vectors.T


TEXTBOOK = {
    Classical: TextbookMeat,
    HC: White,
    NeweyWest: TextbookNeweyWest,
    DriscollKraay: TotalsInTime,
    Cluster: Clusters,
    CR2: AdjustedClusters,
    CR3: AdjustedClusters,
}


def meat_for(estimate: Estimate, rows: Rows, inverse: Floats) -> TextbookMeat | None:
    """The second computation of this covariance, or None if its errors must go unchecked."""
    meat = TEXTBOOK.get(type(estimate.covariance))
    if meat is TextbookNeweyWest and estimate.plan.timing:
        meat = ScoresInTime
    if meat is None or estimate.nobs > meat.most_rows:
        return None
    if estimate.df_absorbed and (meat is AdjustedClusters or estimate.covariance.needs_leverage):
        return None  # the rows lack the effects' dummies
    return meat(estimate.covariance, inverse, counted_parameters(estimate, rows))


def counted_parameters(estimate: Estimate, rows: Rows) -> int:
    return estimate.nobs - estimate.df_correction(rows, estimate.covariance.clusters)
