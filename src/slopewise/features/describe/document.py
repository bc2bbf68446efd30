"""Descriptive statistics as tables: one of the numeric columns, and one of the categories."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from slopewise.design.levels import name_of, plain_level
from slopewise.errors import Note
from slopewise.features.describe.compute import Described, Descriptives, LevelCount
from slopewise.language.catalogue import say
from slopewise.language.numbers import count, fixed, significant
from slopewise.present.document import Cell, Document, DocumentBlock, Notes, Tabular
from slopewise.sources.keys import labels_of


def description_document(
    described: Described, labels: Mapping[str, str], notes: Sequence[Note], lang: str
) -> Document:
    def header(*fields: str) -> list[str]:
        names = [say(lang, f"describe.{field}") for field in fields]
        return [say(lang, "tables.variable"), *(labels[name] for name in described.groups), *names]

    blocks: list[DocumentBlock] = []
    if described.numbers:
        rows = [
            [*stub, *_figures(each)] for stub, each in _stubs(described, labels, described.numbers)
        ]
        footnotes = [say(lang, "describe.definitions")]
        blocks.append(Tabular(header(*Descriptives._fields), rows, footnotes=footnotes))
    if described.levels:
        rows = [
            [*stub, *_level(each, lang)]
            for stub, each in _stubs(described, labels, described.levels)
        ]
        blocks.append(
            Tabular(header("level", "count", "percent"), rows, caption=say(lang, "describe.levels"))
        )
    return Document(say(lang, "describe.title"), lang, [*blocks, Notes(notes)])


def _stubs(
    described: Described, labels: Mapping[str, str], entries: Sequence[Any]
) -> Iterator[tuple[list[Cell], Any]]:
    """Each row's variable and group, which are written only where they change."""
    keys = [labels_of(key) for key in described.groups.values()]
    previous = None, None
    for name, group, figures in entries:
        own = ["" if (name, group) == previous else name_of(plain_level(c[group])) for c in keys]
        yield ["" if name == previous[0] else labels[name], *own], figures
        previous = name, group


def _figures(each: Descriptives) -> list[Cell]:
    """Two decimals as journals ask, or more where the spread is too small to show in two."""
    spread = each.sd if each.sd > 0 else abs(each.mean)
    decimals = max(2, 1 - math.floor(math.log10(spread))) if spread > 0 else 2
    in_units = each.mean, each.sd, each.min, each.median, each.max
    is_extreme = decimals > 8 or max(abs(each.min), abs(each.max)) >= 1e12
    shown = [significant(x, 4) if is_extreme else fixed(x, decimals) for x in in_units]
    shape = fixed(each.skew, 2), fixed(each.kurtosis, 2)
    return [count(each.nobs), count(each.missing), *shown, *shape]


def _level(each: LevelCount, lang: str) -> list[Cell]:
    if each.level is None:
        return [say(lang, "describe.no_level"), count(each.nobs), None]
    return [each.level, count(each.nobs), fixed(each.percent, 1)]
