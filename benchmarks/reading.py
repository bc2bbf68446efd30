"""What reading a file costs, beside the library that parses it.

`python -m benchmarks reading` runs the races. Memory to 30 million rows is in `benchmarks.scale`.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import polars as pl

import slopewise as sw
from benchmarks import data
from benchmarks.harness import Race

SCRATCH = TemporaryDirectory()
ROWS, SHEET_ROWS, COUNT = 3_000_000, 40_000, 5


def races() -> Iterator[tuple[str, Callable[[], Race]]]:
    for job in ("read", "ols"):
        yield f"{job}, 3M rows of CSV, numbers", partial(csv, job, with_text=False)
        yield f"{job}, 3M rows of CSV, with text", partial(csv, job, with_text=True)
    yield (
        "read, 3M rows of CSV, with a total",
        partial(csv, "read", with_text=True, with_total=True),
    )
    yield "read, a workbook of 40,000 rows", workbook


def table(rows: int, with_text: bool) -> pl.DataFrame:
    numbers = data.frame(rows, COUNT).select(pl.all().round(6))
    return data.with_extras(numbers).select("g", *numbers.columns) if with_text else numbers


def csv(job: str, with_text: bool, with_total: bool = False) -> Race:
    """The peer only reads, even where we also fit."""
    path = Path(SCRATCH.name, f"{with_text}-{with_total}.csv")
    if not path.exists():
        rows = table(ROWS, with_text)
        if with_total:
            rows = pl.concat(
                [
                    rows,
                    rows.select(pl.lit("Total", rows["g"].dtype).alias("g"), pl.exclude("g").sum()),
                ]
            )
        rows.write_csv(path)
    target = 1 / (1.4 if with_text else 1.3)
    if job == "read":
        return Race(
            lambda: sw.read(path)["y"], {"polars": lambda: pl.read_csv(path)["y"][:ROWS]}, target
        )
    peers = {"polars, reading only": lambda: len(pl.read_csv(path))}
    return Race(lambda: sw.ols("y ~ .", path).nobs, peers, target)


def workbook() -> Race:
    path = Path(SCRATCH.name, "sheet.xlsx")
    days = pl.date(2024, 1, 1) + pl.duration(days=pl.int_range(SHEET_ROWS) % 700)
    table(SHEET_ROWS, with_text=True).with_columns(day=days).write_excel(path)
    peers = {"pandas with calamine": lambda: pd.read_excel(path, engine="calamine")["y"]}
    return Race(lambda: sw.read(path)["y"], peers)
