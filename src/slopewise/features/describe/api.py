"""Describe the columns of a table."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np

from slopewise.arguments import public
from slopewise.design.column_labels import item_labels
from slopewise.design.prepare import notes_on_definitions, with_items
from slopewise.design.roles import one_or_more
from slopewise.errors import FEW, DataError, LimitError, Note, OptionError, some
from slopewise.features.describe.compute import describe_columns
from slopewise.features.describe.result import Description
from slopewise.features.inputs import open_data
from slopewise.formula.limits import MAX_LEVELS
from slopewise.formula.names import resolve
from slopewise.inference.missing_codes import notes_on_codes
from slopewise.numerics.lanes import Floats
from slopewise.sources.subsets import Held
from slopewise.sources.table import Column
from slopewise.typing import DaskClient, DataLike, DataOptions, Lang

MOST_LEVELS = 30  # a text column with more is counted only if it is asked for


@public
def describe(
    data: DataLike,
    columns: str | Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    *,
    categorical: str | Sequence[str] | None = None,
    frequencies: str | None = None,
    lang: Lang | None = None,
    client: DaskClient | None = None,
    **reading: Unpack[DataOptions],
) -> Description:
    """Give each column's count, mean, spread and shape, or else the counts of its levels.

    Each column uses all the rows that it has. The columns are held in memory, for their medians.

    Args:
        data: anything that `ols` takes.
        columns: names or expressions, such as "log(income)"; by default, every column.
        by: a column, or a list of them, whose groups are described apart.
        categorical: columns of numeric codes, whose levels are to be counted.
        frequencies: a column of how many times each row counts.
        lang: the language of the tables and notes.
        client: a dask.distributed Client whose workers read the data.
        reading: `subset`, a condition on the rows; `define`, a dict from new columns' names to
            their expressions; and options for a file, as `read` takes them.

    Returns:
        The statistics in `tidy()`, and the levels in `counts()`.

    Example:
        >>> sw.describe(boston, ["MEDV", "RM"], by="CHAS").tidy()["nobs"].to_list()
        [471, 35, 471, 35]
    """
    if not isinstance(frequencies, str | None):
        raise OptionError("prepare.items_are_text")
    opened, engine = open_data(data, reading, client, frequencies)
    counted = [resolve(name, opened.names) for name in one_or_more(frequencies)]
    table, groups = with_items(opened, engine, one_or_more(by))
    table, coded = with_items(table, engine, one_or_more(categorical))
    levelled: list[str] = []  # those whose value labels a model would take as levels
    if columns is None:
        names = [name for name in table.names if name not in (*groups, *counted, *table.row_names)]
    else:
        table, names = with_items(table, engine, one_or_more(columns))
        measured = [name for name in names if name not in (*coded, *groups)]
        levelled = [name for name, kind in zip(measured, table.kinds(measured)) if kind == "text"]
        table = table.with_codes(measured)
    kinds = dict(zip(names, table.kinds(names))) | dict.fromkeys(coded, "text")
    numeric = [name for name, kind in kinds.items() if kind in ("number", "boolean")]
    texts = [name for name, kind in kinds.items() if kind == "text"]
    skipped = [name for name, kind in kinds.items() if kind == "date"]
    if not numeric and not texts:
        raise DataError("describe.nothing")
    held = Held(table, engine.map, lasting=False)
    chunk = held.load([*numeric, *counted], list(dict.fromkeys([*texts, *groups])))
    for name in (name for name, each in chunk.labels.items() if len(each.levels) > MOST_LEVELS):
        is_asked = columns is not None or name in (*coded, *groups)
        size = np.count_nonzero(np.bincount(chunk.labels[name].values + 1)[1:])
        if is_asked and size > MAX_LEVELS:
            raise LimitError("describe.too_many_levels", name=name, count=size, most=MAX_LEVELS)
        skipped += [name] * (not is_asked and bool(size > MOST_LEVELS))
    described = describe_columns(
        {name: chunk.columns[name] for name in numeric},
        {name: chunk.labels[name] for name in texts if name not in skipped},
        {name: chunk.labels[name] for name in groups},
        _counts(counted[0], chunk.columns[counted[0]], held) if counted else None,
    )
    for name, _, own in described.numbers:
        if np.inf in (-own.min, own.max):
            row = int(np.isinf(chunk.columns[name].values).argmax())
            raise DataError("prepare.infinite", name=name, where=held.locate(row))
    notes = [*table.notes, *notes_on_definitions(opened), *chunk.notes]
    notes += [Note("summary.frequencies", {"name": name}) for name in counted]
    notes += notes_on_codes(described.codes, chunk.size)
    if averaged := [name for name in levelled if name in numeric]:
        notes.append(Note("describe.averaged_codes", {"names": some(averaged, FEW)}))
    if skipped:
        notes.append(Note("describe.skipped", {"names": some(skipped, FEW), "most": MOST_LEVELS}))
    if lost := int(np.any([chunk.labels[name].values < 0 for name in groups], axis=0).sum()):
        notes.append(Note("describe.no_group", {"count": lost}))
    labels = item_labels(table, [*kinds, *groups])
    return Description(described, labels, _remarks=notes, _pandas=table.index is not None)


def _counts(name: str, column: Column, held: Held) -> Floats:
    values = column.values
    is_count = np.isfinite(values) & (values >= 0) & (values == np.floor(values))
    if column.kind not in ("number", "boolean") or not is_count.all():
        raise DataError("describe.not_counts", name=name, where=held.locate(int(is_count.argmin())))
    return values
