"""Compile kernels in another process, so that a first job need not wait and later ones are fast.

A request is a file in the cache's folder. One process at a time works through the requests, at
the lowest priority, and ends when none is left. It holds none of the user's streams or folders,
and stopping it at any moment does no harm.
"""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Any

from slopewise.numerics import cache

_waiter = Thread()  # alive for as long as the compiling process that this one started


def request(module: str, kernel: str, signature: tuple[Any, ...], entry: Path) -> None:
    """Ask for a kernel to be compiled into this entry of the cache."""
    global _waiter
    # In a program that embeds Python, `sys.executable` is that program, which must not be started.
    is_python = Path(sys.executable or "").name.lower().startswith("python")
    if not (is_python and cache.is_writable(entry.parent)):
        return
    cache.write(entry.with_suffix(".request"), pickle.dumps((module, kernel, signature)))
    if not _waiter.is_alive():
        with suppress(OSError):
            _waiter = Thread(target=_start(entry.parent).wait, daemon=True)
            _waiter.start()


def _start(folder: Path) -> subprocess.Popen[bytes]:
    apart: dict[str, Any] = {"process_group": 0}  # so that Ctrl-C in a later job does not reach it
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.IDLE_PRIORITY_CLASS | subprocess.CREATE_NO_WINDOW}
    search_path = os.pathsep.join(map(os.path.abspath, sys.path))
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=folder.anchor,
        env={**os.environ, "PYTHONPATH": search_path, "SLOPEWISE_CACHE": str(folder)},
        **apart,
    )
    if sys.platform != "win32":
        os.setpriority(os.PRIO_PROCESS, process.pid, 19)
    return process


def _serve(folder: Path) -> None:
    from filelock import FileLock, Timeout

    with suppress(Timeout), FileLock(folder / "compiling.lock", timeout=0):
        while path := next(folder.glob("*.request"), None):
            try:
                if content := cache.read(path):
                    module, kernel, signature = pickle.loads(content)
                    getattr(import_module(module), kernel).compile(signature)
            except Exception:  # the request may come from another version, which will ask again
                pass
            finally:
                path.unlink(missing_ok=True)


if __name__ == "__main__":
    _serve(cache.folder())
