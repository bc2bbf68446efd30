"""Read a column of cells as numbers, in the convention that the column and its file follow."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from slopewise.errors import Note
from slopewise.sources.files.spelling import (
    AS_WRITTEN,
    CENSORED,
    CURRENCY,
    FLAGGED,
    MISSING,
    OTHER_MARK,
    POINT_CURRENCY,
    SURELY_MISSING,
    may_be_lists,
    number_pattern,
    plain_numbers,
    twofold_pattern,
    undressed,
    ungrouped,
)
from slopewise.sources.files.values.reading import Clues, Misfit, Reading, first, stray

MARK_NAMES = {".": "point", ",": "comma"}
EITHER = ".,"


@dataclass(frozen=True)
class Numbers(Reading):
    mark: str = "."
    doubt: str = ""  # a value such as 1,200 with one of these marks could be read either way
    lists: str = ""  # the column's name, if a value such as 1,3 could be two answers
    grouped: bool = False
    percent: bool = False
    currency: str = ""
    are_few: bool = False  # most of the cells are something else

    kind = "number"

    def convert(self, cells: pl.Series) -> pl.Series:
        if not self.percent and (values := self._cast(cells)) is not None:
            return values
        tidy, bare = undressed(cells)
        self._check_marks(cells, bare)
        unlike = (tidy.str.ends_with("%") != self.percent) & bare.str.contains("[1-9]")
        unlike |= (tidy.str.extract(CURRENCY, 0) != self.currency).fill_null(False)
        if cell := first(cells, unlike):
            unit = "%" if self.percent else self.currency
            raise Misfit(f"reader.{'other' if unit else 'some'}_unit", cell, {}, unit=unit)
        digits = ungrouped(bare, self.mark)
        return digits.cast(plain_numbers(digits, ".").dtype)

    def _cast(self, cells: pl.Series) -> pl.Series | None:
        """The numbers, if no cell needs more than a cast."""
        dtype = plain_numbers(cells, ".", frozenset()).dtype
        is_clear = self.mark == "." and "." not in self.doubt
        return cells.cast(dtype) if dtype.is_integer() or (dtype.is_float() and is_clear) else None

    def _check_marks(self, cells: pl.Series, bare: pl.Series) -> None:
        if self.lists and (cell := first(cells, bare.str.contains(","))):
            answers: dict[str, Any] = {"comma": {"decimal": ","}, "text": {"text": self.lists}}
            raise Misfit("reader.list_or_number", cell, answers)
        if cell := first(cells, is_odd := ~bare.str.contains(number_pattern(self.mark))):
            other = OTHER_MARK[self.mark]
            if not re.match(number_pattern(other), first(bare, is_odd)):
                raise stray(cell, "other_than_numbers" if self.are_few else "numbers")
            answers = {"other": {"decimal": other}}
            raise Misfit(f"reader.not_{MARK_NAMES[self.mark]}", cell, answers)
        if self.doubt and (is_twofold := bare.str.contains(twofold_pattern(self.doubt))).any():
            code = f"reader.twofold_{MARK_NAMES[first(bare, is_twofold)[-4]]}"
            answers = {"point": {"decimal": "."}, "comma": {"decimal": ","}}
            raise Misfit(code, first(cells, is_twofold), answers)

    def decisions(self, name: str) -> Iterator[Note]:
        if self.mark == ",":
            yield Note("reader.decimal_comma")
        if self.grouped:
            yield Note("reader.thousands", {"columns": [name]})
        if self.percent:
            yield Note("reader.percent", {"columns": [name]})
        if self.currency:
            yield Note("reader.currency", {"columns": [name], "sign": self.currency})


def as_plain_numbers(cells: pl.Series, clues: Clues) -> Numbers | None:
    """The usual case, which is as `as_numbers` would have it, but takes no search."""
    if clues.marks != {"."} or clues.decimal == "," or clues.sep == ";":
        return None
    plain = plain_numbers(cells, ".", SURELY_MISSING)
    return Numbers(plain=plain, missing=SURELY_MISSING) if plain.dtype.is_numeric() else None


def as_numbers(cells: pl.Series, values: pl.Series, clues: Clues) -> Numbers | None:
    """If the `values`, which are the cells that are not missing, are numbers or placeholders."""
    tidy, bare = undressed(values)
    numeric = bare.str.contains(number_pattern(".")) | bare.str.contains(number_pattern(","))
    are_few = 2 * numeric.sum() < len(values)
    if are_few and clues.name not in clues.settings.numbers and _are_levels(values, numeric):
        return None
    tidy, bare = tidy.filter(numeric), bare.filter(numeric)
    currency = min(tidy.str.extract(CURRENCY, 0).drop_nulls().mode(), default="")
    if re.fullmatch(POINT_CURRENCY, currency):
        clues = clues._replace(marks=frozenset("."), sep=",")
    mark, doubt = (clues.decimal, "") if clues.decimal else _mark_and_doubt(bare, clues)
    expects_comma = (
        clues.decimal == "," or "," in clues.marks or (clues.sep == ";" and not clues.marks)
    )
    beside_points = "." in clues.marks and not clues.decimal  # where 3,1 is as suspect as 1,3
    is_list = (beside_points or not expects_comma) and may_be_lists(tidy, not beside_points)
    percent = 2 * tidy.str.ends_with("%").sum() > bare.str.contains("[1-9]").sum()
    has_queries = clues.is_label or bare.is_empty() or (cells.str.strip_chars() == "?").sum() > 1
    missing = MISSING if has_queries else SURELY_MISSING
    plain = plain_numbers(cells, mark, missing.union(clues.settings.na))
    is_plain = not (percent or is_list or (mark in doubt and plain.dtype.is_float()))
    return Numbers(
        plain=plain if is_plain else AS_WRITTEN,
        missing=missing,
        mark=mark,
        doubt=doubt,
        lists=clues.name * is_list,
        grouped=bare.str.contains(f"[ '{OTHER_MARK[mark]}]").any(),
        percent=percent,
        currency=currency,
        are_few=are_few,
    )


def _are_levels(values: pl.Series, numeric: pl.Series) -> bool:
    """Whether the words that outnumber a column's numbers are more than placeholders."""
    words, numbers = values.filter(~numeric).unique(), values.filter(numeric).n_unique()
    if words.str.contains(CENSORED).all():
        return not numbers
    # Beside a single number, as in 0, 5 d and 10 d, the letters are a unit.
    return numbers <= (1 if words.str.contains(FLAGGED).all() else max(len(words), 3))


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
    if len(held) != 1 or not clues.is_whole:
        return None
    if held == [","] and sep == ",":  # there a comma is no decimal mark, unless others use it so
        return None if "," in marks else "."
    if len(marks) > 1:
        return None
    if held == [","]:
        return None if not marks or (marks == {"."} and sep == ";") else min(marks)
    if marks:
        return None if sep == "," else ","
    return None if sep == ";" or bare.str.contains("^[-+]?[1-9][0-9]{1,2}$").any() else "."
