"""From `time=` and `unit=`, as users give them, to a table that has the model's lags."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from slopewise.design.plan import Plan, labelled_column, value_columns, variables_of
from slopewise.design.preparation import Preparation, as_labels
from slopewise.design.prepare import parsed_preparation, prepared
from slopewise.design.roles import column_for, label_columns
from slopewise.design.rows import Rows
from slopewise.design.shifts import with_shifts
from slopewise.design.timing import Timing, shifts_in
from slopewise.engines.engine import Engine
from slopewise.engines.threads import THREADS
from slopewise.errors import Note, OptionError
from slopewise.formula.parse import parse
from slopewise.formula.terms import Formula, Name, columns_in
from slopewise.inference.estimate import Estimate
from slopewise.sources.memory import MemoryTable
from slopewise.sources.positioned import Extended
from slopewise.sources.subsets import Held
from slopewise.sources.table import Table
from slopewise.sources.timed import timeline_for
from slopewise.sources.timeline import Calendar

LONG_PANEL = 30  # periods, beyond which a lagged response's bias is small


def timed_source(
    source: Table,
    engine: Engine,
    formula: str | None,
    roles: Mapping[str, str],
    preparing: tuple[Any, Any],
    needs_order: bool,
) -> tuple[Table, Timing]:
    """The table before `subset` and `define`, which are `preparing`, with any shifted columns.

    Unless it is in memory, a table whose order matters is read once and held.
    """
    preparation = parsed_preparation(source.names, *preparing)
    definitions, names = preparation.definitions, (*source.names, *preparation.definitions)
    roles = {role: column_for(role, name, names) for role, name in roles.items()}
    calendar = Calendar(roles["time"], roles.get("unit"))
    if calendar.time == calendar.unit:
        raise OptionError("time.same_column", name=calendar.time)
    for name in calendar.columns:
        if shifts_in([Name(name)], definitions):
            raise OptionError("time.from_shift", name=name)
    parsed = None if formula is None else parse(formula, names, tuple(roles.values()))
    nodes = [each.node for each in variables_of(parsed)] if parsed else []
    shifts = shifts_in([*nodes, *preparation.expressions], definitions)
    source = source.with_codes(preparation.raw_columns([calendar.time]))
    if (shifts or needs_order) and not isinstance(source, MemoryTable):
        held = Held(source, engine.map)
        values, labels = _read_by(parsed, roles, preparation, shifts)
        groups_by_time = not needs_order and calendar.time in values
        held.load(values, labels + [calendar.time] * groups_by_time)
        source = Extended(held, {}, as_labels)
    if not shifts:
        return source, Timing(calendar)
    return with_shifts(
        source, calendar, shifts, definitions, lambda table, some: prepared(table, THREADS, some)
    )


def _read_by(
    formula: Formula | None,
    roles: Mapping[str, str],
    preparation: Preparation,
    shifts: tuple[Name, ...],
) -> tuple[list[str], list[str]]:
    """The raw columns that will be wanted as values, and those wanted as labels."""
    values = [roles[role] for role in ("time", "weights", "frequencies") if role in roles]
    labels = [name for name in label_columns(roles.values()) if name not in values]
    values += columns_in(*preparation.expressions, *[each.shift for each in shifts if each.shift])
    if formula is not None:
        values += value_columns(formula)
        labels += filter(None, map(labelled_column, variables_of(formula)))
        labels += [name for names in formula.absorbed_columns for name in names]
    made = {*preparation.definitions, *[each.name for each in shifts]}
    values, labels = (
        [n for n in dict.fromkeys(each) if n not in made] for each in (values, labels)
    )
    return values, labels


def timed_plan(plan: Plan, table: Table, timing: Timing, needs_order: bool) -> Plan:
    """A row that has no time or no unit is left out, like any other that is incomplete."""
    calendar, lacking = timing.calendar, True
    if needs_order or timing.shifts:
        timeline = timeline_for(table, calendar, THREADS.map)
        calendar, lacking = calendar._replace(step=timeline.step), timeline.has_unplaced_rows
    keys = tuple(dict.fromkeys((*plan.keys, *calendar.columns))) if lacking else plan.keys
    return replace(plan, keys=keys, timing=replace(timing, calendar=calendar))


def notes_on_lags(estimate: Estimate, rows: Rows) -> Iterator[Note]:
    plan, timeline = estimate.plan, rows.table.timeline
    if plan.timing is None or timeline is None or not plan.has_unit_effects:
        return
    exogenous = [term for term in plan.formula.terms if term not in plan.formula.instrumented]
    shifts = shifts_in(each.node for term in exogenous for each in term.variables)
    lagged = [each.shift.argument for each in shifts if each.shift and each.shift.function == "lag"]
    periods = estimate.nobs / timeline.unit_count
    if plan.formula.response.node in lagged and periods < LONG_PANEL:
        yield Note("time.nickell", {"unit": plan.timing.calendar.unit, "periods": periods})
