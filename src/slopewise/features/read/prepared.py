"""A file as a frame, with its defined columns and only the subset's rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from slopewise.errors import Note
from slopewise.features.columns import polars_column
from slopewise.features.inputs import open_data
from slopewise.formula.names import resolve
from slopewise.sources.files import Settings, read_frame
from slopewise.sources.subsets import Joined
from slopewise.typing import Paths


def read_prepared(
    path: Paths, settings: Settings, columns: Sequence[str] | None, keywords: Mapping[str, Any]
) -> tuple[pl.DataFrame, tuple[Note, ...]]:
    table = open_data(path, keywords)[0]
    wanted = [columns] if isinstance(columns, str) else columns
    names = table.names if wanted is None else [resolve(name, table.names) for name in wanted]
    raw = [name for name in names if name in table.source.names]
    defined = [name for name in names if name not in raw]
    chunk = Joined(list(table.partitions(defined, raw[:1]))).load()
    frame, notes = read_frame(path, settings, raw or table.source.names[:1])
    frame = frame[table.source_positions(np.arange(chunk.size))]
    types = {
        name: pl.Boolean if chunk.columns[name].kind == "boolean" else None for name in defined
    }
    added = {name: polars_column(chunk.columns[name], types[name]) for name in defined}
    counted = [note for note in chunk.notes if note not in notes]
    return frame.with_columns(**added).select(pl.selectors.by_name(names)), (*notes, *counted)
