"""Small jobs that between them run every kernel.

`slopewise compile` runs them to fill the cache. A test runs them in both modes, compares their
figures, and fails if they miss a kernel. So a new kernel needs a line here.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

import slopewise as sw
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
        "residuals": lambda: fit().resid,
        "HC3": lambda: fit(vcov="HC3").bse,
        "Newey-West": lambda: fit(vcov="HAC", lags=3).bse,
        "Newey-West with many levels": lambda: fit(many_levels, vcov="HAC", lags=3).bse,
        "clusters": lambda: fit(cluster=["firm", "year"]).bse,
        "influence": lambda: fit().augment(),
        "checks": lambda: fit().diagnose().tidy(),
        "products": lambda: cross_products([long["x"]], [(0,) * power for power in range(1, 9)]),
        "predictions": lambda: fit().predict(data, interval="prediction"),
        "correlations": lambda: sw.correlate(data, ["x", "z", "y"], missing="pairwise").tidy(),
        "groups": lambda: sw.ols_by("y ~ x + g", data, "year", vcov="HC1").bse,
        "clusters in groups": lambda: sw.ols_by("y ~ x", data, "year", cluster="firm").bse,
        "windows": lambda: sw.rolling("y ~ x", data, 20).bse,
        "windows in groups": lambda: sw.rolling("y ~ x", data, 20, by="year").bse,
    }


def _table(size: int) -> dict[str, Any]:
    random = np.random.default_rng(0)
    x, z, error = random.normal(size=(3, size))
    y, w = 1 + x - z + error, random.uniform(1, 2, size)
    z[::50] = np.nan
    firm, year = random.integers(40, size=size), random.integers(5, size=size)
    g = random.choice(["a", "b", "c"], size)
    return {"x": x, "z": z, "y": y, "w": w, "g": g, "firm": firm, "year": year}
