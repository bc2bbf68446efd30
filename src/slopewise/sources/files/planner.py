"""Settle how each column is read, in one way for every block of every file."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import methodcaller
from threading import Lock
from typing import Any

import polars as pl

from slopewise.errors import DataError
from slopewise.sources.columns.of_polars import kind_of
from slopewise.sources.columns.vector import UnsupportedType
from slopewise.sources.files.formats.source import CellBlock, CellSource, ValueLabels, in_parallel
from slopewise.sources.files.options import Settings
from slopewise.sources.files.partition import Converter, Use
from slopewise.sources.files.spelling import MISSING
from slopewise.sources.files.values.codes import as_labelled
from slopewise.sources.files.values.inference import infer, is_firm
from slopewise.sources.files.values.reading import Clues, Reading, values_of
from slopewise.sources.table import Kind

SAMPLED_FILES = 8
SPREAD_ROWS = 20_000  # with its odd cells, so many rows stand for a whole column


class Planner(Converter):
    """A sample proposes each reading. Where more rows could change it, all the rows decide."""

    def __init__(
        self, sources: Sequence[CellSource], settings: Settings, as_codes: Collection[str] = ()
    ) -> None:
        super().__init__({}, settings)
        self.sources, self.as_codes, self.lock = sources, as_codes, Lock()
        self.samples: dict[str, pl.Series] = {}

    def plan(self, uses: Sequence[Use]) -> None:
        new = [use for use in dict.fromkeys(uses) if use not in self.readings]
        for source in self.sources:
            source.check_names([use.name for use in new])
        self.readings |= {use: reading for use in new if (reading := self._typed(use))}
        if not (untyped := [use for use in new if use not in self.readings]):
            return
        sampled = self.sources[:: -(-len(self.sources) // SAMPLED_FILES)]
        probes = [block for source in sampled for block in source.sample()]
        is_whole = _length(probes) == _length(self._blocks())
        parts = list(in_parallel(methodcaller("as_written", [use.name for use in untyped]), probes))
        for use in untyped:
            cells = self.samples[use.name] = _joined(part[use.name] for part in parts)
            reading = infer(cells, self._clues(use, is_whole))
            if not (is_whole or is_firm(reading, cells, self.settings.na, use.is_label)):
                reading = self._by_all_rows(use, reading)
            self.readings[use] = reading

    def kind(self, name: str) -> Kind:
        reading = self.readings[Use(name)]
        try:
            return reading.kind or kind_of(reading.dtype or self._types(name)[0])
        except UnsupportedType as error:
            values = {"column": name, "file": self.sources[0].store.title, "type": str(error)}
            raise DataError("reader.unusable_type", **values) from None

    def settle(self, use: Use) -> None:
        """Other blocks have been read by now, so what all the rows call for must hold for those
        too, and give the same values. Otherwise the doubt stands."""
        with self.lock:
            sample, na, old = self.samples[use.name], self.settings.na, self.readings[use]
            if not old.is_final:
                new = self._by_all_rows(use, old)
                self._each_block(partial(_check, Converter({use: new}, self.settings)))
                is_same = values_of(sample, new, na).equals(values_of(sample, old, na))
                self.readings[use] = new if is_same else replace(old, is_final=True)

    def _by_all_rows(self, use: Use, proposed: Reading) -> Reading:
        rows = sum(_length(source.blocks(1)) / source.row_length for source in self.sources)
        condense = partial(_condensed, use.name, proposed, int(rows // SPREAD_ROWS) + 1)
        spread, others = map(_joined, zip(*self._each_block(condense)))
        cells = _joined([spread, _telling(others, proposed)])
        return infer(cells, self._clues(use, is_whole=True))

    def _clues(self, use: Use, is_whole: bool) -> Clues:
        cautious = max(self.sources, key=lambda source: (source.sep == ";", source.sep != ","))
        return Clues(
            use.name,
            self.settings,
            cautious.sep,
            self.settings.decimal or cautious.decimal,
            frozenset().union(*(source.marks for source in self.sources)),
            cautious.quotes_text,
            all(use.name in source.types for source in self.sources),
            use.is_label,
            is_whole,
        )

    def _blocks(self) -> list[CellBlock]:
        return [block for source in self.sources for block in source.blocks(1)]

    def _each_block(self, function: Callable[[CellBlock], Any]) -> list[Any]:
        return list(self.sources[0].map(function, self._blocks()))

    def _typed(self, use: Use) -> Reading | None:
        """The reading of a column whose type the files state, unless that type is text."""
        name = use.name
        types, fitted = self._types(name), self.settings.fitted.get(name)
        if known := self._value_labels(name):
            needs_numbers = not use.is_label and (known.is_scale or name in self.as_codes)
            if found := as_labelled(name, known, common_type(types), self.settings, needs_numbers):
                return found
        if all(dtype == pl.String for dtype in types):
            return None
        if name in self.settings.text or (fitted and fitted.kind == "text" and types[0] != pl.Enum):
            return Reading(pl.String())
        declared = (s.declared_levels(name) for s in self.sources if name in s.types)
        if levels := dict.fromkeys(level for own in declared for level in own):
            types = [pl.Enum(list(levels))]
        types = [pl.Float64() if dtype == pl.Time else dtype for dtype in types]
        if len(set(types)) == 1:
            return Reading(types[0])
        with suppress(UnsupportedType, pl.exceptions.PolarsError):
            if len({kind_of(dtype) for dtype in types}) == 1:
                return Reading(common_type(types))
        held = {str(s.types.get(name, "String")): s.store.title for s in self.sources}
        listed = [f"{title} ({dtype})" for dtype, title in held.items()]
        raise DataError("reader.unlike_types", column=name, files=listed)

    def _value_labels(self, name: str) -> ValueLabels | None:
        own = [s.value_labels[name] for s in self.sources if name in s.value_labels]
        labels = {code: label for each in own for code, label in each.labels.items()}
        is_alike = all(each.labels.items() <= labels.items() for each in own)
        if own and (len(own) < len(self.sources) or not is_alike):
            raise DataError("reader.unlike_labels", column=name)
        used = frozenset().union(*(each.used for each in own))
        return ValueLabels(labels, used, own[0].is_scale) if own else None

    def _types(self, name: str) -> list[pl.DataType]:
        types = [source.types.get(name, pl.String()) for source in self.sources]
        return [dtype for dtype in types if dtype != pl.Null] or types


def common_type(types: Collection[pl.DataType]) -> pl.DataType:
    """The type that holds them all. Declared levels are joined in the order first met."""
    if all(isinstance(dtype, pl.Enum) for dtype in types):
        levels = [level for dtype in types for level in dtype.categories]  # type: ignore[attr-defined]
        return pl.Enum(list(dict.fromkeys(levels)))
    if any(kind_of(dtype) == "text" for dtype in types):
        return pl.String()
    frames = [pl.DataFrame(schema={"": dtype}) for dtype in types]
    return pl.concat(frames, how="vertical_relaxed").dtypes[0]


def _check(converter: Converter, block: CellBlock) -> None:
    converter.read(block, list(converter.readings))


def _length(blocks: Iterable[CellBlock]) -> int:
    return sum(block.stop - block.start for block in blocks)


def _joined(parts: Iterable[pl.Series]) -> pl.Series:
    return pl.concat([pl.Series(dtype=pl.String), *(part.cast(pl.String) for part in parts)])


def _condensed(
    name: str, reading: Reading, step: int, block: CellBlock
) -> tuple[pl.Series, pl.Series]:
    """One cell in so many, which keeps the proportions, and the telling ones of the rest."""
    cells = block.as_written([name])[name].cast(pl.String)
    others = cells.filter(pl.int_range(len(cells), eager=True) % step > 0)
    return cells.gather_every(step), _telling(others, reading)


def _telling(cells: pl.Series, reading: Reading) -> pl.Series:
    """Marks of a missing value stay twice, since one alone may be a slip."""
    distinct = cells.drop_nulls().unique(maintain_order=True)
    is_mark = distinct.str.strip_chars().is_in(list(MISSING))
    marks = cells.filter(cells.is_in(distinct.filter(is_mark).implode()))
    twice = marks.filter(marks.is_first_distinct() | marks.is_last_distinct())
    return twice.append(reading.witnesses(distinct.filter(~is_mark)).unique(maintain_order=True))
