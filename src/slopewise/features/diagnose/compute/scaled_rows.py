"""A block's fitted rows in the few forms that the checks need, all of a size near 1."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from slopewise.features.diagnose.compute.predictors import NumericPredictor
from slopewise.inference.estimate import Estimate
from slopewise.inference.influence import FitConstants, constants_of
from slopewise.inference.passes import Scored
from slopewise.numerics.lanes import Floats


class Scaling(NamedTuple):
    """What a block must know of the whole fit. It is small enough to send to a worker."""

    fit: FitConstants
    kept: int
    nobs: int
    intercept: bool
    has_constant: bool
    root_weight: float  # √Σw
    effects: Floats  # the whitened columns' coefficients, scaled to give ŷ in units of its spread
    centre: float  # the mean response on that scale


def scaling_of(estimate: Estimate) -> Scaling:
    solution, intercept = estimate.solution, estimate.plan.formula.intercept
    weight = estimate.moments.gram.weight
    effects, centre = solution.effects[solution.kept], 0.0
    if intercept:
        effects[0] = 0.0
    else:
        centre = estimate.response_mean * math.sqrt(weight)
    spread = estimate.explained_length
    if spread <= solution.rounding:  # Every fitted value is the same.
        spread = math.inf
    return Scaling(
        constants_of(estimate),
        estimate.moments.kept,
        estimate.nobs,
        intercept,
        estimate.has_constant,
        math.sqrt(weight),
        effects / spread,
        centre / spread,
    )


@dataclass(frozen=True, eq=False)
class ScaledRows:
    """Below, w is the analytic weight and f the frequency."""

    scaling: Scaling
    scored: Scored

    @cached_property
    def kept(self) -> Any:
        return self.scored.kept

    @cached_property
    def residuals(self) -> Floats:
        """√(w·f)·e/σ."""
        return self.scored.residuals[self.kept] / self.scaling.fit.sigma

    @cached_property
    def whitened(self) -> Floats:
        """√(w·f)·z."""
        assert self.scored.whitened is not None
        whitened, kept = self.scored.whitened, self.kept
        # Indexing would lay the result out by rows, which slows everything that reads a column.
        return whitened if isinstance(kept, slice) else whitened.take(kept, axis=1)

    @property
    def unweighted(self) -> Floats:
        """z, up to a constant factor."""
        block = self.scored.block
        plain = block.weights is None and block.frequencies is None
        return self.whitened if plain else self.whitened / self.root_weights

    @cached_property
    def counts(self) -> Floats | None:
        counts = self.scored.block.frequencies
        return None if counts is None else counts[self.kept]

    @cached_property
    def root_weights(self) -> Floats:
        """√(w·f/Σw·f)."""
        squares = 1.0 if self.counts is None else self.counts
        if self.scored.block.weights is not None:
            squares = squares * self.scored.block.weights[self.kept]
        return np.broadcast_to(np.sqrt(squares) / self.scaling.root_weight, self.size)

    @cached_property
    def errors(self) -> Floats:
        """u = √w·e/σ, which is about standard normal if the model holds."""
        return self.for_one_copy(self.residuals)

    @cached_property
    def fitted(self) -> Floats:
        """ŷ without any offset, less its mean, in units of its spread."""
        weighted = np.einsum("i,ij->j", self.scaling.effects, self.whitened)
        return weighted / self.root_weights - self.scaling.centre

    @property
    def size(self) -> int:
        return len(self.residuals)

    def standardised(self, x: NumericPredictor) -> Floats:
        """x in standard deviations. Without a constant, centring would change its powers' span."""
        origin = x.mean if self.scaling.has_constant else 0.0
        return (self.scored.block.source.values(x.piece)[0][self.kept] - origin) / x.length

    def for_one_copy(self, values: Floats) -> Floats:
        return values if self.counts is None else values / np.sqrt(self.counts)
