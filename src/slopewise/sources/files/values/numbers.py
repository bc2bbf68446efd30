"""Read a column of cells as numbers, in the convention that the column and its file follow."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from slopewise.errors import Note
from slopewise.sources.files.spelling import (
    CENSORED,
    CURRENCY,
    OTHER_MARK,
    POINT_CURRENCY,
    number_pattern,
    twofold_pattern,
    undressed,
    ungrouped,
)
from slopewise.sources.files.values.reading import (
    Clues,
    Misfit,
    Reading,
    first,
    one_of_each,
    without_missing,
)

MARK_NAMES = {".": "point", ",": "comma"}
EITHER = ".,"


@dataclass(frozen=True)
class Numbers(Reading):
    mark: str = "."
    doubt: str = ""  # a value such as 1,200 with one of these marks could be read either way
    grouped: bool = False
    percent: bool = False
    currency: str = ""
    has_queries: bool = False  # ? is how the column marks a missing value. One alone may be a slip

    kind = "number"

    @property
    def plain_mark(self) -> str | None:
        if self.percent:
            return None
        return "" if self.mark in self.doubt else self.mark

    def convert(self, cells: pl.Series) -> pl.Series:
        if cells.dtype != pl.String:
            return cells
        if not self.has_queries and (row := first(cells.str.strip_chars() == "?")) is not None:
            raise Misfit.stray(row, cells, Note("reader.mostly.numbers"))
        cells = without_missing(cells)
        if self.plain_mark is not None and (plain := _plain(cells, self.plain_mark)) is not None:
            return plain
        tidy, bare = undressed(cells)
        self._check_marks(cells, bare)
        unlike = (tidy.str.ends_with("%") != self.percent) & bare.str.contains("[1-9]")
        unlike |= (tidy.str.extract(CURRENCY, 0) != self.currency).fill_null(False)
        if (row := first(unlike)) is not None:
            unit = "%" if self.percent else self.currency
            raise Misfit(
                f"reader.{'other' if unit else 'some'}_unit", row, cells[row], {}, unit=unit
            )
        digits = ungrouped(bare, self.mark)
        whole = _plain(digits, "")
        return digits.cast(pl.Float64) if whole is None else whole

    def _check_marks(self, cells: pl.Series, bare: pl.Series) -> None:
        if (row := first(~bare.str.contains(number_pattern(self.mark)))) is not None:
            other = OTHER_MARK[self.mark]
            if not re.match(number_pattern(other), bare[row]):
                raise Misfit.stray(row, cells, Note("reader.mostly.numbers"))
            code = f"reader.not_{MARK_NAMES[self.mark]}"
            raise Misfit(code, row, cells[row], {"other": {"decimal": other}})  # type: ignore[typeddict-item]
        if (
            self.doubt
            and (row := first(bare.str.contains(twofold_pattern(self.doubt)))) is not None
        ):
            code = f"reader.twofold_{MARK_NAMES[bare[row][-4]]}"
            raise Misfit(
                code, row, cells[row], {"point": {"decimal": "."}, "comma": {"decimal": ","}}
            )

    def witnesses(self, cells: pl.Series) -> pl.Series:
        return one_of_each(cells, cells.str.replace_all(r"\B0|[1-9]", "1"))

    def rejudged(self, cells: pl.Series, clues: Clues) -> Reading:
        return as_numbers(cells, clues) or self

    def decisions(self, name: str) -> Iterator[Note]:
        if self.mark == ",":
            yield Note("reader.decimal_comma")
        if self.grouped:
            yield Note("reader.thousands", {"columns": [name]})
        if self.percent:
            yield Note("reader.percent", {"columns": [name]})
        if self.currency:
            yield Note("reader.currency", {"columns": [name], "sign": self.currency})


def as_numbers(values: pl.Series, clues: Clues) -> Numbers | None:
    """How to read values that are not missing, if they are numbers and perhaps placeholders."""
    is_plain = not values.cast(pl.Float64, strict=False).has_nulls()
    if is_plain and clues.marks == {"."} and not clues.decimal and clues.sep != ";":
        return Numbers(has_queries=clues.queries > 1)  # as the rules below would have it
    tidy, bare = undressed(values)
    numeric = bare.str.contains(number_pattern(".")) | bare.str.contains(number_pattern(","))
    if 2 * numeric.sum() < len(values):
        words, numbers = values.filter(~numeric).unique(), values.filter(numeric).n_unique()
        if numbers <= (0 if words.str.contains(CENSORED).all() else max(len(words), 3)):
            return None
    tidy, bare = tidy.filter(numeric), bare.filter(numeric)
    currency = min(tidy.str.extract(CURRENCY, 0).drop_nulls().mode(), default="")
    if re.fullmatch(POINT_CURRENCY, currency):
        clues = clues._replace(marks=frozenset("."), sep=",")
    mark, doubt = (clues.decimal, "") if clues.decimal else _mark_and_doubt(bare, clues)
    return Numbers(
        mark=mark,
        doubt=doubt,
        grouped=bare.str.contains(f"[ '{OTHER_MARK[mark]}]").any(),
        percent=2 * tidy.str.ends_with("%").sum() > bare.str.contains("[1-9]").sum(),
        currency=currency,
        has_queries=clues.queries > 1 or bare.is_empty(),
    )


def _mark_and_doubt(bare: pl.Series, clues: Clues) -> tuple[str, str]:
    """A value that only one mark can read shows it. Failing that, the other columns may."""
    point, comma = (bare.str.contains(number_pattern(mark)) for mark in EITHER)
    votes = {".": (point & ~comma).sum(), ",": (comma & ~point).sum()}
    if not any(votes.values()):
        mark = _unshown_mark(bare, clues)
        return (mark, "") if mark else (".", EITHER)
    mark = max(votes, key=votes.__getitem__)
    other = OTHER_MARK[mark]
    contested = votes[other] or other in clues.marks or mark == clues.sep == ","
    # 1,200.5 and 1,200,000 show what the other mark is for.
    shown = bare.filter(point != comma).str.contains(rf"[{other}].*[.,]").any()
    return mark, other if contested and not shown else ""


def _unshown_mark(bare: pl.Series, clues: Clues) -> str | None:
    """For whole numbers and those like 1.200 or 1,200. None leaves it in doubt."""
    held = [mark for mark in EITHER if bare.str.contains(twofold_pattern(mark)).any()]
    marks, sep = clues.marks, clues.sep
    if held == ["."] and marks == {"."}:
        return "."
    if held == [","] and sep == ",":  # there a comma is no decimal mark, unless others use it so
        return None if "," in marks else "."
    if len(held) != 1 or len(marks) > 1 or not clues.is_whole:
        return None
    if held == [","]:
        return None if not marks or (marks == {"."} and sep == ";") else min(marks)
    if marks:
        return None if sep == "," else ","
    return None if sep == ";" or bare.str.contains("^[-+]?[1-9][0-9]{1,2}$").any() else "."


def _plain(cells: pl.Series, mark: str) -> pl.Series | None:
    """The numbers, if no cell needs more than a cast. Whole numbers stay exact."""
    missing = cells.null_count()
    if (whole := cells.cast(pl.Int64, strict=False)).null_count() == missing:
        return whole
    if mark == "," and not cells.str.contains(".", literal=True).any():
        cells, mark = cells.str.replace(",", ".", literal=True), "."
    if (long := cells.cast(pl.Int128, strict=False)).null_count() == missing:
        return long
    if mark == "." and (real := cells.cast(pl.Float64, strict=False)).null_count() == missing:
        return real
    return None
