"""Read a column whose codes SPSS or Stata has labelled: as a factor, or as those codes."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from slopewise.errors import Note
from slopewise.sources.files.formats.source import ValueLabels
from slopewise.sources.files.options import Settings
from slopewise.sources.files.values.reading import Reading, null_where

_NO_ANSWER = re.compile(
    r"(?i)no (answer|response)|refus|(don.?t|do not|not) know|missing|not (applicable|asked|stated)"
    r"|inapplicable|^(n/?a|dk|iap|unknown)$|무응답|모름|응답 ?거|해당 ?(사항 ?)?없|비해당|결측"
)


@dataclass(frozen=True)
class LabelledLevels(Reading):
    labels: tuple[tuple[Any, str], ...] = ()

    def convert(self, cells: pl.Series) -> pl.Series:
        levels = dict(self.labels)
        return pl.Series(cells.name, [levels.get(code) for code in cells], self.dtype)

    def decisions(self, name: str) -> Iterator[Note]:
        yield Note("reader.value_labels", {"columns": [name]})


@dataclass(frozen=True)
class Codes(Reading):
    unanswered: tuple[Any, ...] = ()  # the codes whose labels the user has called missing
    is_partly_labelled: bool = False

    def convert(self, cells: pl.Series) -> pl.Series:
        missing = pl.Series(self.unanswered, strict=False).cast(cells.dtype).implode()
        return null_where(cells, cells.is_in(missing))

    def decisions(self, name: str) -> Iterator[Note]:
        code = "reader.partly_labelled" if self.is_partly_labelled else "reader.as_codes"
        yield Note(code, {"columns": [name]})


def as_labelled(
    name: str, known: ValueLabels, dtype: pl.DataType, settings: Settings, needs_numbers: bool
) -> Reading | None:
    """None if no labelled code occurs."""
    is_text, fitted = dtype == pl.String, settings.fitted.get(name)
    labels = {code: text for code, text in known.labels.items() if isinstance(code, str) == is_text}
    missing = [c for c in {*labels, *known.used} if {_spelt(c), labels.get(c)} & {*settings.na}]
    used = known.used.difference(missing)
    if not known.used & labels.keys() and not (fitted and fitted.kind == "text"):
        return None
    is_whole = used <= labels.keys()
    wants_codes = needs_numbers or name in settings.numbers
    if fitted or name in settings.text:
        wants_codes = bool(fitted and fitted.kind != "text")
    if is_whole and (is_text or not wants_codes):
        uses = Counter(labels.values())  # codes that share a label stay apart
        levels = {
            code: labels[code] if uses[labels[code]] == 1 else f"{labels[code]} ({code})"
            for code in sorted(labels.keys() - missing)
        }
        return LabelledLevels(pl.Enum(list(levels.values())), labels=tuple(levels.items()))
    if is_text or name in settings.text:
        return None
    for code in sorted(used & labels.keys()) if name not in settings.numbers else ():
        if _NO_ANSWER.search(labels[code]) or _stands_apart(code, used - labels.keys()):
            answers: Any = {"na": {"na": _spelt(code)}, "numbers": {"numbers": name}}
            values = {"column": name, "value": _spelt(code), "label": labels[code]}
            raise settings.question("reader.no_answer", answers, **values)
    unanswered = tuple(code for code in missing if code in known.used)
    return Codes(dtype, unanswered=unanswered, is_partly_labelled=not is_whole)


def _spelt(code: Any) -> str:
    return str(code).removesuffix(".0")


def _stands_apart(code: float, measured: frozenset[float]) -> bool:
    """Whether a code is one such as 99 or -1, well outside the values that were measured."""
    if not measured:
        return False
    is_nines = re.fullmatch("9+[78]?", _spelt(code)) and code > max(measured) + 1
    return bool(is_nines) or code < 0 <= min(measured)
