"""The degrees of freedom of each test under CR2, after Pustejovsky and Tipton (2018).

If the errors are independent and normal, the CR2 covariance of q combinations of the coefficients
is a sum of quadratic forms in them. It is given the degrees of freedom of the Wishart matrix that
has the same mean and total variance. For q = 1 that is Satterthwaite's rule.

Below, P[g, h] is the q × q covariance between the adjusted scores of clusters g and h.
"""

from typing import Any, NamedTuple

import numpy as np

from slopewise.numerics.lanes import Floats

RUN = 16  # the fewest clusters whose pairs are formed directly, in one step
ROOM = 1 << 18  # numbers that are worked on at a time
MOST_ROOM = 1 << 26
LEAST_SHARE = 1e-12  # a mean variance below this share of the largest is only rounding


class Satterthwaite(NamedTuple):
    """The `Reference` of CR2, from a fit's `HatBlocks`. The columns of the scores come first."""

    roots: Floats  # (clusters, eigenvectors, columns)
    factors: Floats  # (clusters, eigenvectors)
    signs: Floats  # (columns, columns)

    def each(self, directions: Floats) -> Floats:
        roots, factors, signs = self
        alone = Satterthwaite(
            roots[..., None, :, :, :], factors[..., None, :, :], signs[..., None, :, :]
        )
        with np.errstate(all="ignore"):
            units = directions / np.abs(directions).max(axis=-2, keepdims=True, initial=0.0)
        units = np.nan_to_num(units).swapaxes(-1, -2)[..., None]
        *stack, clusters, _, width = roots.shape
        step = max(ROOM // (int(np.prod(stack)) * max(clusters, width) * width or 1), 1)
        starts = range(0, max(units.shape[-3], 1), step)
        parts = [alone._wishart(units[..., at : at + step, :, :])[0] for at in starts]
        return np.concatenate(parts, axis=-1)

    def joint(self, directions: Floats) -> tuple[Any, Any]:
        """The approximation to Hotelling's T² that clubSandwich calls HTZ."""
        clusters, _, width = self.roots.shape[-3:]
        if (min(clusters, width) * directions.shape[-1]) ** 2 > MOST_ROOM:
            return (np.full(self.roots.shape[:-3], np.nan),) * 2
        wishart, q = self._wishart(directions)
        df = np.where(wishart > q - 1, wishart - q + 1, np.nan)
        return df / wishart, df

    def _wishart(self, directions: Floats) -> tuple[Floats, Any]:
        """The Wishart's degrees of freedom, and q."""
        roots, factors, signs = self
        *stack, clusters, rank, _ = roots.shape
        tested = roots[..., : directions.shape[-2]] * (factors > 0)[..., None]
        along = tested.reshape(*stack, clusters * rank, -1) @ directions
        standardising, q = _inverse_root(along.mT @ along)
        along = along @ standardising  # so that Σ P[g, g] = I
        along = along.reshape(*along.shape[:-2], clusters, rank, along.shape[-1]).mT
        within = _variance(along @ along.mT).sum(axis=-1)
        across = _across((along * factors[..., None, :]) @ roots, signs)
        total = within + across
        return q * (q + 1) / np.where(total > 0, total, np.nan), q


def _across(loads: Floats, signs: Floats) -> Floats:
    """The variance from all pairs g ≠ h, where P[g, h] = loads[g]·K·loads[h]ᵀ.

    A run of clusters is paired with all the earlier ones through their sums of squares, so the
    work grows only as the number of clusters does. No pair of a cluster with itself is added and
    then taken off, since a cluster of high leverage would swamp the others.
    """
    *stack, clusters, q, width = loads.shape
    run, total, earlier = max(RUN, width), np.zeros(stack), None
    for at in range(0, clusters, run):
        own = loads[..., at : at + run, :, :]
        size = own.shape[-3]
        flat = own.reshape(*stack, size * q, width)
        signed = flat @ signs
        pairs = (flat @ signed.mT).reshape(*stack, size, q, size, q).swapaxes(-3, -2)
        total += (_variance(pairs) * (1 - np.eye(size))).sum(axis=(-2, -1))
        if earlier is not None:
            both = earlier + earlier.swapaxes(-4, -2)
            total += 2 * (_squares(own) * both).sum(axis=(-4, -3, -2, -1))
        if at + run < clusters:
            squares = _squares(signed.reshape(own.shape))
            earlier = squares if earlier is None else earlier + squares
    return total


def _variance(blocks: Floats) -> Floats:
    """What one P[g, h] adds to the total variance: tr(P)² + tr(P²)."""
    return np.einsum("...ss->...", blocks) ** 2 + np.einsum("...st,...ts->...", blocks, blocks)


def _squares(loads: Floats) -> Floats:
    """Σ over the clusters of each load's outer product with itself."""
    *stack, clusters, q, width = loads.shape
    flat = loads.reshape(*stack, clusters, q * width)
    return (flat.mT @ flat).reshape(*stack, q, width, q, width)


def _inverse_root(matrix: Floats) -> tuple[Floats, Any]:
    """M with Mᵀ·matrix·M = I where the matrix is not zero, and its rank."""
    values, vectors = np.linalg.eigh(matrix)
    kept = values > LEAST_SHARE * values[..., -1:]
    return vectors / np.sqrt(np.where(kept, values, np.inf))[..., None, :], kept.sum(axis=-1)
