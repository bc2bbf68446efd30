"""A reading says what a column's cells mean. A sample proposes it, and every cell is held to it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import polars as pl

from slopewise.errors import Note
from slopewise.sources.files.options import Settings
from slopewise.sources.files.spelling import MISSING, shortened
from slopewise.sources.table import Kind
from slopewise.typing import ReadOptions

TRUTH = {"true": True, "false": False}
_MISSING = sorted(MISSING)


class Clues(NamedTuple):
    """What bears on a column's reading, beside its cells."""

    name: str
    settings: Settings
    sep: str = ""
    decimal: str | None = None  # stated by the user or fixed by the format
    marks: frozenset[str] = frozenset()  # the decimal marks that the other columns show
    quotes_text: bool = False
    queries: int = 0  # how many cells hold just a question mark
    is_whole: bool = False  # the cells stand for every row, so that no doubt can wait for more


class Misfit(Exception):
    """A cell that a reading cannot take. Whoever knows the file adds the column and the line."""

    def __init__(
        self, code: str, row: int, cell: str, answers: Mapping[str, ReadOptions], **values: Any
    ) -> None:
        self.code, self.row, self.answers = code, row, answers
        self.values = {"cell": shortened(cell), **values}
        # Whether the other rows of the column might show what the cell means.
        self.may_be_settled = code != "reader.stray" or cell.strip() == "?"

    @classmethod
    def stray(cls, row: int, cells: pl.Series, expected: Note) -> "Misfit":
        name = cells.name.strip("`")
        answers: dict[str, ReadOptions] = {"na": {"na": cells[row][:200]}, "text": {"text": name}}
        return cls("reader.stray", row, cells[row], answers, expected=expected, term=cells.name)


@dataclass(frozen=True)
class Reading:
    """Leaves a column as its format typed it."""

    dtype: pl.DataType | None = None  # the one type that all its blocks are to have
    kind: ClassVar[Kind | None] = None

    @property
    def plain_mark(self) -> str | None:
        """The decimal mark with which a block may parse the cells itself."""
        return None

    def convert(self, cells: pl.Series) -> pl.Series:
        return cells.cast(pl.Int64) / 86_400e9 if cells.dtype == pl.Time else cells

    def witnesses(self, cells: pl.Series) -> pl.Series:
        """A few cells that show all that these do of how the column is to be read."""
        return cells.clear()

    def rejudged(self, cells: pl.Series, clues: Clues) -> "Reading":
        """The reading of the same kind that these cells call for."""
        return self

    def decisions(self, name: str) -> Iterator[Note]:
        return iter(())


@dataclass(frozen=True)
class Truths(Reading):
    kind = "boolean"

    def convert(self, cells: pl.Series) -> pl.Series:
        cells = without_missing(cells)
        words = cells.str.to_lowercase()
        if (row := first(~words.is_in(list(TRUTH)))) is not None:
            raise Misfit.stray(row, cells, Note("reader.mostly.truths"))
        return words == "true"


def values_of(cells: pl.Series, reading: Reading, na: tuple[str, ...]) -> pl.Series:
    values = cells
    if cells.dtype != pl.Null:  # as an empty column is, in one of several typed files
        values = reading.convert(without_stated(cells, na))
    if cells.dtype == pl.String and reading.kind == "number":
        values = without_stated(values, na)  # -999 also stands for -999.0
    return values if reading.dtype in (None, values.dtype) else values.cast(reading.dtype)  # type: ignore[arg-type]


def present(cells: pl.Series, na: tuple[str, ...]) -> pl.Series:
    return without_missing(without_stated(cells, na)).drop_nulls()


def without_missing(cells: pl.Series) -> pl.Series:
    cells = cells.str.strip_chars()
    return null_where(cells, cells.is_in(_MISSING))


def without_stated(cells: pl.Series, na: tuple[str, ...]) -> pl.Series:
    """Null where the user's own spellings of a missing value stand, as text or as numbers."""
    if not na:
        return cells
    if cells.dtype.is_numeric():
        numbers = pl.Series(na).str.replace(",", ".").cast(pl.Float64, strict=False).drop_nulls()
        return null_where(cells, cells.cast(pl.Float64).is_in(numbers.to_list()))
    if cells.dtype in (pl.String, pl.Categorical, pl.Enum):
        return null_where(cells, cells.cast(pl.String).str.strip_chars(" \t\u200b").is_in(list(na)))
    return cells


def null_where(cells: pl.Series, mask: pl.Series) -> pl.Series:
    if not mask.any():
        return cells
    return pl.select(pl.when(mask).then(None).otherwise(cells).alias(cells.name)).to_series()


def first(mask: pl.Series) -> int | None:
    return mask.arg_true()[0] if mask.any() else None


def one_of_each(cells: pl.Series, kinds: pl.Series) -> pl.Series:
    return cells.filter(kinds.is_first_distinct())
