"""Read a column of cells as the levels of a factor."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import filterfalse
from unicodedata import normalize

import polars as pl

from slopewise.errors import Note
from slopewise.sources.columns.of_polars import labels_from_polars
from slopewise.sources.files.spelling import (
    ALWAYS_MISSING,
    QUOTED_NA,
    Plain,
    is_number,
    repeats,
    shortened,
)
from slopewise.sources.files.values.reading import Clues, Misfit, Reading, factorised
from slopewise.sources.table import Column

STUDIED_CELLS, MANY_LEVELS = 500, 12
FELLOW_OF_NA = "^(?:[A-Z]{2}|EMEA|APAC|APJ|LATAM|MENA?|MEA|ANZ|ROW|ASIA)$"  # countries and regions
# These states are no countries. Beside them, NA is not Namibia.
US_STATES = "^(?:AK|CT|DC|FL|HI|IA|KS|MI|N[DHJMVY]|O[HKR]|RI|TX|UT|W[AIVY])$"
LEVELS_OR_GAPS = frozenset(["-", ".", QUOTED_NA])  # levels in text, though missing among numbers
_MAY_BE_UNTIDY = r"^\s|\s$|[^\x00-\x9f\xa1-\u02ff가-힣]"  # padded, or perhaps not composed
_MEASURE = re.compile(r"""[='"]*[-−]?[0-9][0-9.,/:]*(?: ?[^\W\d]{1,4}[²³]?|")?""")  # 160cm, 1/2


@dataclass(frozen=True)
class TextLevels(Reading):
    missing: frozenset[str] = ALWAYS_MISSING
    known: frozenset[str] = frozenset()  # a fitted model's levels, which stay as they are
    doubted: frozenset[str] = frozenset()  # marks that the sample lacks, and that may be levels
    missing_look: str = ""  # a level that would have been missing among numbers
    twins: tuple[str, ...] = ()  # two levels that may be one, spelled twice
    number_look: str = ""  # one of many levels that are numbers in a spelling that is not read

    kind = "text"

    def convert(self, cells: pl.Series) -> pl.Series:
        changes = self._changes(cells.unique() if repeats(cells) else cells)
        return cells.replace(changes) if changes else cells

    def coded(self, cells: pl.Series) -> Column:
        """As a factor. Coding finds the distinct cells, which alone need a look."""
        levels, codes = factorised(cells)
        places = codes.cast(pl.Int32).fill_null(-1).to_numpy()
        if changes := self._changes(levels):
            tidy = labels_from_polars(levels.replace(changes).append(levels.clear(1)))
            return tidy._replace(values=tidy.values[places])
        return Column("text", places, levels.to_list())

    def _changes(self, levels: pl.Series) -> dict[str, str | None]:
        marks = [*self.missing, *self.doubted]
        odd = set(levels.filter(levels.str.contains(_MAY_BE_UNTIDY) | levels.is_in(marks)))
        return {cell: tidy for cell in odd if (tidy := self._tidy(cell)) != cell}

    def _tidy(self, cell: str) -> str | None:
        if (cell := normalize("NFC", cell.strip())) in self.known:
            return cell
        cell = cell.replace("\u00a0", " ")  # which looks just the same
        if cell in self.doubted:
            raise Misfit("reader.na_unclear", cell)
        return None if cell in self.missing else "NA" if cell == QUOTED_NA else cell

    def decisions(self, name: str) -> Iterator[Note]:
        if self.missing_look:
            yield Note("reader.level_kept", {"columns": [name], "level": self.missing_look})
        if self.twins:
            one, other = self.twins
            yield Note("reader.twins", {"columns": [name], "one": one, "other": other})
        if self.number_look:
            yield Note("reader.not_numbers", {"columns": [name], "level": self.number_look})


def as_text(cells: pl.Series, values: pl.Series, clues: Clues) -> TextLevels:
    """`values` are the cells that would not be missing among numbers."""
    cells = cells.str.strip_chars()
    marks = set(cells.filter(cells.is_in([*LEVELS_OR_GAPS, "NA"])))
    look = min(marks & LEVELS_OR_GAPS, default="").replace(QUOTED_NA, "NA")
    missing, doubted = ALWAYS_MISSING, frozenset() if look or clues.is_whole else LEVELS_OR_GAPS
    are_codes = (values.str.contains(FELLOW_OF_NA) & ~values.str.contains(US_STATES)).all()
    if are_codes and not clues.quotes_text and not clues.is_whole:
        doubted |= {"NA"}
    elif are_codes and not clues.quotes_text and "NA" in marks and values.n_unique() > 1:
        missing, look = missing - {"NA"}, "NA"
    written = values.head(STUDIED_CELLS).to_list()
    levels = [normalize("NFC", level) for level in dict.fromkeys(written)]
    is_varied = len(levels) > min(MANY_LEVELS, len(written) / 2)
    are_measures = is_varied and all(map(_MEASURE.fullmatch, levels))
    return TextLevels(
        plain=Plain(pl.String, gap="NA" * ("NA" in (marks & missing) - doubted)),
        missing=missing,
        doubted=doubted,
        missing_look=look,
        twins=_twins(levels),
        number_look=next(filterfalse(is_number, levels), "") if are_measures else "",
    )


def _twins(levels: list[str]) -> tuple[str, ...]:
    """Two levels that differ only in letter case or width, in spaces, or by a full stop."""
    seen: dict[str, str] = {}
    for level in levels:
        bare = "".join(normalize("NFKC", level).casefold().split()).rstrip(".")
        if seen.setdefault(bare, level) != level:
            return shortened(seen[bare]), shortened(level)
    return ()
