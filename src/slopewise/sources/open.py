"""Whatever the user passed as data, as a Table."""

from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from slopewise.errors import Note, OptionError
from slopewise.sources.forks import check_polars_runs
from slopewise.sources.frames import frame_table, is_a
from slopewise.sources.table import Table

if TYPE_CHECKING:
    from slopewise.sources.files.options import Settings


def open_table(
    data: Any, options: "Settings | None" = None, extra: Mapping[str, Any] = {}
) -> Table:
    """Open files or a frame. `extra` holds vectors, such as weights, passed beside the data."""
    if is_paths(data):
        from slopewise.sources.files import open_files

        _refuse_vectors(extra, Note("sources.files"))
        return open_files(data, options or _default_options())
    if options is not None and options != _default_options():
        raise OptionError("sources.options_for_frame")
    if isinstance(data, Table):
        _refuse_vectors(extra, Note("sources.open_table"))
        return data
    if is_a(data, "polars", "LazyFrame"):
        from slopewise.sources.lazy import LazyTable

        _refuse_vectors(extra, Note("sources.frame", {"kind": "LazyFrame"}))
        check_polars_runs()
        return LazyTable(data)
    if is_a(data, "dask.dataframe", "DataFrame"):
        from slopewise.sources.dask_frame import DaskTable

        _refuse_vectors(extra, Note("sources.frame", {"kind": "Dask DataFrame"}))
        return DaskTable(data)
    return frame_table(data, extra)


def is_paths(data: object) -> bool:
    if isinstance(data, list | tuple):
        return bool(data) and all(isinstance(each, str | PathLike) for each in data)
    return isinstance(data, str | PathLike)


def _default_options() -> "Settings":
    from slopewise.sources.files.options import Settings

    return Settings()


def _refuse_vectors(extra: Mapping[str, Any], source: Note) -> None:
    if extra:
        raise OptionError("sources.unmatched_vector", role=next(iter(extra)), table=source)
