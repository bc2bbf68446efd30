"""Find the rows that summarise others, wherever they stand in a file of any size."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from slopewise.errors import Note
from slopewise.sources.files.formats.text import TextBlock
from slopewise.sources.files.layout.labels import label_of
from slopewise.sources.files.layout.proof import Judge, last_digit
from slopewise.sources.files.layout.shape import Shape, decimal_marks, is_period
from slopewise.sources.files.layout.tally import PieceMaker, labels_in
from slopewise.sources.files.options import Settings
from slopewise.sources.files.spelling import is_number, readings_of, shortened, twofold_pattern

MOST_COLUMNS = 24  # that are summed; the fullest are enough for a proof
FIRST_CELLS = 30
_KEY_NAME = re.compile(
    r"(?i)(?:.*[ _])?(?:year|month|quarter|week|wave|round|period|code|id|no\.?)|.*(?:코드|번호)"
    r"|연도|년도|[연년월]|분기|시점"
)
_TWOFOLD = re.compile(twofold_pattern(".,"))


class Studied(NamedTuple):
    """What the first and last rows of a table have shown."""

    names: Sequence[str]
    shape: Shape
    rows: Sequence[list[str]]  # of the table's width, from its first to its last
    last_start: int  # the byte at which the last one starts
    marks: frozenset[str]


def find_totals(
    blocks: Sequence[TextBlock],
    parts: Sequence[tuple[TextBlock, bool]],
    studied: Studied,
    settings: Settings,
    map: Callable[..., Iterable[Any]],
) -> tuple[list[tuple[int, int]], list[Note]]:
    """The bytes of the rows to leave out.

    `parts` are the same rows as `blocks`, each with whether it holds a telling word.
    """
    names, shape, rows, last_start, _ = studied
    columns = [[cell for cell in column if cell not in shape.missing] for column in zip(*rows)]
    fields = [j for j, name in enumerate(names) if name or j == 0]
    numeric = [j for j in fields if _are_numbers(columns[j])]
    summed = [j for j in numeric if names[j] and not _is_key(names[j], columns[j])] or numeric
    keys = [j for j in fields if j not in summed and columns[j]]
    summed = sorted(sorted(summed, key=lambda j: -len(columns[j]))[:MOST_COLUMNS])
    if not summed:
        return [], []
    marks = {j: settings.decimal or _mark_of(columns[j], studied.marks) for j in summed}
    # A row at either end that dwarfs the others may be their sum. Only the last needs no name.
    ends = {blocks[0].start: (0, parts[0][0]), last_start: (len(rows) - 1, parts[-1][0])}
    may_be_sums = {}
    for start, (i, _) in ends.items():
        name = next((rows[i][j] for j in keys if j not in numeric and rows[i][j]), "")
        if (name or i) and _dwarfs(rows[i], [*rows[:i], *rows[i + 1 :]], marks):
            may_be_sums[start] = name
    at_ends = [block for i, block in ends.values() if any(map(label_of, rows[i]))]
    searched = [part for part, has_word in parts if has_word or part in at_ends]
    if not (searched or may_be_sums):
        return [], []

    # A word in every row, as 합계 is above its districts, names their parent and no summary.
    fields = [j for j in fields if not all(label_of(row[j]) for row in rows)]
    found = list(map(partial(labels_in, fields=fields, keys=keys), searched))
    labels = pl.concat(found) if found else pl.DataFrame()
    if labels.is_empty() and not may_be_sums:
        return [], []
    values = {j: [readings_of(cell).get(marks[j]) for cell in columns[j]] for j in summed}
    numbers = {j: np.array([v for v in own if v is not None] or [0.0]) for j, own in values.items()}
    origins = {j: float(np.median(own)) for j, own in numbers.items()}
    groups = {j: labels[f"key{j}"].drop_nulls().unique().to_list() for j in keys if len(labels)}
    tally = PieceMaker(
        sorted({*keys, 0, *labels.get_column("field", default=[])}.intersection(fields)),
        {j: own for j, own in groups.items() if own},
        marks,
        origins,
        may_be_sums,
        any(_is_median(cell) for cell in set(labels.get_column("label", default=[]))),
    )
    pieces = pl.concat(map(tally, blocks), how="vertical_relaxed").sort("start")
    if pieces["label"].null_count() in (0, len(pieces)):
        return [], []
    units = {
        j: float(np.quantile(last_digit(own), 0.25, method="higher")) for j, own in numbers.items()
    }
    proven, unclear = Judge(pieces, origins, units).verdicts(shape.valued)
    pieces = pieces.with_columns(proven=proven, unclear=unclear).drop_nulls("label")
    return _settled(pieces, blocks[0], settings)


def _settled(
    labelled: pl.DataFrame, block: TextBlock, settings: Settings
) -> tuple[list[tuple[int, int]], list[Note]]:
    meanings = {cell: label for cell in labelled["label"].unique() if (label := label_of(cell))}
    sums = {c: m for c, m in meanings.items() if m.statistic == "sum" and m.form == "whole"}
    totals = [cell for cell, meaning in sums.items() if meaning.strength != "loose"]
    goes = pl.col("proven")
    if settings.totals == "drop":
        goes |= pl.col("unclear") | pl.col("label").is_in(totals)
    elif len(unclear := labelled.filter("unclear")):
        raise settings.question(
            "reader.total_unclear",
            {"drop": {"totals": "drop"}, "keep": {"totals": "keep"}},
            label=shortened(unclear["label"][0]),
            where=block.sheet.place(unclear["start"][0]),
        )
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
    return left_out.select("start", "stop").rows(), notes


def _is_median(cell: str) -> bool:
    return (label := label_of(cell)) is not None and label.statistic == "median"


def _are_numbers(cells: Sequence[str]) -> bool:
    return 2 * sum(map(is_number, cells[:FIRST_CELLS])) > len(cells[:FIRST_CELLS])


def _is_key(name: str, cells: Sequence[str]) -> bool:
    """Years and codes say which group a row is in, and are not summed."""
    return bool(_KEY_NAME.fullmatch(name)) or all(map(is_period, filter(is_number, cells)))


def _mark_of(cells: Sequence[str], others: frozenset[str]) -> str:
    """Where nothing shows the mark, 1.200 is taken for thousands, which serves for adding up."""
    for marks in (decimal_marks(cells), others):
        if len(marks) == 1:
            return min(marks)
    return "," if any("." in cell and _TWOFOLD.match(cell) for cell in cells) else "."


def _dwarfs(row: list[str], others: Sequence[list[str]], marks: Mapping[int, str]) -> bool:
    """Whether a row is in most columns much larger than any of the others."""

    def size(cells: list[str], j: int) -> float:
        return abs(readings_of(cells[j]).get(marks[j], 0.0))

    sizes = {j: size(row, j) for j in marks if row[j]}
    larger = sum(all(own > 1.5 * size(cells, j) for cells in others) for j, own in sizes.items())
    return bool(others) and 2 * larger >= len(sizes) > 0
