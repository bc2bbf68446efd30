"""The words that may mark a row as a summary of others. A word alone proves nothing."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Literal, NamedTuple

import polars as pl

from slopewise.sources.files.formats.records import characters
from slopewise.sources.files.spelling import repeats

# How much a word says: "sure" ones name nothing else, "plain" ones may also name a firm or a
# rating, "loose" ones often do, and "short" ones are as likely a state (SD) or a pupil (Max).
# A name such as Scotland, above its districts, says "nothing".
Strength = Literal["sure", "plain", "loose", "short", "nothing"]
WORDS: dict[tuple[str, Strength], str] = {
    ("sum", "sure"): "subtotal|sub-total|grand total|zwischensumme|gesamtergebnis|total général"
    "|소계|합계|총계|총합|총합계|계|전국|合計|合计|小計|σ|∑",
    ("sum", "plain"): "total|totals|totale|totaal|sum|summe|gesamt|insgesamt|전체",
    ("sum", "loose"): "all|both|overall|world|ergebnis|합|요약",
    ("mean", "sure"): "평균|mittelwert|moyenne",
    ("mean", "plain"): "mean|average|avg",
    ("median", "plain"): "median|중앙값|중위수",
    ("sd", "short"): "sd|std|stdev|stddev|standard deviation|표준편차",
    ("se", "short"): "se|sem|stderr|standard error|표준오차",
    ("variance", "short"): "var|variance|분산",
    ("count", "short"): "n|count|개수",
    ("min", "short"): "min|minimum|최소|최솟값|최소값|최저",
    ("max", "short"): "max|maximum|최대|최댓값|최대값|최고",
}
_MEANINGS = {word.replace(" ", ""): key for key, own in WORDS.items() for word in own.split("|")}
_DRESSING = re.compile(r"\(.*\)|[\s:*.,]")
_JOINED = re.compile("(.+)(소계|합계|총계|평균)")  # Korean needs no space before these
EXTREMES = ("min", "max")
LONGEST = 80


class Label(NamedTuple):
    word: str
    statistic: str
    strength: Strength
    form: Literal["whole", "first", "last"]  # where the word stands in its cell
    group: str = ""  # the rest of a label such as "North Total"


@lru_cache(maxsize=4096)
def label_of(cell: str) -> Label | None:
    words = cell.split() if len(cell) < LONGEST else []
    if not words:
        return None
    if (word := _bare(cell)) in _MEANINGS:
        return Label(word, *_MEANINGS[word], "whole")
    if joined := _JOINED.fullmatch(words[-1]):
        words[-1:] = joined.groups()
    for word, form, rest in ((words[-1], "last", words[:-1]), (words[0], "first", words[1:])):
        statistic, strength = _MEANINGS.get(_bare(word), ("", "short"))
        if strength != "short":
            return Label(_bare(word), statistic, "loose", form, " ".join(rest))  # type: ignore[arg-type]
    return None


def _bare(word: str) -> str:
    return _DRESSING.sub("", word.lower())


def labels_among(cells: pl.Series, but: Collection[str] = ()) -> dict[str, Label]:
    distinct = (cells.unique() if repeats(cells) else cells).str.strip_chars()
    possible = distinct.filter(distinct.str.contains(_MAY_BE_LABEL)).unique()
    return {cell: label for cell in possible if cell not in but and (label := label_of(cell))}


def has_telling_word(text: pl.Series, sep: str = "", is_ascii: bool = False) -> bool:
    """Whether a cell of some long text may start or end with a label's word.

    SD, N and the like are too common to be searched for.
    """

    def has(pattern: str) -> bool:
        return text.str.contains(pattern).any()

    edge, word = characters(f'{sep}"\r\n('), _TELLING_ASCII
    is_at_edge = has(word) and (has(f"{word}[ :*.,]*(?:{edge}|$)") or has(f"{edge}[ *]*{word}"))
    return is_at_edge or (not is_ascii and has(_TELLING_OTHER))


def _telling(in_ascii: bool) -> set[str]:
    """Each word as it is usually written. To ignore case would make the search ten times slower."""
    told = (own for (of, strength), own in WORDS.items() if strength != "short" or of in EXTREMES)
    words = {re.split("[ -]", w)[-1] for w in "|".join(told).split("|") if w.isascii() == in_ascii}
    return {spelt for word in words for spelt in (word, word.capitalize(), word.upper())}


_TELLING_ASCII = rf"(?-u:\b)(?:{'|'.join(sorted(_telling(True)))})(?-u:\b)"
_TELLING_OTHER = rf"(?:{'|'.join(map(' *'.join, sorted(_telling(False))))})(?:[^가-힣]|$)"
_DRESSED = r"(?:\(.*\)|[\s:*.,])*"
_WHOLE = rf"(?i)^{_DRESSED}(?:{'|'.join(map(_DRESSED.join, _MEANINGS))}){_DRESSED}$"
_MAY_BE_LABEL = f"{_TELLING_ASCII}|{_TELLING_OTHER}|{_WHOLE}"
