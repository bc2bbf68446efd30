"""What leaving one row out would do, in closed form (Belsley, Kuh and Welsch, 1980).

A row with a frequency stands for that many observations, and its figures are for one of them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from slopewise.inference.estimate import Estimate
from slopewise.inference.passes import Scored
from slopewise.inference.statistics import ratio
from slopewise.numerics.blocks import new_block
from slopewise.numerics.kernel import Kernel, helper
from slopewise.numerics.lanes import (
    BLOCK,
    HIGH,
    Columns,
    Floats,
    Lanes,
    fetch,
    load,
    sqrt,
    store,
    where,
    width,
)

MEASURES = ("leverage", "std_resid", "student_resid", "cooks_d", "dffits")
LEAST_ROUNDING = 1e-12  # the error assumed in 1 − h, and in the other rows' share of the SSE


class FitConstants(NamedTuple):
    """The few numbers that the measures need of a fit. They are sent to each worker."""

    sigma: float
    rank: int
    df_resid: int
    rounding: float


def constants_of(estimate: Estimate) -> FitConstants:
    rounding = max(LEAST_ROUNDING, min(10 * estimate.errors[0], 1e-8))
    return FitConstants(float(estimate.sigma), estimate.rank, estimate.df_resid, rounding)


def directions_of(estimate: Estimate) -> Floats:
    """For each column, the part that the others do not explain, as a whitened unit vector."""
    return (estimate.root / estimate.unscaled_errors).T


def _measure(name: str) -> Any:
    return property(lambda rows: rows.measures[MEASURES.index(name)])


@dataclass(frozen=True, eq=False)
class Influence:
    """The measures of influence for each row of a block that was scored with leverages.

    NaN marks a row that was left out, and what is undefined: all but the leverage in a perfect fit
    or at a leverage of 1, and whatever needs σ₍ᵢ₎ where the other rows are fitted perfectly.
    """

    fit: FitConstants
    scored: Scored

    leverage = _measure("leverage")
    std_resid = _measure("std_resid")
    student_resid = _measure("student_resid")
    cooks_d = _measure("cooks_d")
    dffits = _measure("dffits")

    @cached_property
    def for_one_copy(self) -> tuple[Floats, Floats]:
        """√w·e, and h = w·xᵀ(XᵀWX)⁻¹x."""
        residuals, leverages = self.scored.residuals, self.scored.leverages
        assert leverages is not None
        if self.scored.block.frequencies is None:
            return residuals, leverages
        return residuals / np.sqrt(self._copies), leverages / self._copies

    @cached_property
    def measures(self) -> Floats:
        size = len(self.scored.residuals)
        out = np.empty((len(MEASURES), size + BLOCK))
        write_measures(self.fit, *self.for_one_copy, out, 0)
        return out[:, :size]

    def dfbetas(self, directions: Floats) -> Floats:
        """(βⱼ − βⱼ₍ᵢ₎)/(σ₍ᵢ₎·√(XᵀWX)⁻¹ⱼⱼ), as (columns, rows). It needs the whitened columns."""
        assert self.scored.whitened is not None
        wide = self.fit.rank > 30  # Only then is BLAS faster, since its threads compete with ours.
        result = np.einsum("jk,ki->ji", directions, self.scored.whitened, optimize=wide)
        result *= ratio(self.student_resid, np.sqrt((1 - self.leverage) * self._copies))
        return result

    @property
    def _copies(self) -> Floats | float:
        counts = self.scored.block.frequencies
        return 1.0 if counts is None else np.maximum(counts, 1.0)


def write_measures(
    fit: FitConstants, residuals: Floats, leverages: Floats, out: Floats, offset: int
) -> None:
    """Fill a row of `out` for each of MEASURES, from `offset` on, with BLOCK places to spare."""
    columns, size = Columns([residuals, leverages], [None, None]), len(residuals)
    per_sigma, per_rank = ratio(1.0, fit.sigma), ratio(1.0, fit.rank)
    _write_measures(
        size, columns, per_sigma, per_rank, fit.df_resid, fit.rounding, out, offset, steps=size / 2
    )


@Kernel
def _write_measures(
    size: int,
    columns: Columns,
    per_sigma: float,
    per_rank: float,
    df: int,
    rounding: float,
    out: Floats,
    offset: int,
) -> None:
    given = new_block(2)
    for start in range(0, size, BLOCK):
        count = min(BLOCK, size - start)
        for j in range(2):
            fetch(columns, j, HIGH, start, count, given)
        for at in range(0, count, width()):
            e, h, place = load(given, 0, at), load(given, 1, at), offset + start + at
            is_one = h > 1.0 - rounding
            inflation = 1.0 / where(is_one, np.nan, 1.0 - h)
            r = e * per_sigma * sqrt(inflation)
            t = studentised(r, float(df), rounding)
            store(out, 0, place, where(is_one, 1.0, h))
            store(out, 1, place, r)
            store(out, 2, place, t)
            store(out, 3, place, r * r * per_rank * h * inflation)
            store(out, 4, place, t * sqrt(h * inflation))


@helper
def studentised(r: Lanes, df: float, rounding: float) -> Lanes:
    """t = r·√((ν − 1)/(ν − r²)): the residual over σ₍ᵢ₎, which the other rows estimate."""
    others = df - r * r
    least = rounding * df if df > 1.0 else np.inf
    return r * sqrt((df - 1.0) / where(others > least, others, np.nan))
