"""Solve a model, or any submodel, from the cross-products of the raw columns."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.design.coding import Coding
from slopewise.numerics.combine import pull_back
from slopewise.numerics.eliminate import (
    COEFFICIENT,
    CONSTANT,
    EFFECT,
    EPSILON,
    LENGTH,
    NORM,
    RANK_TOLERANCE,
    REACH,
    UNSCALED_ERROR,
    factorise,
    triangular_root,
)
from slopewise.numerics.gram import Gram, Indices, LinearMap, transform
from slopewise.numerics.lanes import Floats
from slopewise.numerics.matrices import in_two_words, quiet_product

SOLVING_ERROR = 2.0**-102  # what elimination adds to the relative error of the cross-products


class Solution(NamedTuple):
    """The outcome of `eliminate`. Its properties are in the data's own units.

    They give lengths (roots of sums of squares), which cannot overflow where the data does not.
    The *whitened* columns zᵢ = qᵢ/‖qᵢ‖ are orthonormal and span the kept ones, in order.
    """

    gram: Gram  # of the model's columns, and then the response
    factor: Floats
    facts: Floats

    @classmethod
    def of(cls, gram: Gram) -> "Solution":
        """The regression of the last column on the others."""
        return cls(gram, *factorise(gram.sums, gram.shift, gram.unabsorbed))

    @property
    def kept(self) -> Indices:
        return np.flatnonzero(self.facts[LENGTH, :-1])

    @property
    def dropped(self) -> Indices:
        return np.flatnonzero(self.facts[LENGTH, :-1] == 0)

    @property
    def rank(self) -> int:
        return int(np.count_nonzero(self.facts[LENGTH, :-1]))

    @property
    def coefficients(self) -> Floats:
        return self.facts[COEFFICIENT, :-1] * (self.gram.scale[:-1] / self.gram.scale[-1])

    @property
    def unscaled_errors(self) -> Floats:
        """√(XᵀX)⁻¹ⱼⱼ: the standard errors for σ = 1."""
        return self.facts[UNSCALED_ERROR, :-1] * self.gram.scale[:-1]

    @property
    def effects(self) -> Floats:
        """zᵢᵀy, and 0 for a dropped column. Their squares are the sequential sums of squares.

        The constant's own is that of the shifted response, and means nothing.
        """
        return self.facts[EFFECT, :-1] / self.gram.scale[-1]

    @property
    def residual_length(self) -> float:
        """√SSE, and exactly 0 for a perfect fit."""
        return float(self.facts[LENGTH, -1] / self.gram.scale[-1])

    @property
    def norms(self) -> Floats:
        """‖xⱼ‖, and then ‖y‖."""
        return self.facts[NORM] / self.gram.scale

    @property
    def rounding(self) -> float:
        """The length of residuals that rounding the data to float64 would leave."""
        return float(EPSILON * self.facts[REACH, -1] / self.gram.scale[-1])

    @property
    def root(self) -> Floats:
        """W, rank × columns, with z = W·x and (XᵀX)⁻¹ = WᵀW. Dropped columns hold zeros."""
        return self._whitening(self.kept)[1] * self.gram.scale[:-1]

    def relation(self, column: int) -> Floats:
        """The cⱼ for which a dropped column is Σ cⱼ·xⱼ over the kept ones."""
        weights = -self.factor[0, column, :-1]
        weights[0] = -self.facts[CONSTANT, column]
        weights[np.abs(weights) * self.facts[NORM, :-1] < 1e-13 * self.facts[REACH, column]] = 0
        weights[column] = 0
        return weights * self.gram.scale[:-1] / self.gram.scale[column]

    def residual_weights(self, columns: LinearMap, width: int) -> Floats:
        """The residual, as weights in two words on the `width` raw columns that `columns` maps."""
        return pull_back(self.factor[:, -1:], columns, 1 / self.gram.scale[-1:], width)

    def whitening_weights(self, columns: LinearMap, width: int) -> Floats:
        """Each whitened column, as weights of the same kind as `residual_weights`."""
        kept = self.kept
        return pull_back(self.factor[:, kept], columns, 1 / self.facts[LENGTH, kept], width)

    def relation_weights(self, columns: LinearMap, width: int) -> Floats:
        """A mixture of the dropped columns' residuals, each in units of its rounding.

        The proportions are random, so that no data can make the residuals cancel.
        """
        dropped = self.dropped
        rounding = np.maximum(RANK_TOLERANCE * self.facts[REACH, dropped], 1e-150)
        shares = np.random.default_rng(0).uniform(1, 2, len(dropped)) / (2 * len(dropped))
        mixed = (shares / rounding) @ self.factor[0, dropped]
        return pull_back(in_two_words(mixed[None, :]), columns, np.ones(1), width)

    @property
    def own_lengths(self) -> Floats:
        """The length of each column's residual on those before it, or 0 if it was dropped."""
        return self.facts[LENGTH, :-1] / self.gram.scale[:-1]

    def residual_length_in(self, other: Gram) -> float:
        """√SSE of these coefficients in other rows, summed with the same shifts and scales."""
        size, weights = len(other.shift), np.ascontiguousarray(self.factor[:, -1])
        mapping = LinearMap(1, np.zeros(size, np.int64), np.arange(size), weights)
        residual = transform(other, mapping, np.zeros(1), other.scale[-1:])
        return math.sqrt(max(residual.sums.sum(), 0.0)) / float(other.scale[-1])

    def triangle(self) -> tuple[Floats, float]:
        """R of [X y] = QR for scaled columns of full rank, and the response's scale."""
        return triangular_root(self.gram.sums, self.gram.shift), self.gram.scale[-1]

    def with_residual_length(self, length: float) -> "Solution":
        facts = self.facts.copy()
        facts[LENGTH, -1] = length * self.gram.scale[-1]
        return self._replace(facts=facts)

    def with_response_as_residual(self, length: float) -> "Solution":
        """The solution for a score test, whose residual is the response itself, of this length."""
        factor = self.factor.copy()
        factor[:, -1, :-1] = 0.0
        return self._replace(factor=factor).with_residual_length(length)

    def _whitening(self, kept: Indices) -> tuple[Floats, Floats]:
        """W for the scaled columns: shifted, and unshifted."""
        shifted = self.factor[0, kept, :-1] / self.facts[LENGTH, kept, None]
        unshifted = shifted.copy()
        unshifted[:, :1] = (self.facts[CONSTANT, kept] / self.facts[LENGTH, kept])[:, None]
        return shifted, unshifted

    def errors(self, df_resid: float) -> tuple[float, float]:
        """Bounds on relative rounding errors: in any coefficient or standard error, and in √SSE.

        To first order, an error δG in the cross-products moves β by (XᵀX)⁻¹·δG·(−β, 1).
        """
        kept, length = self.kept, self.facts[LENGTH, -1]
        noise = np.sqrt(self.gram.noise**2 + SOLVING_ERROR * self.gram.sums[0].diagonal())
        shifted, unshifted = self._whitening(kept)
        unscaled_errors = self.facts[UNSCALED_ERROR, kept]
        magnified = quiet_product((unshifted[:, kept] / unscaled_errors).T, shifted * noise[:-1])
        in_columns = np.linalg.norm(magnified, axis=1)
        in_response = np.linalg.norm(self.factor[0, -1] * noise)
        sizes = np.maximum(
            np.abs(self.facts[COEFFICIENT, kept]) / unscaled_errors,
            length / math.sqrt(max(df_resid, 1)),
        )
        moved = in_columns * in_response / np.where(sizes > 0, sizes, np.inf)
        worst = np.maximum(moved, in_columns**2).max(initial=0.0)
        return float(worst), float((in_response / length) ** 2) if length else 0.0


def solve(raw: Gram, coding: Coding) -> Solution:
    return Solution.of(coded(raw, coding))


def solve_without(raw: Gram, coding: Coding, dropped: NDArray[np.bool_]) -> Solution:
    """Eliminate some columns last, so that they are the ones to go. The rest keep their order."""
    order = np.append(np.argsort(dropped, kind="stable"), coding.size - 1)
    _, factor, facts = solve(raw, coding.select(order.tolist()))
    back = np.argsort(order)
    factor, facts = np.ascontiguousarray(factor[:, back[:, None], back]), facts.take(back, axis=1)
    if not coding.intercept:  # nothing is shifted, and another column may have been the first
        facts[CONSTANT] = factor[0, :, 0]
    return Solution(coded(raw, coding), factor, facts)


def coded(raw: Gram, coding: Coding) -> Gram:
    """The cross-products of a model's columns."""
    if coding.is_identity and coding.size == len(raw.shift):
        return raw
    return transform(raw, mapping_of(raw, coding), *shift_and_scale(raw, coding))


def shift_and_scale(raw: Gram, coding: Coding) -> tuple[Floats, Floats]:
    """The shift and scale of each of a model's columns. A sum of cells sums their shifts."""
    shift, scale = np.zeros(coding.size), np.ones(coding.size)
    scale[coding.target] = raw.scale[coding.source]
    if coding.intercept:
        np.add.at(shift, coding.target, coding.sign * raw.shift[coding.source])
    return shift, scale


def mapping_of(raw: Gram, coding: Coding) -> LinearMap:
    """A model's columns as weights on the raw ones, which are shifted.

    An intercept makes up for the shifts. Without one, each is added back as a multiple of column 0.
    """
    size, target, source, weight, intercept, _ = coding
    if not intercept:
        shifted = np.flatnonzero(raw.shift[source])
        target = np.append(target, target[shifted])
        weight = np.append(weight, raw.shift[source[shifted]])
        source = np.append(source, np.zeros_like(shifted))
    return LinearMap(size, target, source, in_two_words(weight))
