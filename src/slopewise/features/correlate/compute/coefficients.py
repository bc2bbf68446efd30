"""Correlations from moments, with their tests and intervals."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from slopewise.design.rows import Rows
from slopewise.errors import ModelError
from slopewise.inference.correlation import CorrelationMatrix, above_diagonal, correlations_from
from slopewise.inference.statistics import PROMISED_DIGITS, ratio, two_sided
from slopewise.moments.whole import Moments, moments_of_rows
from slopewise.numerics.lanes import Floats


@dataclass(frozen=True, eq=False)
class Correlations:
    names: tuple[str, ...]
    coefficients: CorrelationMatrix
    method: str
    given: tuple[str, ...]
    alpha: float

    @cached_property
    def tvalues(self) -> Floats:
        r, unexplained, _, df = self.coefficients
        return r * np.sqrt(ratio(np.where(df > 0, df, np.nan), unexplained))

    @property
    def pvalues(self) -> Floats:
        return two_sided(self.coefficients.df, self.tvalues)

    @property
    def interval(self) -> tuple[Floats, Floats]:
        """Fisher's z interval. For ranks, the variance of z is that of Bonett and Wright (2000)."""
        r, unexplained, _, df = self.coefficients
        z = np.arcsinh(ratio(r, np.sqrt(unexplained)))
        variance = ratio(1 + r**2 / 2 if self.method == "spearman" else 1.0, df - 1)
        margin = -special.ndtri(self.alpha / 2) * np.sqrt(variance)
        return np.tanh(z - margin), np.tanh(z + margin)

    def columns(self) -> dict[str, Any]:
        """A row for each pair."""
        pairs, (low, high) = above_diagonal(len(self.names)).nonzero(), self.interval
        r, _, nobs, df = self.coefficients
        numbers = {"estimate": r, "statistic": self.tvalues, "df": df, "p_value": self.pvalues}
        numbers |= {"conf_low": low, "conf_high": high, "nobs": nobs}
        names = np.array(self.names)
        first, second = names[pairs[0]].tolist(), names[pairs[1]].tolist()
        return {"x": first, "y": second, **{key: each[pairs] for key, each in numbers.items()}}


def pearson(rows: Rows, count: int) -> tuple[CorrelationMatrix, Moments]:
    """Correlate the plan's last `count` columns, given those before them."""
    moments = moments_of_rows(rows)
    coefficients, error = correlations_from(rows, moments, count)
    if not moments.precise and not error < 10.0**-PROMISED_DIGITS:
        moments = moments_of_rows(rows, precise=True)
        coefficients, _ = correlations_from(rows, moments, count)
    return coefficients, moments


def check_enough(coefficients: CorrelationMatrix, moments: Moments) -> None:
    if coefficients.df.max() < 1:
        error = ModelError("correlate.error.too_few_rows", rows=int(coefficients.nobs.max()))
        raise moments.census.with_causes(error)
