"""A fork copies polars' pool but not its threads, so work sent to that pool would wait for ever.

polars cannot say whether that has happened. A worker process therefore gives it one tiny job first.
"""

import os
import sys
from functools import cache
from threading import Thread

from slopewise.errors import SlopewiseError

PATIENCE_SECONDS = 3
IMPORTED_BY = os.getpid()


def check_polars_runs() -> None:
    pools = sys.modules.get("multiprocessing")
    is_worker = os.getpid() != IMPORTED_BY or (pools and pools.parent_process())
    if is_worker and "polars" in sys.modules and _is_stuck(os.getpid()):
        raise SlopewiseError("process.forked")


@cache
def _is_stuck(process: int) -> bool:
    trial = Thread(target=sys.modules["polars"].read_csv, args=(b"a\n1",), daemon=True)
    trial.start()
    trial.join(PATIENCE_SECONDS)
    return trial.is_alive()
