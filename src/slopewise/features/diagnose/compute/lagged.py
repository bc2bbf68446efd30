"""The sums over neighbouring rows that the tests of autocorrelation need.

Below, z is a row's whitened columns and u its residual. With a timeline, rows are neighbours only
if they are of one unit and one period apart. Without one, each fitted row follows the one before.
"""

from typing import NamedTuple

import numpy as np

from slopewise.features.diagnose.compute.scaled_rows import ScaledRows
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.numerics.monomials import cross_products
from slopewise.sources.timed import places_in
from slopewise.sources.timeline import earlier_among


class Segment(NamedTuple):
    """Some consecutive rows."""

    values: Floats  # z, and then u, as (columns, rows)
    places: Indices | None

    def part(self, rows: slice) -> "Segment":
        return Segment(
            self.values[:, rows].copy(), None if self.places is None else self.places[rows]
        )

    def then(self, later: "Segment") -> "Segment":
        values = np.hstack((self.values, later.values))
        if self.places is None or later.places is None:
            return Segment(values, None)
        return Segment(values, np.append(self.places, later.places))


class Products(NamedTuple):
    """D takes the difference of each pair of neighbours, A = DᵀD, and U holds u's lags, or 0."""

    pairs: float  # trace(A)/2
    chains: float  # how many rows have a neighbour on both sides
    zaz: Floats
    zaaz: float  # its trace
    with_lags: Floats  # [Z u U]ᵀU


class LaggedSums(NamedTuple):
    products: Products
    head: Segment  # as many rows as a product can reach
    tail: Segment

    def merged(self, later: "LaggedSums") -> "LaggedSums":
        """Add both sums, and the products that reach across the boundary between them."""
        order, sides = self.products.with_lags.shape[1], (self.tail, later.head)
        both, left, right = (
            _products(segment, order) for segment in (Segment.then(*sides), *sides)
        )
        parts = zip(self.products, later.products, both, left, right)
        products = Products(*[a + b + (c - d - e) for a, b, c, d, e in parts])  # type: ignore[operator,arg-type]
        return _with_ends(products, self.head.then(later.head), self.tail.then(later.tail))


def lagged_sums_of(scaled: ScaledRows, order: int) -> LaggedSums:
    values = scaled.for_one_copy(np.vstack((scaled.whitened, scaled.residuals)))
    places = places_in(scaled.scored.block.source.partition)
    if scaled.counts is not None:
        return _with_copies(values, scaled.counts, order)
    segment = Segment(values, None if places is None else places[scaled.kept])
    return _with_ends(_products(segment, order), segment, segment)


def _with_copies(values: Floats, counts: Floats, order: int) -> LaggedSums:
    """The sums when rows repeat. Past the first few, a copy's lags are all equal to itself."""
    written = np.minimum(counts, max(order, 2))
    segment, further = (
        Segment(np.repeat(values, written.astype(int), axis=1), None),
        counts - written,
    )
    pairs, chains, zaz, zaaz, with_lags = _products(segment, order)
    with_own = np.einsum("ij,j->i", values, further * values[-1])
    with_lags += np.append(with_own, [with_own[-1]] * order)[:, None]
    products = Products(pairs + further.sum(), chains + further.sum(), zaz, zaaz, with_lags)
    return _with_ends(products, segment, segment)


def _with_ends(products: Products, head: Segment, tail: Segment) -> LaggedSums:
    reach = max(products.with_lags.shape[1], 2)
    return LaggedSums(products, head.part(slice(reach)), tail.part(slice(-reach, None)))


def _products(segment: Segment, order: int) -> Products:
    z, u = segment.values[:-1], segment.values[-1]
    places = np.arange(len(u)) if segment.places is None else segment.places
    adjacent, steps = np.diff(places) == 1, np.diff(z)
    if not adjacent.all():
        steps *= adjacent
    zaz = np.zeros((len(z), len(z)))
    if steps.size:
        zaz = cross_products(list(steps), [(j,) for j in range(len(z))])
    zaaz = 2 * (zaz.trace() - np.einsum("ij,ij->", steps[:, 1:], steps[:, :-1]))
    lags = lags_of(u, places, order)
    with_lags = np.vstack([np.einsum("ij,kj->ik", each, lags) for each in (segment.values, lags)])
    pairs, chains = int(adjacent.sum()), int((adjacent[1:] & adjacent[:-1]).sum())
    return Products(pairs, chains, zaz, float(zaaz), with_lags)


def lags_of(u: Floats, places: Indices, order: int) -> Floats:
    """A row for each lag. It is 0 where a residual has none so many periods before."""
    padded = np.append(u, 0.0)
    return np.array([padded.take(earlier_among(places, lag)) for lag in range(1, order + 1)])
