"""Reduce a table to its labelled rows, and the sums of the rows between them."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from math import isfinite

import numpy as np
import polars as pl
from numpy.typing import NDArray

from slopewise.sources.files import spelling
from slopewise.sources.files.formats.source import END_ROWS, SPARE, CellBlock, CellSource
from slopewise.sources.files.layout.labels import label_of, labels_among
from slopewise.sources.files.layout.shape import decimal_marks, is_period, is_value
from slopewise.sources.files.options import Settings
from slopewise.sources.files.spelling import AS_WRITTEN, MISSING, OTHER_MARK, is_number

TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)
KEY_TYPES = (*TEXT_TYPES, pl.Date, pl.Datetime, pl.Boolean)
MOST_COLUMNS = 24  # that are summed; the fullest are enough for a proof
FIRST_CELLS = 30
_KEY_NAME = re.compile(
    r"(?i)(?:.*[ _])?(?:year|month|quarter|week|wave|round|period|code|id|no\.?)|.*(?:코드|번호)"
    r"|연도|년도|[연년월]|분기|시점"
)
_TWOFOLD = re.compile(spelling.twofold_pattern("."))


class Tally:
    """The first and last rows show which fields are summed, and which are *keys* that group rows.

    Fields go by their numbers here, since polars takes some names for patterns.
    """

    def __init__(self, source: CellSource, settings: Settings, held_bytes: float) -> None:
        types = {name: source.types.get(name, pl.String()) for name in source.names}
        types = {SPARE: pl.String()} | types if source.has_spare else types
        # A typed column's last rows are dear to reach, so those of a wide file are not all read.
        numbers = [name for name in types if types[name].is_numeric()][: MOST_COLUMNS + 8]
        self.names = names = [name for name in types if types[name] in KEY_TYPES or name in numbers]
        self.held_bytes = 0 if source.types or source.is_remote else held_bytes
        parts = [end.parsed(dict.fromkeys(names, AS_WRITTEN)).columns for end in source.ends()]
        every = (
            [c or "" for part in parts for c in part[n].cast(pl.String).to_list()] for n in names
        )
        self.cells = [
            [*map(str.strip, own[:END_ROWS] + own[END_ROWS:][-END_ROWS:])] for own in every
        ]
        missing = MISSING.union(settings.na)
        self.present = present = [[c for c in own if c not in missing] for own in self.cells]
        self.numeric = [j for j, own in enumerate(present) if _are_mostly(is_number, own)]
        summed = [j for j in self.numeric if names[j] and not _is_key(names[j], present[j])]
        summed = summed or self.numeric
        self.keys = [j for j, own in enumerate(present) if own and j not in summed]
        texts = [j for j, name in enumerate(names) if types[name] in TEXT_TYPES]
        stated = settings.decimal or source.decimal
        self.marks = {  # of the fields that are summed
            j: (stated or _mark_of(present[j], source.marks)) if j in texts else "."
            for j in sorted(sorted(summed, key=lambda j: -len(present[j]))[:MOST_COLUMNS])
        }
        # A word in every row, as 합계 is above its districts, only names their parent.
        self.searched = [j for j in texts if not all(map(label_of, self.cells[j]))]
        labels = labels_among(
            pl.Series([c for j in self.searched for c in present[j]], dtype=pl.String)
        )
        self.levels = [c for j in self.searched if labels for c in _levels(present[j], labels)]
        self.has_label = bool(labels.keys() - self.levels)

    def large_ends(self) -> dict[int, str]:
        """The names of the first row (0) and the last (-1), if they dwarf the others and so may
        be their sum. Only the last can do without a name."""
        worded = [self.cells[j] for j in self.keys if j not in self.numeric]
        names = {i: next((cells[i] for cells in worded if cells[i]), "") for i in (0, -1)}
        return {i: name for i, name in names.items() if (name or i) and self._dwarfs(i)}

    def _dwarfs(self, row: int) -> bool:
        """Whether a row is in most columns much larger than any of the others."""
        larger = []
        for j in (j for j in self.marks if self.cells[j][row]):
            cells = self.cells[j][:: row or 1]  # with that row first
            sizes = (abs(spelling.readings_of(cell).get(self.marks[j], 0.0)) for cell in cells)
            own = next(sizes)
            larger.append(len(cells) > 1 and all(own > 1.5 * size for size in sizes))
        return 2 * sum(larger) >= len(larger) > 0

    def valued(self) -> list[int]:
        """The fields in which no word is data."""
        fields = enumerate(zip(self.names, self.present))
        return [j for j, (name, own) in fields if name == SPARE or _are_mostly(is_value, own)]

    def numbers(self, j: int) -> NDArray[np.float64]:
        own = _numbers(pl.Series(self.present[j], dtype=pl.String), self.marks[j]).drop_nulls()
        return own.to_numpy() if len(own) else np.zeros(1)

    @cached_property
    def _forms(self) -> dict[int, spelling.Plain]:
        forms = {}
        for j in set(self.numeric).difference(self.keys):
            cells = [c for c in self.cells[j] if c in spelling.SURELY_MISSING or is_number(c)]
            forms[j] = spelling.plain_numbers(
                pl.Series(cells, dtype=pl.String), self.marks.get(j, ".")
            )
        return forms

    def labels_in(self, block: CellBlock) -> pl.DataFrame:
        """The distinct labels of a block, each with its field and the keys that stand beside it."""
        return self._rows(block, self.searched, self.keys, []).drop_nulls("label").unique()

    def _rows(
        self, block: CellBlock, searched: list[int], keys: Collection[int], summed: Collection[int]
    ) -> pl.DataFrame:
        """Each row's first label, its keys and its numbers. "North Total" has the key North."""
        request = {
            self.names[j]: self._forms.get(j, AS_WRITTEN) for j in {*searched, *keys, *summed}
        }
        cells, size, _ = block.parsed(request, hold=block.start < self.held_bytes)
        fields = {j: cells[name] for j, name in enumerate(self.names) if name in cells}
        own_keys = {j: fields[j].cast(str).str.strip_chars().replace("", None) for j in keys}
        found = []
        for j in (j for j in searched if not fields[j].dtype.is_numeric()):
            if labels := labels_among(fields[j].cast(str), but=self.levels):
                text = fields[j].cast(str).str.strip_chars()
                label = pl.struct(label=pl.lit(text), field=pl.lit(j))
                found.append(pl.when(pl.lit(text.is_in(list(labels)))).then(label))
                if j in keys:
                    own_keys[j] = own_keys[j].replace(
                        {c: v.group or None for c, v in labels.items()}
                    )
        none = pl.struct(label=pl.lit(None, pl.String), field=pl.lit(None, pl.Int32))
        return pl.DataFrame(height=size).with_columns(
            pl.coalesce(*found, none).struct.unnest(),
            **{f"key{j}": own_keys[j] for j in keys},
            **{f"x{j}": _numbers(fields[j], self.marks[j]) for j in summed},
        )

    def pieces(
        self,
        block: CellBlock,
        labels: pl.DataFrame,
        ends: Mapping[tuple[int, int], str],
        has_median: bool,
    ) -> pl.DataFrame:
        """A labelled row is one *piece*, and so are the rows between two that share their keys.

        `labels` are those of all the blocks. `ends` are the `large_ends`, by their block's start.
        A median cannot be merged from parts, so with one every row is a piece.
        """
        groups = {j: own for j in self.keys if len(own := labels[f"key{j}"].drop_nulls())}
        searched = [j for j in self.searched if j in {0, *self.keys, *labels["field"]}]
        index = pl.int_range(pl.len())
        named = [
            pl.when(index == at % pl.len()).then(pl.lit(name))
            for (start, at), name in ends.items()
            if start == block.start
        ]
        keys = [
            pl.when(pl.col(own.name).is_in(own.implode())).then(own.name) for own in groups.values()
        ]
        rows = self._rows(block, searched, groups, self.marks)
        rows = rows.with_columns(
            *keys, start=index + block.start, label=pl.coalesce("label", *named)
        )
        sums = [pl.col("start", "label", "field").first()]
        for j in self.marks:
            x = pl.col(f"x{j}")
            each = {"n": x.count(), "sum": x.sum(), "min": x.min(), "max": x.max(), "var": x.var(0)}
            sums += [own.alias(f"{name}{j}") for name, own in each.items()]
        if not (groups or has_median or rows["label"].count()):
            return rows.select(sums).head(len(rows))
        stands_alone = pl.col("label").is_not_null() | has_median
        run = (stands_alone | stands_alone.shift(fill_value=False)).cum_sum().alias("run")
        return rows.group_by(run, *(f"key{j}" for j in groups)).agg(sums).drop("run")


def _are_mostly(test: Callable[[str], bool], cells: Sequence[str]) -> bool:
    return 2 * sum(map(test, cells[:FIRST_CELLS])) > len(cells[:FIRST_CELLS])


def _is_key(name: str, cells: Sequence[str]) -> bool:
    """Years and codes say which group a row is in, and are not summed."""
    return bool(_KEY_NAME.fullmatch(name)) or all(map(is_period, filter(is_number, cells)))


def _levels(cells: Sequence[str], labels: Collection[str]) -> set[str]:
    """N, SD or SE is a level if it repeats in a column that has no longer label."""
    own = [cell for cell in cells if cell in labels]
    are_initials = all(cell.isascii() and len(cell) < 3 for cell in own)
    return {cell for cell in own if are_initials and own.count(cell) > 1}


def _mark_of(cells: Sequence[str], others: frozenset[str]) -> str:
    """Where nothing shows the mark, 1.200 is taken for thousands, which serves for adding up."""
    if len(marks := others if len(others) == 1 else decimal_marks(cells)) == 1:
        return min(marks)
    return "," if any(map(_TWOFOLD.match, cells)) else "."


def _numbers(cells: pl.Series, mark: str) -> pl.Series:
    """Null for all else. The mark decides only what both marks can read."""
    values = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.String and (mark != "." or values.null_count() > cells.null_count()):
        bare = spelling.undressed(cells.str.strip_chars())[1]
        read = (
            pl.when(bare.str.contains(spelling.number_pattern(m))).then(spelling.ungrouped(bare, m))
            for m in (mark, OTHER_MARK[mark])
        )
        values = pl.select(pl.coalesce(read).cast(pl.Float64, strict=False)).to_series()
    return values if isfinite(values.sum()) else values.set(~values.is_finite(), None)
