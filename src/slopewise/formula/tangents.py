"""Functions of the coefficients, each with its value and gradient at the estimates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# Each function and its derivative.
FUNCTIONS: dict[str, tuple[Callable[[float], float], Callable[[float], float]]] = {
    "exp": (np.exp, np.exp),
    "log": (np.log, np.reciprocal),
    "log2": (np.log2, lambda u: 1 / (u * np.log(2))),
    "log10": (np.log10, lambda u: 1 / (u * np.log(10))),
    "sqrt": (np.sqrt, lambda u: 0.5 / np.sqrt(u)),
    "abs": (np.abs, lambda u: u / np.abs(u)),
}


@dataclass(frozen=True, eq=False)
class Tangent:
    """Values are NumPy's floats, so that whatever is undefined becomes NaN or infinite."""

    value: np.float64
    gradient: NDArray[np.float64]

    def times(self, other: "Tangent") -> "Tangent":
        gradient = self.gradient * other.value + other.gradient * self.value
        return Tangent(self.value * other.value, gradient)

    def over(self, other: "Tangent") -> "Tangent":
        quotient = self.value / other.value
        return Tangent(quotient, (self.gradient - quotient * other.gradient) / other.value)

    def to_the(self, power: "Tangent") -> "Tangent":
        value, gradient = self.value**power.value, np.zeros_like(self.gradient)
        if self.gradient.any():
            gradient += power.value * self.value ** (power.value - 1) * self.gradient
        if power.gradient.any():
            gradient += value * np.log(self.value) * power.gradient
        return Tangent(value, gradient)

    def through(self, name: str) -> "Tangent":
        function, derivative = FUNCTIONS[name]
        slope = derivative(self.value) if self.gradient.any() else 0.0
        return Tangent(np.float64(function(self.value)), slope * self.gradient)
