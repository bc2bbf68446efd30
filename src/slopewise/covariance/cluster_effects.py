"""Each cluster's cross-products with the dummies of absorbed effects.

Absorbed effects are part of the hat matrix, so CR2, CR3 and the bootstrap depend on them. Their
dummies are constant among the rows that share a cluster and all their levels, which make a *cell*.
So sums by cell are enough to treat them as further whitened columns.
"""

from functools import partial
from typing import Any

import numpy as np

from slopewise.covariance.cluster_products import (
    ClusterProducts,
    check_size,
    cluster_products,
    columns_of,
)
from slopewise.covariance.labelled import ranks_of, totals_by_label
from slopewise.covariance.model import ScoredModel, Scores
from slopewise.covariance.totals import Totals, regrouped, sparse_array
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.sources.keys import Codes

REDUNDANT = 1e-10  # an eigenvalue of the scaled dummies' products that is this small is zero
EVEN = 1e-13  # weights with a smaller squared coefficient of variation count as constant


def products_with_effects(
    model: ScoredModel, names: tuple[str, ...], apart: bool = False
) -> ClusterProducts:
    """`cluster_products`, with the dummies of any absorbed effects. Those take a second pass."""
    products = cluster_products(model, names, apart)
    if not model.absorbed:
        return products
    keys = tuple(dict.fromkeys([*names, *[name for effect in model.absorbed for name in effect]]))
    room = 72 * (products.scores.shape[1] + 3)
    totals, labels = totals_by_label(model, keys, partial(_of_block, products.apart), room)
    ways = {name: way.values for name, way in zip(keys, labels)}
    clusters = _combined([ranks_of(way) for way in labels[: len(names)]])
    effects = [_combined([ways[name] for name in effect]) for effect in model.absorbed]
    effects.sort(key=np.max, reverse=True)

    sums = totals.dense.reshape(totals.size, 1 + products.apart, -1)
    nested = [each for each in effects if _is_nested(each, clusters)]

    # An effect that is nested in the clusters changes nothing but the other effects' dummies.
    # Weights that are kept apart must also be constant in its levels, for its part of the hat
    # matrix to be symmetric. If they are not, each cluster gets columns of its own for them.
    are_even = [_is_even(each, sums) for each in nested]
    if sum(are_even) == len(effects):
        return products
    largest = nested[0] if nested else None
    shared = [each for each in effects if each is not largest]
    if not nested or are_even[0]:
        among, across = _dummy_products(sums, clusters, shared, largest)
        own = 0
    else:
        places = _places_within(nested[0], clusters)
        among, across = _dummy_products(sums, clusters, [*shared, places], None)
        own = int(places.max()) + 1
    weights = sums[:, 0, sums.shape[1] - 1]
    sizes = np.concatenate([[], *[np.bincount(each, weights) for each in shared]])
    whitening = _whitening(among[:, 0, -1], sizes)[:, None]
    among = whitening[:, None] @ among @ whitening[:, None].mT
    order = _combined([ranks_of(way) for way in products.labels])
    return _joined(products._replace(own=own), among[order], (whitening @ across)[order])


def _of_block(apart: bool, scores: Scores, codes: Codes, count: int) -> tuple[Totals, Any]:
    """The products of the constant with itself and with every column, by cell."""
    rows = scores.whitened()
    fitted = np.flatnonzero(~np.isnan(rows.residuals))
    constant = columns_of(rows._replace(columns=rows.constant[None]), apart)[:-1, fitted]
    columns = np.vstack((constant, columns_of(rows, apart)[:, fitted]))
    products = (constant[:, None] * columns).reshape(len(constant) * len(columns), -1)
    present = np.flatnonzero(np.bincount(codes[fitted], minlength=count))
    return regrouped([Totals(products.T)], codes[fitted], count, None).take(present), present


def _combined(ways: list[Any]) -> Indices:
    """A code for each combination that occurs, counted from 0 in the order of the ways' codes."""
    codes = np.zeros(len(ways[0]), np.int64)
    for way in ways:
        codes = np.unique(codes * (int(way.max()) + 1) + way, return_inverse=True)[1]
    return codes


def _is_nested(effect: Indices, clusters: Indices) -> bool:
    homes = np.zeros(effect.max() + 1, np.int64)
    homes[effect] = clusters
    return bool((homes[effect] == clusters).all())


def _places_within(effect: Indices, clusters: Indices) -> Indices:
    """A nested effect's levels, counted from 0 in each cluster."""
    codes = _combined([clusters, effect])
    firsts = np.full(clusters.max() + 1, codes.max())
    np.minimum.at(firsts, clusters, codes)
    return codes - firsts[clusters]


def _is_even(effect: Indices, sums: Floats) -> bool:
    """Whether n·Σw² = (Σw)² in every level, so that the weights do not vary within any."""
    last = sums.shape[1] - 1
    pairs = (0, 0), (0, last), (last, last)
    count, total, squares = (np.bincount(effect, sums[:, a, b]) for a, b in pairs)
    return bool((count / total * squares / total < 1 + EVEN).all())


def _dummy_products(
    sums: Floats, clusters: Indices, effects: list[Indices], nested: Indices | None
) -> tuple[Floats, Floats]:
    """By cluster, the dummies' products among themselves and with the other columns.

    Under weights that are kept apart there are two *copies* of each dummy, as of any column.
    """
    cells, copies, width = sums.shape
    starts = np.cumsum([0, *[effect.max() + 1 for effect in effects]])
    count, levels = int(clusters.max()) + 1, int(starts[-1])
    check_size(count, copies * (levels - 1) + width - 1)
    rows = np.tile(np.arange(cells), len(effects))
    places = np.concatenate([start + effect for start, effect in zip(starts, effects)])
    dummies = _indicators(rows, places, (cells, levels))
    by_cluster = _indicators(clusters[rows] * levels + places, rows, (count * levels, cells))
    weights, means = sums[:, 0, copies - 1], None
    if nested is not None:  # each dummy has its mean taken off it, within each nested level
        members = _indicators(nested, np.arange(cells), (nested.max() + 1, cells))
        means = members @ (dummies * (weights / np.bincount(nested, weights)[nested])[:, None])
    among = np.empty((count, copies, copies, levels, levels))
    for a, b in np.ndindex(copies, copies):
        weighted = by_cluster * sums[:, a, b]
        products = weighted @ dummies
        if means is not None:
            products -= (weighted @ members.T) @ means
        among[:, a, b] = products.toarray().reshape(count, levels, levels)
    across = by_cluster @ sums[:, :, copies:].reshape(cells, -1)
    return among, across.reshape(count, levels, copies, -1).swapaxes(1, 2)


def _indicators(rows: Indices, columns: Indices, shape: tuple[int, int]) -> Any:
    return sparse_array(np.ones(len(rows)), (rows, columns), shape)


def _whitening(grams: Floats, sizes: Floats) -> Floats:
    """For each cluster, the weights on its dummies that give orthonormal columns.

    The first dummies are shared by the clusters, and have these `sizes`. Any others are their own.
    """
    count, shared = len(grams), len(sizes)
    own_sizes = grams.diagonal(0, 1, 2)[:, shared:]
    inverses = 1 / np.where(own_sizes > 0, own_sizes, np.inf)
    means = grams[:, :shared, shared:] * inverses[:, None]
    within = (grams[:, :shared, :shared] - means @ grams[:, shared:, :shared]).sum(axis=0)
    scale = 1 / np.sqrt(sizes)
    values, vectors = np.linalg.eigh(within * scale * scale[:, None])
    kept = values > REDUNDANT
    common = (vectors[:, kept] / np.sqrt(values[kept]) * scale[:, None]).T
    own = np.sqrt(inverses)[:, None] * np.eye(grams.shape[1] - shared)
    top = np.broadcast_to(common, (count, *common.shape)), -common @ means
    return np.block([[*top], [np.zeros((count, own.shape[1], shared)), own]])


def _joined(products: ClusterProducts, among: Floats, across: Floats) -> ClusterProducts:
    """Add the dummies' products. In [X WX], each half is followed by its own dummies."""
    count, copies, dummies, _ = across.shape
    width, added = products.scores.shape[1], copies * dummies
    among = among.swapaxes(2, 3).reshape(count, added, added)
    across = across.reshape(count, added, width + 1)
    side = across[:, :, :-1]
    grams = np.block([[products.grams, side.mT], [side, among]])
    scores = np.hstack((products.scores, across[:, :, -1]))
    places = np.arange(width).reshape(copies, -1), width + np.arange(added).reshape(copies, dummies)
    order = np.hstack(places).ravel()
    return products._replace(grams=grams[:, order[:, None], order], scores=scores[:, order])
