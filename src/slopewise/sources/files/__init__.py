"""The one reader of files, behind every command, `ols` and `read`.

Data passes one way. `formats` turns bytes into cells, `layout` finds the table among the cells,
and `values` says what each column's cells mean. `table` puts the three together.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from slopewise.errors import Note, OptionError
from slopewise.sources.files.options import Settings
from slopewise.sources.forks import check_polars_runs
from slopewise.typing import Paths

if TYPE_CHECKING:
    import polars as pl

    from slopewise.sources.files.table import FileTable

__all__ = ["Settings", "open_files", "read_frame"]

_DEFAULTS = Settings()


def open_files(path: Paths, settings: Settings = _DEFAULTS) -> "FileTable":
    """Open a file, a glob, a list of either, or "-" for standard input."""
    from slopewise.sources.files.opening import open_sources
    from slopewise.sources.files.table import FileTable

    check_polars_runs()
    several = isinstance(path, Sequence) and not isinstance(path, str | bytes)
    sources, notes = open_sources(cast(Sequence[str], path if several else [path]), settings)
    return FileTable(sources, settings, notes)


def read_frame(
    path: Paths, settings: Settings = _DEFAULTS, columns: Sequence[str] | None = None
) -> tuple["pl.DataFrame", tuple[Note, ...]]:
    """Read whole columns just as a fit would, with a note on what was decided."""
    if isinstance(columns, str):
        columns = [columns]
    if columns is not None and not (len(columns) and all(isinstance(c, str) for c in columns)):
        raise OptionError("reader.bad_columns", given=repr(columns))
    table = open_files(path, settings)
    frame = table.frame(table.names if columns is None else table.sources[0].resolve(columns))
    return frame, table.notes
