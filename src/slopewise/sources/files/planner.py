"""Settle how each column is read, in one way for every block of every file."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import Any

import polars as pl

from slopewise.errors import DataError
from slopewise.sources.columns.of_polars import kind_of
from slopewise.sources.columns.vector import UnsupportedType
from slopewise.sources.files.formats.source import CellBlock, CellSource, ValueLabels, named
from slopewise.sources.files.options import Settings
from slopewise.sources.files.partition import Use, read_block
from slopewise.sources.files.values.codes import as_labelled
from slopewise.sources.files.values.inference import infer
from slopewise.sources.files.values.reading import Clues, Misfit, Reading, present, values_of
from slopewise.sources.files.values.text import as_text
from slopewise.sources.table import Kind

SAMPLED_FILES = 8
PADDED = r"^[ \t]*0[0-9]+[ \t]*$"  # leading zeros mark codes, of which 007 and 7 would be two


class Planner:
    """A sample proposes each reading. A cell that it leaves in doubt is judged by all the rows."""

    def __init__(
        self, sources: Sequence[CellSource], settings: Settings, as_codes: Collection[str] = ()
    ) -> None:
        self.sources, self.settings, self.as_codes = sources, settings, as_codes
        self.samples: dict[str, pl.Series] = {}
        self.readings: dict[str, Reading] = {}
        self.label_readings: dict[str, Reading] = {}
        self.appeals: dict[Use, Reading] = {}
        self._lock = Lock()

    def plan(self, names: Sequence[str]) -> list[Reading]:
        new = [name for name in dict.fromkeys(names) if name not in self.readings]
        for source in self.sources:
            source.check_names(new)
        self.readings |= {name: reading for name in new if (reading := self._typed(name))}
        if untyped := [name for name in new if name not in self.readings]:
            step = -(-len(self.sources) // SAMPLED_FILES)
            parts = [source.sample(untyped) for source in self.sources[::step]]
            for name in untyped:
                cells = pl.concat([named(part[name], name).cast(pl.String) for part in parts])
                self.samples[name] = self._with_values(name, cells)
                self.readings[name] = self._inferred(name, is_label=False)
        return [self.readings[name] for name in names]

    def kind(self, name: str) -> Kind:
        reading = self.readings[name]
        try:
            return reading.kind or kind_of(reading.dtype or self._types(name)[0])
        except UnsupportedType as error:
            values = {"column": name, "file": self.sources[0].store.title, "type": str(error)}
            raise DataError("reader.unusable_type", **values) from None

    def label_reading(self, name: str) -> Reading:
        """Identifiers are numbers or dates only if every one of them is, and otherwise text."""
        if name not in self.label_readings:
            (reading,) = self.plan([name])
            if name in self.samples and reading.kind != "text":
                reading = self._inferred(name, is_label=True)
            if name in self.samples and reading.kind != "text":
                types = set(self._each_block(partial(_type_in, name, reading, self.settings.na)))
                reading = replace(reading, dtype=common_type(types - {pl.Null()}))
                if pl.String() in types:
                    cells = self.samples[name]
                    reading = as_text(cells, present(cells, self.settings.na), self._clues(name))
            self.label_readings[name] = reading
        return self.label_readings[name]

    def appeal(self, use: Use) -> Reading:
        """Blocks have already been read by the sample's reading, so the new one must hold for all
        of them and give the same values. Otherwise the doubt stands."""
        with self._lock:
            if use not in self.appeals:
                reading, na = self._by_all_rows(use.name, use.reading), self.settings.na
                self._each_block(partial(_check, use._replace(reading=reading), self.settings))
                sample = self.samples[use.name]
                is_same = values_of(sample, reading, na).equals(values_of(sample, use.reading, na))
                self.appeals[use] = reading if is_same else use.reading
            return self.appeals[use]

    def _inferred(self, name: str, is_label: bool) -> Reading:
        cells, is_typed = self.samples[name], all(name in each.types for each in self.sources)
        reading = infer(
            cells, self._clues(name, 2 if is_label else _queries(cells)), is_typed, is_label
        )
        try:
            values_of(cells, reading, self.settings.na)
        except Misfit as misfit:
            if misfit.may_be_settled:
                return self._by_all_rows(name, reading)
        return reading

    def _by_all_rows(self, name: str, reading: Reading) -> Reading:
        na = self.settings.na
        witnesses, queries = zip(*self._each_block(partial(_witnesses, name, reading, na)))
        cells = pl.concat([present(self.samples[name], na), *witnesses])
        judged = reading.rejudged(cells, self._clues(name, sum(queries))._replace(is_whole=True))
        return replace(judged, dtype=reading.dtype)

    def _with_values(self, name: str, sample: pl.Series) -> pl.Series:
        """The sample, or if that holds no value, the first block that does."""
        blocks = (block for source in self.sources for block in source.blocks(1, None))
        while present(sample, self.settings.na).is_empty() and (block := next(blocks, None)):
            sample = block.as_written([name])[name].cast(pl.String)
        return sample

    def _clues(self, name: str, queries: int = 0) -> Clues:
        sources, settings = self.sources, self.settings
        cautious = max(sources, key=lambda source: (source.sep == ";", source.sep != ","))
        marks = frozenset().union(*(source.marks for source in sources))
        decimal, quotes_text = settings.decimal or cautious.decimal, cautious.quotes_text
        return Clues(name, settings, cautious.sep, decimal, marks, quotes_text, queries)

    def _each_block(self, function: Any) -> list[Any]:
        blocks = [block for source in self.sources for block in source.blocks(1, None)]
        return list(self.sources[0].map(function, blocks))

    def _typed(self, name: str) -> Reading | None:
        """The reading of a column whose type the files state, unless that type is text."""
        types, fitted = self._types(name), self.settings.fitted.get(name)
        if known := self._value_labels(name):
            dtype = common_type(types) or types[0]
            if found := as_labelled(name, known, dtype, self.settings, name in self.as_codes):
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


def common_type(types: Iterable[pl.DataType]) -> pl.DataType | None:
    """The type that holds them all. Declared levels are joined in the order first met."""
    if not (types := list(types)):
        return None
    if all(isinstance(dtype, pl.Enum) for dtype in types):
        levels = [level for dtype in types for level in dtype.categories]  # type: ignore[attr-defined]
        return pl.Enum(list(dict.fromkeys(levels)))
    if any(kind_of(dtype) == "text" for dtype in types):
        return pl.String()
    frames = [pl.DataFrame(schema={"": dtype}) for dtype in types]
    return pl.concat(frames, how="vertical_relaxed").dtypes[0]


def _witnesses(
    name: str, reading: Reading, na: tuple[str, ...], block: CellBlock
) -> tuple[pl.Series, int]:
    cells = block.as_written([name])[name].cast(pl.String)
    return reading.witnesses(present(cells, na)), _queries(cells)


def _queries(cells: pl.Series) -> int:
    return int((cells.str.strip_chars() == "?").sum())


def _check(use: Use, settings: Settings, block: CellBlock) -> None:
    read_block(block, [use], settings, None)


def _type_in(name: str, reading: Reading, na: tuple[str, ...], block: CellBlock) -> pl.DataType:
    cells = block.as_written([name])[name]
    try:
        values = values_of(cells, reading, na)
    except Misfit:
        return pl.String()
    if reading.kind == "number" and cells.cast(pl.String).str.contains(PADDED).any():
        return pl.String()
    return values.dtype if values.count() else pl.Null()
