"""The plain functions that kernels call, which are compiled with them."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

_helpers: set[Callable[..., Any]] = set()
ALLOCATING: set[Callable[..., Any]] = set()


def helper(function: Function) -> Function:
    """Mark a function that kernels call. It stays plain Python for every other caller.

    It only borrows its arrays, so it must neither make one nor return one. Numba then need not
    count references to them, which would take an eighth of a kernel's time.
    """
    _helpers.add(function)
    return function


def allocating_helper(function: Function) -> Function:
    """Mark a helper that makes or returns arrays. A plain helper cannot call it."""
    ALLOCATING.add(function)
    return helper(function)


def reachable(function: Any, seen: set[Any]) -> Iterator[Any]:
    """A function and the helpers that it calls, which must be imported by name."""
    seen.add(function)
    yield function
    for name in function.__code__.co_names:
        callee = function.__globals__.get(name)
        if callable(callee) and callee in _helpers and callee not in seen:
            yield from reachable(callee, seen)
