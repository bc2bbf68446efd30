"""The point at which a worked solution predicts."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any, TypeAlias

import numpy as np

from slopewise.design.levels import Level, plain_level
from slopewise.design.plan import Plan
from slopewise.errors import Note, OptionError
from slopewise.formula.names import resolve
from slopewise.sources.table import Chunk, Column, Partition

PointValues: TypeAlias = dict[
    str, Level
]  # a value for each column of the data that the model reads

EPOCH, DAY = datetime(1970, 1, 1), timedelta(days=1)
TRUTHS = {"true": 1.0, "false": 0.0, "1": 1.0, "0": 0.0, "1.0": 1.0, "0.0": 0.0}


class Point(Partition):
    """One row, typed in."""

    def __init__(self, plan: Plan, settings: PointValues) -> None:
        self.plan, self.settings = plan, settings

    def load(self) -> Chunk:
        def label(name: str) -> Column:
            return Column("text", np.zeros(1, np.int32), [self.settings[name]])

        def column(name: str) -> Column:
            kind = self.plan.kinds[name]
            return label(name) if kind == "text" else Column(kind, np.array([self.settings[name]]))

        labels = {name: label(name) for name in self.plan.labels}
        return Chunk(1, {name: column(name) for name in self.plan.columns}, labels)

    def locate(self, row: int) -> Note:
        return Note("explain.error.the_point")

    def described(self) -> PointValues:
        """With dates and truths as people write them."""
        kinds, described = self.plan.kinds, dict(self.settings)
        for name in self.plan.columns:
            if kinds[name] == "date":
                moment = EPOCH + timedelta(seconds=round(float(described[name]) * 86400, 3))
                described[name] = plain_level(moment)
            elif kinds[name] == "boolean":
                described[name] = bool(described[name])
        return described


def settings_of(plan: Plan, chunk: Chunk, rows: Any) -> list[PointValues]:
    columns = {name: chunk.labels[name] for name in plan.labels}
    columns |= {name: chunk.columns[name] for name in plan.columns}
    values = {
        name: [plain_level(each.levels[code]) for code in each.values[rows].tolist()]
        if each.kind == "text"
        else each.values[rows].tolist()
        for name, each in columns.items()
    }
    return [{name: each[i] for name, each in values.items()} for i in range(len(rows))]


def point_for(plan: Plan, at: Any, observed: Sequence[PointValues]) -> tuple[Point, list[str]]:
    """The point, and the columns that `at` left to be borrowed from an observed row.

    That row is well inside the data, yet far enough from the mean to show the distance at work.
    """
    names = list(dict.fromkeys([*plan.columns, *plan.labels]))
    if numbers := [name for name in plan.columns if plan.kinds[name] != "text"]:
        observed = sorted(observed, key=lambda row: float(row[numbers[0]]))
    row = observed[(len(observed) - 1) * 3 // 4]
    asked = {name: _value(plan, name, value) for name, value in _by_name(at, names).items()}
    settings = {name: asked.get(name, row[name]) for name in names}
    return Point(plan, settings), [name for name in names if name not in asked]


def _by_name(at: Any, names: list[str]) -> dict[str, Any]:
    if at is None:
        return {}
    if not names:
        raise OptionError("explain.error.nothing_to_set")
    if isinstance(at, Mapping):
        given = {resolve(str(name), names): value for name, value in at.items()}
        if len(given) < len(at):
            raise OptionError("explain.error.set_twice")
        return given
    if len(names) > 1:
        raise OptionError("explain.error.unnamed_value", count=len(names), name=names[0])
    return {names[0]: at}


def _value(plan: Plan, name: str, value: Any) -> Level:
    kind = plan.kinds[name] if name in plan.columns else "text"
    if value is None or np.ndim(value):
        raise OptionError("explain.error.several_values", name=name, value=repr(value))
    if kind == "text":
        return plain_level(value)
    with suppress(ValueError, TypeError, KeyError, OverflowError):
        if kind == "boolean":
            return TRUTHS[str(value).lower()]
        number = _days(value) if kind == "date" else float(value)
        if math.isfinite(number):
            return number
    raise OptionError(f"explain.error.wants_{kind}", name=name, value=repr(value))


def _days(value: date | str) -> float:
    moment = datetime.fromisoformat(str(value))
    if moment.tzinfo is not None:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return (moment - EPOCH) / DAY
