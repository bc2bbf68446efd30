"""The app's own sentences, and the library's errors and warnings as text."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from slopewise import SlopewiseError
from slopewise.language.catalogue import say

_listener = threading.local()


def words(lang: str, key: str, /, **values: Any) -> str:
    return str(say(lang, f"app.{key}", **values))


def message_of(error: SlopewiseError, lang: str) -> str:
    error.lang = lang
    return str(error)


def listen_for_notes() -> None:
    """Send each thread's warnings to its own `notes`. `catch_warnings` would mix two tabs' up."""
    usual = warnings.showwarning

    def show(message: Any, category: type[Warning], *place: Any, **more: Any) -> None:
        if issubclass(category, UserWarning) and getattr(_listener, "notes", None) is not None:
            _listener.notes.append(str(message))
        else:
            usual(message, category, *place, **more)

    warnings.filterwarnings("always", category=UserWarning, module="slopewise")
    warnings.showwarning = show


@contextmanager
def notes() -> Iterator[list[str]]:
    """The notes that the library gives as warnings while this is open."""
    _listener.notes = []
    try:
        yield _listener.notes
    finally:
        _listener.notes = None
