"""Reduce a table to its labelled rows, and the sums of the rows between them."""

import re
from collections.abc import Callable, Collection, Sequence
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
TRIED_ROWS, TRIED_RUNS = 60, 4
LABELLED = pl.Schema({"start": int, "label": str, "field": int, "family": str})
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

    def large_ends(self, blocks: Sequence[CellBlock]) -> pl.DataFrame:
        """The first row and the last as labelled rows, if they dwarf the others and so may be
        their sum. Only the last can do without a name."""
        rows = []
        for i in (0, -1):
            if ((name := self._name_of(i)) or i) and self._dwarfs(i):
                index = i and max(blocks[i].parsed({}).size - 1, 0)
                rows.append((blocks[i].start + index, name, None, ""))
        return pl.DataFrame(rows, LABELLED, orient="row")

    def first_rows(self) -> tuple[list[str], NDArray[np.float64]]:
        """Their names and their numbers. There are none if rows have no names."""
        if set(self.keys) <= set(self.numeric):
            return [], np.zeros((0, 0))
        cells = {j: pl.Series(self.cells[j][:END_ROWS], dtype=pl.String) for j in self.marks}
        values = np.transpose([_numbers(cells[j], mark) for j, mark in self.marks.items()])
        return [*map(self._name_of, range(len(values)))], values

    def _name_of(self, row: int) -> str:
        worded = (self.cells[j][row] for j in self.keys if j not in self.numeric)
        return next(filter(None, worded), "")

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

    def _fields(self, block: CellBlock, wanted: Collection[int]) -> dict[int, pl.Series]:
        is_held = block.start < self.held_bytes  # if so, one parse may as well serve the sums too
        wanted = {*wanted, *(self.marks if is_held else ())}
        request = {self.names[j]: self._forms.get(j, AS_WRITTEN) for j in wanted}
        cells = block.parsed(request, hold=is_held).columns
        return {j: cells[self.names[j]] for j in wanted}

    def labelled(self, searched: list[int], in_full: set[str], block: CellBlock) -> pl.DataFrame:
        """The rows `on_trial`, each with its first label. "North Total" has the key North."""
        fields = self._fields(block, [*searched, *self.keys])
        found, groups = [], {}
        for j in (j for j in searched if not fields[j].dtype.is_numeric()):
            if labels := labels_among(fields[j].cast(str), but=self.levels):
                groups[j] = {cell: own.group or None for cell, own in labels.items()}
                families = {cell: f"{j} {own.word} {own.form}" for cell, own in labels.items()}
                text = _stripped(fields[j])
                text = text.gather(at := text.is_in(list(labels)).arg_true())
                own = [at.cast(int) + block.start, text, [j] * len(at), text.replace(families)]
                found.append(pl.DataFrame(dict(zip(LABELLED, own)), LABELLED))
        rows = on_trial(found, in_full)
        keys = {j: _stripped(fields[j].gather(rows["start"] - block.start)) for j in self.keys}
        return rows.with_columns(
            own.replace({"": None, **groups.get(j, {})}).alias(f"key{j}") for j, own in keys.items()
        )

    def pieces(self, labelled: pl.DataFrame, has_median: bool, block: CellBlock) -> pl.DataFrame:
        """A labelled row is one *piece*, and so are the rows between two that share their keys.

        A median cannot be merged from parts, so with one every row is a piece.
        """
        groups = {j: own for j in self.keys if len(own := labelled[f"key{j}"].drop_nulls())}
        fields = self._fields(block, [*groups, *self.marks])
        keys = {f"key{j}": _among(_stripped(fields[j]), known) for j, known in groups.items()}
        rows = pl.DataFrame({f"x{j}": _numbers(fields[j], mark) for j, mark in self.marks.items()})
        rows = rows.with_columns(start=pl.int_range(pl.len()) + block.start, **keys)
        sums = [pl.col("start").first()]
        for j in self.marks:
            x = pl.col(f"x{j}")
            each = {"n": x.count(), "sum": x.sum(), "min": x.min(), "max": x.max(), "var": x.var(0)}
            sums += [own.alias(f"{name}{j}") for name, own in each.items()]
        in_block = labelled.filter(pl.col("start").is_between(block.start, block.stop, "left"))
        if not (groups or has_median or len(in_block)):
            return rows.select(sums).head(len(rows))
        is_labelled = pl.col("start").is_in(in_block["start"].implode())
        stands_alone = is_labelled | has_median
        run = (stands_alone | stands_alone.shift(fill_value=False)).cum_sum().alias("run")
        pieces = rows.group_by(run, *keys).agg(sums).drop("run")
        alone = in_block.select(*LABELLED, *keys).join(pieces.drop(*keys), "start")
        return pl.concat([alone, pieces.filter(~is_labelled)], how="diagonal")


def on_trial(found: Sequence[pl.DataFrame], in_full: set[str]) -> pl.DataFrame:
    """Labelled rows, in order. Of a family that is not judged `in_full`, a few runs stand for all.

    A *family* has one word in one field and place. Most large ones are levels, such as the name
    Max, and to judge all their rows would cost far more than to read the file.
    """
    rows = pl.concat([pl.DataFrame(schema=LABELLED), *found], how="diagonal")
    index, run = pl.int_range(pl.len()), TRIED_ROWS // TRIED_RUNS
    starts = [(pl.len().cast(int) - run) * i // (TRIED_RUNS - 1) for i in range(TRIED_RUNS)]
    is_tried = pl.any_horizontal(index.is_between(at, at + run, "left") for at in starts)
    rows = rows.unique("start", keep="first").sort("start")
    return rows.filter(is_tried.over("family") | pl.col("family").is_in(list(in_full)))


def _stripped(cells: pl.Series) -> pl.Series:
    return cells.cast(str).str.strip_chars()


def _among(cells: pl.Series, known: pl.Series) -> pl.Expr:
    return pl.when(cells.is_in(known.implode())).then(cells)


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
