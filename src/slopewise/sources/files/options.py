"""What the user can state about a file, where the reader would otherwise decide or ask."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, NoReturn

from slopewise.errors import DataError, Note, OptionError
from slopewise.typing import ReadOptions

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_LISTS = ("na", "text", "numbers")


class FittedColumn(NamedTuple):
    """What a model knows of one of its columns, by which it reads that column in a new file."""

    kind: str
    levels: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Settings:
    """The user's `ReadOptions`, checked and in one form each."""

    encoding: str | None = None
    sep: str | None = None  # one character, "tab", or "space" for any run of spaces
    decimal: str | None = None  # "." or ","; the other one then separates thousands
    na: tuple[str, ...] = ()  # further spellings of a missing value, in every column
    sheet: str | int | None = None  # a name, or a number from 1
    header: bool | int | None = None  # the line that holds the names, from 1; False or 0 for none
    transpose: bool | None = None  # each row of the file is a variable
    dayfirst: bool | None = None
    date_format: str | None = None  # as for strptime
    latest_year: int | None = None  # that a year of two digits can stand for
    text: tuple[str, ...] = ()  # columns kept as text, whatever they hold
    numbers: tuple[str, ...] = ()  # columns kept as numbers, and not made dates or levels
    totals: Literal["keep", "drop"] | None = None  # rows labelled Total, 합계 and the like
    # A model sets these two for its new rows.
    fitted: Mapping[str, FittedColumn] = field(default_factory=dict)
    keeps_rows: bool = False  # totals are kept, unless `totals` says otherwise

    def __post_init__(self) -> None:
        for name in _LISTS:
            object.__setattr__(self, name, self._words(name))
        if isinstance(self.sep, str):
            object.__setattr__(self, "sep", _SEPARATOR_NAMES.get(self.sep, self.sep))
        checks = {
            "encoding": _is_encoding(self.encoding),
            "sep": _is_separator(self.sep),
            "decimal": self.decimal in (".", ","),
            "sheet": isinstance(self.sheet, str) or (type(self.sheet) is int and self.sheet >= 1),
            "header": isinstance(self.header, int) and self.header >= 0,
            "transpose": isinstance(self.transpose, bool),
            "dayfirst": isinstance(self.dayfirst, bool),
            "date_format": isinstance(self.date_format, str) and "%" in self.date_format,
            "latest_year": type(self.latest_year) is int and 1100 <= self.latest_year <= 9999,
            "totals": self.totals in ("keep", "drop"),
        }
        for name, is_valid in checks.items():
            if not is_valid and getattr(self, name) is not None:
                self._refuse(name, name)

    @property
    def header_line(self) -> int:
        """The line that was said to hold the names, or else 0."""
        return self.header if type(self.header) is int else 0

    def _words(self, name: str) -> tuple[str, ...]:
        """One word or several, as a tuple. A number such as -999 counts as its spelling."""
        given = getattr(self, name)
        if given is None:
            return ()
        several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
        words = tuple(given) if several else (given,)
        if not all(isinstance(word, str | int | float) for word in words):
            self._refuse(name, "words")
        return tuple(str(word).strip() for word in words)

    def _refuse(self, name: str, expected: str) -> NoReturn:
        raise OptionError(
            "reader.bad_option",
            option=f"{name} (--{name.replace('_', '-')})",
            given=repr(getattr(self, name)),
            expected=Note(f"reader.takes.{expected}"),
        )

    def question(self, code: str, answers: Mapping[str, ReadOptions], **values: Any) -> DataError:
        """An error that one option settles. The sentence names each answer by its key.

        Each of the error's `choices` is to be passed on top of the options already given.
        """
        offered = {key: spelled(*next(iter(answer.items()))) for key, answer in answers.items()}
        error = DataError(code, **values, **offered)
        error.choices = [
            {name: [*getattr(self, name), value] if name in _LISTS else value}
            for answer in answers.values()
            for name, value in answer.items()
        ]
        return error


def spelled(name: str, value: object) -> str:
    """An option as a message suggests it, for both the library and the command."""
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return f"{name}={value} (--{'' if value else 'no-'}{flag})"
    shown = f'"{value}"' if isinstance(value, str) else value
    return f"{name}={shown} (--{flag} {shown})"


def _is_encoding(name: object) -> bool:
    try:
        return isinstance(name, str) and bool("\n".encode(codecs.lookup(name).name))
    except (LookupError, ValueError):
        return False


def _is_separator(sep: object) -> bool:
    return isinstance(sep, str) and len(sep) == 1 and sep.isascii() and sep not in '"\r\n\0'
