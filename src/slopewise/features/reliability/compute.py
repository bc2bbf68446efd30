"""Cronbach's α and the item statistics, from the covariances of the complete rows."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from slopewise.design.block import Block
from slopewise.design.rows import Rows
from slopewise.inference.missing_codes import CodeCounts, code_counts_in, codes_among
from slopewise.moments.whole import Moments
from slopewise.numerics.lanes import Floats

ROUNDING = 1e-12  # a total whose variance is a smaller share of its items' does not vary
WIDEST_RATING = 6  # the range of a seven-point scale, which has no room for a far code


class ItemAnalysis(NamedTuple):
    names: tuple[str, ...]
    nobs: int
    means: Floats
    covariances: Floats

    @property
    def sds(self) -> Floats:
        return np.sqrt(self.covariances.diagonal())

    @property
    def alpha(self) -> float:
        return alpha_of(self.covariances)

    @property
    def standardised_alpha(self) -> float:
        """The α of the items' correlations, in place of their covariances."""
        sds = np.where(self.sds > 0, self.sds, np.nan)
        return alpha_of(self.covariances / np.outer(sds, sds))

    @property
    def alphas_if_dropped(self) -> Floats:
        return np.array([alpha_of(self._without(j)) for j in range(len(self.names))])

    @property
    def item_total_correlations(self) -> Floats:
        """Each item's correlation with the total of the others."""
        rest = np.array([_variance_of_total(self._without(j)) for j in range(len(self.names))])
        with_rest = self.covariances.sum(axis=1) - self.covariances.diagonal()
        return with_rest / (np.where(self.sds > 0, self.sds, np.nan) * np.sqrt(rest))

    def _without(self, j: int) -> Floats:
        return np.delete(np.delete(self.covariances, j, 0), j, 1)


def alpha_of(covariances: Floats) -> float:
    """α = k/(k − 1)·(1 − Σσᵢ²/σ²), where σ² is the variance of the total of the k items."""
    k = len(covariances)
    if k < 2:
        return np.nan
    return float(k / (k - 1) * (1 - covariances.trace() / _variance_of_total(covariances)))


def item_analysis(names: tuple[str, ...], moments: Moments) -> ItemAnalysis:
    """The moments are those of the constant and then the items."""
    covariances = moments.gram.centred_products() / (moments.nobs - 1)
    varies = moments.lowest[1:] < moments.highest[1:]
    n, means = moments.nobs, moments.gram.means[1:]
    return ItemAnalysis(names, n, means, covariances * np.outer(varies, varies))


def code_counts(names: tuple[str, ...], moments: Moments, rows: Rows) -> CodeCounts:
    """The rows are read again only if some item's range is wide enough to hold a code."""
    ends = zip(names, moments.lowest[1:], moments.highest[1:])
    wide = {
        name: codes_among((low, high)) for name, low, high in ends if high - low > WIDEST_RATING
    }
    if not wide:
        return CodeCounts({})
    return rows.reduce(partial(_code_counts, wide), CodeCounts.merged)


def _code_counts(possible: Mapping[str, frozenset[float]], block: Block) -> CodeCounts:
    return code_counts_in(block.source.chunk.columns, possible)


def _variance_of_total(covariances: Floats) -> float:
    variance = float(covariances.sum())
    return variance if variance > ROUNDING * covariances.trace() else np.nan
