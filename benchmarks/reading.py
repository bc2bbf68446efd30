"""What reading a file costs, beside the library that parses it.

`python -m benchmarks reading` runs the races. Memory to 30 million rows is in `benchmarks.scale`.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl

import slopewise as sw
from benchmarks import data
from benchmarks.harness import Race

SCRATCH = TemporaryDirectory()
ROWS, SHEET_ROWS, COUNT = 3_000_000, 40_000, 5
PROVINCES = ["서울특별시", "부산광역시", "대전광역시", "경기도", "전라남도", "제주특별자치도"]


def numbers(rows: int = ROWS, count: int = COUNT) -> pl.DataFrame:
    return data.frame(rows, count).select(pl.all().round(6))


def with_text(rows: int = ROWS) -> pl.DataFrame:
    return data.with_extras(numbers(rows)).select("g", pl.exclude("g", "w", "id"))


def with_korean() -> pl.DataFrame:
    chosen = np.random.default_rng(2).integers(len(PROVINCES), size=ROWS)
    return numbers().with_columns(g=pl.Series(PROVINCES).gather(chosen))


def with_dates(rows: int = ROWS) -> pl.DataFrame:
    days = pl.date(2024, 1, 1) + pl.duration(days=pl.int_range(rows) % 700)
    return numbers(rows).with_columns(day=days)


def with_total() -> pl.DataFrame:
    rows = with_text()
    return pl.concat([rows, rows.select(pl.lit("Total").alias("g"), pl.exclude("g").sum())])


class Csv(NamedTuple):
    table: Callable[[], pl.DataFrame]
    most: float = 1.4  # times polars' time
    written: Mapping[str, Any] = {}
    parsed: Mapping[str, Any] = {}  # what polars is told of the file
    formula: str = "y ~ ."


EUROPEAN = {"separator": ";", "decimal_comma": True}
FILES = {
    "numbers": Csv(numbers, 1.3),
    "60 columns of numbers": Csv(partial(numbers, ROWS // 10, 59), 1.3),
    "text": Csv(with_text),
    "quoted text": Csv(with_text, written={"quote_style": "non_numeric"}),
    "Korean text": Csv(with_korean),
    "CP949": Csv(with_korean, parsed={"encoding": "cp949"}),
    "dates": Csv(with_dates, parsed={"try_parse_dates": True}),
    "missing cells": Csv(lambda: data.with_missing(with_text())),
    "semicolons": Csv(with_text, written=EUROPEAN, parsed=EUROPEAN),
    "2 of 7 columns": Csv(with_text, 1.3, parsed={"columns": ["y", "x1"]}, formula="y ~ x1"),
    "a total": Csv(with_total),
}


def races() -> Iterator[tuple[str, Callable[[], Race]]]:
    for kind in FILES:
        for job in ("read", "ols"):
            yield f"{job}, a large CSV, {kind}", partial(csv, job, kind)
    yield "read, a workbook of 40,000 rows", workbook


def csv(job: str, kind: str) -> Race:
    """The peer only reads, even where we also fit."""
    file, path = FILES[kind], Path(SCRATCH.name, f"{kind}.csv")
    if not path.exists():
        text = file.table().write_csv(**file.written)
        path.write_bytes(text.encode(file.parsed.get("encoding", "utf-8")))
    parse, columns = partial(pl.read_csv, path, **file.parsed), file.parsed.get("columns")
    if job == "read":
        peers = {"polars": lambda: parse()["y"][:ROWS]}
        return Race(lambda: sw.read(path, columns)["y"], peers, 1 / file.most)
    complete = len(parse()[:ROWS].drop_nulls())
    peers = {"polars, reading only": lambda: min(len(parse()), complete)}
    return Race(lambda: sw.ols(file.formula, path).nobs, peers, 1 / file.most)


def workbook() -> Race:
    path = Path(SCRATCH.name, "sheet.xlsx")
    with_dates(SHEET_ROWS).with_columns(with_text(SHEET_ROWS)["g"]).write_excel(path)
    peers = {"pandas with calamine": lambda: pd.read_excel(path, engine="calamine")["y"]}
    return Race(lambda: sw.read(path)["y"], peers)
