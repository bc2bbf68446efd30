r"""Prose in the user's language, from catalogues of whole sentences.

The key "summary.title" is `title` in features/summary/<lang>.toml. The engine's sentences are in
language/locales/<lang>/<area>.toml. A sentence is in `str.format` syntax, and may also hold:

    $\hat\beta_1 = {slope}$     maths; double its own braces: $S_{{xx}}$. A dollar sign is $$
    `--vcov {name}`             code
    {n} {n:row|rows}            the first word for 1, or for a list of one; otherwise the second
    {name:은/는}  {x:.2f:이/가}   the value, then the particle that follows it
    $t = {t}${:으로/로}          the particle alone, for whatever came before it

A value never becomes markup, but one that is `Math`, `Code` or another sentence keeps its own.
A float gets four significant digits, a list is joined with commas, and a Note is worded.
"""

import locale
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any, NamedTuple

from slopewise.language.inline import Code, Math, Text, join
from slopewise.language.korean import particle
from slopewise.language.maths import tex_name, tex_number
from slopewise.language.numbers import Number, number

_LOCALES = Path(__file__).with_name("locales")
_FEATURES = Path(__file__).parents[1] / "features"
_SPAN = re.compile(r"\$\$|\$[^$]+\$|`[^`]+`|[^$`]+|.")
_LISTS = (list, tuple, set, frozenset)
_preferred: list[str] = []


class _Span(NamedTuple):
    """Prose, maths ("$") or code ("`"), as literal text, field and format for each field."""

    mark: str
    pieces: tuple[tuple[str, str | None, str], ...]


@cache
def languages() -> tuple[str, ...]:
    return tuple(sorted(folder.name for folder in _LOCALES.iterdir() if folder.is_dir()))


def locale_language() -> str:
    """The language of the user's locale where we speak it, otherwise English."""
    settings = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, settings), None) or locale.getlocale()[0] or ""
    # Windows names a locale in words, as in Korean_Korea.
    spoken = re.split("[_.@-]", name.lower())[0]
    code = locale.normalize(spoken).partition("_")[0]
    return code if code in languages() else "en"


def say(lang: str, key: str, /, **values: Any) -> str:
    """The sentence `key`, such as "summary.title", with its values filled in."""
    said: list[str] = []
    for span in _sentence(lang, key):
        if span.mark == "$":
            said.append(Math("".join(_maths(span, values, lang))))
        elif span.mark == "`":
            said.append(Code("".join(_prose(span, values, lang, []))))
        else:
            _prose(span, values, lang, said)
    return said[0] if len(said) == 1 else Text(*said)


def word(note: tuple[str, Mapping[str, Any]] | str, lang: str) -> str:
    """A note as a sentence. One that is already worded is left as it is."""
    return note if isinstance(note, str) else say(lang, note[0], **note[1])


def has_sentence(key: str) -> bool:
    area, _, name = key.partition(".")
    return name in _cached_catalogue("en", area)


def catalogue(lang: str, area: str) -> dict[str, str]:
    """An area's sentences by key. The keys of a TOML table are joined with dots."""
    path = _FEATURES / area / f"{lang}.toml"
    path = path if path.exists() else _LOCALES / lang / f"{area}.toml"
    return dict(_flattened(tomllib.loads(path.read_text(encoding="utf-8"))))


_cached_catalogue = cache(catalogue)


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, entry in table.items():
        if isinstance(entry, Mapping):
            yield from _flattened(entry, f"{prefix}{key}.")
        else:
            yield prefix + key, re.sub(r"\s*\n\s*", " ", entry.strip("\n"))


@cache
def _sentence(lang: str, key: str) -> tuple[_Span, ...]:
    area, _, name = key.partition(".")
    preferred = (_cached_catalogue(lang, each).get(key) for each in _preferred)
    return spans(next(filter(None, preferred), None) or _cached_catalogue(lang, area)[name])


def prefer(area: str) -> None:
    """From now on, say this area's version of each key that it has, in the whole process."""
    _preferred.append(area)
    _sentence.cache_clear()


def spans(sentence: str) -> tuple[_Span, ...]:
    """A catalogue sentence, cut into its prose, maths and code."""
    found = []
    for text in _SPAN.findall(sentence):
        mark = text[0] if len(text) > 2 and text[0] in "$`" else ""
        fields = Formatter().parse(text[1:-1] if mark else text.replace("$$", "$"))
        found.append(_Span(mark, tuple((s, field, spec or "") for s, field, spec, _ in fields)))
    return tuple(found)


def _prose(span: _Span, values: Mapping[str, Any], lang: str, said: list[str]) -> list[str]:
    for literal, field, spec in span.pieces:
        if literal:
            said.append(literal)
        if field is None:
            continue
        if "|" in spec:
            value = values[field]
            amount = len(value) if isinstance(value, _LISTS) else getattr(value, "value", value)
            said.append(spec.split("|")[0 if amount == 1 else 1])
            continue
        spec, _, forms = spec.rpartition(":") if "/" in spec else (spec, "", "")
        if field:
            said.append(_shown(values[field], spec, lang))
        if forms:
            said.append(particle("".join(said[-2:]), forms))
    return said


def _maths(span: _Span, values: Mapping[str, Any], lang: str) -> Iterator[str]:
    for literal, field, spec in span.pieces:
        yield literal
        if field:
            shown = _shown(values[field], spec, lang)
            if isinstance(shown, Math):
                yield f" {shown.tex} "
            else:
                yield f" {tex_number(shown) if isinstance(shown, Number) else tex_name(shown)} "


def _shown(value: Any, spec: str, lang: str) -> str:
    if isinstance(value, str):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, _LISTS):
        # A Note is a pair of its key and its values, and is a list once it has been through JSON.
        if [*map(type, value)] == [str, dict]:
            key, values = value
            return say(lang, key, **values)
        return join((_shown(item, spec, lang) for item in value), ", ")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Number(format(value, spec), value) if spec else number(value)
    return format(value, spec)
