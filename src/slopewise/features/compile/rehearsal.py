"""Small jobs that between them run every kernel.

`slopewise compile` runs them to fill the cache. A test runs them in both modes, compares their
figures, and fails if they miss a kernel. So a new kernel needs a line here.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

import slopewise as sw
from slopewise.numerics.effects.table import EffectCells, cross_table, without_repeats
from slopewise.numerics.hashing import number_integers, number_texts
from slopewise.numerics.monomials import cross_products

FORMULA = "y ~ x + I(x^2) + z + g"


def jobs() -> dict[str, Callable[[], Any]]:
    """Each job by name. It gives numbers, or a table of them."""
    data, long = _table(300), _table(40_000)
    many_levels = "y ~ x + C(firm)"

    def fit(formula: str = FORMULA, **options: Any) -> sw.Fit:
        return sw.ols(formula, data, **options)

    return {
        "fit": lambda: fit(weights="w").bse,
        "long fit": lambda: sw.ols("y ~ .", long | {"g": long["z"] ** 2}).bse,
        "splines": lambda: fit("y ~ ns(x, df=3) * w + bs(z, df=5, degree=4)").bse,
        "knots of many rows": lambda: sw.ols("y ~ ns(x, df=3)", long).bse,
        "residuals": lambda: fit().resid,
        "HC3": lambda: fit(vcov="HC3").bse,
        "Newey-West": lambda: fit(vcov="HAC", lags=3).bse,
        "Newey-West with many levels": lambda: fit(many_levels, vcov="HAC", lags=3).bse,
        "clusters": lambda: fit(cluster=["firm", "year"]).bse,
        "influence": lambda: fit().augment(),
        "checks": lambda: fit().diagnose().tidy(),
        "products": lambda: cross_products([long["x"]], [(0,) * power for power in range(1, 9)]),
        "predictions": lambda: fit().predict(data, interval="prediction"),
        "original scale": lambda: sw.ols("I((y + 20)^0.3) ~ x", long).predict(scale="original"),
        "descriptives": lambda: sw.describe(data, ["x", "z", "year"]).tidy(),
        "folds": lambda: sw.lasso(FORMULA, data, weights="w").validation(),
        "correlations": lambda: sw.correlate(data, ["x", "z", "y"], missing="pairwise").tidy(),
        "groups": lambda: sw.ols_by("y ~ x + g", data, "year", vcov="HC1").bse,
        "clusters in groups": lambda: sw.ols_by("y ~ x", data, "year", cluster="firm").bse,
        "windows": lambda: sw.rolling("y ~ x", data, 20).bse,
        "windows in groups": lambda: sw.rolling("y ~ x", data, 20, by="year").bse,
        "absorbed effects": lambda: fit("y ~ x + g | firm + year", cluster="firm").bse,
        "long absorbed fit": lambda: sw.ols("y ~ x + z | firm", long).bse,
        "a chain of huge effects": lambda: sw.ols("y ~ x | worker + firm:plant", _chain()).bse,
        "identifiers": _identifiers,
        "repeated cells": lambda: _pooled_weights(data["firm"], data["year"]),
    }


def _chain(size: int = 16_500) -> dict[str, Any]:
    """Enough rows for the solver's kernels. Each firm shares one worker with the next."""
    random, row = np.random.default_rng(0), np.arange(size)
    worker, firm = (row + 9) // 10, row // 200  # the first worker is a singleton
    x, y = random.normal(size=(2, size)) + 1e7 * np.sin(firm[::-1])
    return {"x": x, "y": y, "worker": worker[::-1], "firm": firm[::-1], "plant": row * 0}


def _identifiers() -> Any:
    numbers = np.arange(64) % 7 * 3
    texts = [f"identifier {number}".encode() for number in numbers]
    letters = np.frombuffer(b"".join(texts), np.uint8)
    by_text = number_texts(np.cumsum([0, *map(len, texts)]), letters, None)
    return [found[0] for found in (number_integers(numbers, map), by_text) if found]


def _pooled_weights(*codes: Any) -> Any:
    sizes = [int(own.max()) + 1 for own in codes]
    return without_repeats(
        cross_table([EffectCells(codes, None)], range(len(codes)), sizes)
    ).weights


def _table(size: int) -> dict[str, Any]:
    random = np.random.default_rng(0)
    x, z, error = random.normal(size=(3, size))
    y, w = 1 + x - z + error, random.uniform(1, 2, size)
    z[::50] = np.nan
    firm, year = random.integers(40, size=size), random.integers(5, size=size)
    g = random.choice(["a", "b", "c"], size)
    return {"x": x, "z": z, "y": y, "w": w, "g": g, "firm": firm, "year": year}
