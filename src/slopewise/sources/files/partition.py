"""A block of a file together with the readings of its columns: all that a worker needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import nan
from threading import Lock
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import polars as pl

from slopewise.errors import DataError, Note
from slopewise.sources.columns.of_polars import from_polars, labels_from_polars
from slopewise.sources.files.formats.source import CellBlock, Cells, Request
from slopewise.sources.files.options import Settings
from slopewise.sources.files.spelling import AS_WRITTEN, Plain, shortened
from slopewise.sources.files.values.reading import Misfit, Reading, values_of, without_stated
from slopewise.sources.files.values.text import TextLevels
from slopewise.sources.names import quote
from slopewise.sources.table import Chunk, Column, Partition, Unsettled
from slopewise.typing import ReadOptions


class Use(NamedTuple):
    """A column may be read in one way as a variable, and in another as a label."""

    name: str
    is_label: bool = False


class Converter:
    """Turns blocks into values. In another process it stands in for the planner, whose token it
    has, and sends it any doubt."""

    def __init__(self, readings: dict[Use, Reading], settings: Settings, token: int = 0) -> None:
        self.readings, self.settings, self.token = readings, settings, token

    def read(
        self, rows: "CellBlock | StreamedPartition", uses: Sequence[Use], for_model: bool = False
    ) -> tuple[dict[Use, Any], int]:
        """Each use's Series, or its Column if `for_model`, and the number of rows."""
        request: dict[str, Plain] = {}
        for use in uses:
            plain = self.readings[use].plain
            request[use.name] = plain if request.get(use.name, plain) == plain else AS_WRITTEN
        columns, size, _ = rows.read(request)
        values: dict[Use, Any] = {}
        for use in uses:
            make: Any = partial(_column_of, is_label=use.is_label) if for_model else values_of
            while use not in values:
                cells, reading, na = columns[use.name], self.readings[use], self.settings.na
                try:
                    values[use] = make(cells, reading, na)
                except Misfit as misfit:
                    if reading.is_final or not misfit.may_be_settled:
                        where = rows.locate(cells.str.strip_chars().index_of(misfit.cell) or 0)
                        raise self._refusal(misfit, use.name, where) from None
                    self.settle(use)
        return values, size

    def settle(self, use: Use) -> None:
        """Give a use the final reading that all its rows call for."""
        raise Unsettled(_settle, self.token, use)

    def _refusal(self, misfit: Misfit, name: str, where: Note) -> DataError:
        if misfit.cell == name:
            return DataError("reader.names_again", column=name, where=where)
        usual: dict[str, ReadOptions] = {"na": {"na": misfit.cell[:200]}, "text": {"text": name}}
        said = {"column": name, "where": where, "cell": shortened(misfit.cell), **misfit.values}
        answers = usual if misfit.answers is None else misfit.answers
        return self.settings.question(misfit.code, answers, quoted=quote(name), **said)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        _SENT[id(self)] = self
        return Converter, (self.readings, self.settings, self.token or id(self))


_SENT: WeakValueDictionary[int, Converter] = WeakValueDictionary()


def _settle(token: int, use: Use) -> None:
    _SENT[token].settle(use)


def _column_of(cells: pl.Series, reading: Reading, na: tuple[str, ...], is_label: bool) -> Column:
    if isinstance(reading, TextLevels) and cells.dtype == pl.String:
        return reading.coded(without_stated(cells, na))
    values = values_of(cells, reading, na)
    if values.dtype.is_float() and values.has_nulls() and not is_label:
        values = values.fill_null(nan)  # which is quicker here than on the way to NumPy
    return (labels_from_polars if is_label else from_polars)(values)


def as_chunk(columns: Mapping[Use, Column], size: int) -> Chunk:
    variables = {use.name: each for use, each in columns.items() if not use.is_label}
    return Chunk(size, variables, {use.name: each for use, each in columns.items() if use.is_label})


class SharedBlock:
    """A block that is parsed once for its parts, and held until each of them has been read."""

    def __init__(self, block: CellBlock, parts: int) -> None:
        self.block, self.parts, self.lock = block, parts, Lock()
        self.unread: dict[int, tuple[Request, Cells]] = {}

    def read(self, request: Request, part: int) -> Cells:
        with self.lock:
            if part not in self.unread or self.unread[part][0] != request:
                self.unread = dict.fromkeys(range(self.parts), (request, self.block.read(request)))
            columns, size, _ = self.unread.pop(part)[1]
        start, stop = (size * i // self.parts for i in (part, part + 1))
        return Cells({name: cells[start:stop] for name, cells in columns.items()}, stop - start)

    def __reduce__(self) -> tuple[type, tuple[CellBlock, int]]:
        return SharedBlock, (self.block, self.parts)


@dataclass(frozen=True, eq=False)
class StreamedPartition(Partition):
    """One of the equal parts of a block."""

    shared: SharedBlock
    part: int
    uses: Sequence[Use]
    converter: Converter

    def read(self, request: Request) -> Cells:
        return self.shared.read(request, self.part)

    def load(self) -> Chunk:
        return as_chunk(*self.converter.read(self, self.uses, for_model=True))

    def locate(self, row: int) -> Note:
        block = self.shared.block
        return block.locate(block.read({}).size * self.part // self.shared.parts + int(row))


@dataclass(frozen=True, eq=False)
class KeptPartition(Partition):
    block: CellBlock
    first_row: int
    chunk: Chunk

    def read(self, request: Request) -> Cells:
        return self.block.read(request)

    def load(self) -> Chunk:
        return self.chunk

    def locate(self, row: int) -> Note:
        return self.block.locate(self.first_row + int(row))
