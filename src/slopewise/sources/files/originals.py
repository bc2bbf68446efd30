"""A partition's columns as its file has them, to be written out beside results."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from slopewise.sources.files.partition import Use
from slopewise.sources.files.spelling import AS_WRITTEN, QUOTED_NA
from slopewise.sources.files.table import FileTable


class Originals:
    """Cells stay as they were typed, unless `typed` asks for numbers and dates."""

    def __init__(self, table: FileTable, names: Sequence[str], typed: bool) -> None:
        for source in table.sources:
            source.check_names(names)
        self.names, self.planner = names, table.planner
        self.uses = table.planned(Use(name, is_label=True) for name in names if typed)

    def of(self, partition: Any) -> list[pl.Series]:
        """For a partition of the table that was not cut short by `max_rows`."""
        if not self.names:
            return []
        if self.uses:
            values = list(self.planner.read(partition, self.uses)[0].values())
        else:
            cells = partition.read(dict.fromkeys(self.names, AS_WRITTEN)).columns
            values = list(map(_as_typed, cells.values()))
        return [series.alias(name) for series, name in zip(values, self.names)]


def _as_typed(cells: pl.Series) -> pl.Series:
    return cells.replace({"": None, QUOTED_NA: "NA"}) if cells.dtype == pl.String else cells
