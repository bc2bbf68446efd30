"""A row's leverage is ∂ŷ/∂y = xᵀ(X̂ᵀX̂)⁻¹x̂, with the observed row x on one side.

The kernels find x̂ᵀ(X̂ᵀX̂)⁻¹x̂ from the scores' own columns, and this adds the rest.
"""

from typing import NamedTuple

import numpy as np

from slopewise.design.block import Block, block_of
from slopewise.design.evaluate import Evaluator
from slopewise.design.levels import Layout
from slopewise.design.rows import BlockMaker, Rows
from slopewise.errors import ModelError
from slopewise.inference.estimate import Estimate
from slopewise.inference.passes import combinations_of
from slopewise.numerics.combine import Combinations, combine


class WithObservedLeverage(NamedTuple):
    inner: BlockMaker | None
    observed: Combinations  # each is the residual, and then the whitened columns
    projected: Combinations

    @property
    def bytes_per_row(self) -> int:
        return 24 * self.observed.weights.shape[1] + (self.inner.bytes_per_row if self.inner else 0)

    def block(self, source: Evaluator, layout: Layout | None) -> Block:
        block = (self.inner.block if self.inner else block_of)(source, layout)
        x, fitted = (combine(block.matrix, each)[1:] for each in (self.observed, self.projected))
        added = np.einsum("ij,ij->j", x - fitted, fitted)
        added += 0.0 if block.absorbed_leverage is None else block.absorbed_leverage
        copies = 1.0 if block.frequencies is None else block.frequencies
        if (beyond := added + np.square(fitted).sum(axis=0) > copies * (1 + 1e-9)).any():
            place = source.partition.locate(int(beyond.argmax()))
            raise ModelError("instruments.leverage_above_one", place=place)
        return block._replace(absorbed_leverage=added)


def with_observed_leverage(estimate: Estimate, rows: Rows) -> Rows:
    observed = combinations_of(estimate, estimate.regressors)
    projected = combinations_of(estimate, estimate.score_columns)
    return rows._replace(maker=WithObservedLeverage(rows.maker, observed, projected))
