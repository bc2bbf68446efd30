"""A polars LazyFrame as a table. Each pass streams its query again, so memory stays flat."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import polars as pl

from slopewise.errors import DataError, Note
from slopewise.sources.frames import frame_table
from slopewise.sources.memory import COPIED_CELLS, FEWEST_ROWS
from slopewise.sources.table import Kind, Partition, Table


class LazyTable(Table):
    title = Note("sources.the_data")
    in_memory = False
    is_query = True

    def __init__(self, query: pl.LazyFrame) -> None:
        self.query = query
        with _query_errors():
            self.empty = frame_table(pl.DataFrame(schema=query.collect_schema()))
        self.names = self.empty.names

    def kinds(self, columns: Sequence[str]) -> tuple[Kind, ...]:
        return self.empty.kinds(columns)

    def partitions(
        self, columns: Sequence[str], labels: Sequence[str] = (), max_rows: int | None = None
    ) -> "Batches":
        used = list(self.empty.vectors([*columns, *labels])) or self.names[:1]
        rows = max(COPIED_CELLS // max(len(used), 1), FEWEST_ROWS)
        query = self.query.select(pl.nth([self.names.index(name) for name in used]))
        return Batches(query, columns, labels, min(rows, max_rows or rows))


@dataclass(frozen=True)
class Batches:
    """Each iteration runs the query anew. There is always at least one partition."""

    query: pl.LazyFrame
    columns: Sequence[str]
    labels: Sequence[str]
    rows: int

    def __iter__(self) -> Iterator[Partition]:
        first_row = 0
        with _query_errors():
            for batch in self.query.collect_batches(chunk_size=self.rows):
                table = frame_table(batch)
                table.first_row = first_row
                if not first_row:
                    table.check_text(self.columns, table.locate)
                first_row += batch.height
                yield table.whole(self.columns, self.labels)
        if not first_row:
            empty = frame_table(pl.DataFrame(schema=self.query.collect_schema()))
            yield empty.whole(self.columns, self.labels)


@contextmanager
def _query_errors() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        raise DataError("sources.query_failed", reason=str(error)) from error
