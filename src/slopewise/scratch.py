"""Temporary files and folders. They are listed here so that Ctrl-C can remove them all at once."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_makers: dict[str, int] = {}  # the process that made each path


def file() -> tuple[int, str]:
    """A new file's descriptor and path. The caller is to `remove` it."""
    descriptor, path = tempfile.mkstemp(prefix="slopewise-")
    _makers[path] = os.getpid()
    return descriptor, path


@contextmanager
def draft_beside(target: Path) -> Iterator[Path]:
    """An empty file in the target's folder, with the permissions of any new file there.

    One from `tempfile` would be its owner's alone, and on Windows would stay so once renamed.
    """
    path = target.with_name(f".slopewise-{os.urandom(8).hex()}{target.suffix}")
    path.touch(exist_ok=False)
    _makers[str(path)] = os.getpid()
    try:
        yield path
    finally:
        remove(str(path))


@contextmanager
def folder(inside: Path | None = None) -> Iterator[Path]:
    path = tempfile.mkdtemp(prefix=".slopewise-", dir=inside)
    _makers[path] = os.getpid()
    try:
        yield Path(path)
    finally:
        remove(path)


def remove(path: str) -> None:
    """Remove a path that this process made. A forked child leaves its parent's alone."""
    if _makers.get(path) == os.getpid():
        shutil.rmtree(path, ignore_errors=True)
        with suppress(OSError):
            os.remove(path)
        _makers.pop(path, None)


def remove_all() -> None:
    for path in list(_makers):
        remove(path)
