"""Add a model's lags, leads and differences to a table. They go by the value of time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeAlias

import numpy as np

from slopewise.design.preparation import Preparation, PreparedTable, as_labels
from slopewise.design.timing import Timing
from slopewise.design.transforms.registry import Learned
from slopewise.engines.threads import THREADS
from slopewise.errors import DataError
from slopewise.formula.names import describe
from slopewise.formula.terms import Call, Expression, Name, columns_in
from slopewise.sources.positioned import Extended, at_rows
from slopewise.sources.subsets import Held
from slopewise.sources.table import Column, Table
from slopewise.sources.timed import timeline_for
from slopewise.sources.timeline import Calendar

DefinitionsByName: TypeAlias = Mapping[str, Expression]
Definer: TypeAlias = Callable[[Table, DefinitionsByName], Table]  # adds defined columns to a table


def with_shifts(
    table: Table,
    calendar: Calendar,
    shifts: Sequence[Name],
    definitions: DefinitionsByName,
    define: Definer,
) -> tuple[Extended, Timing]:
    """The table with the shifted columns, and all that is needed to make them for other rows."""
    prepared: list[Preparation] = []

    def having(names: Sequence[str], table: Table, more: DefinitionsByName) -> Table:
        needed = Preparation({**definitions, **more}).definitions_for(names)
        defined = define(table, needed) if needed else table
        if needed and isinstance(defined, PreparedTable):
            prepared.append(defined.preparation)
        return defined

    timeline = timeline_for(having(calendar.columns, table, {}), calendar, THREADS.map)
    earlier, added = cache(timeline.earlier), dict[str, Column]()
    extended = Extended(Held(table, THREADS.map), added, as_labels)
    calls = {shift.name: shift.shift for shift in shifts if shift.shift}
    for name, call in calls.items():
        argument = {f"`{name}`": call.argument}  # under a name that no column has
        own = call.argument.name if isinstance(call.argument, Name) else f"`{name}`"
        values = Held(having([own], extended, argument), THREADS.map).load([own], ()).columns[own]
        added[name] = _shifted(call, values, earlier)
    extended.timeline = timeline

    read = [calendar.time, *columns_in(*calls.values())]
    used = Preparation(definitions).definitions_for([*read, *calendar.columns])
    raw = [name for name in dict.fromkeys([*read, *columns_in(*used.values())]) if name not in used]
    kinds = dict(zip(raw, extended.kinds(raw)))
    learned: Learned = {}
    for each in prepared:
        kinds, learned = {**kinds, **each.inputs}, {**learned, **each.learned}
    preparation = Preparation(used, None, kinds, learned)
    return extended, Timing(calendar._replace(step=timeline.step), tuple(shifts), preparation)


def with_shifts_again(table: Table, timing: Timing, shifts: Sequence[Name]) -> Extended:
    """Add some of a model's lags to new rows, with the step and transforms that it learned."""

    def define(table: Table, definitions: DefinitionsByName) -> Table:
        return PreparedTable(table, replace(timing.preparation, definitions=definitions))

    return with_shifts(table, timing.calendar, shifts, timing.preparation.definitions, define)[0]


def _shifted(call: Call, values: Column, earlier: Callable[[int], np.ndarray]) -> Column:
    periods = dict(call.options).get("k", 1)
    before = at_rows(values, earlier(-periods if call.function == "lead" else periods))
    if call.function != "diff":
        return before
    if values.kind == "text":
        raise DataError("prepare.text_in_arithmetic", name=describe(call.argument))
    with np.errstate(invalid="ignore"):
        change = np.subtract(values.values, before.values, out=before.values)
    change[np.isinf(values.values)] = np.inf  # ∞ − ∞ would pass for a missing value
    return Column("number", change)
