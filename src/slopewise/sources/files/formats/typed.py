"""Formats that carry their own types: Parquet and Arrow IPC, and frames that were read whole."""

import contextlib
from base64 import b64decode
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import polars as pl

from slopewise.errors import DataError, Note, require
from slopewise.sources.files.formats.source import (
    END_ROWS,
    CellBlock,
    Cells,
    CellSource,
    Request,
    place_in,
)
from slopewise.sources.files.formats.store import Store

SPAN_CELLS = 12 << 20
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


@dataclass(eq=False)
class TypedBlock(CellBlock):
    file: TypedFile

    def parse(self, request: Request) -> Cells:
        with damage_reported(self.file.store, self.file.form):
            wanted = self.file.scan().select(pl.selectors.by_name(list(request)))
            frame = wanted.slice(self.start, self.stop - self.start).collect()
        return Cells(frame.to_dict(), self.stop - self.start)

    def place_of(self, index: int) -> Note:
        return place_in(self.file.store, "row", self.start + index + 1)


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

    def cut(self, columns: int, max_rows: int | None) -> list[CellBlock]:
        # A slice that starts inside a row group is slow, and large groups are powers of two long.
        rows = 1 << max((SPAN_CELLS // max(columns, 1)).bit_length() - 1, 0)
        if self.is_remote:  # workers cannot share a block, so each reads just its own rows
            rows = min(rows, max_rows or rows)
        return self._runs(range(0, self.size, rows), rows)

    def probes(self) -> list[CellBlock]:
        return self._runs([0, self.size // 2, self.size - SAMPLE_ROWS], SAMPLE_ROWS)

    def ends(self) -> list[CellBlock]:
        return self._runs([0, self.size - END_ROWS], END_ROWS)

    def _runs(self, starts: Iterable[int], rows: int) -> list[CellBlock]:
        """So many rows from each start, or those up to the next."""
        edges = pairwise([*sorted({max(start, 0) for start in starts}), self.size])
        return [TypedBlock(start, min(start + rows, stop), self.file) for start, stop in edges]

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


def open_arrow_stream(store: Store) -> CellSource:
    with damage_reported(store, "Arrow"), store.open() as file:
        if store.read(max(store.size - 8, 0), store.size) != END_OF_STREAM:
            raise ValueError("it has no end-of-stream mark")
        return TypedSource(store, "Arrow", pl.read_ipc_stream(file))
