"""Compiles kernels, and loads compiled ones. This is the only package that imports Numba.

Numba's own cache neither checks its files nor notices a change in a function that a kernel calls.
So we store what it would have stored, through `CompileResult`'s `_reduce` and `_rebuild`.
"""

import pickle
from collections.abc import Callable, Iterable
from typing import Any

import numba
import numpy as np
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from slopewise.numerics.helpers import ALLOCATING

_registered: set[Callable[..., Any]] = set()


def build(
    function: Callable[..., Any], helpers: Iterable[Callable[..., Any]], signature: tuple[Any, ...]
) -> tuple[CompileResult, bytes]:
    """Compile a kernel for one signature. Returns it ready to call, and as bytes for `load`."""
    from slopewise.numerics.native import tables, triangles  # noqa: F401 (they extend Numba)
    from slopewise.numerics.native.simd import BORROWING, OPTIONS

    for helper in set(helpers) - _registered:
        options = OPTIONS if helper in ALLOCATING else BORROWING
        register_jitable(forceinline=True, **options)(helper)
        _registered.add(helper)
    dispatcher = numba.njit(nogil=True, **OPTIONS)(function)
    types = tuple(map(_numba_type, signature))
    dispatcher.compile(types)
    compiled = dispatcher.overloads[types]
    return compiled, serialize.dumps(compiled._reduce())


def load(stored: bytes) -> CompileResult:
    with global_compiler_lock:
        rtsys.initialize(cpu_target.target_context)
        return CompileResult._rebuild(cpu_target.target_context, *pickle.loads(stored))


def _numba_type(kind: Any) -> Any:
    """The type that `kernel.type_of` describes."""
    if isinstance(kind, str):
        return numba.from_dtype(np.dtype(kind))
    if hasattr(kind, "_fields"):
        return numba.types.BaseTuple.from_types([*map(_numba_type, kind)], type(kind))
    dtype, dimensions, layout, writeable = kind
    return numba.types.Array(_numba_type(dtype), dimensions, layout, readonly=not writeable)
