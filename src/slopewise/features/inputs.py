"""From a formula, data and keywords, as users give them, to a model's rows."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from slopewise.design.plan import plan_for, variables_of
from slopewise.design.preparation import PreparedTable
from slopewise.design.prepare import prepare
from slopewise.design.roles import column_for, label_columns
from slopewise.design.rows import Rows
from slopewise.design.timing import shifts_in
from slopewise.engines.choose import engine_for
from slopewise.engines.engine import Engine
from slopewise.errors import FormulaError, Note, OptionError, some
from slopewise.features.calculated import columns_needing_numbers, notes_on_items
from slopewise.formula.names import formula_of
from slopewise.formula.parse import parse
from slopewise.formula.terms import Formula
from slopewise.sources.frames import array_table, with_columns
from slopewise.sources.memory import MemoryTable
from slopewise.sources.open import open_table
from slopewise.sources.positioned import Extended
from slopewise.sources.subsets import Held
from slopewise.sources.table import Table

if TYPE_CHECKING:
    from slopewise.sources.files.options import Settings

TIMING = ("time", "unit", "errors")
PREPARING = ("subset", "define")


class Opened(NamedTuple):
    rows: Rows
    columns: Mapping[str, str]  # the exact column for each role that was given
    notes: tuple[Note, ...]


def open_rows(
    formula: Any,
    data: Any,
    roles: Mapping[str, Any] = {},
    *,
    x: Any = None,
    y: Any = None,
    intercept: bool | None = None,
    client: Any = None,
    keys: Sequence[str] = (),
    reading: Mapping[str, Any] = {},
    needs_order: bool = True,
) -> Opened:
    """`roles` maps weights, frequencies and the like to a column's name, a vector or None.

    `keys` are the roles whose labels every row needs. `reading` has the caller's other keywords.
    Without `needs_order`, a `time` only groups the rows, unless the model has lags.
    """
    given = {role: value for role, value in roles.items() if value is not None}
    vectors = {f"({role})": value for role, value in given.items() if not isinstance(value, str)}
    if intercept is not None and not isinstance(intercept, bool):
        raise OptionError("inputs.bad_intercept", intercept=repr(intercept))
    arrays = x is not None or y is not None
    if arrays:
        has_table = formula is not None or data is not None or read_options(reading)
        if x is None or y is None or has_table:
            raise OptionError("inputs.formula_or_arrays")
        source: Table = _array_table(x, y, vectors, intercept is not False)
    else:
        formula, data = _sorted_out(formula, data)
        source = open_table(data, read_options(reading), vectors)
    frequencies = "(frequencies)" if "(frequencies)" in vectors else given.get("frequencies")
    timed, timing = source, None
    if "time" in given:
        from slopewise.features.timing import timed_plan, timed_source

        named = {
            role: each if isinstance(each, str) else f"({role})" for role, each in given.items()
        }
        engine = engine_for(source, client)
        preparing = (reading.get("subset"), reading.get("define"))
        timed, timing = timed_source(source, engine, formula, named, preparing, needs_order)
    elif "unit" in given:
        raise OptionError("time.needed", what="unit=")
    client = None if isinstance(timed, Extended) else client  # held rows stay in this process
    table, engine = prepare_table(timed, reading, client, frequencies)
    columns = {
        role: column_for(role, value, table.names) if isinstance(value, str) else f"({role})"
        for role, value in given.items()
    }
    reserved = (*label_columns(columns.values()), *table.row_names)
    notes: tuple[Note, ...] = ()
    if arrays:
        *predictors, response = (name for name in source.names if name not in vectors)
        predictors += table.names[len(source.names) :]  # any defined columns
        predictors = [name for name in predictors if name not in reserved]
        parsed = formula_of(response, predictors, intercept is not False)
    elif formula is None:
        parsed, notes = _obvious_formula(table, reserved, intercept is not False)
    elif intercept is None:
        parsed = parse(formula, table.names, reserved)
    else:
        raise OptionError("inputs.intercept_in_formula")
    if timing is None and (shifts := shifts_in(each.node for each in variables_of(parsed))):
        raise OptionError("time.needed", what=shifts[0].name)
    counts = [columns[role] for role in ("weights", "frequencies") if role in columns]
    table = table.with_codes([*columns_needing_numbers(parsed), *counts])
    plan = plan_for(
        parsed,
        table,
        columns.get("weights"),
        columns.get("frequencies"),
        tuple(columns[role] for role in keys),
    )
    if timing is not None:
        plan = timed_plan(plan, table, timing, needs_order)
    if isinstance(source, MemoryTable):
        source.watch_others(plan.preparation.raw_columns((*plan.columns, *plan.labels)))
    rows = Rows(table, plan, engine)
    return Opened(rows, columns, (*notes, *notes_on_items(rows)))


def open_data(
    data: Any, keywords: Mapping[str, Any], client: Any = None, frequencies: str | None = None
) -> tuple[Table, Engine]:
    """The table of a function that takes no formula. `keywords` are its `DataOptions`."""
    return prepare_table(open_table(data, read_options(keywords)), keywords, client, frequencies)


def prepare_table(
    table: Table, keywords: Mapping[str, Any], client: Any = None, frequencies: str | None = None
) -> tuple[Table, Engine]:
    """Apply `subset=` and `define=`. The engine comes first, so that a cluster does the reading."""
    engine = engine_for(table, client)
    subset, define = map(keywords.get, PREPARING)
    return prepare(table, engine, subset, define, frequencies), engine


def read_options(keywords: Mapping[str, Any]) -> "Settings | None":
    keywords = {name: value for name, value in keywords.items() if name not in PREPARING}
    if not keywords:
        return None
    from slopewise.sources.files.options import Settings

    return Settings(**keywords)


def _array_table(x: Any, y: Any, vectors: Mapping[str, Any], intercept: bool) -> Table:
    """Booleans stay zeros and ones: as a factor, the first would bring a constant back in."""
    table = array_table(x, y, vectors)
    names = [name for name in table.names if name not in table.row_names]
    for vector in () if intercept else table.vectors(names).values():
        if vector.kind == "boolean":
            vector.kind = "number"
    return table


def _sorted_out(formula: Any, data: Any) -> tuple[str | None, Any]:
    """Data may come alone, in the formula's place."""
    is_formula = isinstance(formula, str) and "~" in formula
    if data is None:
        if formula is None or (is_formula and not os.path.exists(formula)):
            raise OptionError("inputs.no_data")
        return None, formula
    if formula is not None and not isinstance(formula, str):
        raise OptionError("inputs.formula_first")
    return formula, data


def _obvious_formula(
    table: Table, reserved: tuple[str, ...], intercept: bool
) -> tuple[Formula, tuple[Note, ...]]:
    names = [name for name in table.names if name not in reserved]
    numbers = [name for name, kind in zip(names, table.kinds(names)) if kind in ("number", "date")]
    if len(numbers) != 2:
        listed = some(names)
        raise FormulaError("inputs.needs_formula", table=table.title, columns=listed)
    predictor, response = numbers
    note = Note("fit.default_formula", {"response": response, "predictor": predictor})
    return formula_of(response, [predictor], intercept), (note,)


def with_column(table: Table, role: str, labels: Any) -> tuple[Table, str]:
    """A table that has the labels, and the name of their column."""
    if isinstance(labels, str):
        return table, column_for(role, labels, table.names)
    if isinstance(table, PreparedTable):  # the vector has an entry for each row before the subset
        source, name = with_column(table.table, role, labels)
        return PreparedTable(source, table.preparation), name
    if isinstance(table, Extended):
        source, name = with_column(table.table, role, labels)
        return Extended(Held(source), table.added, table.as_labels), name
    if not isinstance(table, MemoryTable):
        raise OptionError("sources.unmatched_vector", role=role, table=table.title)
    name = f"({role})"
    while name in table.names:
        name += "_"
    return with_columns(table, [(name, labels)], table.index), name
