"""Seeded data for the races."""

import tempfile
from functools import lru_cache

import numpy as np
import polars as pl

SIZES = (400, 100_000, 5_000_000)
SCRATCH = tempfile.TemporaryDirectory()


def size_name(rows: int) -> str:
    for unit, suffix in ((1_000_000, "M"), (1000, "k")):
        if rows >= unit:
            return f"{rows / unit:g}{suffix}"
    return str(rows)


def predictors(count: int) -> list[str]:
    return [f"x{j + 1}" for j in range(count)]


def formula(count: int) -> str:
    return "y ~ " + " + ".join(predictors(count))


@lru_cache(maxsize=1)
def frame(rows: int, count: int) -> pl.DataFrame:
    """Correlated, uncentred predictors in mixed units. Every third has no effect."""
    rng = np.random.default_rng([rows, count])
    shared, y, columns = rng.normal(size=rows), rng.normal(size=rows), {}
    for j, name in enumerate(predictors(count)):
        standard = shared + rng.normal(size=rows)
        columns[name] = rng.uniform(0.5, 20) * (rng.uniform(2, 30) + standard)
        y += standard * rng.normal() * (j % 3 != 2)
    return pl.DataFrame({**columns, "y": y + 40})


def with_extras(table: pl.DataFrame, levels: int = 40, clusters: int = 20_000) -> pl.DataFrame:
    """Adds weights `w`, a text factor `g` and unsorted integer labels `id`."""
    rng, rows = np.random.default_rng(1), len(table)
    names = pl.Series([f"level{level:04}" for level in range(levels)])
    return table.with_columns(
        w=rng.uniform(0.5, 2, rows),
        g=names.gather(rng.permutation(rows) % levels),
        id=rng.permutation(rows) % clusters,
    )


def with_missing(table: pl.DataFrame, share: float = 0.05) -> pl.DataFrame:
    """That share of every column is null."""
    rng = np.random.default_rng(2)
    kept = (pl.Series(rng.random(len(table)) >= share) for _ in table.columns)
    return table.select(pl.when(mask).then(name) for mask, name in zip(kept, table.columns))


def ill_conditioned(table: pl.DataFrame) -> pl.DataFrame:
    """The second predictor follows the first to six digits."""
    return table.with_columns(x2=pl.col("x1") + 1e-6 * pl.col("x2"))
