"""Two-stage least squares beside fereg: python -m benchmarks instruments"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import slopewise as sw
from benchmarks.harness import Race

TARGET = 4.0
ROWS, CONTROLS = 2_000_000, 5
COVARIANCES: dict[str, tuple[dict[str, Any], Any]] = {
    "classical": ({}, "iid"),
    "HC1": ({"vcov": "HC1"}, "HC1"),
    "clustered": ({"cluster": "firm"}, {"CRV1": "firm"}),
}


def market(rows: int) -> pd.DataFrame:
    """Ten years of each firm, in order, with a price that shares a shock with the response."""
    rng = np.random.default_rng(0)
    firm, year = np.divmod(np.arange(rows), 10)
    own = rng.normal(size=firm[-1] + 1)[firm]
    xs = {f"x{j}": rng.normal(j, 1, rows) + own / 2 for j in range(CONTROLS)}
    z1, z2, shock, noise = rng.normal(size=(4, rows))
    price = z1 + z2 / 2 + xs["x0"] / 3 + own + shock
    y = sum(xs.values()) - 2 * price + own + shock + noise
    columns = {"y": y, "price": price, "z1": z1, "z2": z2, "firm": firm, "year": year}
    return pd.DataFrame(xs | columns)


def ours(formula: str, data: pd.DataFrame, options: dict[str, Any], tests: bool) -> list[float]:
    fit = sw.ols(formula, data, **options)
    if tests:
        fit.first_stage()
    return [fit.params["price"], fit.bse["price"]]


def theirs(formula: str, data: pd.DataFrame, vcov: Any) -> list[float]:
    import fereg

    fit = fereg.feols(formula, data, vcov=vcov)
    return [fit.coef()["price"], fit.se()["price"]]


def race(effects: str, covariance: str, tests: bool) -> Race:
    """The target is for the fit. With `tests`, our side also runs every test of the instruments."""
    data, controls = market(ROWS), " + ".join(f"x{j}" for j in range(CONTROLS))
    formula = " | ".join(filter(None, (f"y ~ {controls}", effects, "price ~ z1 + z2")))
    options, vcov = COVARIANCES[covariance]
    peers = {"fereg": partial(theirs, formula, data, vcov)}
    return Race(partial(ours, formula, data, options, tests), peers, 1.0 if tests else TARGET)


def races() -> Iterator[tuple[str, Callable[[], Race]]]:
    for effects in ("", "firm", "firm + year"):
        for covariance in ("classical", "clustered") if effects else COVARIANCES:
            name = f"2SLS, 2M rows, {effects or 'no effects'}, {covariance}"
            yield name, partial(race, effects, covariance, False)
    yield "2SLS, 2M rows, clustered, with all its tests", partial(race, "", "clustered", True)
