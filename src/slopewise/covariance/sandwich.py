"""A fit's sandwich, and the one rule for how many digits of a robust variance can be trusted.

A *direction* is a combination of the whitened columns, of length 1. Its *inflation* is its robust
variance over its classical one. Fits may be stacked on the first axis of any array.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from slopewise.covariance.kind import Meat
from slopewise.covariance.reference import Reference
from slopewise.covariance.wald import LEAST_VARIANCE
from slopewise.errors import Note
from slopewise.numerics.lanes import Floats

USUAL_ERROR = 1e-12  # a meat is summed in float64
ENTRY_ERROR = 2.0**-48  # a bound on the relative error of each of its entries
MOST_ERROR = 1e-6  # the relative error allowed in a variance whose digits are not reported
NEAR_ONE = 0.1  # a leverage that is this near to 1 magnifies rounding


class Sandwich(NamedTuple):
    """cov(β) = σ²·Wᵀ·meat·W, with W the solution's `root` as the bread.

    The meat is stated for the whitened columns and in units of σ², so that it is near the
    identity, which is the classical meat, however ill-conditioned or large the data is.
    """

    meat: Floats
    gross: Floats  # its diagonal as if nothing had cancelled, which sets the size of rounding
    df: int
    fvalue: float = math.nan  # Wald's overall F
    error: float = USUAL_ERROR  # relative, in the worst standard error of a coefficient
    notes: tuple[Note, ...] = ()
    reference: Reference | None = None  # where it is given, `df` is only the most that a test has
    df_overall: float | None = None  # of the overall F's denominator, if not `df`

    def df_of(self, directions: Floats) -> Any:
        """The degrees of freedom of a t test along each direction, or one number for them all."""
        return self.df if self.reference is None else self.reference.each(directions)

    def joint(self, basis: Floats) -> tuple[float, float]:
        """What Wald's F is multiplied by, and the degrees of freedom of its denominator."""
        if self.reference is None:
            return 1.0, self.df
        scale, df = self.reference.joint(basis)
        return float(scale), float(df)

    def inflation(self, directions: Floats) -> Floats:
        """Each direction's inflation, or NaN where too few of its digits could be trusted."""
        inflation = inflation_of(directions, self.meat)
        least = least_inflation(_parts(self.gross, directions))
        return np.where(inflation > least, inflation, np.nan)


def least_inflation(parts: Any) -> Any:
    """The smallest inflation that is still accurate, when it is summed from parts of this size."""
    return np.maximum(ENTRY_ERROR * parts / MOST_ERROR, LEAST_VARIANCE)


class RoundingErrors(NamedTuple):
    """Bounds on the relative rounding error of each fit's worst standard error, by cause."""

    swamped: Floats  # a variance is a small difference of the meat's large entries
    cancelled: Floats  # a total is a small difference of large scores
    leverage: Floats  # a residual and its 1 − h are both small differences

    @property
    def worst(self) -> Floats:
        return np.fmax(self.swamped + self.cancelled, np.fmax(self.leverage, USUAL_ERROR))


def errors_of(
    meat: Meat, gross: Floats, directions: Floats, inflation: Floats, rounding: float
) -> RoundingErrors:
    """The errors in the standard errors of some directions, whose inflation is known.

    `gross` is for the whitened columns, and `rounding` is the error in a leverage.
    """
    swamped = ENTRY_ERROR * _parts(gross, directions) / inflation
    least = np.fmin.reduce(inflation, axis=-1, initial=np.inf)
    complement = np.maximum(meat.complement, rounding) + np.zeros(len(gross))
    return RoundingErrors(
        np.fmax.reduce(swamped, axis=-1, initial=0.0),
        ENTRY_ERROR * np.sqrt(meat.joined / least),
        np.where(complement < NEAR_ONE, rounding / complement, 0.0),
    )


def inflation_of(directions: Floats, meat: Floats) -> Floats:
    """Each direction's inflation. It is NaN where the meat has only rounding in that direction."""
    inflation = np.einsum("...ij,...ij->...j", directions, meat @ directions)
    return np.where(inflation > LEAST_VARIANCE, inflation, np.nan)


def _parts(diagonal: Floats, directions: Floats) -> Floats:
    return np.einsum("...i,...ij->...j", diagonal, directions**2)
