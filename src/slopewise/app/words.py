"""The app's own sentences, and the library's errors and warnings as text."""

import re
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from slopewise import SlopewiseError
from slopewise.errors import Note
from slopewise.language.catalogue import say

_OPTION = re.compile(r"\w+=.* \(--.*\)")  # as in dayfirst=True (--dayfirst)
_listener = threading.local()


def words(lang: str, key: str, /, **values: Any) -> str:
    return str(say(lang, f"app.{key}", **values))


def message_of(error: SlopewiseError, lang: str) -> str:
    """A question of the reader's names its buttons, where it would have named options."""
    code, values = error.note
    options = [name for name, value in values.items() if _OPTION.fullmatch(str(value))]
    labels = (f"“{answer_label(lang, choice)}”" for choice in error.choices)
    error.lang, error.note = lang, Note(code, {**values, **dict(zip(options, labels))})
    return str(error)


def answer_label(lang: str, choice: Mapping[str, Any]) -> str:
    """The label of one of the answers to the reader's question."""
    name, value = next(iter(choice.items()))
    value = value[-1] if isinstance(value, list) else value
    if name == "decimal":
        return words(lang, "answer.comma" if value == "," else "answer.point")
    if name in ("dayfirst", "transpose", "totals"):
        return words(lang, f"answer.{name}_{str(value).lower()}")
    if name in ("na", "text", "numbers", "header", "sheet", "encoding", "latest_year"):
        return words(lang, f"answer.{name}", value=str(value))
    return f"{name} = {value}"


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
