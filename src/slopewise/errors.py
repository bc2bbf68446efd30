"""What slopewise tells the user: errors that stop the work, and notes that go with a result."""

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from itertools import islice
from numbers import Integral
from types import ModuleType
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar

ErrorKind = TypeVar("ErrorKind", bound="SlopewiseError")


class SlopewiseError(Exception):
    """The root of every error that the user can mend. Its text says where, why and what to do.

    It is raised with a catalogue key and that sentence's values, and is worded when it is shown:
    `DataError("reader.no_such_file", file=name)`.
    """

    lang = "en"  # set by `set_language`, and by the public call that the error passes through
    excerpt = ""  # lines to show as they are under the sentences, such as a formula with carets
    choices: Sequence[Mapping[str, Any]] = ()  # for a question: the options that each answer it

    def __init__(self, code: str, /, **values: Any) -> None:
        super().__init__(code)
        self.note = Note(code, values)
        self.sequel: list[Note] = []

    def then(self, code: str, /, **values: Any) -> Self:
        """This error, with one more sentence at its end."""
        self.sequel.append(Note(code, values))
        return self

    def recast(self, kind: type[ErrorKind]) -> ErrorKind:
        """The same words, as another kind of error."""
        error = kind(self.note.code)
        vars(error).update(vars(self), sequel=list(self.sequel))
        return error

    def __str__(self) -> str:
        from slopewise.language.catalogue import word

        return " ".join(word(note, self.lang) for note in (self.note, *self.sequel)) + self.excerpt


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


# A part of a sentence: a name, which is the same in every language, or words to be translated.
Phrase: TypeAlias = str | Note


FEW = 8  # as many names as a note lists. An error lists more, since the user must choose among them


def some(names: Iterable[str], most: int = 20) -> list[str]:
    """The first of some names, for a message, and "..." if there are more."""
    first = list(islice(names, most + 1))
    return first if len(first) <= most else [*first[:most], "..."]


def check_choice(option: Phrase, value: object, choices: tuple[object, ...]) -> None:
    """Refuse a value that is not among an option's choices."""
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        raise not_a_choice(option, value, choices)


def not_a_choice(option: Phrase, value: object, choices: tuple[object, ...]) -> OptionError:
    listed = [repr(choice) for choice in choices]
    return OptionError("arguments.not_a_choice", option=option, value=repr(value), choices=listed)


def check_seed(seed: object) -> None:
    if isinstance(seed, bool) or not isinstance(seed, Integral) or int(seed) < 0:
        raise OptionError("arguments.bad_seed", seed=repr(seed))


def require(module: str, extra: str, purpose: Phrase) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise SlopewiseError("arguments.needs_extra", purpose=purpose, extra=extra) from error
