"""Data tables, written a frame at a time so that memory does not grow with their length."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from slopewise import scratch
from slopewise.language import numbers
from slopewise.language.characters import CONTROLS, visible
from slopewise.present.document import Cell, Document, Tabular
from slopewise.present.render.sheets import FORMULA, NUMERAL, WorkbookSheet, inert, write_workbook

if TYPE_CHECKING:
    import polars as pl

# Columns can only be aligned over rows that are held at once, so long text comes in pages.
_PAGE = 10_000
_CHUNK = 100_000


def _page(frame: pl.DataFrame) -> Document:
    """A data frame as a document of one table, with the decimals of each column aligned."""
    return Document("", "en", [Tabular(frame.columns, zip(*map(_cells, frame)))])


def _cells(series: pl.Series) -> list[Cell]:
    values = series.to_list()
    if series.dtype.is_integer():  # No commas: it may be a year or a key.
        return [None if value is None else numbers.Number(str(value), value) for value in values]
    if not series.dtype.is_float():
        return [None if value is None else str(value) for value in values]
    present = [value for value in values if value is not None]
    shown = iter(
        map(numbers.exact_p, present)
        if series.name.endswith(("p_value", "pvalue"))
        else numbers.column(present, decimals=4)
    )
    return [None if value is None else next(shown) for value in values]


def pages(frames: Iterable[pl.DataFrame]) -> Iterator[Document]:
    import polars as pl

    held = None
    for frame in frames:
        held = frame if held is None else pl.concat([held, frame], how="vertical_relaxed")
        while len(held) > _PAGE:
            yield _page(held[:_PAGE])
            held = held[_PAGE:]
    if held is not None:
        yield _page(held)


def csv_pieces(frames: Iterable[pl.DataFrame]) -> Iterator[str]:
    import polars as pl

    text = pl.col(pl.String)
    controls = [each for each in CONTROLS if each not in "\t\n"]  # a cell may have several lines
    runs = text.str.contains(FORMULA) & ~text.str.contains(NUMERAL)
    for place, frame in enumerate(_chunks(frames)):
        if place == 0:
            names = pl.DataFrame([[inert(name) for name in frame.columns]], orient="row")
            yield names.write_csv(include_header=False)
        words = pl.selectors.categorical() | pl.selectors.enum()
        safe = (
            frame.with_columns(words.cast(pl.String))
            .with_columns(
                pl.when(runs).then(text.str.replace("^", "'")).otherwise(text).name.keep()
            )
            .with_columns(text.str.replace_all("\r\n", "\n", literal=True))
            .with_columns(text.str.replace_many(controls, list(map(visible, controls))))
        )
        yield safe.fill_nan(None).write_csv(include_header=False)


def json_pieces(frames: Iterable[pl.DataFrame]) -> Iterator[str]:
    """An array with an object for each row. polars writes NaN and the infinities as null."""
    opening = "[\n"
    for frame in _chunks(frames):
        if len(frame):
            yield opening + frame.write_ndjson().rstrip("\n").replace("\n", ",\n")
            opening = ",\n"
    yield "\n]\n" if opening == ",\n" else "[]\n"


def write_parquet(frames: Iterable[pl.DataFrame], path: Path) -> None:
    """polars cannot append to a file, so the frames are kept beside `path`, then joined."""
    import polars as pl

    with scratch.folder(path.parent) as folder:
        files = []
        for place, frame in enumerate(frames):
            files.append(folder / f"{place}.parquet")
            with _system_errors():
                frame.write_parquet(files[-1], compression="lz4")
        with _system_errors():
            (pl.scan_parquet(files, glob=False) if files else pl.LazyFrame()).sink_parquet(path)


@contextmanager
def _system_errors() -> Iterator[None]:
    """polars only quotes the system's error, as for a full disk. This raises it as itself."""
    import polars as pl

    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        if quoted := re.search(r"\(os error (\d+)\)", str(error)):
            number = int(quoted[1])  # on Windows, it is one of that system's own codes
            reason = str(error) if os.name == "nt" else os.strerror(number)
            raise OSError(number, reason, None, number) from error
        raise


def write_xlsx(frames: Iterable[pl.DataFrame], path: Path) -> None:
    remaining = iter(frames)
    first = next(remaining, None)
    if first is None:
        return write_workbook([], path)
    rows = (row for frame in chain([first], remaining) for row in frame.iter_rows())
    write_workbook([WorkbookSheet("data", first.columns, rows)], path)


def _chunks(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    for frame in frames:
        yield from frame.iter_slices(_CHUNK) if len(frame) else [frame]
