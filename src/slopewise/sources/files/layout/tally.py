"""Reduce a table to its labelled rows, and the sums of the rows between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite

import polars as pl

from slopewise.sources.files.formats.text import TextBlock
from slopewise.sources.files.layout.labels import MAY_BE_LABEL, label_of
from slopewise.sources.files.spelling import OTHER_MARK, number_pattern, undressed, ungrouped

MERGED_BY = {"n": "sum", "sum": "sum", "squares": "sum", "min": "min", "max": "max"}


def labels_in(block: TextBlock, fields: Sequence[int], keys: Sequence[int]) -> pl.DataFrame:
    """The distinct labels of a block, each with its field and the keys that stand beside it."""
    columns, _ = block.survey(dict.fromkeys({*fields, *keys}))
    return _labelled(columns, fields, keys).drop_nulls("label").unique()


def _labelled(
    columns: Mapping[int, pl.Series], fields: Sequence[int], keys: Sequence[int]
) -> pl.DataFrame:
    """For each row its first label, if any, and its keys. "North Total" has the key North."""
    found, own_keys = [], {j: columns[j].str.strip_chars().replace("", None) for j in keys}
    size = len(next(iter(columns.values())))
    for j in (j for j in (-1, *fields) if j in columns and columns[j].dtype == pl.String):
        distinct = columns[j].unique().str.strip_chars()
        possible = distinct.filter(distinct.str.contains(MAY_BE_LABEL))
        if labels := {cell: label for cell in possible if (label := label_of(cell))}:
            cells = columns[j].str.strip_chars()
            is_label = pl.lit(cells.is_in(list(labels)))
            found.append(pl.when(is_label).then(pl.struct(label=pl.lit(cells), field=pl.lit(j))))
            if j in own_keys:
                own_keys[j] = own_keys[j].replace({c: v.group or None for c, v in labels.items()})
    none = pl.struct(label=pl.lit(None, pl.String), field=pl.lit(None, pl.Int32))
    frame = pl.DataFrame({"row": pl.arange(size, eager=True)})
    first = pl.coalesce(*found, none).struct.unnest()
    return frame.with_columns(first, **{f"key{j}": own_keys[j] for j in keys}).drop("row")


@dataclass(frozen=True)
class PieceMaker:
    """Makes *pieces*: a labelled row is one, and so are the rows between two that share keys."""

    fields: Sequence[int]  # where labels are looked for
    keys: Mapping[int, Sequence[str]]  # for each field that groups rows, the values that matter
    marks: Mapping[int, str]  # the decimal mark of each field that is summed
    origins: Mapping[int, float]  # squares are taken about these, so that they do not cancel
    ends: Mapping[int, str]  # by its start, the name of a first or last row that may hold sums
    keeps_rows: bool  # a median cannot be merged from parts

    def __call__(self, block: TextBlock) -> pl.DataFrame:
        texts = dict.fromkeys({*self.fields, *self.keys})
        columns, spans = block.survey({**self.marks, **texts})
        rows = spans.hstack(_labelled(columns, self.fields, list(self.keys)))
        named = (pl.when(pl.col("start") == at).then(pl.lit(n)) for at, n in self.ends.items())
        rows = rows.with_columns(
            *(pl.when(pl.col(f"key{j}").is_in(v)).then(f"key{j}") for j, v in self.keys.items()),
            label=pl.coalesce("label", *named),
            **{f"x{j}": _numbers(columns[j], mark) for j, mark in self.marks.items()},
        )
        stands_alone = pl.col("label").is_not_null() | self.keeps_rows
        run = (stands_alone | stands_alone.shift(fill_value=False)).cum_sum().alias("run")
        sums = []
        for j, origin in self.origins.items():
            x = pl.col(f"x{j}")
            own = [x.count(), x.sum(), ((x - origin) ** 2).sum(), x.min(), x.max()]
            sums += [each.alias(f"{name}{j}") for name, each in zip(MERGED_BY, own)]
        firsts = pl.col("start", "stop", "label", "field").first()
        by = [run, *(f"key{j}" for j in self.keys)]
        return rows.group_by(by).agg(firsts, *sums).drop("run")


def _numbers(cells: pl.Series, mark: str) -> pl.Series:
    """Null for all else. The mark decides only what both marks can read."""
    values = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.String and (mark != "." or values.null_count() > cells.null_count()):
        bare = undressed(cells.str.strip_chars())[1]
        marks = (mark, OTHER_MARK[mark])
        read = (
            pl.when(bare.str.contains(number_pattern(m))).then(ungrouped(bare, m)) for m in marks
        )
        values = pl.select(pl.coalesce(read).cast(pl.Float64, strict=False)).to_series()
    return values if isfinite(values.sum()) else values.set(~values.is_finite(), None)
