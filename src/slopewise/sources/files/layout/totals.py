"""Find the rows that summarise others, wherever they stand in a file of any size."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress

import numpy as np
import polars as pl

from slopewise.errors import Note
from slopewise.sources.files.formats.source import END_ROWS, SPARE, CellBlock, CellSource
from slopewise.sources.files.layout.labels import has_telling_word, label_of, labels_among
from slopewise.sources.files.layout.proof import Array, Judge, last_digit
from slopewise.sources.files.layout.shape import decimal_marks, is_period, is_value
from slopewise.sources.files.layout.tally import BlockReader, PieceMaker, labels_in, numbers_in
from slopewise.sources.files.options import Settings
from slopewise.sources.files.spelling import (
    AS_WRITTEN,
    MISSING,
    SURELY_MISSING,
    Plain,
    is_number,
    plain_numbers,
    readings_of,
    shortened,
    twofold_pattern,
)
from slopewise.typing import ReadOptions

TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)
MOST_COLUMNS = 24  # that are summed; the fullest are enough for a proof
FIRST_CELLS = 30
_KEY_NAME = re.compile(
    r"(?i)(?:.*[ _])?(?:year|month|quarter|week|wave|round|period|code|id|no\.?)|.*(?:코드|번호)"
    r"|연도|년도|[연년월]|분기|시점"
)
_TWOFOLD = re.compile(twofold_pattern(".,"))


def summaries_in(source: CellSource, settings: Settings, held_bytes: float) -> list[int]:
    """The keys of the rows to leave out. The first `held_bytes` of text are parsed only once."""
    names = list(dict.fromkeys(source.fields))
    blocks = source.cut(len(names), None)
    if not (blocks and names) or (settings.totals or settings.keeps_rows * "keep") == "keep":
        return []
    study = Study(source, names, settings)
    if not study.marks:
        return []
    may_be_sums = {(blocks[i].start, i): name for i, name in study.large_ends().items()}
    searched = [*_worded(source, blocks, [names[j] for j in study.texts]), *study.labelled_ends]
    if not (searched or may_be_sums):
        return []

    read = BlockReader(names, study.forms(), held_bytes)
    fields, keys = study.label_fields(), study.keys
    found = source.map(
        partial(labels_in, read=read, fields=fields, keys=keys), searched * bool(fields)
    )
    labels = pl.concat([pl.DataFrame(), *found], how="diagonal")
    if labels.is_empty() and not may_be_sums:
        return []
    groups = {j: labels[f"key{j}"].drop_nulls().unique().to_list() for j in keys if len(labels)}
    numbers = {j: study.numbers(j) for j in study.marks}
    origins = {j: float(np.median(own)) for j, own in numbers.items()}
    units = {j: np.quantile(last_digit(own), 0.25, method="higher") for j, own in numbers.items()}
    tally = PieceMaker(
        read,
        [j for j in fields if j in {*keys, 0, *labels.get_column("field", default=[])}],
        {j: own for j, own in groups.items() if own},
        study.marks,
        origins,
        may_be_sums,
        any(map(_is_median, set(labels.get_column("label", default=[])))),
    )
    pieces = pl.concat(source.map(tally, blocks), how="diagonal_relaxed").sort("start")
    if pieces["label"].null_count() in (0, len(pieces)):
        return []
    proven, unclear = Judge(pieces, origins, units).verdicts(study.valued())
    labelled = pieces.with_columns(proven=proven, unclear=unclear).drop_nulls("label")
    return _settled(labelled, source, blocks, settings)


class Study:
    """What a table's first and last rows show of its fields, which are known here by number."""

    def __init__(self, source: CellSource, names: Sequence[str], settings: Settings) -> None:
        self.names, ends = names, source.ends()
        parts = [end.parsed(dict.fromkeys(names, AS_WRITTEN)).columns for end in ends]
        series = [pl.concat([part[name].cast(pl.String) for part in parts]) for name in names]
        every = [[(cell or "").strip() for cell in own.to_list()] for own in series]
        self.cells = [own[:END_ROWS] + own[END_ROWS:][-END_ROWS:] for own in every]
        missing = MISSING.union(settings.na)
        self.present = present = [[c for c in own if c not in missing] for own in self.cells]
        types = [source.types.get(name, pl.String()) for name in names]
        self.texts = [j for j, dtype in enumerate(types) if dtype in TEXT_TYPES]
        self.numeric = [j for j, own in enumerate(present) if _are_mostly(is_number, own)]
        summed = [j for j in self.numeric if names[j] and not _is_key(names[j], present[j])]
        summed = summed or self.numeric
        self.keys = [j for j, own in enumerate(present) if own and j not in summed]
        summed = sorted(sorted(summed, key=lambda j: -len(present[j]))[:MOST_COLUMNS])
        stated = settings.decimal or source.decimal
        self.marks = {  # of the fields that are summed
            j: (stated or _mark_of(present[j], source.marks)) if j in self.texts else "."
            for j in summed
        }
        words = pl.Series([cell for j in self.texts for cell in self.cells[j]], dtype=pl.String)
        self.labelled_ends = ends if labels_among(words) else []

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
            others = list(self.cells[j])
            cells = [others.pop(row), *others]
            sizes = (abs(readings_of(cell).get(self.marks[j], 0.0)) for cell in cells)
            own = next(sizes)
            larger.append(bool(others) and all(own > 1.5 * size for size in sizes))
        return 2 * sum(larger) >= len(larger) > 0

    def label_fields(self) -> list[int]:
        """A word in every row, as 합계 is above its districts, only names their parent."""
        return [j for j in self.texts if not all(map(label_of, self.cells[j]))]

    def valued(self) -> list[int]:
        """The fields in which no word is data."""
        fields = enumerate(zip(self.names, self.present))
        return [j for j, (name, own) in fields if name == SPARE or _are_mostly(is_value, own)]

    def numbers(self, j: int) -> Array:
        own = numbers_in(pl.Series(self.present[j], dtype=pl.String), self.marks[j]).drop_nulls()
        return own.to_numpy() if len(own) else np.zeros(1)

    def forms(self) -> list[Plain]:
        forms = [AS_WRITTEN] * len(self.names)
        for j in set(self.numeric).difference(self.keys):
            cells = [c for c in self.cells[j] if c in SURELY_MISSING or is_number(c)]
            forms[j] = plain_numbers(pl.Series(cells, dtype=pl.String), self.marks.get(j, "."))
        return forms


def _worded(source: CellSource, blocks: Sequence[CellBlock], names: list[str]) -> list[CellBlock]:
    if source.worded is not None:
        return [block for block in blocks if block.start in source.worded]
    return list(compress(blocks, source.map(partial(_has_word, names), blocks))) if names else []


def _has_word(names: list[str], block: CellBlock) -> bool:
    return any(map(has_telling_word, block.words(names)))


def _settled(
    labelled: pl.DataFrame, source: CellSource, blocks: Sequence[CellBlock], settings: Settings
) -> list[int]:
    meanings = labels_among(labelled["label"])
    sums = {c: m for c, m in meanings.items() if m.statistic == "sum" and m.form == "whole"}
    totals = [cell for cell, meaning in sums.items() if meaning.strength != "loose"]
    goes = pl.col("proven")
    if settings.totals == "drop":
        goes |= pl.col("unclear") | pl.col("label").is_in(totals)
    elif len(unclear := labelled.filter("unclear")):
        key, label = unclear.select("start", "label").row(0)
        block = next(block for block in blocks if key < block.stop)
        answers: dict[str, ReadOptions] = {"drop": {"totals": "drop"}, "keep": {"totals": "keep"}}
        said = {"label": shortened(label), "where": block.place_of(key - block.start)}
        raise settings.question("reader.total_unclear", answers, **said)
    left_out = labelled.filter(goes)
    names = left_out["label"].replace("", None).drop_nulls()
    notes = [Note("reader.sum_row")] * (len(names) < len(left_out))
    if len(names):
        shown = [f"“{shortened(name)}”" for name in names.unique(maintain_order=True)[:5]]
        shown[4:] = ["…"] * (len(shown) > 4)
        notes.append(Note("reader.summary_rows", {"count": len(names), "labels": shown}))
    # All and World are often levels, so they are pointed out only where they stand alone.
    is_told = pl.col("label").is_in(totals) | pl.col("label").is_unique()
    is_kept = pl.col("label").is_in(list(sums)) & is_told & ~goes
    kept = labelled.filter(is_kept)["label"].unique(maintain_order=True)
    notes += [Note("reader.total_kept", {"label": shortened(label)}) for label in kept]
    source.note(*notes)
    return left_out["start"].to_list()


def _is_median(cell: str) -> bool:
    return (label := label_of(cell)) is not None and label.statistic == "median"


def _are_mostly(test: Callable[[str], bool], cells: Sequence[str]) -> bool:
    return 2 * sum(map(test, cells[:FIRST_CELLS])) > len(cells[:FIRST_CELLS])


def _is_key(name: str, cells: Sequence[str]) -> bool:
    """Years and codes say which group a row is in, and are not summed."""
    return bool(_KEY_NAME.fullmatch(name)) or all(map(is_period, filter(is_number, cells)))


def _mark_of(cells: Sequence[str], others: frozenset[str]) -> str:
    """Where nothing shows the mark, 1.200 is taken for thousands, which serves for adding up."""
    marks = others if len(others) == 1 else decimal_marks(cells)
    if len(marks) == 1:
        return min(marks)
    return "," if any("." in cell and _TWOFOLD.match(cell) for cell in cells) else "."
