"""Seeded models of every shape, for tests that hold sentences to their numbers.

A model is a formula, a covariance, a kind of weights, a fault in the data and a size. Each of
those lists is walked in its own shuffled order, so that a few dozen models hold every entry, in
changing company.
"""

from dataclasses import dataclass

import numpy as np

import slopewise as sw

FORMULAS = {
    "line": "y ~ x",
    "plane": "y ~ x + z + noise",
    "origin": "y ~ 0 + x + z",
    "factor": "y ~ g",
    "binary": "y ~ x + treated",
    "parallel": "y ~ x + g",
    "slopes": "y ~ x * g",
    "moderated": "y ~ x * z",
    "cells": "y ~ g * treated",
    "square": "y ~ x + I(x^2)",
    "poly": "y ~ poly(x, 2) + z",
    "log_x": "y ~ log(x) + z",
    "log_y": "log(y) ~ x + g",
    "log_log": "log(y) ~ log(x)",
    "collinear": "y ~ x + twin + z",
    "aliased": "y ~ x + g + kind",
}
COVARIANCES = {
    "classical": {},
    "HC0": {"vcov": "HC0"},
    "HC1": {"vcov": "HC1"},
    "HC2": {"vcov": "HC2"},
    "HC3": {"vcov": "HC3"},
    "HAC": {"vcov": "HAC"},
    "by_unit": {"cluster": "unit"},
    "by_period": {"cluster": "period"},
    "two_way": {"cluster": ["unit", "period"]},
}
WEIGHTS = {"unweighted": {}, "weights": {"weights": "w"}, "frequencies": {"frequencies": "f"}}
FAULTS = [
    *("sound", "unrelated", "curved", "crossing", "funnel", "skewed", "heavy"),
    *("serial", "alternating", "panel", "outlier", "far", "coded"),
]
SIZES = [18, 30, 60, 240, 3000]
PERIODS = 6


@dataclass(frozen=True)
class Model:
    shape: str
    covariance: str
    weights: str
    fault: str
    size: int
    seed: int

    def __str__(self):
        return "-".join(map(str, vars(self).values()))

    @property
    def formula(self):
        return FORMULAS[self.shape]

    @property
    def options(self):
        return COVARIANCES[self.covariance] | WEIGHTS[self.weights]

    @property
    def data(self):
        """A panel, sorted by unit and period. The response is positive and follows the formula."""
        rng, n = np.random.default_rng(self.seed), self.size
        x, z = rng.uniform(1, 9, n), rng.normal(size=n)
        group, treated = rng.permutation(np.arange(n) % 3), np.zeros(n, bool)
        for level in range(3):  # Every cell of g by treated has rows.
            treated[np.flatnonzero(group == level)[::2]] = True
        w = rng.uniform(0.3, 3, n)
        errors = _errors(self.fault, rng, x)
        if self.weights == "weights":
            errors /= np.sqrt(w)
        y = self._mean(x, z, group, treated) + errors
        y += max(0, 1 - y.min())
        if self.fault == "far":
            x[n // 3] = 60
        if self.fault == "coded":
            (y if self.seed % 2 else x)[rng.choice(n, max(2, n // 25), replace=False)] = 999
        return {
            "y": np.exp(y / y.std() / 2 - y.mean() / y.std() / 2) if self._is_logged else y,
            "x": x,
            "z": z,
            "noise": rng.normal(size=n),
            "twin": x + rng.normal(0, 0.1, n),
            "g": np.array(["north", "south", "west"])[group],
            "kind": np.where(group == 0, "absent", np.where(treated, "q", "r")),
            "treated": np.where(treated, "yes", "no"),
            "unit": np.arange(n) // PERIODS,
            "period": np.arange(n) % PERIODS,
            "w": w,
            "f": rng.integers(1, 4, n),
        }

    def fit(self):
        return sw.ols(self.formula, self.data, **self.options)

    @property
    def _is_logged(self):
        return self.formula.startswith("log(y)")

    def _mean(self, x, z, group, treated):
        if self.fault == "unrelated":
            return np.full(len(x), 20.0)
        if self.fault == "curved":  # A bowl, which has no straight trend.
            return 20 + 0.5 * (x - 5) ** 2
        if self.fault == "crossing":  # Interactions alone, with no average effect.
            return 20 + (x - 5) * (group - 1 + z) + 2 * (group - 1) * (treated - 0.5)
        parts = {
            "x": 3 * np.log(x) if "log(x)" in self.formula else 0.8 * x,
            "z": z,
            " g": 1.5 * group,
            "treated": treated,
            "x * g": 0.5 * x * group,
            "x * z": 0.3 * x * z,
            "2)": 0.1 * x**2,
        }
        level = 0 if self.shape == "origin" else 20
        return level + sum(part for text, part in parts.items() if text in self.formula)


def _errors(fault, rng, x):
    n = len(x)
    errors = rng.normal(size=n)
    if fault == "funnel":
        return errors * x**1.5 / 8
    if fault == "skewed":
        return rng.lognormal(0, 0.9, n)
    if fault == "heavy":
        return rng.standard_t(3, n)
    if fault == "panel":
        return errors + 2 * rng.normal(size=n)[np.arange(n) // PERIODS]
    if fault in ("serial", "alternating"):
        for row in range(1, n):
            errors[row] += (0.6 if fault == "serial" else -0.6) * errors[row - 1]
    if fault == "outlier":
        errors[n // 2] += 12
    return errors


def models(count=64, seed=0):
    """That many models. Half have classical errors, and half have no weights."""
    rng = np.random.default_rng(seed)

    def walk(entries):
        rounds = [rng.permutation(entries).tolist() for _ in range(count // len(entries) + 1)]
        return [entry for shuffled in rounds for entry in shuffled][:count]

    shapes, faults, sizes = walk(list(FORMULAS)), walk(FAULTS), walk(SIZES)
    covariances = walk([*COVARIANCES, *["classical"] * 7])
    weights = walk([*WEIGHTS, "unweighted"])
    # Repeated rows are not a sequence, so Newey-West takes no frequencies.
    weights = [
        "weights" if (kind, weight) == ("HAC", "frequencies") else weight
        for kind, weight in zip(covariances, weights)
    ]
    seeds = rng.integers(10_000, size=count).tolist()
    return [Model(*choice) for choice in zip(shapes, covariances, weights, faults, sizes, seeds)]
