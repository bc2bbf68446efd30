"""The fits that have a stated target. Ours always includes the whole of `tidy()`, unless named."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import statsmodels.formula.api as smf

import slopewise as sw
from benchmarks import data, peers
from benchmarks.harness import Race


def races() -> Iterator[tuple[str, Callable[[], Race]]]:
    shapes = [(10_000_000, 1, 8), (5_000_000, 3, 4), (2_000_000, 10, 4), (600_000, 33, 4)]
    for rows, count, target in [*shapes, (200_000, 100, 4)]:
        shape = f"{data.size_name(rows)} x {count}"
        yield f"{shape}, polars", partial(from_polars, rows, count, target)
        yield f"{shape}, pandas", partial(from_pandas, rows, count)
    yield "50k x 1,000", wide
    yield "2M x 10, precise path", precise
    yield "2M x 10, 5% null in each column", partial(missing, False)
    yield "2M x 10, 5% NaN in each column", partial(missing, True)
    yield "400k, factor of 40 levels", partial(factor, 400_000, 40, 10)
    yield "1M, factor of 1,000 levels", many_levels
    yield "400 x 3, p-values", small
    yield "400 x 3, printed summary", small_summary


def ours(*arguments: Any, **options: Any) -> np.ndarray:
    return sw.ols(*arguments, **options).tidy()["estimate"].to_numpy()


def read_once(table: Any) -> Callable[[], Any]:
    columns = [table[name].to_numpy() for name in table.columns]
    return lambda: [column.sum() for column in columns]


def from_polars(rows: int, count: int, target: float) -> Race:
    table, xs = data.frame(rows, count), data.predictors(count)
    rivals = {"polars-ds": partial(peers.by_polars_ds, table, xs)}
    return Race(partial(ours, data.formula(count), table), rivals, target, floor=read_once(table))


def from_pandas(rows: int, count: int) -> Race:
    table, formula = data.frame(rows, count).to_pandas(), data.formula(count)
    rivals = {"statsmodels": partial(peers.by_statsmodels, formula, table)}
    return Race(partial(ours, formula, table), rivals, 25)


def wide() -> Race:
    table, xs, formula = data.frame(50_000, 1000), data.predictors(1000), data.formula(1000)
    rivals = {
        "polars-ds": partial(peers.by_polars_ds, table, xs),
        "polars-ols": partial(peers.by_polars_ols, table, xs, solve_method="chol"),
        "fereg": partial(peers.by_fereg, formula, table.to_pandas()),
        "scikit-learn": partial(peers.by_scikit_learn, table[xs].to_numpy(), table["y"].to_numpy()),
    }
    return Race(partial(ours, formula, table), rivals, floor=read_once(table))


def precise() -> Race:
    table, formula = data.ill_conditioned(data.frame(2_000_000, 10)), data.formula(10)
    if not sw.ols(formula, table)._fitted.estimate.moments.precise:
        raise AssertionError("This data should need the precise path.")
    rivals = {"polars-ds": partial(peers.by_polars_ds, table, data.predictors(10))}
    return Race(partial(ours, formula, table), rivals, inexact=True)


def missing(as_nan: bool) -> Race:
    table, formula = data.frame(2_000_000, 10), data.formula(10)
    gappy = data.with_missing(table)
    gappy = gappy.fill_null(np.nan) if as_nan else gappy

    def complete() -> None:
        ours(formula, table)

    return Race(partial(ours, formula, gappy), {"slopewise, none missing": complete}, 1 / 1.5)


def factor(rows: int, levels: int, target: float) -> Race:
    table, formula = data.with_extras(data.frame(rows, 3), levels).to_pandas(), data.formula(3)
    rivals = {"pyfixest": partial(peers.by_pyfixest, formula + " + g", table)}
    return Race(partial(ours, formula + " + g", table), rivals, target)


def many_levels() -> Race:
    """The peers cannot hold the dummies, so they absorb the factor and give only the slopes."""
    table, formula = data.with_extras(data.frame(1_000_000, 3), 1000).to_pandas(), data.formula(3)
    rivals = {"pyfixest, absorbed": partial(peers.by_pyfixest, formula + " | g", table, vcov="iid")}
    return Race(lambda: ours(formula + " + g", table)[1:4], rivals)


def small() -> Race:
    table, xs = data.frame(400, 3), data.predictors(3)

    def with_p_values() -> np.ndarray:
        fit = sw.ols("y ~ x1 + x2 + x3", table)
        _ = fit.pvalues
        return fit.params

    return Race(with_p_values, {"polars-ds": partial(peers.by_polars_ds, table, xs)})


def small_summary() -> Race:
    table = data.frame(400, 3).to_pandas()

    def printed(ols: Callable[..., Any]) -> np.ndarray:
        fit = ols(data.formula(3), table)
        str(fit.summary())
        return np.asarray(fit.params)

    rivals = {"statsmodels": partial(printed, lambda *given: smf.ols(*given).fit())}
    return Race(partial(printed, sw.ols), rivals, 5)
