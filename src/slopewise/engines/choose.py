"""Which engine suits the data."""

import sys
from typing import Any

from slopewise.engines.engine import Engine
from slopewise.engines.threads import THREADS
from slopewise.errors import OptionError
from slopewise.sources.frames import is_a
from slopewise.sources.memory import MemoryTable
from slopewise.sources.open import is_paths
from slopewise.sources.table import Table


def engine_for(data: Any, client: Any = None) -> Engine:
    """A cluster if there is a client, and otherwise the threads of this process.

    `data` is what the user passed, or the table opened from it.
    """
    if is_a(data, "slopewise.sources.dask_frame", "DaskTable"):
        data = data.frame
    is_dask = is_a(data, "dask.dataframe", "DataFrame")
    if client is None and is_dask:
        client = _client_of(data)
    if client is None:
        return THREADS
    if not is_a(client, "distributed", "Client"):
        raise OptionError("engines.not_a_client", kind=type(client).__name__)
    if not (is_dask or is_paths(data) or _is_table_of_files(data)):
        raise OptionError("engines.rows_not_shared")
    if client.status != "running":
        raise OptionError("engines.not_connected")
    from slopewise.engines.cluster import DaskEngine

    cluster = DaskEngine(client)
    if isinstance(data, Table):
        data.delegate(cluster.map)
    return cluster


def _is_table_of_files(data: Any) -> bool:
    return isinstance(data, Table) and not (
        isinstance(data, MemoryTable) or is_a(data, "slopewise.sources.lazy", "LazyTable")
    )


def _client_of(frame: Any) -> Any:
    """The client that holds a persisted frame's rows, or else the one Dask itself would use."""
    distributed = sys.modules.get("distributed")
    if distributed is None:
        return None
    if futures := distributed.futures_of(frame):
        return futures[0].client
    try:
        return distributed.default_client()
    except ValueError:
        return None
