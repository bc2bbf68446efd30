"""Match a typed name to a column's, across Unicode forms and letter case, and write one back."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property

_PLAIN = re.compile(r"[^\W\d][\w.]*")


def composed(name: str) -> str:
    """NFC, so that Hangul from macOS and Windows match. NFKC would merge µ and μ."""
    return unicodedata.normalize("NFC", name)


def caseless(name: str) -> str:
    """Lower case. Case folding would merge µ and μ."""
    return composed(name).lower()


def enclose(text: str, mark: str = "`") -> str:
    """Text between two marks. A mark inside it is doubled."""
    return mark + text.replace(mark, mark * 2) + mark


def quote(name: str) -> str:
    """A column's name as a formula takes it, in backticks unless it is one plain word."""
    return name if _PLAIN.fullmatch(name) else enclose(name)


class NameIndex:
    """Names, each found by the strictest spelling that fits."""

    spellings: tuple[Callable[[str], str], ...] = (str, composed, caseless)

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    @cached_property
    def _indexes(self) -> list[dict[str, list[str]]]:
        indexes: list[dict[str, list[str]]] = [{} for _ in self.spellings]
        for spell, index in zip(self.spellings, indexes):
            for name in self.names:
                index.setdefault(spell(name), []).append(name)
        return indexes

    def matches(self, typed: str) -> list[str]:
        """The names that fit equally well: none, one, or too many."""
        for spell, index in zip(self.spellings, self._indexes):
            if found := index.get(spell(typed)):
                return found
        return []
