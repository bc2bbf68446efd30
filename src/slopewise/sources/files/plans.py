"""Settle how each column is read, in one way for every block of every file."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import polars as pl

from slopewise.errors import DataError
from slopewise.sources.columns.of_polars import kind_of
from slopewise.sources.columns.vector import UnsupportedType
from slopewise.sources.files.dates import Dates
from slopewise.sources.files.inference import PADDED, as_text, infer, is_padded, present
from slopewise.sources.files.numbers import Numbers, may_be_plain
from slopewise.sources.files.options import Settings
from slopewise.sources.files.partition import Plan, convert, in_parallel
from slopewise.sources.files.reading import Misfit, Reading, Text
from slopewise.sources.files.source import Block, Source, named
from slopewise.sources.table import Kind

SAMPLED_FILES = 8


class Planner:
    """Judges by a sample of the rows, and reads on only where the sample leaves a doubt."""

    def __init__(self, sources: Sequence[Source], options: Settings) -> None:
        self.sources, self.options = sources, options
        self.marks = frozenset().union(*(source.marks for source in sources))
        self.samples: dict[str, pl.Series] = {}
        self.unsampled: dict[str, bool] = {}  # plain numbers, and whether any block has whole ones
        self.plans: dict[str, Plan] = {}
        self.label_plans: dict[str, Plan] = {}
        self.map: Callable[..., Iterable[Any]] = in_parallel  # or a cluster's

    def plan(self, names: Sequence[str], as_labels: bool = False) -> dict[str, Plan]:
        new = [name for name in dict.fromkeys(names) if name not in self.plans]
        for source in self.sources:
            source.check_names(new)
        self.plans |= {name: plan for name in new if (plan := self._typed(name))}
        untyped = [name for name in new if name not in self.plans]
        if untyped and not as_labels:  # labels will be needed as they are written
            self.plans |= dict.fromkeys(self._plain_numbers(untyped), Plan(Numbers()))
        if cells := [name for name in new if name not in self.plans]:
            self._sample(cells)
            for name in cells:
                reading = self._read_on(name)
                is_typed = all(name in source.types for source in self.sources)
                as_stored = is_typed and isinstance(reading, Text)
                self.plans[name] = Plan(Reading(), pl.String()) if as_stored else Plan(reading)
        return {name: self.plans[name] for name in names}

    def _plain_numbers(self, names: list[str]) -> list[str]:
        """Small files are parsed at once. A column that comes back as numbers needs no judging."""
        options = self.options
        if options.date_format or not all(
            source.parses_numbers
            and source.store.data is not None
            and may_be_plain(options.decimal, self.marks, source.sep)
            for source in self.sources
        ):
            return []
        request = {name: None if name in options.text else "." for name in names}
        parts = in_parallel(lambda block: block.read(request).columns, self._blocks())
        plain = [name for name in names if all(part[name].dtype.is_numeric() for part in parts)]
        for name in plain:
            self.unsampled[name] = any(part[name].dtype.is_integer() for part in parts)
        return plain

    def _sample(self, names: Sequence[str]) -> None:
        step = -(-len(self.sources) // SAMPLED_FILES)
        parts = [source.sample(names) for source in self.sources[::step]]
        for name in names:
            pieces = [named(part[name], name).cast(pl.String) for part in parts]
            self.samples[name] = pl.concat(pieces)

    def sampled(self, names: Sequence[str]) -> dict[str, pl.Series]:
        """Some cells of those of these columns that the files hold as text."""
        if late := [name for name in names if name in self.unsampled and name not in self.samples]:
            self._sample(late)
        return {name: self.samples[name] for name in names if name in self.samples}

    def reconsider(self, names: Sequence[str], blocks: Sequence[Block]) -> None:
        """Judge again by every cell."""
        names = [name for name in names if name in self.samples and self.kind(name) != "text"]
        parts = in_parallel(lambda block: block.as_written(names), blocks)
        for name in names:
            self.samples[name] = pl.concat([part[name].cast(pl.String) for part in parts])
            self.plans[name] = Plan(self._infer(name))

    def kind(self, name: str) -> Kind:
        plan = self.plans[name]
        try:
            return plan.reading.kind or kind_of(plan.dtype or self._types(name)[0])
        except UnsupportedType as error:
            raise DataError(
                f"Column '{name}' of {self.sources[0].store.title} holds values that a model "
                f"cannot use ({error}). Convert it to numbers, booleans, dates or text."
            ) from None

    def may_be_code(self, name: str) -> bool:
        """Whether a column of numbers could be one of codes, such as 04524."""
        return self.unsampled.get(name, name in self.samples and self.kind(name) == "number")

    def label_plan(self, name: str) -> Plan:
        """Identifiers are numbers or dates only if every one of them is, and otherwise text."""
        if name not in self.label_plans:
            plan = self.plan([name], as_labels=True)[name]
            if self.kind(name) != "text" and self.sampled([name]):
                type_in = partial(_type_in, name, plan.reading, self.options.na)
                types = set(self.map(type_in, self._blocks()))
                plan = Plan(plan.reading, common_type(types - {pl.Null()}))
                if pl.String() in types:
                    plan = Plan(as_text(self.samples[name], self.options))
            self.label_plans[name] = plan
        return self.label_plans[name]

    def _typed(self, name: str) -> Plan | None:
        """The plan for a column whose type the files state, unless that type is text."""
        types = self._types(name)
        if all(dtype == pl.String for dtype in types):
            return None
        if name in self.options.text:
            return Plan(Reading(), pl.String())
        if len(set(types)) == 1:
            return Plan(Reading(), types[0])
        try:
            if len({kind_of(dtype) for dtype in types}) == 1:
                return Plan(Reading(), common_type(types))
        except (UnsupportedType, pl.exceptions.PolarsError):
            pass
        held = {str(s.types.get(name, "text")): s.store.title for s in self.sources}
        raise DataError(
            f"Column '{name}' has different types in different files: "
            f"{', '.join(f'{dtype} in {title}' for dtype, title in held.items())}. "
            "Save it with the same type in each."
        )

    def _types(self, name: str) -> list[pl.DataType]:
        types = [source.types.get(name, pl.String()) for source in self.sources]
        return [dtype for dtype in types if dtype != pl.Null] or types

    def _read_on(self, name: str) -> Reading:
        """The sample's reading, or if it has no values or unclear dates, that of further rows."""
        reading = self._infer(name)
        for block in self._blocks() if self._is_open(name, reading) else ():
            cells = block.as_written([name])[name].cast(pl.String)
            known = pl.concat([self.samples[name], cells])
            self.samples[name] = (
                known.unique(maintain_order=True) if reading.kind == "date" else cells
            )
            reading = self._infer(name)
            if not self._is_open(name, reading):
                break
        return reading

    def _is_open(self, name: str, reading: Reading) -> bool:
        if isinstance(reading, Dates):
            return len(reading.orders) > 1
        return present(self.samples[name], self.options).is_empty()

    def _infer(self, name: str) -> Reading:
        cautious = max(self.sources, key=lambda source: source.sep == ";")
        return infer(name, self.samples[name], cautious, self.marks, self.options)

    def _blocks(self) -> list[Block]:
        return [block for source in self.sources for block in source.blocks(1, None)]


def common_type(types: Sequence[pl.DataType] | set[pl.DataType]) -> pl.DataType | None:
    """The type that holds them all. Declared levels are joined in the order first met."""
    if not types:
        return None
    if all(isinstance(dtype, pl.Enum) for dtype in types):
        levels = [level for dtype in types for level in dtype.categories]  # type: ignore[attr-defined]
        return pl.Enum(list(dict.fromkeys(levels)))
    if any(kind_of(dtype) == "text" for dtype in types):
        return pl.String()
    frames = [pl.DataFrame(schema={"": dtype}) for dtype in types]
    return pl.concat(frames, how="vertical_relaxed").dtypes[0]


def _type_in(name: str, reading: Reading, na: tuple[str, ...], block: Block) -> pl.DataType:
    cells = block.as_written([name])[name]
    try:
        values = convert(cells, reading, na)
    except Misfit:
        return pl.String()
    if is_padded(cells, PADDED) and reading.kind == "number":
        return pl.String()
    return values.dtype if values.count() else pl.Null()
