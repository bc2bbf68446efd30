"""A partition's columns as its file has them, to be written out beside results."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from slopewise.sources.files.partition import Use, read_block
from slopewise.sources.files.spelling import QUOTED_NA
from slopewise.sources.files.table import FileTable


class Originals:
    """Cells stay as they were typed, unless `typed` asks for numbers and dates."""

    def __init__(self, table: FileTable, names: Sequence[str], typed: bool) -> None:
        for source in table.sources:
            source.check_names(names)
        self.names, self.planner = names, table.planner
        self.uses = [Use(name, True, self.planner.label_reading(name)) for name in names if typed]

    def of(self, partition: Any) -> list[pl.Series]:
        """For a partition of the table that was not cut short by `max_rows`."""
        if self.uses:
            values, _ = read_block(partition.block, self.uses, self.planner.settings, None)
            return [series.alias(name) for series, name in zip(values, self.names)]
        cells = partition.block.as_written(self.names) if self.names else {}
        return [_as_typed(cells[name]) for name in self.names]


def _as_typed(cells: pl.Series) -> pl.Series:
    return cells.replace({"": None, QUOTED_NA: "NA"}) if cells.dtype == pl.String else cells
