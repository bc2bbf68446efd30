"""A block of a file together with the readings of its columns: all that a worker needs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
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
from slopewise.sources.table import Chunk, Column, Partition, Unsettled
from slopewise.typing import ReadOptions


class Use(NamedTuple):
    """A column may be read in one way as a variable, and in another as a label."""

    name: str
    is_label: bool = False


class SharedBlock:
    """A block that is parsed once for its parts, and held until each of them has been read."""

    def __init__(self, block: CellBlock, parts: int) -> None:
        self.block, self.parts, self.lock = block, parts, Lock()
        self.request: Request | None = None
        self.cells, self.served = Cells({}, 0), 0

    def read(self, request: Request) -> Cells:
        with self.lock:
            if request != self.request:
                self.request, self.cells, self.served = request, self.block.read(request), 0
            cells, self.served = self.cells, self.served + 1
            if self.served == self.parts:
                self.request, self.cells = None, Cells({}, 0)
            return cells

    def __reduce__(self) -> tuple[type, tuple[CellBlock, int]]:
        return SharedBlock, (self.block, self.parts)


class Part(NamedTuple):
    """One of the equal runs of rows into which a block is split."""

    shared: SharedBlock
    number: int

    def read(self, request: Request) -> Cells:
        columns, size, _ = self.shared.read(request)
        start, stop = (size * i // self.shared.parts for i in (self.number, self.number + 1))
        return Cells({name: cells[start:stop] for name, cells in columns.items()}, stop - start)

    def place(self, row: int) -> Note:
        block = self.shared.block
        return block.place(block.read({}).size * self.number // self.shared.parts + row)


Readable = CellBlock | Part
Maker = Callable[[pl.Series, Use, Reading, tuple[str, ...]], Any]


@dataclass(eq=False)
class Converter:
    """Turns blocks into values. A cell in doubt has its column's reading reconsidered.

    A worker in another process cannot do that, and so sends the doubt back to this one.
    """

    readings: dict[Use, Reading]
    settings: Settings
    reconsider: Callable[[Use], Reading] | None = None
    token: int = 0
    lock: Any = field(default_factory=Lock)

    def series(self, rows: Readable, uses: Sequence[Use]) -> dict[Use, pl.Series]:
        return self._read(rows, uses, _as_series)[0]

    def columns(self, rows: Readable, uses: Sequence[Use]) -> tuple[dict[Use, Column], int]:
        """As a model takes them, with the number of rows."""
        return self._read(rows, uses, _as_column)

    def _read(self, rows: Readable, uses: Sequence[Use], make: Maker) -> tuple[dict[Use, Any], int]:
        request: dict[str, Plain] = {}
        for use in uses:
            plain = self.readings[use].plain
            request[use.name] = plain if request.get(use.name, plain) == plain else AS_WRITTEN
        columns, size, _ = rows.read(request)
        return {use: self._converted(columns[use.name], use, rows, make) for use in uses}, size

    def _converted(self, cells: pl.Series, use: Use, rows: Readable, make: Maker) -> Any:
        reading = self.readings[use]
        try:
            return make(cells, use, reading, self.settings.na)
        except Misfit as misfit:
            if reading.is_final or not misfit.may_be_settled:
                row = cells.str.strip_chars().index_of(misfit.cell) or 0
                raise self._refusal(misfit, use.name, rows.place(row)) from None
        self.settle(use)
        return self._converted(cells, use, rows, make)

    def settle(self, use: Use) -> None:
        if self.reconsider is None:
            raise Unsettled(_settle, self.token, use)
        with self.lock:
            if not self.readings[use].is_final:
                self.readings[use] = self.reconsider(use)

    def _refusal(self, misfit: Misfit, name: str, where: Note) -> DataError:
        usual: dict[str, ReadOptions] = {"na": {"na": misfit.cell[:200]}, "text": {"text": name}}
        said = {"column": name, "where": where, "cell": shortened(misfit.cell), **misfit.values}
        answers = usual if misfit.answers is None else misfit.answers
        return self.settings.question(misfit.code, answers, **said)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        _SENT[id(self)] = self
        return Converter, (self.readings, self.settings, None, self.token or id(self))


_SENT: WeakValueDictionary[int, Converter] = WeakValueDictionary()


def _settle(token: int, use: Use) -> None:
    _SENT[token].settle(use)


def check_block(block: CellBlock, use: Use, reading: Reading, settings: Settings) -> None:
    Converter({use: reading}, settings).series(block, [use])


def _as_series(cells: pl.Series, use: Use, reading: Reading, na: tuple[str, ...]) -> pl.Series:
    return values_of(cells, reading, na)


def _as_column(cells: pl.Series, use: Use, reading: Reading, na: tuple[str, ...]) -> Column:
    if isinstance(reading, TextLevels) and cells.dtype == pl.String:
        return reading.coded(without_stated(cells, na))
    values = values_of(cells, reading, na)
    if values.dtype.is_float() and values.has_nulls() and not use.is_label:
        values = values.fill_null(nan)  # which is quicker here than on the way to NumPy
    return (labels_from_polars if use.is_label else from_polars)(values)


def as_chunk(columns: Mapping[Use, Column], size: int) -> Chunk:
    variables = {use.name: each for use, each in columns.items() if not use.is_label}
    return Chunk(size, variables, {use.name: each for use, each in columns.items() if use.is_label})


@dataclass(frozen=True, eq=False)
class StreamedPartition(Partition):
    rows: Part
    uses: Sequence[Use]
    converter: Converter

    def load(self) -> Chunk:
        return as_chunk(*self.converter.columns(self.rows, self.uses))

    def locate(self, row: int) -> Note:
        return self.rows.place(int(row))


@dataclass(frozen=True, eq=False)
class KeptPartition(Partition):
    rows: CellBlock
    first_row: int
    chunk: Chunk

    def load(self) -> Chunk:
        return self.chunk

    def locate(self, row: int) -> Note:
        return self.rows.place(self.first_row + int(row))
