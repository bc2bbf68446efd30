"""CR3, the cluster jackknife: (G − 1)/G·Σ ddᵀ, where d is the change from leaving a cluster out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from slopewise.covariance.hat import HatBlocks, LeverageAdjusted, hat_blocks
from slopewise.covariance.kind import Meat, Notation
from slopewise.covariance.model import ScoredModel
from slopewise.errors import Note
from slopewise.numerics.lanes import Floats

LEAST_SHARE = 1e-13  # a smaller share of a direction's squared length is only rounding


class Irreplaceable(NamedTuple):
    """The `Reference` of a fit in which some cluster alone determines some direction.

    Whatever depends on such a direction cannot be estimated without that cluster, and so has no
    jackknife variance. A cluster's own dummy is the usual case, and leaves the slopes as they are.
    """

    lost: Floats  # Σ uuᵀ over those directions u
    df: Floats

    def each(self, directions: Floats) -> Floats:
        with np.errstate(all="ignore"):
            units = directions / np.hypot.reduce(directions, axis=-2, keepdims=True)
        shares = (units * (self.lost @ units)).sum(axis=-2)
        return np.where(shares > LEAST_SHARE, np.nan, self.df[..., None])

    def joint(self, directions: Floats) -> tuple[Any, Any]:
        share = (directions * (self.lost @ directions)).sum(axis=(-2, -1))
        defined = np.where(share > LEAST_SHARE * directions.shape[-1], np.nan, 1.0)
        return defined, defined * self.df


@dataclass(frozen=True)
class CR3(LeverageAdjusted):
    names = ("CR3",)
    reference = Irreplaceable

    def meat(self, model: ScoredModel) -> Meat:
        products, counts = self.products(model, apart=False)
        blocks, df = hat_blocks(products, len(counts)), np.maximum(counts - 1, 0)
        moves = blocks.adjusted_scores(-1.0)[:, : model.width]
        sums = (df / (df + 1))[:, None, None] * products.totals(moves).squared()
        lost = _lost_directions(blocks, len(counts), model.width)
        fits = np.flatnonzero(lost.trace(0, 1, 2) > LEAST_SHARE)
        references = [(fits, Irreplaceable(lost[fits], df[fits].astype(float)))] * bool(len(fits))
        return self.meat_of(model, sums, blocks, counts, references)

    def footnotes(self, df: int) -> Iterator[Note]:
        yield Note("covariance.errors_CR3", {**self.details, "df": df})

    def formulas(self, notation: Notation) -> Iterator[Note | tuple[str, ...]]:
        yield from self.scores_under(notation, "robust.CR3", r"\frac{G - 1}{G}")
        yield (r"\mathbf{A}_g = (\mathbf{I} - \mathbf{H}_{gg})^{-1}",)

    def why_no_variance(self, names: list[str]) -> Note:
        return Note("covariance.no_jackknife", {"names": names})


def _lost_directions(blocks: HatBlocks, fit_count: int, width: int) -> Floats:
    """Σ uuᵀ for each fit. A cluster alone determines u where its block has an eigenvalue of 0."""
    clusters, rows = np.nonzero(blocks.eigenvalues == 0)
    alone, lost = blocks.roots[clusters, rows, :width], np.zeros((fit_count, width, width))
    np.add.at(lost, blocks.fits[clusters], alone[:, :, None] * alone[:, None])
    return lost
