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
from slopewise.covariance.model import Model, Scores
from slopewise.covariance.totals import Totals, regrouped, sparse_array
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.sources.keys import Codes

REDUNDANT = 1e-10  # an eigenvalue of the scaled dummies' products that is this small is zero
EVEN = 1e-13  # and so is a squared coefficient of variation


def products_with_effects(
    model: Model, names: tuple[str, ...], apart: bool = False
) -> ClusterProducts:
    """As `cluster_products`. A model with absorbed effects takes a second pass."""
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

    # An effect that is nested in the clusters changes nothing but the other effects' dummies.
    # Weights that are kept apart must also be constant in its levels, for its part of the hat
    # matrix to be symmetric.
    sums = totals.dense.reshape(totals.size, 1 + products.apart, -1)
    nested = [each for each in effects if _is_nested(each, clusters) and _is_even(each, sums)]
    if len(nested) == len(effects):
        return products
    shared = [each for each in effects if not nested or each is not nested[0]]
    own = _combined([ranks_of(way) for way in products.labels])
    among, across = _dummy_products(sums, clusters, shared, nested[0] if nested else None)
    return _joined(products, among[own], across[own])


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


def _is_even(effect: Indices, sums: Floats) -> bool:
    """Whether n·Σw² = (Σw)² in every level, so that the weights do not vary within any."""
    last = sums.shape[1] - 1
    pairs = (0, 0), (0, last), (last, last)
    count, total, squares = (np.bincount(effect, sums[:, a, b]) for a, b in pairs)
    return bool((count / total * squares / total < 1 + EVEN).all())


def _dummy_products(
    sums: Floats, clusters: Indices, effects: list[Indices], nested: Indices | None
) -> tuple[Floats, Floats]:
    """By cluster, the whitened dummies' products among themselves and with the other columns.

    Under weights that are kept apart there are two *copies* of each dummy, as of any column.
    """
    cells, copies, width = sums.shape
    starts = np.cumsum([0, *[effect.max() + 1 for effect in effects]])
    count, levels = int(clusters.max()) + 1, int(starts[-1])
    check_size(count, copies * (levels - 1) + width - 1)
    rows = np.tile(np.arange(cells), len(effects))
    places = np.concatenate([start + effect for start, effect in zip(starts, effects)])
    dummies = sparse_array(np.ones(len(rows)), (rows, places), (cells, levels))
    by_cluster = sparse_array(
        np.ones(len(rows)), (clusters[rows] * levels + places, rows), (count * levels, cells)
    )
    weights, means = sums[:, 0, copies - 1], None
    if nested is not None:  # each dummy has its mean taken off it, within each nested level
        members = sparse_array(
            np.ones(cells), (nested, np.arange(cells)), (nested.max() + 1, cells)
        )
        means = members @ (dummies * (weights / np.bincount(nested, weights)[nested])[:, None])
    among = np.empty((count, copies, copies, levels, levels))
    for a, b in np.ndindex(copies, copies):
        weighted = by_cluster * sums[:, a, b]
        products = weighted @ dummies
        if means is not None:
            products -= (weighted @ members.T) @ means
        among[:, a, b] = products.toarray().reshape(count, levels, levels)

    scale = 1 / np.sqrt(dummies.T @ weights)
    values, vectors = np.linalg.eigh(among[:, 0, -1].sum(axis=0) * scale * scale[:, None])
    kept = values > REDUNDANT
    whitening = (vectors[:, kept] / np.sqrt(values[kept]) * scale[:, None]).T
    across = (by_cluster @ sums[:, :, copies:].reshape(cells, -1)).reshape(
        count, levels, copies, -1
    )
    return whitening @ among @ whitening.T, whitening @ across.swapaxes(1, 2)


def _joined(products: ClusterProducts, among: Floats, across: Floats) -> ClusterProducts:
    """Each copy of the dummies follows the same copy of the other columns."""
    count, copies, dummies, _ = across.shape
    width, added = products.scores.shape[1], copies * dummies
    among = among.swapaxes(2, 3).reshape(count, added, added)
    across = across.reshape(count, added, width + 1)
    side = across[:, :, :-1]
    grams = np.block([[products.grams, side.swapaxes(1, 2)], [side, among]])
    scores = np.hstack((products.scores, across[:, :, -1]))
    places = np.arange(width).reshape(copies, -1), width + np.arange(added).reshape(copies, dummies)
    order = np.hstack(places).ravel()
    return products._replace(grams=grams[:, order[:, None], order], scores=scores[:, order])
