"""CR2, of Bell and McCaffrey (2002): each cluster's residuals are scaled to undo their shrinkage.

The variance is then unbiased if the errors are independent and of equal variance. That is the
working model under weights too, as it is in R's clubSandwich.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from slopewise.covariance.hat import HatBlocks, LeverageAdjusted, hat_blocks
from slopewise.covariance.kind import Meat, Notation
from slopewise.covariance.model import ScoredModel
from slopewise.covariance.satterthwaite import Satterthwaite
from slopewise.errors import Note
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats


@dataclass(frozen=True)
class CR2(LeverageAdjusted):
    names = ("CR2",)
    reference = Satterthwaite
    has_own_df = True
    about_df = ("test.satterthwaite_df",)

    def meat(self, model: ScoredModel) -> Meat:
        products, counts = self.products(model, apart=True)
        blocks, width = hat_blocks(products, len(counts)), products.scores.shape[1]
        first = width // 2 if products.apart else 0  # a score is of the weighted columns
        scores = blocks.adjusted_scores(-0.5)[:, first : first + model.width]
        columns = np.roll(np.arange(width), -first)
        roots, signs = blocks.roots[:, :, columns], blocks.signs[:, columns[:, None], columns]
        if products.own:
            roots, signs = _on_shared_columns(roots, signs, products.own, model.width)
        references = list(_references(blocks._replace(roots=roots, signs=signs), counts))
        return self.meat_of(model, products.totals(scores).squared(), blocks, counts, references)

    def footnotes(self, df: int) -> Iterator[Note]:
        yield Note("covariance.errors_CR2", self.details)

    def formulas(self, notation: Notation) -> Iterator[Note | tuple[str, ...]]:
        yield from self.scores_under(notation, "robust.CR2", "")
        if notation.weight:
            yield Note("robust.CR2_weighted")
            block = r"(\mathbf{I} - \mathbf{H})_g \, (\mathbf{I} - \mathbf{H})_g^\top"
            yield (rf"\mathbf{{A}}_g = \left({block}\right)^{{-1/2}}",)
        else:
            yield (r"\mathbf{A}_g = (\mathbf{I} - \mathbf{H}_{gg})^{-1/2}",)

    def why_no_f(self, tested: int) -> Note:
        if min(self.counts) <= tested:
            return super().why_no_f(tested)
        return Note("covariance.no_htz", {"tested": tested})

    def why_untestable(self, restrictions: int) -> Note:
        if min(self.counts) <= restrictions or restrictions == 1:
            return super().why_untestable(restrictions)
        return Note("covariance.untestable_htz", {"restrictions": restrictions})


def _on_shared_columns(roots: Floats, signs: Floats, own: int, width: int) -> tuple[Floats, Floats]:
    """Restate [WX X] without the clusters' own columns, so that one K serves every pair of them.

    An own column meets another cluster only through its entries of K with the shared columns of X.
    Those move into WX, and so a copy of the `width` columns of the scores goes first.
    """
    half = roots.shape[2] // 2
    weighted, plain, own_plain = slice(half - own), slice(half, -own), slice(-own, None)
    moved = roots[:, :, own_plain] @ signs[:, own_plain, plain]
    moved = moved @ np.linalg.inv(signs[0, weighted, plain])
    parts = roots[:, :, :width], roots[:, :, weighted] + moved, roots[:, :, plain]
    shared = np.r_[: half - own, half : 2 * half - own]
    return np.dstack(parts), np.pad(signs[0, shared[:, None], shared], (width, 0))[None]


def _references(blocks: HatBlocks, counts: Indices) -> Iterator[tuple[Indices, Satterthwaite]]:
    """Each fit's `Satterthwaite`. Fits with the same number of clusters are stacked together."""
    order, starts = np.argsort(blocks.fits, kind="stable"), np.cumsum(counts) - counts
    factors = blocks.factors(-0.5)
    for count in np.unique(counts[counts > 1]):
        fits = np.flatnonzero(counts == count)
        clusters = order[starts[fits, None] + np.arange(count)]
        yield fits, Satterthwaite(blocks.roots[clusters], factors[clusters], blocks.signs[fits])
