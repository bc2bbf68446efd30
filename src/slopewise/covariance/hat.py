"""What CR2 and CR3 share: powers of each cluster's block of the residuals' covariance.

If the errors are independent with variance 1, the residuals of a cluster have the covariance
B = I + UKUᵀ, for its columns U. With no weights K is −I, and B is the familiar I − H. B differs
from the identity only within the span of U, so its eigenvalues come from a matrix of U's width.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from slopewise.covariance.cluster import Cluster
from slopewise.covariance.cluster_effects import products_with_effects
from slopewise.covariance.cluster_products import ClusterProducts, roots_of
from slopewise.covariance.kind import Meat, Notation
from slopewise.covariance.model import ScoredModel
from slopewise.errors import Note
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats

LEAST_EIGENVALUE = 1e-11  # relative to the largest; a smaller one is rounding, and counts as zero


class HatBlocks(NamedTuple):
    """Arrays have the clusters on their first axis."""

    fits: Indices
    roots: Floats  # U's coordinates along B's eigenvectors
    eigenvalues: Floats  # exactly 0 where the fit leaves no residual, as with a cluster's own dummy
    signs: Floats  # K, for each fit, or for each cluster if they have columns of their own
    scores: Floats  # Uᵀe
    pulled: Floats  # roots·K·Uᵀe: the residuals' coordinates, each times its eigenvalue less 1

    def factors(self, power: float) -> Floats:
        """The eigenvalues of B to a negative power. Zero stays zero, as in a pseudo-inverse."""
        return np.where(self.eigenvalues > 0, self.eigenvalues, np.inf) ** power

    def adjusted_scores(self, power: float) -> Floats:
        """UᵀB^power·e."""
        excess = self.eigenvalues - 1
        with np.errstate(divide="ignore", invalid="ignore"):
            # (λ^power − 1)/(λ − 1), in a form that keeps its digits as λ nears 1.
            slopes = np.expm1(power * np.log1p(excess)) / excess
        slopes = np.select([excess == 0, excess == -1], [power, 1.0], slopes)
        return self.scores + np.einsum("gr,grj->gj", slopes * self.pulled, self.roots)


def hat_blocks(products: ClusterProducts, fit_count: int) -> HatBlocks:
    roots, signs, fits = roots_of(products.grams), _signs(products, fit_count), products.fit_numbers
    signed = roots @ (signs if fit_count == 1 else signs[fits])
    excess, vectors = np.linalg.eigh(signed @ roots.mT)
    eigenvalues, turn = 1 + excess, vectors.mT
    largest = eigenvalues.max(axis=1, initial=1.0, keepdims=True)
    eigenvalues[eigenvalues < LEAST_EIGENVALUE * largest] = 0.0
    pulled = (turn @ (signed @ products.scores[:, :, None]))[:, :, 0]
    return HatBlocks(fits, turn @ roots, eigenvalues, signs, products.scores, pulled)


def _signs(products: ClusterProducts, fit_count: int) -> Floats:
    """K. Under weights, (I − H)(I − H)ᵀ = I − X(WX)ᵀ − (WX)Xᵀ + X·(WX)ᵀ(WX)·Xᵀ."""
    width = products.grams.shape[1]
    totals = np.zeros((fit_count, width, width))
    np.add.at(totals, products.fit_numbers, products.grams)
    half = width // 2 if products.apart else 0
    is_own = np.tile(np.arange(width - half) >= width - half - products.own, 1 + products.apart)
    if products.own:
        totals = np.where(is_own | is_own[:, None], products.grams, totals)
    # The columns are orthonormal only as far as the fit is accurate. One step of Newton's method
    # inverts what they really add up to, so that an eigenvalue of zero is not mistaken.
    inverse = 2 * np.eye(width - half) - totals[:, : width - half, half:]
    if not products.apart:
        return -inverse
    inverse *= is_own[:half] == is_own[:half, None]
    spread = inverse @ totals[:, half:, half:] @ inverse
    return np.block([[spread, -inverse], [-inverse, np.zeros_like(inverse)]])


@dataclass(frozen=True)
class LeverageAdjusted(Cluster):
    """Clustered errors whose residuals are corrected for each cluster's leverage."""

    most_ways = 1
    needs_whitened_rows = True

    def products(self, model: ScoredModel, apart: bool) -> tuple[ClusterProducts, Indices]:
        """The clusters' cross-products, and how many clusters each fit has."""
        products = products_with_effects(model, self.columns, apart)
        counts = np.bincount(products.fit_numbers, minlength=len(model.nobs))
        self.check_counts(model, counts[None])
        return products, counts

    def meat_of(
        self, model: ScoredModel, sums: Floats, blocks: HatBlocks, counts: Indices, references: Any
    ) -> Meat:
        least, clusters = np.ones(len(counts)), np.maximum(counts, 1)
        divisors = np.where(blocks.eigenvalues > 0, blocks.eigenvalues, 1.0)
        np.minimum.at(least, blocks.fits, divisors.min(axis=1, initial=1.0))
        settled = replace(self, counts=(int(counts[0]),))
        joined = model.nobs / clusters
        return Meat(sums, clusters - 1, settled, least, joined, references=references)

    @property
    def label(self) -> Note:
        return Note("covariance.name", {"kind": self.kind})

    def cautions(self, df: int) -> Iterator[Note]:
        yield from ()

    def scores_under(
        self, notation: Notation, key: str, factor: str
    ) -> Iterator[Note | tuple[str, ...]]:
        """The formula of the meat, up to the adjustment A."""
        yield Note(key, {"names": list(self.columns), "clusters": list(self.counts)})
        if notation.frequency:
            yield Note("robust.repeated")
        x, weights = r"\mathbf{X}_g", r"\mathbf{W}_g " * bool(notation.weight)
        yield (
            rf"\mathbf{{H}}_{{gg}} &= {x} {notation.inverse} {x}^\top {weights}",
            rf"\mathbf{{s}}_g &= {x}^\top {weights}\mathbf{{A}}_g \mathbf{{e}}_g",
            rf"\mathbf{{M}} &= {factor} \sum_g \mathbf{{s}}_g \, \mathbf{{s}}_g^\top",
        )
