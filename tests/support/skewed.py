"""Positive, correlated columns for the searches to work on."""

import numpy as np
import polars as pl


def table(seed, n=80):
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=n)
    data = {name: np.exp(0.4 * (shared + rng.normal(size=n))) for name in "abcdw"}
    data |= {"g": rng.choice(list("pqr"), n), "h": rng.choice(list("uv"), n)}
    noise = rng.normal(size=n)
    y = np.exp(0.3 * (data["a"] - data["b"] + data["c"] * (data["g"] == "p") + noise))
    return pl.DataFrame(
        {**data, "y": y, "total": data["a"] + data["b"], "f": rng.integers(1, 4, n)}
    )
