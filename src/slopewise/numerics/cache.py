"""Compiled kernels on disk, each in one file that is named for all that its code depends on.

Names come from content, so reinstalling keeps the cache. A file starts with a checksum and is
replaced in one step, so damage is noticed and processes can share the folder without a lock.
"""

import hashlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

CHECKSUM_BYTES = 32


def folder() -> Path:
    from platformdirs import user_cache_dir

    return Path(os.environ.get("SLOPEWISE_CACHE") or user_cache_dir("slopewise")).absolute()


def is_writable(path: Path) -> bool:
    """Whether files can be kept in this folder, which is made if need be."""
    with suppress(OSError):
        path.mkdir(parents=True, exist_ok=True)
    return os.path.isdir(path) and os.access(path, os.W_OK)


def read(path: Path) -> bytes | None:
    """What was written, or None if the file is missing or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, content = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
    return content if checksum == _checksum(path, content) else None


def write(path: Path, content: bytes) -> None:
    """Store the content if that is possible. A full disk only means compiling again."""
    draft = path.with_name(f"{path.name}.{os.urandom(8).hex()}.draft")
    try:
        with suppress(OSError):
            draft.write_bytes(_checksum(path, content) + content)
            draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def _checksum(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + content).digest()


def key_of(functions: Iterable[Callable[..., Any]], signature: object) -> str:
    """A digest of a kernel and its helpers, the types of its arguments, and the compiler."""
    parts = [_compiler(), signature]
    for function in functions:
        parts += [function.__module__, function.__name__, function.__defaults__]
        parts += _meaning(function.__code__, function.__globals__)
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def _meaning(code: CodeType, namespace: dict[str, Any]) -> Iterator[object]:
    """A function's instructions and the constants that they use, without paths or line numbers."""
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        yield from _meaning(constant, namespace) if isinstance(constant, CodeType) else [constant]
    for value in map(namespace.get, code.co_names):
        if isinstance(value, np.ndarray):
            yield value.dtype.name, value.tolist()
        elif isinstance(value, int | float | str | tuple | np.generic):
            yield value
        else:
            yield getattr(value, "__name__", None)


@cache
def _compiler() -> object:
    """What turns source into machine code: our own extensions, the libraries and the processor."""
    from importlib.metadata import version

    from llvmlite import binding

    here = Path(__file__).parent
    files = [here / "lanes.py", *sorted(here.glob("native/*.py"))]
    settings = ["NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES", "NUMBA_ENABLE_AVX", "NUMBA_OPT"]
    return (
        [hashlib.sha256(file.read_bytes()).hexdigest() for file in files],
        [sys.implementation.cache_tag, *map(version, ["numba", "llvmlite"]), np.__version__],
        [binding.get_process_triple(), binding.get_host_cpu_name()],
        sorted(binding.get_host_cpu_features().items()),
        [os.environ.get(name) for name in [*settings, "NUMBA_BOUNDSCHECK"]],
    )
