"""What the user can state about a file, where the reader would otherwise decide or refuse."""

import codecs
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NoReturn, TypedDict

from slopewise.errors import OptionError

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


class ReadOptions(TypedDict, total=False):
    """The keywords for reading a file. Whatever is left out is worked out from the file itself."""

    encoding: str | None
    sep: str | None
    decimal: Literal[".", ","] | None
    na: str | float | Sequence[str | float] | None
    sheet: str | int | None
    header: bool | int | None
    transpose: bool | None
    dayfirst: bool | None
    date_format: str | None
    text: str | Sequence[str] | None
    totals: Literal["keep", "drop"] | None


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
    text: tuple[str, ...] = ()  # columns kept as text, whatever they hold
    totals: Literal["keep", "drop"] | None = None  # rows labelled Total, 합계 and the like

    def __post_init__(self) -> None:
        for name in ("na", "text"):
            object.__setattr__(self, name, self._words(name))
        if isinstance(self.sep, str):
            object.__setattr__(self, "sep", _SEPARATOR_NAMES.get(self.sep, self.sep))
        checks = {
            "encoding": (_is_encoding(self.encoding), "an encoding such as utf-8 or cp949"),
            "sep": (_is_separator(self.sep), 'one character such as ";", or "tab" or "space"'),
            "decimal": (self.decimal in (".", ","), '"." or ","'),
            "sheet": (_is_sheet(self.sheet), "a sheet's name, or its number counted from 1"),
            "header": (
                isinstance(self.header, int) and self.header >= 0,
                "the number of the line that holds the names, or 0 if there are none",
            ),
            "transpose": (isinstance(self.transpose, bool), "True or False"),
            "dayfirst": (isinstance(self.dayfirst, bool), "True or False"),
            "date_format": (
                isinstance(self.date_format, str) and "%" in self.date_format,
                'a pattern such as "%y.%m.%d"',
            ),
            "totals": (self.totals in ("keep", "drop"), '"keep" or "drop"'),
        }
        for name, (valid, expected) in checks.items():
            if not valid and getattr(self, name) is not None:
                self._refuse(name, expected)

    def _words(self, name: str) -> tuple[str, ...]:
        """One word or several, as a tuple. A number such as -999 counts as its spelling."""
        given = getattr(self, name)
        if given is None:
            return ()
        several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
        words = tuple(given) if several else (given,)
        if not all(isinstance(word, str | int | float) for word in words):
            self._refuse(name, "a string or a list of strings")
        return tuple(str(word).strip() for word in words)

    def _refuse(self, name: str, expected: str) -> NoReturn:
        flag = name.replace("_", "-")
        raise OptionError(f"{name} (--{flag}) cannot be {getattr(self, name)!r}. Give {expected}.")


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


def _is_sheet(sheet: object) -> bool:
    return isinstance(sheet, str) or (type(sheet) is int and sheet >= 1)
