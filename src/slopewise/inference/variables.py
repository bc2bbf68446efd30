"""The columns of the data that a model depends on, and the values that they can be set to."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from slopewise.design.block import Block
from slopewise.design.coding import place_of_base
from slopewise.design.kinds import smooth_arguments
from slopewise.design.levels import Level, Levels, name_of, plain_level
from slopewise.design.plan import labelled_column
from slopewise.design.rows import Rows
from slopewise.design.transforms.intervals import EqualIntervals
from slopewise.errors import OptionError, some
from slopewise.formula.terms import Call, Factor, Name, Node, Variable, arguments_of, columns_in
from slopewise.inference.estimate import Estimate
from slopewise.inference.passes import Replay, Scored
from slopewise.numerics.lanes import Floats
from slopewise.sources.table import Column, Kind

EPOCH, DAY = np.datetime64(0, "D"), np.timedelta64(1, "D")

Landmarks = dict[Any, str]  # values of a moderator, each with what it is called


class Input(NamedTuple):
    """A column on the right of the formula."""

    name: str
    kind: Kind | None  # None if only C() reads it
    levels: Levels | None  # if the model takes it as categories
    base: int  # the level that the others are compared with
    factor: int | None  # its place among the plan's factors, if nothing else reads it
    smooth: bool  # some term changes smoothly with it
    jumps: bool  # some term compares it with something
    intervals: Mapping[Level, float] = {}  # a value in each, if only one cut() reads the column

    @property
    def is_numeric(self) -> bool:
        return self.levels is None and self.kind != "text"

    def value_of(self, given: Any) -> Level:
        """A value as the user gave it: a level, or a number, with a date in days."""
        if self.levels is not None:
            (place,) = self.levels.places_of([plain_level(given)])
            if place < 0:
                raise OptionError(
                    "effects.error.no_such_level",
                    name=self.name,
                    given=given,
                    levels=some(self.levels.names),
                )
            return self.levels.values[place]
        if self.kind == "text":
            return name_of(plain_level(given))
        return self._number(given)

    def column_of(self, labels: Column) -> Column:
        """Values given as codes into levels, in the form that the formula reads."""
        if self.kind is None or self.kind == "text":
            return labels
        return Column(self.kind, np.array([*map(self._number, labels.levels)])[labels.values])

    def shown(self, value: Any) -> Any:
        """A value for people: a date, in place of its days."""
        if self.kind != "date" or self.levels is not None:
            return value
        return datetime(1970, 1, 1) + timedelta(seconds=round(value * 86400))

    def _number(self, given: Any) -> float:
        number = math.nan
        with suppress(ValueError, TypeError):
            is_date = self.kind == "date" and not isinstance(given, Real)
            number = (np.datetime64(given) - EPOCH) / DAY if is_date else float(given)
        if not math.isfinite(number):
            key = (
                "effects.error.not_a_date" if self.kind == "date" else "effects.error.not_a_number"
            )
            raise OptionError(key, name=self.name, given=repr(given))
        return float(number)


def inputs_of(estimate: Estimate) -> dict[str, Input]:
    plan, formula = estimate.plan, estimate.plan.formula
    variables = dict.fromkeys([*(v for t in formula.terms for v in t.variables), *formula.offsets])
    readers = Counter(name for variable in variables for name in columns_in(variable.node))
    uses = {use for variable in variables for use in _uses(variable.node, smooth=True)}
    inputs = {}
    for name in readers:
        kind = plan.kinds.get(name)
        levels = Levels((False, True)) if kind == "boolean" else None
        smooth, jumps = (name, True) in uses, (name, False) in uses
        inputs[name] = Input(name, kind, levels, 0, None, smooth, jumps)
    for f, (factor, levels) in enumerate(zip(plan.factors, estimate.layout)):
        node = factor.node
        own = node.name if isinstance(node, Name) else labelled_column(factor)
        if own is not None and factor in variables:  # and not only an instrument
            base = base_of(estimate, factor)
            alone = readers[own] == 1 and factor not in formula.offsets
            inputs[own] = inputs[own]._replace(
                levels=levels, base=base, factor=f if alone else None
            )
        match node:
            case Call("cut", Name(name)) as cut if factor in variables and readers[name] == 1:
                inside = EqualIntervals(cut).values_inside(plan.learned.get(cut, ()))
                fitted = {level: inside[name_of(level)] for level in levels.values}
                inputs[name] = inputs[name]._replace(intervals=fitted)
    return inputs


def base_of(estimate: Estimate, factor: Variable) -> int:
    """The place of the level that a factor's other levels are compared with."""
    if isinstance(factor.node, Factor) and factor.node.base is not None:
        levels = estimate.layout[estimate.plan.factors.index(factor)]
        return place_of_base(factor, factor.node.base, levels)
    return 0


def _uses(node: Node, smooth: bool) -> Iterator[tuple[str, bool]]:
    if isinstance(node, Name):
        yield node.name, smooth
    for argument in arguments_of(node):
        yield from _uses(argument, smooth and argument in smooth_arguments(node))


def row_weights(block: Block, weighted: bool) -> Floats:
    """How much each row counts in an average: its frequency, times its weight if `weighted`."""
    counts = np.ones(block.matrix.size) if block.frequencies is None else block.frequencies
    weights = block.given_weights
    return counts * weights if weighted and weights is not None else counts


def landmarks_of(around: Iterable[float], lowest: float, highest: float) -> Landmarks:
    """Label the mean and the values either side. One outside the data moves to the data's end."""
    named = zip(around, ("below", "mean", "above"))
    return dict(
        (lowest, "lowest")
        if value < lowest
        else (highest, "highest")
        if value > highest
        else (value, name)
        for value, name in named
    )


class ColumnSummary(NamedTuple):
    """A numeric column's mean, variation and range over the fitted rows."""

    total: float = 0.0  # the rows' masses
    mean: float = 0.0
    length: float = 0.0  # √Sxx
    lowest: float = math.inf
    highest: float = -math.inf
    nobs: float = 0.0
    has_two_values: bool = True  # or just one
    is_whole: bool = True  # as counts and codes are

    def merged(self, other: "ColumnSummary") -> "ColumnSummary":
        if not (self.total and other.total):
            return self if self.total else other
        total, gap = self.total + other.total, other.mean - self.mean
        between = gap * math.sqrt(self.total * other.total / total)
        ends = {self.lowest, self.highest, other.lowest, other.highest}
        return ColumnSummary(
            total,
            self.mean + gap * other.total / total,
            math.hypot(self.length, other.length, between),
            min(self.lowest, other.lowest),
            max(self.highest, other.highest),
            self.nobs + other.nobs,
            self.has_two_values and other.has_two_values and len(ends) <= 2,
            self.is_whole and other.is_whole,
        )

    def landmarks(self) -> Landmarks:
        """The mean, and a standard deviation either side. A column of two values has none."""
        if self.has_two_values:
            return {}
        deviation = self.length / math.sqrt(self.total / self.nobs * (self.nobs - 1))
        around = self.mean - deviation, self.mean, self.mean + deviation
        return landmarks_of(around, self.lowest, self.highest)

    def typical(self) -> list[float]:
        return sorted(self.landmarks() or {self.lowest, self.highest})

    def round_values(self) -> list[float]:
        """Up to eleven round numbers across the range, which are whole if the column's are."""
        if self.has_two_values:
            return self.typical()
        tenth = max((self.highest - self.lowest) / 10, float(self.is_whole))
        power = math.floor(math.log10(tenth))
        digit = next((digit for digit in (1, 2, 5) if digit * 10.0**power >= tenth), 10)
        step = digit * 10.0**power
        multiples = range(math.ceil(self.lowest / step), math.floor(self.highest / step) + 1)
        values = [float(f"{multiple * digit}e{power}") for multiple in multiples]
        return np.clip(values, self.lowest, self.highest).tolist()


def column_summaries(
    estimate: Estimate, rows: Rows, inputs: Iterable[Input], weighted: bool = False
) -> dict[str, ColumnSummary]:
    names = [each.name for each in inputs if each.is_numeric]
    found = (
        Replay(estimate, rows).reduce(partial(_spreads, names, weighted), _merge) if names else []
    )
    return dict(zip(names, found))


def _spreads(names: Sequence[str], weighted: bool, scored: Scored) -> list[ColumnSummary]:
    block, fitted = scored.block, scored.is_fitted
    spreads = []
    for name in names:
        values = block.source.chunk.columns[name].values
        if not (kept := fitted & ~np.isnan(values)).any():  # rowmean() can do without an item
            spreads.append(ColumnSummary())
            continue
        values, counts = values[kept], row_weights(block, weighted)[kept]
        nobs = row_weights(block, False)[kept].sum()
        mean, lowest, highest = np.average(values, weights=counts), values.min(), values.max()
        unit = highest - lowest or 1.0
        length = unit * math.sqrt((counts * ((values - mean) / unit) ** 2).sum())
        at_ends = not ((lowest < values) & (values < highest)).any()
        ends = float(lowest), float(highest)
        is_whole = bool((values == np.rint(values)).all())
        moments = float(counts.sum()), float(mean), float(length)
        spreads.append(ColumnSummary(*moments, *ends, float(nobs), at_ends, is_whole))
    return spreads


def _merge(left: list[ColumnSummary], right: list[ColumnSummary]) -> list[ColumnSummary]:
    return list(map(ColumnSummary.merged, left, right))
