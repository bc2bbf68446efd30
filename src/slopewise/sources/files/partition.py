"""A block of a file together with the readings of its columns: all that a worker needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from slopewise.errors import Note
from slopewise.sources.columns.of_polars import from_polars, labels_from_polars
from slopewise.sources.files.formats.source import CellBlock, named
from slopewise.sources.files.options import Settings
from slopewise.sources.files.values.reading import Misfit, Reading, values_of, without_stated
from slopewise.sources.files.values.text import TextLevels
from slopewise.sources.table import Chunk, Column, Partition


class Use(NamedTuple):
    """A column may be read in one way as a variable, and in another as a label."""

    name: str
    is_label: bool
    reading: Reading


# Gives the reading that all of a column's rows call for, where the sample's has met a doubt.
Appeal = Callable[[Use], Reading]


def as_series(cells: pl.Series, use: Use, na: tuple[str, ...]) -> pl.Series:
    return values_of(cells, use.reading, na)


def as_column(cells: pl.Series, use: Use, na: tuple[str, ...]) -> Column:
    if isinstance(use.reading, TextLevels) and cells.dtype == pl.String:
        return use.reading.recoded(labels_from_polars(without_stated(cells, na)), cells)
    return (labels_from_polars if use.is_label else from_polars)(values_of(cells, use.reading, na))


def read_block(
    block: CellBlock,
    uses: Sequence[Use],
    settings: Settings,
    appeal: Appeal | None,
    convert: Callable[[pl.Series, Use, tuple[str, ...]], Any] = as_series,
) -> tuple[list[Any], int]:
    """The values for each use, and the number of rows."""
    request: dict[str, str | None] = {}
    for name, _, reading in uses:
        mark = reading.plain_mark
        request[name] = mark if request.get(name, mark) == mark else None
    columns, size = block.read(request)

    def converted(use: Use) -> Any:
        cells = named(columns[use.name], use.name)
        try:
            return convert(cells, use, settings.na)
        except Misfit as misfit:
            if not (appeal and misfit.may_be_settled):
                raise
        return convert(cells, use._replace(reading=appeal(use)), settings.na)

    values = []
    for use in uses:
        try:
            values.append(converted(use))
        except Misfit as misfit:
            said = {"column": use.name, "where": block.place(misfit.row), **misfit.values}
            raise settings.question(misfit.code, misfit.answers, **said) from None
    return values, size


def as_chunk(uses: Sequence[Use], columns: Sequence[Column], size: int) -> Chunk:
    variables = {use.name: each for use, each in zip(uses, columns) if not use.is_label}
    return Chunk(
        size, variables, {use.name: each for use, each in zip(uses, columns) if use.is_label}
    )


@dataclass(frozen=True, eq=False)
class StreamedPartition(Partition):
    block: CellBlock
    uses: Sequence[Use]
    settings: Settings
    appeal: Appeal | None

    def load(self) -> Chunk:
        loaded = read_block(self.block, self.uses, self.settings, self.appeal, as_column)
        return as_chunk(self.uses, *loaded)

    def locate(self, row: int) -> Note:
        return self.block.place(int(row))

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "appeal": None}  # a worker elsewhere reads only its own rows


@dataclass(frozen=True, eq=False)
class KeptPartition(Partition):
    block: CellBlock
    first_row: int
    chunk: Chunk

    def load(self) -> Chunk:
        return self.chunk

    def locate(self, row: int) -> Note:
        return self.block.place(self.first_row + int(row))
