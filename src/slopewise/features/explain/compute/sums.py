"""The engine's cross-products as the sums of a textbook, in decimals.

Decimals keep all that the engine knows of Σx², and hold it even where a float would overflow.
"""

from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from slopewise.inference.estimate import Estimate
from slopewise.inference.solution import Solution

# Halves round up, as they do by hand. With no traps, what is undefined is NaN.
WIDE = Context(prec=40, rounding=ROUND_HALF_UP, traps=[])
ROUNDING = Decimal(2.0**-52)


def decimal(value: Any) -> Decimal:
    return Decimal(float(value))


def unless_noise(value: Decimal, noise: Decimal) -> Decimal:
    return Decimal(0) if value.is_finite() and abs(value) <= noise else value


class WorkedSums:
    """Columns are numbered among those that were kept, and the response is −1."""

    def __init__(self, estimate: Estimate, solution: Solution | None = None) -> None:
        """The sums of the estimate's own solution, or of another one on the same rows."""
        solution = solution or estimate.solution
        self.gram = solution.gram
        self.places = [*solution.kept.tolist(), len(solution.coefficients)]
        self.shifted = estimate.plan.formula.intercept
        self.response_varies = estimate.total_length > 0
        self.weight = estimate.moments.gram.exact_product(0, 0)

    def raw(self, i: int, j: int) -> Decimal:
        """Σ w·xᵢ·xⱼ."""
        value = self._about_shifts(i, j)
        if self.shifted:
            a, b = (self.gram.exact_shift(self.places[each]) for each in (i, j))
            value += a * self._about_shifts(0, j) + b * self._about_shifts(0, i)
            value += a * b * self.weight
        if i == j:
            return value
        return unless_noise(value, ROUNDING * (self.raw(i, i) * self.raw(j, j)).sqrt())

    def mean(self, j: int) -> Decimal:
        return self.raw(0, j) / self.weight

    def centred(self, i: int, j: int) -> Decimal:
        """Σ w·(xᵢ − x̄ᵢ)(xⱼ − x̄ⱼ), in a model with an intercept."""
        if -1 in (i, j) and not self.response_varies:
            return Decimal(0)
        correction = self._about_shifts(0, i) * self._about_shifts(0, j) / self.weight
        value = self._about_shifts(i, j) - correction
        if i == j:
            return value
        return unless_noise(value, 4 * ROUNDING * (self.centred(i, i) * self.centred(j, j)).sqrt())

    def deviation(self, j: int) -> Decimal:
        return (self.centred(j, j) / self.weight).sqrt()

    def _about_shifts(self, i: int, j: int) -> Decimal:
        return self.gram.exact_product(self.places[i], self.places[j])
