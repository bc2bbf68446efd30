"""Reduce a table to its labelled rows, and the sums of the rows between them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite

import polars as pl

from slopewise.sources.files.formats.source import CellBlock
from slopewise.sources.files.layout.labels import labels_among
from slopewise.sources.files.spelling import OTHER_MARK, Plain, number_pattern, undressed, ungrouped


@dataclass(frozen=True)
class BlockReader:
    """Reads a block's fields by their numbers, since polars takes some names for patterns."""

    names: Sequence[str]
    forms: Sequence[Plain]
    hold_before: float  # blocks that start earlier keep their cells for the pass that follows

    def __call__(self, block: CellBlock, fields: Collection[int]) -> dict[int, pl.Series]:
        request = {self.names[j]: self.forms[j] for j in fields}
        columns = block.parsed(request, hold=block.start < self.hold_before).columns
        return {j: columns[self.names[j]] for j in fields}


def labels_in(
    block: CellBlock, read: BlockReader, fields: Sequence[int], keys: Sequence[int]
) -> pl.DataFrame:
    """The distinct labels of a block, each with its field and the keys that stand beside it."""
    return _labelled(read(block, {*fields, *keys}), fields, keys).drop_nulls("label").unique()


def _labelled(
    columns: Mapping[int, pl.Series], fields: Sequence[int], keys: Collection[int]
) -> pl.DataFrame:
    """For each row its first label, if any, and its keys. "North Total" has the key North."""
    own_keys = {j: columns[j].cast(pl.String).str.strip_chars().replace("", None) for j in keys}
    found = []
    for j in (j for j in fields if not columns[j].dtype.is_numeric()):
        if labels := labels_among(cells := columns[j].cast(pl.String)):
            cells = cells.str.strip_chars()
            is_label = pl.lit(cells.is_in(list(labels)))
            found.append(pl.when(is_label).then(pl.struct(label=pl.lit(cells), field=pl.lit(j))))
            if j in keys:
                own_keys[j] = own_keys[j].replace({c: v.group or None for c, v in labels.items()})
    none = pl.struct(label=pl.lit(None, pl.String), field=pl.lit(None, pl.Int32))
    rows = pl.DataFrame(height=len(next(iter(columns.values()))))
    first = pl.coalesce(*found, none).struct.unnest()
    return rows.with_columns(first, **{f"key{j}": own_keys[j] for j in keys})


@dataclass(frozen=True)
class PieceMaker:
    """Makes *pieces*: a labelled row is one, and so are the rows between two that share keys."""

    read: BlockReader
    fields: Sequence[int]  # where labels are looked for
    keys: Mapping[int, Sequence[str]]  # for each field that groups rows, the values that matter
    marks: Mapping[int, str]  # the decimal mark of each field that is summed
    origins: Mapping[int, float]  # squares are taken about these, so that they do not cancel
    ends: Mapping[tuple[int, int], str]  # by block and index, names of end rows that may be sums
    keeps_rows: bool  # a median cannot be merged from parts

    def __call__(self, block: CellBlock) -> pl.DataFrame:
        columns = self.read(block, {*self.fields, *self.keys, *self.marks})
        rows, index = _labelled(columns, self.fields, self.keys), pl.int_range(pl.len())
        ends = {at: name for (start, at), name in self.ends.items() if start == block.start}
        named = (pl.when(index == at % pl.len()).then(pl.lit(name)) for at, name in ends.items())
        rows = rows.with_columns(
            *(pl.when(pl.col(f"key{j}").is_in(v)).then(f"key{j}") for j, v in self.keys.items()),
            start=index + block.start,
            label=pl.coalesce("label", *named),
            **{f"x{j}": numbers_in(columns[j], mark) for j, mark in self.marks.items()},
        )
        sums = [pl.col("start", "label", "field").first()]
        for j, origin in self.origins.items():
            x = pl.col(f"x{j}")
            own = {"n": x.count(), "sum": x.sum(), "min": x.min(), "max": x.max()}
            own["squares"] = (x.var(0) + (x.mean() - origin) ** 2).fill_null(0) * x.count()
            sums += [each.alias(f"{name}{j}") for name, each in own.items()]
        if not (self.keys or self.keeps_rows or rows["label"].count()):
            return rows.select(sums).head(len(rows))
        stands_alone = pl.col("label").is_not_null() | self.keeps_rows
        run = (stands_alone | stands_alone.shift(fill_value=False)).cum_sum().alias("run")
        return rows.group_by(run, *(f"key{j}" for j in self.keys)).agg(sums).drop("run")


def numbers_in(cells: pl.Series, mark: str) -> pl.Series:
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
