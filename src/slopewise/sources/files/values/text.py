"""Read a column of cells as the levels of a factor."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import filterfalse
from unicodedata import normalize

import numpy as np
import polars as pl

from slopewise.errors import Note
from slopewise.sources.files.spelling import ALWAYS_MISSING, QUOTED_NA, is_number, shortened
from slopewise.sources.files.values.reading import Clues, Misfit, Reading, first, null_where
from slopewise.sources.table import Column

STUDIED_CELLS, MANY_LEVELS = 500, 12
FELLOW_OF_NA = "^(?:[A-Z]{2}|EMEA|APAC|APJ|LATAM|MENA?|MEA|ANZ|ROW|ASIA)$"  # countries and regions
# These states are no countries. Beside them, NA is not Namibia.
US_STATES = "^(?:AK|CT|DC|FL|HI|IA|KS|MI|N[DHJMVY]|O[HKR]|RI|TX|UT|W[AIVY])$"
MOST_CODES = 1000  # more levels than this are not all such codes
_MEASURE = re.compile(r"""[='"]*[-−]?[0-9][0-9.,/:]*(?: ?[^\W\d]{1,4}[²³]?|")?""")  # 160cm, 1/2


@dataclass(frozen=True)
class TextLevels(Reading):
    kept: frozenset[str] = frozenset()  # marks of a missing value that are levels here
    doubts_na: bool = False  # so far, all the other levels are codes as NA would be
    missing_look: str = ""  # a level that would have been missing among numbers
    twins: tuple[str, ...] = ()  # two levels that may be one, spelled twice
    number_look: str = ""  # one of many levels that are numbers in a spelling that is not read

    kind = "text"

    def convert(self, cells: pl.Series) -> pl.Series:
        levels = cells.unique() if cells.head(STUDIED_CELLS).is_duplicated().any() else cells
        tidy = self._tidy(levels, cells)
        if levels is cells:
            return tidy
        return cells if tidy.equals(levels) else cells.replace(levels, tidy)

    def recoded(self, column: Column, cells: pl.Series) -> Column:
        """The same for cells that are already coded, where only their levels need a look."""
        levels = pl.Series(cells.name, column.levels, pl.String)
        if (tidy := self._tidy(levels, cells)).equals(levels):
            return column
        distinct = tidy.drop_nulls().unique(maintain_order=True)
        codes = tidy.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        return Column("text", np.append(codes, np.int32(-1))[column.values], distinct.to_list())

    def _tidy(self, levels: pl.Series, cells: pl.Series) -> pl.Series:
        tidy = levels.str.strip_chars()
        if (tidy.str.len_bytes() != tidy.str.len_chars()).any():
            tidy = tidy.str.normalize("NFC")
        if self.doubts_na and (tidy == "NA").any():
            row, name = first(cells.str.strip_chars() == "NA") or 0, cells.name.strip("`")
            raise Misfit(
                "reader.na_unclear", row, "NA", {"na": {"na": "NA"}, "text": {"text": name}}
            )
        tidy = null_where(tidy, tidy.is_in(sorted(ALWAYS_MISSING - self.kept)))
        return tidy.replace(QUOTED_NA, "NA") if (tidy == QUOTED_NA).any() else tidy

    def witnesses(self, cells: pl.Series) -> pl.Series:
        return cells.unique(maintain_order=True).head(MOST_CODES)

    def rejudged(self, cells: pl.Series, clues: Clues) -> Reading:
        codes = cells.str.contains(FELLOW_OF_NA) & ~cells.str.contains(US_STATES)
        if clues.quotes_text or not codes.all() or (clues.is_whole and cells.n_unique() < 2):
            return replace(self, doubts_na=False)
        if not clues.is_whole:
            return replace(self, doubts_na=True)
        return replace(self, doubts_na=False, kept=frozenset(["NA"]), missing_look="NA")

    def decisions(self, name: str) -> Iterator[Note]:
        if self.missing_look:
            yield Note("reader.level_kept", {"columns": [name], "level": self.missing_look})
        if self.twins:
            one, other = self.twins
            yield Note("reader.twins", {"columns": [name], "one": one, "other": other})
        if self.number_look:
            yield Note("reader.not_numbers", {"columns": [name], "level": self.number_look})


def as_text(cells: pl.Series, values: pl.Series, clues: Clues) -> Reading:
    """`values` are the cells that would not be missing among numbers."""
    looks = cells.filter(cells.is_in([QUOTED_NA, "-"])).replace(QUOTED_NA, "NA")
    written = values.head(STUDIED_CELLS).to_list()
    levels = [normalize("NFC", level) for level in dict.fromkeys(written)]
    is_varied = len(levels) > min(MANY_LEVELS, len(written) / 2)
    are_measures = is_varied and all(map(_MEASURE.fullmatch, levels))
    odd = next(filterfalse(is_number, levels), "") if are_measures else ""
    look = looks[0] if len(looks) else ""
    return TextLevels(missing_look=look, twins=_twins(levels), number_look=odd).rejudged(
        values, clues
    )


def _twins(levels: list[str]) -> tuple[str, ...]:
    """Two levels that differ only in letter case or width, in spaces, or by a full stop."""
    seen: dict[str, str] = {}
    for level in levels:
        bare = "".join(normalize("NFKC", level).casefold().split()).rstrip(".")
        if seen.setdefault(bare, level) != level:
            return shortened(seen[bare]), shortened(level)
    return ()
