"""Wald's F under any meat. Fits may be stacked on the first axis of any array."""

import math
from typing import Any

import numpy as np

from slopewise.numerics.lanes import Floats

# A meat is near the identity. An eigenvalue below either bound is rounding, and stands for zero.
LEAST_VARIANCE = 1e-14
LEAST_SHARE = 1e-12  # of the largest


def wald(effects: Floats, meat: Floats | None, basis: Floats | None = None) -> float:
    """F = tᵀ(BᵀMB)⁻¹t / q, or NaN where the meat M gives some direction no positive variance.

    The q orthonormal columns of B span a hypothesis among one fit's whitened columns, and are the
    identity if left out. The `effects` t are its departures along them, in units of σ.
    """
    if not len(effects) or not np.isfinite(effects).all():
        return math.nan
    if meat is None:
        return float(effects @ effects) / len(effects)
    variance = meat if basis is None else basis.T @ meat @ basis
    return float(_chi_squared(effects, variance, rounding_of(meat))) / len(effects)


def overall_f(effects: Floats, meat: Floats, constant: Floats, kept: Any = True) -> Floats:
    """Tests that the mean response is constant, or that it is zero if `constant` is all zeros.

    `constant` is the constant's direction among the whitened columns, and every direction at right
    angles to it is tested. The `effects` are in units of σ. Columns that are not `kept` hold zeros.
    """
    kept, unit = np.broadcast_to(kept, effects.shape), np.eye(effects.shape[-1])
    tested = kept.sum(axis=-1) - constant.any(axis=-1)
    known = np.isfinite(meat).all(axis=(-2, -1)) & np.isfinite(effects).all(axis=-1) & (tested > 0)
    meat, rounding = np.where(known[..., None, None], meat, unit), rounding_of(meat)
    column, row = constant[..., :, None], constant[..., None, :]
    variance = meat - column * (row @ meat)
    variance -= (variance @ column) * row
    departures = effects - constant * (constant * effects).sum(axis=-1, keepdims=True)
    # An untested direction has no departure, so any variance will do for it. Giving it one keeps
    # the matrix invertible, and lets fits of different ranks be solved together.
    untested = column * row + unit * ~kept[..., None]
    variance += untested * (rounding / LEAST_SHARE)[..., None, None].clip(0, None)
    squares = _chi_squared(departures, np.where(known[..., None, None], variance, unit), rounding)
    return np.where(known, squares / np.maximum(tested, 1), np.nan)


def rounding_of(meat: Floats) -> Any:
    """The size of eigenvalue that cannot be told from zero."""
    largest = np.abs(meat.diagonal(0, -2, -1)).max(axis=-1, initial=0.0)
    return np.maximum(LEAST_VARIANCE, LEAST_SHARE * largest)


def _chi_squared(effects: Floats, variance: Floats, rounding: Any) -> Floats:
    """tᵀV⁻¹t, or NaN where V is singular but for rounding."""
    known = np.asarray(np.linalg.eigvalsh(variance).min(axis=-1, initial=np.inf) > rounding)
    solvable = np.where(known[..., None, None], variance, np.eye(effects.shape[-1]))
    squares = effects * np.linalg.solve(solvable, effects[..., None])[..., 0]
    return np.where(known, squares.sum(axis=-1), np.nan)
