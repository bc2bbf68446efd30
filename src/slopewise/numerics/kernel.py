"""Kernels: plain Python functions that run either as they are, on NumPy, or compiled by Numba.

Loading compiled code takes a few tenths of a second, and compiling takes seconds. So a kernel is
interpreted until that has cost about as much as loading would. If it is not in the cache by then,
another process compiles it, and this one waits only for a job that is longer than the compiling.
"""

import gc
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from slopewise.arguments import chosen_language
from slopewise.errors import Note, check_choice
from slopewise.language.catalogue import word
from slopewise.numerics import cache, lanes
from slopewise.numerics.helpers import helper as helper
from slopewise.numerics.helpers import reachable
from slopewise.numerics.lookups import NO_LOOKUPS, Lookups

Signature = tuple[Any, ...]

BY_ADDRESS = (lanes.Columns, Lookups)
SIZED = ("size", "matrix")
MODES = ("auto", "wait", "compiled", "interpreted")
SECONDS_PER_STEP = 5e-6  # about one double-double multiply-add, interpreted
ROWS_PER_SECOND = 200_000  # a cautious pace for a whole job, interpreted
SECONDS_TO_LOAD = 0.1
SECONDS_TO_COMPILE = 5.0  # one of the larger kernels

_forced = ContextVar("forced", default="")
_lock = threading.Lock()


def mode() -> str:
    """How kernels run, as SLOPEWISE_KERNELS or NUMBA_DISABLE_JIT asks."""
    chosen = _forced.get() or os.environ.get("SLOPEWISE_KERNELS") or "auto"
    check_choice("SLOPEWISE_KERNELS", chosen, MODES)
    return "interpreted" if os.environ.get("NUMBA_DISABLE_JIT", "").strip("0 ") else chosen


@contextmanager
def forced(chosen: str) -> Iterator[None]:
    """Run kernels in this mode, whatever SLOPEWISE_KERNELS says."""
    setting = _forced.set(chosen)
    try:
        yield
    finally:
        _forced.reset(setting)


def blocks_in(size: int) -> float:
    """The cost of interpreting so many rows, in short blocks, for an estimate of `steps`."""
    return 1 + size / 2048


class Kernel:
    """Decorates a function of arrays, numbers, `Columns` and named tuples of those.

    Keep the types of its arguments the same from call to call, since each new set of types is
    compiled anew. `Columns` carry any number of arrays, of any layout, as one type. A parameter
    named `size`, or the size of one named `matrix`, is the number of rows, which they are checked
    to have. A kernel that steps through those rows by `block_rows()` is interpreted in long blocks,
    which is many times faster. Compiled, a kernel releases the GIL.
    """

    everyone: ClassVar[list["Kernel"]] = []
    patience = SECONDS_TO_LOAD  # a process that will end soon may raise it
    interpreted_seconds = 0.0  # over all kernels, since they share the cost of loading Numba
    busy = False  # whether this process has had work that deserved compiled code
    announced = False

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.compiled: dict[Signature, Any] = {}
        self.requested: set[Signature] = set()
        self.names: dict[Signature, str] = {}
        code = function.__code__
        parameters = code.co_varnames[: code.co_argcount]
        self.size_at = next((parameters.index(n) for n in SIZED if n in parameters), None)
        self.takes_long_blocks = "block_rows" in code.co_names
        self.seconds = 0.0  # spent interpreting this kernel
        Kernel.everyone.append(self)

    def __call__(self, *arguments: Any, steps: float, large: bool = False) -> Any:
        """Run the kernel. `steps` estimates its cost if interpreted, in `SECONDS_PER_STEP`.

        A call that is `large`, or has many rows, takes compiled code if there is any, however cheap
        it is. The modes round differently, and a large job should give the same digits each time.
        """
        size: Any = 0 if self.size_at is None else arguments[self.size_at]
        size = size.size if hasattr(size, "columns") else size
        fields = (field for a in arguments for field in (a if isinstance(a, tuple) else [a]))
        tables = [each for each in fields if type(each) in BY_ADDRESS]
        if any(table.size is not None and table.size < size for table in tables):
            raise ValueError(f"The columns have fewer than {size} rows.")
        if any(map(_has_lookups, tables)) and not self.subtracts_lookups:
            arguments = _mapped(lambda a: a.looked_up() if _has_lookups(a) else a, arguments)
        if large or size > Kernel.patience * ROWS_PER_SECOND:
            Kernel.busy = True
        if compiled := self._choose(arguments, steps * SECONDS_PER_STEP):
            return compiled.entry_point(*_mapped(_as_compiled, arguments))
        return self._interpret(arguments, size if self.takes_long_blocks else 0)

    @cached_property
    def subtracts_lookups(self) -> bool:
        reached = reachable(self.function, set())
        return any(function.__name__ == "subtract_lookups" for function in reached)

    def _interpret(self, arguments: tuple[Any, ...], size: int) -> Any:
        width = min(max(lanes.BLOCK, 1 << (int(size) - 1).bit_length()), lanes.LONGEST_BLOCK)
        started, setting = time.thread_time(), lanes.interpreted_width.set(width)
        try:
            with np.errstate(all="ignore"):
                return self.function(*arguments)
        finally:
            lanes.interpreted_width.reset(setting)
            seconds = time.thread_time() - started
            self.seconds += seconds
            Kernel.interpreted_seconds += seconds

    def _choose(self, arguments: tuple[Any, ...], seconds: float) -> Any:
        """The compiled kernel, or None if this call is better interpreted."""
        chosen = mode()
        if chosen == "interpreted":
            return None
        if chosen == "compiled" or Kernel.interpreted_seconds + seconds > Kernel.patience:
            Kernel.busy = True
        if not Kernel.busy:
            return None
        signature = _mapped(type_of, arguments)
        if compiled := self.compiled.get(signature):
            return compiled
        waits = chosen != "auto" or self.seconds + seconds > SECONDS_TO_COMPILE
        with _lock:
            if waits or cache.read(self._entry(signature)):
                return self.compile(signature)
            if signature not in self.requested:
                from slopewise.numerics.background import request

                self.requested.add(signature)
                name = self.function.__name__
                request(self.function.__module__, name, signature, self._entry(signature))
        return None

    def compile(self, signature: Signature) -> Any:
        """The kernel for these types of argument, from the cache or else compiled and stored."""
        if signature not in self.compiled:
            with _without_collecting():
                from slopewise.numerics import native

                entry = self._entry(signature)
                if stored := cache.read(entry):
                    self.compiled[signature] = native.load(stored)
                else:
                    _announce()
                    cache.is_writable(entry.parent)
                    _, *helpers = reachable(self.function, set())
                    compiled, stored = native.build(self.function, helpers, signature)
                    self.compiled[signature] = compiled
                    cache.write(entry, stored)
        return self.compiled[signature]

    def _entry(self, signature: Signature) -> Path:
        if signature not in self.names:
            key = cache.key_of(reachable(self.function, set()), signature)
            self.names[signature] = f"{self.function.__name__.lstrip('_')}-{key}.kernel"
        return cache.folder() / self.names[signature]


def _mapped(function: Callable[[Any], Any], arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """Apply a function to each argument, or to each field of one that is a named tuple."""
    return tuple(
        [type(a)(*map(function, a)) if isinstance(a, tuple) else function(a) for a in arguments]
    )


def _as_compiled(argument: Any) -> Any:
    return argument.addresses() if type(argument) in BY_ADDRESS else argument


def _has_lookups(argument: Any) -> bool:
    return type(argument) is lanes.Columns and argument.lookups is not NO_LOOKUPS


def type_of(argument: Any) -> Any:
    """What compiled code assumes of an argument, stated without importing Numba."""
    if isinstance(argument, np.ndarray):
        flags = argument.flags
        layout = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "A"
        return argument.dtype.str, argument.ndim, layout, flags.writeable
    if type(argument) is lanes.Columns:
        return np.dtype(np.int64).str, 3, "C", True  # its table of addresses
    if type(argument) is Lookups:
        return np.dtype(np.int64).str  # the address of its description
    if isinstance(argument, int | float | np.generic):
        return np.dtype(type(argument)).str
    raise TypeError(f"A kernel takes arrays, numbers and Columns, not {type(argument).__name__}.")


def _announce() -> None:
    if not Kernel.announced:
        Kernel.announced = True
        print(word(Note("process.compiling"), chosen_language()), file=sys.stderr)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Numba makes so many objects that looking for garbage takes a sixth of its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _renew_lock() -> None:
    global _lock
    _lock = threading.Lock()


if hasattr(os, "register_at_fork"):  # a child could inherit the lock while it is held
    os.register_at_fork(after_in_child=_renew_lock)
