"""`ols(...).tidy()` on five predictors, by size, container and complication."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import data, peers
from benchmarks.data import SCRATCH
from benchmarks.harness import Race
from benchmarks.headlines import ours, read_once

COUNT = 5
XS, FORMULA = data.predictors(COUNT), data.formula(COUNT)


def races() -> Iterator[tuple[str, Callable[[], Race]]]:
    for rows in data.SIZES:
        size = data.size_name(rows)
        for kind in ("plain", "missing", "weights", "interactions", "ill-conditioned", "integers"):
            yield f"{size}, polars, {kind}", partial(from_polars, rows, kind)
        for kind in ("plain", "missing", "weights", "factor", "factor x number"):
            yield f"{size}, pandas, {kind}", partial(from_pandas, rows, kind)
        yield f"{size}, polars, factor", partial(from_pandas, rows, "factor", polars=True)
        for order in "CF":
            yield f"{size}, NumPy, {order} order", partial(from_arrays, rows, order)
        for suffix in ("csv", "parquet"):
            yield f"{size}, {suffix} file", partial(from_file, rows, suffix)


def from_polars(rows: int, kind: str) -> Race:
    table, xs, formula = data.frame(rows, COUNT), list(XS), FORMULA
    options, ds_options, ols_options = {}, {}, {}
    floor = read_once(table)
    if kind == "missing":
        table = data.with_missing(table)
        ds_options, ols_options = {"null_policy": "skip"}, {"null_policy": "drop"}
    elif kind == "weights":
        table = data.with_extras(table)
        options, ols_options = {"weights": "w"}, {"sample_weights": "w"}
    elif kind == "interactions":
        formula += " + x1^2 + x1:x2"
        xs += [(pl.col("x1") ** 2).alias("square"), (pl.col("x1") * pl.col("x2")).alias("product")]
    elif kind == "ill-conditioned":
        table = data.ill_conditioned(table)
    elif kind == "integers":
        table = table.with_columns((pl.col(XS) * 10).cast(pl.Int64))
    rivals = {
        "polars-ds": partial(peers.by_polars_ds, table, xs, **ds_options),
        "polars-ols": partial(peers.by_polars_ols, table, xs, **ols_options),
    }
    if kind == "weights":  # polars-ds 0.13 cannot take weights under polars 2
        del rivals["polars-ds"]
    job = partial(ours, formula, table, **options)
    return Race(job, rivals, inexact=kind == "ill-conditioned", floor=floor if rows > 400 else None)


def from_pandas(rows: int, kind: str, polars: bool = False) -> Race:
    table, formula, options = data.frame(rows, COUNT), FORMULA, {}
    if kind == "missing":
        table = data.with_missing(table)
    elif kind == "weights":
        table, options = data.with_extras(table), {"weights": "w"}
    elif kind != "plain":
        table = data.with_extras(table, levels=8)
        formula += " + g" if kind == "factor" else " + g + x1:g"
    frame = table.to_pandas()
    rivals = {"fereg": partial(peers.by_fereg, formula, frame, **options)}
    if rows <= 100_000:  # beyond that they take many seconds, and have never been the fastest
        rivals["pyfixest"] = partial(peers.by_pyfixest, formula, frame, **options)
        rivals["statsmodels"] = partial(peers.by_statsmodels, formula, frame, **options)
    if kind == "plain":
        rivals["polars-ds"] = lambda: peers.by_polars_ds(pl.from_pandas(frame), XS)
    # The libraries order a factor's columns differently.
    jobs = {name: (lambda job=job: np.sort(job())) for name, job in rivals.items()}
    return Race(lambda: np.sort(ours(formula, table if polars else frame, **options)), jobs)


def from_arrays(rows: int, order: str) -> Race:
    table = data.frame(rows, COUNT)
    x, y = np.array(table[XS].to_numpy(), order=order), table["y"].to_numpy()
    rivals = {
        "scikit-learn": partial(peers.by_scikit_learn, x, y),
        "statsmodels": partial(peers.by_statsmodels_arrays, x, y),
        "polars-ds": lambda: peers.by_polars_ds(pl.DataFrame(x, XS).with_columns(y=y), XS),
    }
    return Race(partial(ours, x=x, y=y), rivals, floor=read_once(table) if rows > 400 else None)


def from_file(rows: int, suffix: str) -> Race:
    path, table = Path(SCRATCH.name, f"rows.{suffix}"), data.frame(rows, COUNT)
    getattr(table, f"write_{suffix}")(path)
    read = partial(getattr(pl, f"read_{suffix}"), path)
    rivals = {
        "polars + polars-ds": lambda: peers.by_polars_ds(read(), XS),
        "polars + polars-ols": lambda: peers.by_polars_ols(read(), XS),
    }
    return Race(partial(ours, FORMULA, path), rivals, 1.1 if rows > 1e6 else 1, floor=read)
