"""Each cluster's own cross-products of the whitened columns and the residual.

CR2, CR3 and the wild bootstrap need nothing else, so none of them forms a matrix with a row for
each of a cluster's observations, and a cluster's rows may be spread over any number of blocks.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from slopewise.covariance.labelled import totals_by_label
from slopewise.covariance.model import ScoredModel, Scores, WhitenedRows
from slopewise.covariance.totals import Totals, square_segments
from slopewise.errors import LimitError
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.numerics.sorting import sort_by_code
from slopewise.sources.keys import Codes, taken
from slopewise.sources.table import Column

MOST_PRODUCTS = 1 << 25  # over all the clusters
ROUNDING = 2.0**-46  # the error of a cross-product, relative to its columns' lengths


class ClusterProducts(NamedTuple):
    """For the columns U of cluster g and its residuals e, `grams[g]` is UᵀU and `scores[g]` Uᵀe.

    U is the whitened columns, with the root weights in them, and then those of any absorbed
    effects. Where the weights are kept `apart`, U is [X WX] and e has no weight in it.
    """

    grams: Floats
    scores: Floats
    squares: Floats  # eᵀe
    labels: tuple[Column, ...]
    fits: Column | None  # in a batch, each cluster's fit
    apart: bool
    own: int = 0  # how many of X's last columns are dummies for each cluster's own levels

    @property
    def fit_numbers(self) -> Indices:
        return np.zeros(len(self.grams), np.int64) if self.fits is None else self.fits.values

    def totals(self, values: Floats) -> Totals:
        """A row of values for each cluster."""
        return Totals(np.ascontiguousarray(values), fits=self.fits)


def cluster_products(
    model: ScoredModel, names: tuple[str, ...], apart: bool = False
) -> ClusterProducts:
    """One pass over the rows. With two names, a cluster is a combination of their labels."""
    apart = apart and model.has_weights
    room = 24 * (model.width + 1) * (1 + apart)
    totals, labels = totals_by_label(model, names, partial(_of_block, apart), room)
    width = math.isqrt(2 * totals.dense.shape[1])
    check_size(totals.size, width - 1)
    products, (i, j) = np.empty((totals.size, width, width)), np.tril_indices(width)
    products[:, i, j] = products[:, j, i] = totals.dense
    parts = products[:, :-1, :-1], products[:, :-1, -1], products[:, -1, -1]
    return ClusterProducts(*parts, labels, totals.fits, apart)


def check_size(clusters: int, columns: int) -> None:
    if clusters * columns**2 > MOST_PRODUCTS:
        values = {"clusters": clusters, "columns": columns, "most": MOST_PRODUCTS}
        raise LimitError("covariance.many_products", **values)


def columns_of(rows: WhitenedRows, apart: bool) -> Floats:
    """U and then e, as (columns, rows)."""
    if not apart or rows.weights is None:
        return np.vstack((rows.columns, rows.residuals))
    root = np.sqrt(np.where(rows.weights > 0, rows.weights, 1.0))
    return np.vstack((rows.columns / root, rows.columns * root, rows.residuals / root))


def _of_block(apart: bool, scores: Scores, codes: Codes, count: int) -> tuple[Totals, Any]:
    """The lower triangle of each cluster's products, as one row."""
    rows = scores.whitened()
    order, edges = sort_by_code(np.where(np.isnan(rows.residuals), -1, codes), count)
    columns, present = columns_of(rows, apart).take(order, axis=1), np.flatnonzero(np.diff(edges))
    starts, stops = edges[present], edges[present + 1]
    check_size(len(present), len(columns) - 1)
    i, j = np.tril_indices(len(columns))
    # A matrix product for each cluster is the quicker way, unless the clusters are tiny.
    if len(order) * len(i) > 2000 * len(present):
        parts = (columns[:, start:stop] for start, stop in zip(starts, stops))
        products = np.array([(part @ part.T)[i, j] for part in parts])
    else:
        products = square_segments(columns, stops - starts)[:, i, j]
    fits = scores.fits and taken(scores.fits, order[starts])
    return Totals(products, fits=fits), present


def roots_of(grams: Floats) -> Floats:
    """For each matrix, R with RᵀR equal to it, and only as many rows as the greatest rank.

    This is Cholesky's method with pivoting. A cluster's rank is often far below its width.
    """
    count, width, _ = grams.shape
    each, diagonal = np.arange(count), grams.diagonal(0, 1, 2)
    left, sizes = diagonal.copy(), np.where(diagonal > 0, diagonal, 1.0)
    roots = np.zeros((width, count, width))
    for step in range(width):
        pivots = np.where(left > ROUNDING * sizes, left, 0.0).argmax(axis=1)
        squares = left[each, pivots]
        is_live = squares > ROUNDING * sizes[each, pivots]
        if step and not is_live.any():
            return roots[:step].swapaxes(0, 1).copy()
        done = roots[:step]
        row = grams[each, pivots] - np.einsum("rg,rgj->gj", done[:, each, pivots], done)
        roots[step] = row / np.sqrt(np.where(is_live, squares, np.inf))[:, None]
        left -= roots[step] ** 2
        left[each, pivots] = 0.0
    return roots.swapaxes(0, 1).copy()
