"""A reading says what a column's cells mean. A sample proposes it, and every cell is held to it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import polars as pl

from slopewise.errors import Note
from slopewise.sources.files.options import Settings
from slopewise.sources.files.spelling import AS_WRITTEN, FEW_CELLS, MISSING, Plain, repeats
from slopewise.sources.table import Kind
from slopewise.typing import ReadOptions

TRUTH = ["true", "false"]


class Clues(NamedTuple):
    """What bears on a column's reading, beside its cells."""

    name: str
    settings: Settings
    sep: str
    decimal: str | None  # stated by the user or fixed by the format
    marks: frozenset[str]  # the decimal marks that the file's columns show
    quotes_text: bool
    is_typed: bool  # the format could have stored numbers, and chose text
    is_label: bool
    is_whole: bool  # the cells stand for every row, so that no doubt can wait for more


class Misfit(Exception):
    """A cell that a reading cannot take. Whoever knows the file adds the column and the line.

    Without `answers`, the user is offered to call the cell missing or the column text.
    """

    def __init__(
        self, code: str, cell: str, answers: Mapping[str, ReadOptions] | None = None, **values: Any
    ) -> None:
        self.code, self.cell, self.answers, self.values = code, cell, answers, values
        # Whether the other rows of the column might show what the cell means.
        self.may_be_settled = answers is not None or cell in MISSING


def stray(cell: str, others: str) -> Misfit:
    """A cell that is not of the same kind as the others."""
    return Misfit("reader.stray", cell, expected=Note(f"reader.mostly.{others}"))


@dataclass(frozen=True)
class Reading:
    """Leaves a column as its format typed it."""

    dtype: pl.DataType | None = None  # the one type that all its blocks are to have
    is_final: bool = False  # all the rows have had their say
    plain: Plain = AS_WRITTEN  # the form in which a block may parse the cells itself
    missing: frozenset[str] = MISSING
    kind: ClassVar[Kind | None] = None

    def convert(self, cells: pl.Series) -> pl.Series:
        return cells.cast(pl.Int64) / 86_400e9 if cells.dtype == pl.Time else cells

    def witnesses(self, distinct: pl.Series) -> pl.Series:
        """A few cells that show all that these do of how the column is to be read."""
        shapes = distinct.str.replace_all(r"\B0|[1-9]", "1")
        others = distinct.filter(shapes.is_first_distinct())
        return pl.concat([distinct.head(FEW_CELLS), others.head(FEW_CELLS)])

    def decisions(self, name: str) -> Iterator[Note]:
        return iter(())


@dataclass(frozen=True)
class Truths(Reading):
    kind = "boolean"

    def convert(self, cells: pl.Series) -> pl.Series:
        words = cells.str.to_lowercase()
        if cell := first(cells, ~words.is_in(TRUTH)):
            raise stray(cell, "truths")
        return words == "true"


def values_of(cells: pl.Series, reading: Reading, na: tuple[str, ...]) -> pl.Series:
    values = without_stated(cells, na)
    if cells.dtype == pl.String and reading.kind not in (None, "text"):
        # -999 also stands for -999.0.
        values = without_stated(_by_level(values, reading), na)
    elif cells.dtype != pl.Null and (cells.dtype == pl.String or not reading.kind):
        values = reading.convert(values)
    return values if reading.dtype in (None, values.dtype) else values.cast(reading.dtype)  # type: ignore[arg-type]


def _by_level(cells: pl.Series, reading: Reading) -> pl.Series:
    """Cells that repeat are converted only once."""
    if not repeats(cells):
        return reading.convert(without_missing(cells, reading.missing))
    levels, codes = factorised(cells)
    return reading.convert(without_missing(levels, reading.missing)).gather(codes)


def factorised(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct cells as they first come, and each cell's index among them."""
    categories = pl.Categories.random()
    coded = cells.cast(pl.Categorical(categories))  # the categories last only as long as this does
    return categories.to_series(), coded.to_physical()


def present(cells: pl.Series, na: tuple[str, ...]) -> pl.Series:
    return without_missing(without_stated(cells, na), MISSING).drop_nulls()


def without_missing(cells: pl.Series, missing: frozenset[str]) -> pl.Series:
    cells = cells.str.strip_chars()
    return null_where(cells, cells.is_in(list(missing)))


def without_stated(cells: pl.Series, na: tuple[str, ...]) -> pl.Series:
    """Null where the user's own spellings of a missing value stand, as text or as numbers."""
    if na and cells.dtype.is_numeric():
        numbers = pl.Series(na).str.replace(",", ".").cast(pl.Float64, strict=False).drop_nulls()
        return null_where(cells, cells.cast(pl.Float64).is_in(numbers.to_list()))
    if na and cells.dtype in (pl.String, pl.Categorical, pl.Enum):
        return null_where(cells, cells.cast(pl.String).str.strip_chars(" \t\u200b").is_in(list(na)))
    return cells


def null_where(cells: pl.Series, mask: pl.Series) -> pl.Series:
    return pl.select(pl.when(mask).then(None).otherwise(cells)).to_series() if mask.any() else cells


def first(cells: pl.Series, mask: pl.Series) -> str:
    """The first cell where the mask holds, or else nothing."""
    return cells.filter(mask)[0] if mask.any() else ""
