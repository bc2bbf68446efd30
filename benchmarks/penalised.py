"""A ten-fold lasso over 100 penalties, and what `cross_validate` costs beside a fit."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import polars as pl
from sklearn.linear_model import Lasso, LassoCV

import slopewise as sw
from benchmarks.harness import Race

SHAPES = ((500_000, 50, 15), (50_000, 300, 8))  # rows, columns and the target


def sample(rows: int, columns: int, correlation: float) -> tuple[np.ndarray, np.ndarray]:
    """Standardised columns, each pair with this correlation. A fifth of them matter."""
    rng = np.random.default_rng(0)
    x = np.sqrt(1 - correlation) * rng.normal(size=(rows, columns))
    x += np.sqrt(correlation) * rng.normal(size=(rows, 1))
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    slopes = rng.normal(size=columns) * (np.arange(columns) % 5 == 0)
    return x, x @ slopes + 3 * rng.normal(size=rows)


def lasso(rows: int, columns: int, correlation: float, target: float) -> Race:
    """Each draws its own folds, so the coefficients are compared at the penalty that we chose."""
    x, y = sample(rows, columns, correlation)
    penalty = sw.lasso(x=x, y=y).penalty
    converged = Lasso(penalty, precompute=True, tol=1e-12, max_iter=100_000).fit(x, y).coef_

    def theirs() -> np.ndarray:
        LassoCV(cv=10).fit(x, y)
        return converged

    return Race(lambda: sw.lasso(x=x, y=y).params[1:], {"LassoCV": theirs}, target)


def cross_validate(rows: int) -> Race:
    rng = np.random.default_rng(0)
    table = pl.DataFrame(dict(zip(["y", "x", "a", "b", "c"], rng.normal(size=(5, rows)))))
    table = table.with_columns(g=pl.Series(list("abcdefghij")).gather(rng.integers(10, size=rows)))
    formula = "y ~ x * g + a + b + c"
    fit = sw.ols(formula, table)

    def single() -> None:
        sw.ols(formula, table)

    return Race(lambda: fit.cross_validate().rmse, {"slopewise, one fit": single}, 1 / 5)


def races() -> Iterator[tuple[str, Callable[[], Race]]]:
    for correlation in (0.0, 0.9):
        for rows, columns, target in SHAPES:
            name = f"lasso, {rows:,} × {columns}, correlation {correlation:g}"
            yield name, partial(lasso, rows, columns, correlation, target)
    yield "cross_validate with a factor's interaction, 1M rows", partial(cross_validate, 1_000_000)
