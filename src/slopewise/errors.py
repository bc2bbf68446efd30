"""What slopewise tells the user: errors that stop the work, and notes that go with a result."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple


class SlopewiseError(Exception):
    """The root of every error that the user can mend. Its text says where, why and what to do.

    It is raised with a catalogue key and that sentence's values, and is worded when it is shown:
    `DataError("reader.no_such_file", file=name)`.
    """

    lang = "en"  # set by the public call that the error passes through
    choices: Sequence[Mapping[str, Any]] = ()  # for a question: the options that each answer it

    def __init__(self, code: str, /, **values: Any) -> None:
        super().__init__(code)
        self.note = Note(code, values)

    def __str__(self) -> str:
        from slopewise.language.catalogue import word

        if " " in self.note.code:  # a message that has not yet moved to a catalogue
            return self.note.code
        return "".join(word(self.note, self.lang))


class FormulaError(SlopewiseError):
    """A formula or hypothesis cannot be understood."""


class DataError(SlopewiseError):
    """The data cannot be read, or holds a value that the model cannot use."""


class ModelError(SlopewiseError):
    """The data cannot answer what was asked of it."""


class OptionError(SlopewiseError):
    """A keyword or option is unknown, or has a value that it does not take."""


class LimitError(SlopewiseError):
    """The input is past a stated limit."""


class Note(NamedTuple):
    """A remark kept as a catalogue key and JSON-ready values, to be worded in any language."""

    code: str
    values: Mapping[str, Any] = {}


def check_choice(option: str, value: object, choices: tuple[object, ...]) -> None:
    """Refuse a value that is not among an option's choices."""
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        listed = ", ".join(map(repr, choices))
        raise OptionError(f"{option} cannot be {value!r}. Choose from {listed}.")


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise SlopewiseError(
            f"{purpose} needs the '{extra}' extra. "
            f'In the slopewise folder, run: pip install ".[{extra}]"'
        ) from error
