"""From new data, in any form that users have it, to rows for a fitted model."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from slopewise.design.directory import names_of_levels
from slopewise.design.levels import Layout
from slopewise.design.new_rows import new_rows_for
from slopewise.design.plan import Plan, labelled_column
from slopewise.design.rows import Rows
from slopewise.engines.choose import engine_for
from slopewise.errors import DataError, OptionError, some
from slopewise.estimators.absorbed.estimate import Absorbed
from slopewise.features.inputs import prepare_table, read_options
from slopewise.formula.names import resolve
from slopewise.formula.terms import Name, columns_in
from slopewise.inference.estimate import Estimate
from slopewise.sources.frames import array_table, is_a
from slopewise.sources.open import is_paths, open_table
from slopewise.sources.table import Table

# Levels that a file may spell otherwise.
_DAY_OR_TRUTH = re.compile(r"\d{4}-\d\d-\d\d|True$|False$")


class CodedModel(Protocol):
    """What any fitted model knows of its columns."""

    @property
    def plan(self) -> Plan: ...

    @property
    def layout(self) -> Layout: ...


def open_new(
    new: Any,
    estimate: CodedModel,
    vectors: Mapping[str, Any],
    reading: Mapping[str, Any],
    keeps_rows: bool = True,
) -> Table:
    """Beyond what `ols` takes: single values in a dict, a list of dicts, and arrays.

    With `keeps_rows`, a file's totals are rows like any other, unless the user says otherwise.
    """
    plan, options = estimate.plan, read_options(reading)
    if is_paths(new):
        options = _as_fitted(options, estimate, keeps_rows)
    elif isinstance(new, list | tuple) and new and all(isinstance(row, Mapping) for row in new):
        keys = dict.fromkeys(key for row in new for key in row)
        new = {key: [row.get(key) for row in new] for key in keys}
    elif is_a(new, "pandas", "Series") and (names := predictors_of(plan)):
        if all(name in new.index for name in names):  # one row of a frame
            new = {name: new[name] for name in names}
        elif len(names) == 1:
            new = new.to_frame(_only(new.name, list(names)))
    elif is_a(new, "polars", "Series"):
        new = new.to_frame(_only(new.name, predictors_of(plan)))
    if isinstance(new, Mapping):
        new = _broadcast(new)
    elif _is_array(new) and not is_paths(new):
        new = _by_position(new, predictors_of(plan))
    return prepare_table(open_table(new, options, vectors), reading)[0]


def rows_to_add(
    estimate: Estimate,
    new: Any,
    x: Any,
    y: Any,
    roles: Mapping[str, Any],
    client: Any,
    reading: Mapping[str, Any],
    in_subset: bool = True,
) -> Rows:
    """Rows with a response. `roles` has any weights and frequencies that were given for them."""
    plan = replace(estimate.plan, keys=())  # labels of clusters mean nothing to a classical fit
    if not in_subset:
        plan = replace(plan, preparation=replace(plan.preparation, subset=None))
    given = {role: value for role, value in roles.items() if value is not None}
    vectors = {f"({role})": value for role, value in given.items() if not isinstance(value, str)}
    renamed = {}
    if new is not None and x is None and y is None:
        table = open_new(new, estimate, vectors, reading, keeps_rows=False)
    elif new is None and x is not None and y is not None and not reading:
        table = array_table(x, y, vectors)
        others = (*vectors, *table.row_names)
        *predictors, response = (name for name in table.names if name not in others)
        renamed[columns_in(plan.formula.response.node)[0]] = response
        if len(predictors) != len(predictors_of(plan)):
            raise DataError(
                "inputs.wrong_width", given=len(predictors), wanted=len(predictors_of(plan))
            )
        if len(predictors) == 1:
            renamed[predictors_of(plan)[0]] = predictors[0]
    else:
        raise OptionError("inputs.table_or_arrays")
    for role in roles:
        name, value = getattr(plan, role), roles[role]
        if name is None and value is not None:
            raise OptionError("inputs.role_unused", role=role)
        if name == f"({role})" and value is None:
            raise OptionError("inputs.role_needed", role=role)
        if value is not None:
            renamed[name] = resolve(value, table.names) if isinstance(value, str) else f"({role})"
    return Rows(new_rows_for(table, plan, renamed), plan, engine_for(table.source, client))


def predictors_of(plan: Plan) -> list[str]:
    plan = plan.for_prediction()
    return list(plan.preparation.raw_columns([*plan.columns, *plan.labels]))


def is_single(value: Any) -> bool:
    return isinstance(value, str) or not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0


def _only(given: Any, names: list[str]) -> str:
    return names[0] if len(names) == 1 else str(given)


def _broadcast(columns: Mapping[Any, Any]) -> Mapping[Any, Any]:
    size = next((len(values) for values in columns.values() if not is_single(values)), 1)
    return {
        name: _repeated(each, size) if is_single(each) else each for name, each in columns.items()
    }


def _repeated(value: Any, size: int) -> Any:
    return np.repeat(value, size) if isinstance(value, np.ndarray | np.generic) else [value] * size


def _is_array(new: Any) -> bool:
    if isinstance(new, np.ndarray):
        return not new.dtype.names
    return isinstance(new, list | tuple | range | int | float | np.number)


def _by_position(new: Any, names: list[str]) -> dict[str, Any]:
    """Columns without names are only taken where their order cannot be mistaken."""
    if len(names) > 1 and names != [f"x{j + 1}" for j in range(len(names))]:
        raise DataError("inputs.unnamed_columns", names=some(names))
    array = np.atleast_1d(new if isinstance(new, np.ndarray) else np.array(new, object))
    if array.ndim == 1:
        array = array[None, :] if len(names) > 1 else array[:, None]
    if array.ndim > 2 or array.shape[1] != max(len(names), 1):
        raise DataError("inputs.wrong_shape", shape=str(array.shape), count=len(names))
    return {name: array[:, j] for j, name in enumerate(names or ["x"])}


def _as_fitted(options: Any, estimate: CodedModel, keeps_rows: bool) -> Any:
    """A new file is read by the model's own kinds and levels, whatever its few cells look like."""
    from slopewise.sources.files.options import FittedColumn, Settings

    plan = estimate.plan
    lagged = plan.timing.preparation.inputs if plan.timing else {}
    kinds = {**lagged, **plan.preparation.inputs, **plan.kinds}
    fitted = {name: FittedColumn(kind) for name, kind in kinds.items()}
    for factor, known in zip(plan.factors, estimate.layout):
        name = factor.node.name if isinstance(factor.node, Name) else labelled_column(factor)
        if name is None:
            continue
        if all(type(level) in (int, float) for level in known.values):
            fitted.setdefault(name, FittedColumn("number"))
        elif plan.kinds.get(name) == "text" or not any(map(_DAY_OR_TRUTH.match, known.names)):
            fitted[name] = FittedColumn("text", frozenset(known.names))
    for effect in estimate.absorbed.effects if isinstance(estimate, Absorbed) else ():
        for name, directory in zip(effect.columns, effect.directory.directories):
            levels = directory.levels
            if isinstance(levels, np.ndarray) or {*map(type, levels)} <= {int, float}:
                fitted.setdefault(name, FittedColumn("number"))
            elif not _DAY_OR_TRUTH.match(str(levels[0])):
                fitted.setdefault(name, FittedColumn("text", frozenset(names_of_levels(levels))))
    return replace(options or Settings(), fitted=fitted, keeps_rows=keeps_rows)
