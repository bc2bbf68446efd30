"""Lags, and errors that are correlated over time, from pandas."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import fereg
import numpy as np
import pandas as pd
import polars as pl
import statsmodels.api as sm
from scipy.signal import lfilter

import slopewise as sw
from benchmarks.harness import Race

TARGET, PERIODS, LAGS = 2.0, 20, 3
X = ["x0", "x1", "x2", "x3"]
SLOPES = " + ".join(X)
PANEL: dict[str, Any] = {"time": "year", "unit": "firm"}


def races() -> Iterator[tuple[str, Callable[[], Race]]]:
    for rows, size in ((100_000, "100k"), (2_000_000, "2M")):
        for order in ("sorted", "shuffled"):
            data = partial(panel, rows, PERIODS, order == "shuffled")
            yield f"Lags, {size} {order}", partial(lags, data)
            yield f"Newey-West in units, {size} {order}", partial(robust, data, "HAC", "NW")
            yield f"Driscoll-Kraay, {size} {order}", partial(robust, data, "DK", "DK")
        yield f"Prais-Winsten, {size}", partial(prais_winsten, rows)


def panel(rows: int, periods: int, shuffled: bool = False) -> pd.DataFrame:
    random = np.random.default_rng(0)
    firm, year = np.divmod(np.arange(rows), periods)
    data = pd.DataFrame({name: random.normal(size=rows) for name in X})
    errors = lfilter([1.0], [1.0, -0.6], random.normal(size=rows))
    data = data.assign(y=data.sum(axis=1) + errors, firm=firm, year=year)
    return data.sample(frac=1, random_state=0, ignore_index=True) if shuffled else data


def lags(make: Callable[[], pd.DataFrame]) -> Race:
    """fereg has no lags. The shifts that are made for it are right only as there are no gaps."""
    data = make()
    frame, formula = pl.from_pandas(data), f"y ~ {SLOPES} + a + b | firm + year"

    def by_pandas() -> Any:
        units = data.sort_values("year", kind="stable").groupby("firm")
        made = data.assign(a=units["x0"].shift(), b=units["x1"].shift(2))
        return fereg.feols(formula, made, vcov={"CRV1": "firm"}).coef()

    def by_polars() -> Any:
        shifts = {"a": pl.col("x0").shift(), "b": pl.col("x1").shift(2)}
        made = frame.with_columns(**{k: v.over("firm", order_by="year") for k, v in shifts.items()})
        return fereg.feols(formula, made, vcov={"CRV1": "firm"}).coef()

    def ours() -> Any:
        lagged = formula.replace("a + b", "lag(x0) + lag(x1, 2)")
        return sw.ols(lagged, data, cluster="firm", **PANEL).params

    return Race(ours, {"fereg, pandas": by_pandas, "fereg, polars": by_polars}, TARGET)


def robust(make: Callable[[], pd.DataFrame], name: str, their_name: str) -> Race:
    """The corrections differ, so the errors are compared by their ratios."""
    data, formula = make(), f"y ~ {SLOPES} | firm + year"
    options = {"time_id": "year", "panel_id": "firm", "lag": LAGS}

    def ratios(errors: Any) -> Any:
        return np.asarray(errors) / np.asarray(errors)[0]

    def theirs() -> Any:
        return ratios(fereg.feols(formula, data, vcov=their_name, vcov_kwargs=options).se())

    def ours() -> Any:
        return ratios(sw.ols(formula, data, vcov=name, lags=LAGS, **PANEL).bse)

    return Race(ours, {"fereg": theirs}, TARGET)


def prais_winsten(rows: int) -> Race:
    """GLSAR drops the first row and stops at a looser tolerance, so it agrees to a few digits."""
    data = panel(rows, rows)

    def theirs() -> Any:
        model = sm.GLSAR(data["y"], sm.add_constant(data[X]), rho=1)
        return model.iterative_fit(maxiter=50).params

    def ours() -> Any:
        return sw.ols(f"y ~ {SLOPES}", data, time="year", errors="AR1").params

    return Race(ours, {"statsmodels GLSAR": theirs}, TARGET, tolerance=1e-3)
