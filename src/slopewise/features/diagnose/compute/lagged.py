"""The sums over neighbouring rows that the tests of autocorrelation need."""

from typing import Any, NamedTuple

import numpy as np

from slopewise.features.diagnose.compute.scaled_rows import ScaledRows
from slopewise.numerics.lanes import Floats
from slopewise.numerics.monomials import cross_products


class LaggedSums(NamedTuple):
    """Below, v is a row's whitened columns z followed by its residual u."""

    differences: Floats  # ΣΔv·Δvᵀ
    second_differences: float  # Σ‖Δ²z‖²
    with_residual_steps: Floats  # Σz·Δu
    first: Floats  # the first two v
    last: Floats  # the last two

    def merged(self, later: "LaggedSums") -> "LaggedSums":
        """The differences that span the two blocks are those of the four rows where they meet."""
        seam = _sums(np.hstack((self.last, later.first)))
        left, right = _sums(self.last), _sums(later.first)
        parts: Any = zip(self[:3], later[:3], seam[:3], left[:3], right[:3])
        a, b, c = (own + next_ + (both - tail - head) for own, next_, both, tail, head in parts)
        first, last = np.hstack((self.first, later.first)), np.hstack((self.last, later.last))
        return LaggedSums(a, b, c, first[:, :2], last[:, -2:])


def lagged_sums_of(scaled: ScaledRows) -> LaggedSums:
    v = scaled.for_one_copy(np.vstack((scaled.whitened, scaled.residuals)))
    if scaled.counts is not None:  # A third copy of a row would add only differences of zero.
        v = np.repeat(v, np.minimum(scaled.counts, 2).astype(int), axis=1)
    return _sums(v)


def _sums(v: Floats) -> LaggedSums:
    steps = np.diff(v)
    second = np.diff(steps[:-1])
    return LaggedSums(
        cross_products(list(steps), [(j,) for j in range(len(steps))]),
        float(np.einsum("ij,ij->", second, second)),
        np.einsum("ij,j->i", v[:-1, 1:], steps[-1]),
        v[:, :2].copy(),
        v[:, -2:].copy(),
    )
