"""Formats that carry their own types: Parquet and Arrow IPC, and frames that were read whole."""

import contextlib
from base64 import b64decode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from threading import Lock
from types import NoneType

import polars as pl

from slopewise.errors import DataError, Note, require
from slopewise.sources.files.formats.source import CellBlock, Cells, CellSource, Request, place_in
from slopewise.sources.files.formats.store import Store

BLOCK_CELLS, SPAN_CELLS = 1 << 20, 12 << 20
END_OF_STREAM = b"\xff" * 4 + bytes(4)  # without it, polars would stop at the last whole batch
PANDAS_INDEX = "__index_level_"  # starts the name under which pandas stores an unnamed index
SAMPLE_ROWS, SCHEMA_BYTES = 2000, 1 << 20


@contextlib.contextmanager
def damage_reported(store: Store, form: str) -> Iterator[None]:
    try:
        with store.unchanged():
            yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ValueError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise DataError("reader.damaged", file=store.title, form=form, cause=cause) from None


@dataclass(frozen=True, eq=False)
class TypedFile:
    store: Store
    form: str
    frame: pl.DataFrame | None  # for a format that cannot be read in parts

    def scan(self) -> pl.LazyFrame:
        if self.frame is not None:
            return self.frame.lazy()
        scan = pl.scan_parquet if self.form == "Parquet" else pl.scan_ipc
        source = self.store.path if self.store.data is None else self.store.data
        return scan(source, glob=False, hive_partitioning=False)

    def read(self, names: Iterable[str], start: int, stop: int) -> pl.DataFrame:
        with damage_reported(self.store, self.form):
            wanted = self.scan().select(pl.selectors.by_name(list(names)))
            return wanted.slice(start, stop - start).collect()


class Decoded:
    """Rows that are decoded together, and held until each of the blocks in them has been read."""

    def __init__(self, start: int, stop: int, blocks: int) -> None:
        self.start, self.stop, self.blocks = start, stop, blocks
        self.lock, self.frame, self.served = Lock(), pl.DataFrame(), 0

    def read(self, file: TypedFile, names: list[str], start: int, stop: int) -> pl.DataFrame:
        with self.lock, file.store.unchanged():
            if self.frame.columns != names:
                self.frame, self.served = file.read(names, self.start, self.stop), 0
            rows = self.frame.slice(start - self.start, stop - start)
            self.served += 1
            if self.served == self.blocks:
                self.frame = pl.DataFrame()
            return rows

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return NoneType, ()  # a worker in another process reads just its own rows


@dataclass(frozen=True)
class TypedBlock(CellBlock):
    file: TypedFile
    start: int
    stop: int
    span: Decoded | None = None

    def read(self, request: Request) -> Cells:
        if not request:
            return Cells({}, self.stop - self.start)
        if self.span:
            frame = self.span.read(self.file, list(request), self.start, self.stop)
        else:
            frame = self.file.read(request, self.start, self.stop)
        return Cells(frame.to_dict(), frame.height)

    def place(self, row: int) -> Note:
        return place_in(self.file.store, "row", self.start + row + 1)


class TypedSource(CellSource):
    def __init__(self, store: Store, form: str, frame: pl.DataFrame | None = None) -> None:
        self.store, self.file = store, TypedFile(store, form, frame)
        with damage_reported(store, form):
            self.types = dict(self.file.scan().collect_schema())
        self.names = tuple(self.types)
        self.row_names = tuple(name for name in self.names if name.startswith(PANDAS_INDEX))

    @cached_property
    def size(self) -> int:
        with damage_reported(self.store, self.file.form):
            return int(self.file.scan().select(pl.len()).collect().item())

    def blocks(self, columns: int, max_rows: int | None) -> list[CellBlock]:
        if self.store.data is not None and self.size * columns <= SPAN_CELLS:
            return [TypedBlock(self.file, 0, self.size)]
        # A slice that starts inside a row group is slow, and large groups are powers of two long.
        span_rows = 1 << max((SPAN_CELLS // max(columns, 1)).bit_length() - 1, 0)
        block_rows = span_rows if self.is_remote else max(BLOCK_CELLS // max(columns, 1), 1)
        blocks: list[CellBlock] = []
        for start, stop in pairwise([*range(0, self.size, span_rows), self.size]):
            edges = _even(start, stop, min(block_rows, max_rows or block_rows))
            span = Decoded(start, stop, len(edges) - 1) if len(edges) > 2 else None
            blocks += [TypedBlock(self.file, *ends, span) for ends in pairwise(edges)]
        return blocks

    def sample(self, names: Sequence[str]) -> dict[str, pl.Series]:
        parts = [self.file.read(names, *run) for run in _sampled_runs(self.size)]
        return pl.concat(parts).to_dict()

    def declared_levels(self, name: str) -> list[str]:
        """polars forgets the order of a categorical that pandas or R wrote. pyarrow keeps it."""
        if self.types[name] != pl.Categorical or b"_PL_CATEGORICAL" in self._schema():
            return []
        purpose = Note("reader.to_read_order", {"column": name, "file": self.store.title})
        with damage_reported(self.store, self.file.form), self.store.open() as file:
            if self.file.form == "Parquet":
                parquet = require("pyarrow.parquet", "arrow", purpose).ParquetFile(file)
                groups = range(parquet.num_row_groups)
                parts = (c for i in groups for c in parquet.read_row_group(i, [name])[0].chunks)
            else:
                ipc = require("pyarrow.ipc", "arrow", purpose)
                opened = ipc.open_file if self.file.frame is None else ipc.open_stream
                parts = opened(file).read_all()[name].chunks
            return list(dict.fromkeys(v for part in parts for v in part.dictionary.to_pylist()))

    def _schema(self) -> bytes:
        """The Arrow schema as it is stored, in which polars marks its own categoricals."""
        if self.file.form != "Parquet":
            return self.store.read(0, SCHEMA_BYTES)
        with self.store.open() as file:
            return b64decode(pl.read_parquet_metadata(file).get("ARROW:schema", ""))


def _sampled_runs(size: int) -> list[tuple[int, int]]:
    starts = sorted({0, size // 2, max(size - SAMPLE_ROWS, 0)})
    return [(start, min(start + SAMPLE_ROWS, stop)) for start, stop in pairwise([*starts, size])]


def _even(start: int, stop: int, most: int) -> list[int]:
    count = -(-(stop - start) // most)
    return [start + (stop - start) * i // count for i in range(count + 1)]


def open_arrow_stream(store: Store) -> CellSource:
    with damage_reported(store, "Arrow"), store.open() as file:
        if store.read(max(store.size - 8, 0), store.size) != END_OF_STREAM:
            raise ValueError("it has no end-of-stream mark")
        return TypedSource(store, "Arrow", pl.read_ipc_stream(file))
