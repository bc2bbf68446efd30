"""Average slopes and adjusted means, with standard errors under the fit's covariance."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from slopewise.design.block import Block
from slopewise.design.column_labels import distinct_labels
from slopewise.design.levels import Level, name_of
from slopewise.design.rows import Rows
from slopewise.errors import FEW, FormulaError, LimitError, ModelError, Note, OptionError, some
from slopewise.features.effects.compute.back_transform import BackTransform
from slopewise.features.effects.compute.nested import balanced_nesting, observed_nesting
from slopewise.formula.names import resolve
from slopewise.inference.averages import (
    Average,
    ReferenceGrid,
    Setting,
    averages_of,
    reference_block,
)
from slopewise.inference.estimate import Estimate
from slopewise.inference.notes import notes_on_data
from slopewise.inference.prediction.linear_forms import LinearForms, linear_forms
from slopewise.inference.prediction.predictor import Flags, Predictor
from slopewise.inference.tidy import t_columns
from slopewise.inference.variables import (
    ColumnSummary,
    Input,
    Landmarks,
    column_summaries,
    inputs_of,
)
from slopewise.numerics.double import add
from slopewise.numerics.lanes import Floats

OTHERS = ("balanced", "observed")
MOST_EFFECTS = 5000
SLOPE = "dy/dx"


class EffectTable(NamedTuple):
    """A row for each effect."""

    terms: list[tuple[str, str]]  # of slopes: the variable, and dy/dx or the levels compared
    keys: dict[str, list[Any]]  # the values at which it is taken
    inputs: Mapping[str, Input]
    landmarks: Mapping[str, Landmarks]  # of the keys that were set around their means
    vectors: Floats  # each effect's weights on the raw columns, as `linear_forms` takes them
    forms: LinearForms
    notes: tuple[Note, ...]
    back_transform: BackTransform | None = None  # for means on the response's original scale

    def numbers(self, alpha: float) -> dict[str, Floats]:
        forms = self.forms
        numbers = t_columns(forms.estimates, forms.std_errors, forms.df, alpha)
        if not self.terms:  # nobody asks whether a mean is zero
            del numbers["statistic"], numbers["p_value"]
        numbers |= {"df": forms.df} if np.ndim(forms.df) else {}
        return numbers if self.back_transform is None else self.back_transform.applied_to(numbers)


def average_slopes(
    predictor: Predictor,
    rows: Rows,
    names: Sequence[str],
    by: Sequence[str],
    at: Mapping[str, Any],
    weighted: bool = False,
) -> EffectTable:
    estimate = predictor.estimate
    inputs = inputs_of(estimate)
    chosen, within, grid = inputs_named(inputs, names), inputs_named(inputs, by), _grid(inputs, at)
    spreads = column_summaries(estimate, rows, inputs_named(inputs, [*by, *grid]), weighted)
    groups = [each for each in within if each.name not in grid and not each.is_numeric]
    around = {e.name: spreads[e.name] for e in within if e.is_numeric and e.name not in grid}
    grid |= {name: spread.typical() for name, spread in around.items()}
    notes = [*_on_weights(estimate, weighted), *_on_range(grid, spreads)]
    # Changing an absorbed column changes the row's effect too, which a slope would leave out.
    absorbed = {name for names in estimate.plan.formula.absorbed_columns for name in names}
    if refused := [each.name for each in chosen if each.name in absorbed]:
        raise ModelError("effects.absorbed", names=refused)
    if not chosen:
        if left_out := [name for name in inputs if name in absorbed]:
            notes.append(Note("effects.absorbed", {"names": left_out}))
        free = [each for each in inputs.values() if each.name not in absorbed]
        chosen = [each for each in free if each not in groups and _has_slope(each)]
        if flat := [each.name for each in inputs.values() if not _has_slope(each)]:
            notes.append(Note("effects.no_slope", {"names": flat}))
    _check_slopes(chosen, inputs)
    if jumping := [
        each.name for each in chosen if each.is_numeric and each.jumps and not each.intervals
    ]:
        notes.append(Note("effects.jumps", {"names": jumping}))

    cells = {each.name: _levels(each) for each in groups}
    changes = [change for each in chosen for change in _changes(each)]
    _check_size(len(changes), grid, cells)
    asked = list(product(changes, _settings(grid)))
    nesting = observed_nesting(estimate, rows, inputs, weighted, groups)
    wanted = [
        nesting.spread(each) for change, setting in asked for each in change.averages(setting)
    ]
    counts, averages = averages_of(estimate, rows, inputs, wanted, groups, weighted)
    found, occupied = iter(averages), counts > 0
    vectors = [
        next(found) if change.levels is None else np.array(add(next(found), -next(found)))
        for change, _ in asked
    ]
    labelled = [
        (change, setting + cell)
        for change, setting in asked
        for cell, has_rows in zip(_settings(cells), occupied)
        if has_rows
    ]
    is_contrast = np.array([change.levels is not None for change, _ in labelled])
    vector = np.concatenate([each[:, occupied] for each in vectors], axis=1)
    settings = [setting for _, setting in labelled]
    table = _table(predictor, inputs, vector, is_contrast, settings, around, notes)
    return table._replace(terms=[change.label for change, _ in labelled])


def adjusted_means(
    predictor: Predictor,
    rows: Rows,
    names: Sequence[str],
    others: str,
    at: Mapping[str, Any],
    weighted: bool = False,
) -> EffectTable:
    estimate = predictor.estimate
    inputs = inputs_of(estimate)
    given = _grid(inputs, at)
    spreads = column_summaries(estimate, rows, inputs.values(), weighted)
    grid: ReferenceGrid = {}
    around: dict[str, ColumnSummary] = {}
    for each in inputs_named(inputs, names):
        if each.name in given or not each.is_numeric:
            grid[each.name] = given.get(each.name) or _levels(each)
        elif grid:
            around[each.name] = spreads[each.name]
            grid[each.name] = spreads[each.name].typical()
        else:
            grid[each.name] = spreads[each.name].round_values()
    grid |= given
    _check_size(1, grid)
    settings, rest = _settings(grid), [each for each in inputs.values() if each.name not in grid]
    notes = [*_on_weights(estimate, weighted), *_on_range(grid, spreads)]
    over: Rows | Block = rows
    evened: Setting = ()
    labels = distinct_labels(estimate.column_labels)
    called = {each.name: labels.get(each.name, each.name) for each in rest}
    if others == "balanced":
        over = reference_block(estimate, inputs, _reference(inputs, grid, spreads))
        evened = tuple((each.name, None) for each in rest if each.factor is not None)
        notes[:0] = _on_reference(rest, called, spreads)
        nesting = balanced_nesting(estimate, inputs)
    else:
        if rest:
            notes.insert(0, Note("effects.observed", {"names": some([*called.values()], FEW)}))
        nesting = observed_nesting(estimate, rows, inputs, weighted)
    settings = list(filter(nesting.has, settings)) or settings
    wanted = [nesting.spread(Average(setting + evened)) for setting in settings]
    _, averages = averages_of(estimate, over, inputs, wanted, weighted=weighted)
    vectors, of_rows = np.concatenate(averages, axis=1), np.ones(len(settings), bool)
    return _table(predictor, inputs, vectors, of_rows, settings, around, notes)


class _Change(NamedTuple):
    """A variable's derivative, or its step to one level from another."""

    name: str
    levels: tuple[Level, Level] | None = None
    values: tuple[float, float] | None = None  # that put a row in those levels of a cut()

    @property
    def label(self) -> tuple[str, str]:
        return self.name, SLOPE if self.levels is None else " - ".join(map(name_of, self.levels))

    def averages(self, setting: Setting) -> list[Average]:
        if self.levels is None:
            return [Average(setting, self.name)]
        return [
            Average(tuple({**dict(setting), self.name: to}.items()))
            for to in self.values or self.levels
        ]


def _changes(each: Input) -> list[_Change]:
    if each.intervals:
        (first, low), *later = each.intervals.items()
        return [_Change(each.name, (level, first), (value, low)) for level, value in later]
    if each.levels is None:
        return [_Change(each.name)]
    base = each.levels.values[each.base]
    return [_Change(each.name, (level, base)) for level in each.levels.values if level != base]


def _has_slope(each: Input) -> bool:
    return (
        each.smooth or len(each.intervals) > 1
        if each.levels is None
        else len(each.levels.values) > 1
    )


def _check_slopes(chosen: Sequence[Input], inputs: Mapping[str, Input]) -> None:
    for each in chosen or inputs.values():
        if not _has_slope(each):
            raise ModelError("effects.error.no_slope", name=each.name)
    if not chosen:
        raise ModelError("effects.error.no_variable")


def _reference(
    inputs: Mapping[str, Input], grid: ReferenceGrid, spreads: Mapping[str, ColumnSummary]
) -> ReferenceGrid:
    """The reference grid: numbers at their means, and the levels that must be set row by row."""
    reference: ReferenceGrid = {}
    for name, each in inputs.items():
        if name in grid or each.is_numeric:
            reference[name] = grid[name][:1] if name in grid else [spreads[name].mean]
        else:
            reference[name] = _levels(each)[: None if each.factor is None else 1]
    _check_size(1, reference)
    return reference


def _table(
    predictor: Predictor,
    inputs: Mapping[str, Input],
    vectors: Floats,
    of_rows: Flags,
    settings: Sequence[Setting],
    around: Mapping[str, ColumnSummary],
    notes: list[Note],
) -> EffectTable:
    """`around` has the columns that were set to their means and to either side."""
    forms = linear_forms(predictor, vectors, of_rows)
    notes += notes_on_forms(forms)
    landmarks = {
        name: {inputs[name].shown(value): mark for value, mark in spread.landmarks().items()}
        for name, spread in around.items()
    }
    for name, marks in landmarks.items():
        if {"lowest", "highest"} & {*marks.values()}:
            notes.append(Note("effects.clipped", {"name": name}))
    keys = {
        name: [inputs[name].shown(setting[at][1]) for setting in settings]
        for at, (name, _) in enumerate(settings[0])
    }
    notes += [*_on_definitions(predictor.estimate, inputs), *notes_on_data(predictor.estimate)]
    return EffectTable([], keys, inputs, landmarks, vectors, forms, tuple(notes))


def notes_on_forms(forms: LinearForms) -> Iterator[Note]:
    """Why some estimates, or their errors, are undefined."""
    unseen = np.isnan(forms.std_errors) & ~np.isnan(forms.estimates)
    faults = {"infinite": ~forms.finite, "inestimable": ~forms.estimable, "unseen": unseen}
    for key, flags in faults.items():
        if flags.any():
            yield Note(f"effects.{key}", {"count": int(flags.sum())})


def inputs_named(inputs: Mapping[str, Input], names: Iterable[str]) -> list[Input]:
    try:
        return [inputs[name] for name in dict.fromkeys(resolve(n, tuple(inputs)) for n in names)]
    except FormulaError as error:
        raise error.recast(OptionError).then("effects.error.only_predictors") from None


def _grid(inputs: Mapping[str, Input], at: Mapping[str, Sequence[Any]]) -> ReferenceGrid:
    return {
        each.name: list(dict.fromkeys(map(each.value_of, values)))
        for name, values in at.items()
        for each in inputs_named(inputs, [name])
    }


def _levels(each: Input) -> Sequence[Level]:
    if each.levels is None:
        raise ModelError("effects.error.unknown_levels", name=each.name)
    return each.levels.values


def _settings(grid: ReferenceGrid) -> list[Setting]:
    return [tuple(zip(grid, values)) for values in product(*grid.values())]


def _check_size(each: int, *grids: ReferenceGrid) -> None:
    size = each * math.prod(len(values) for grid in grids for values in grid.values())
    if size > MOST_EFFECTS:
        raise LimitError("effects.error.too_many", count=size, limit=MOST_EFFECTS)


def _on_weights(estimate: Estimate, weighted: bool) -> Iterator[Note]:
    if (name := estimate.plan.weights) is not None:
        yield Note("effects.weighted" if weighted else "effects.unweighted", {"name": name})
    elif weighted:
        raise OptionError("effects.no_weights")


def _on_definitions(estimate: Estimate, names: Iterable[str]) -> Iterator[Note]:
    raw = {name: estimate.plan.preparation.raw_columns([name]) for name in names}
    uses = Counter(column for columns in raw.values() for column in columns)
    if linked := [name for name in raw if any(uses[column] > 1 for column in raw[name])]:
        yield Note("prepare.held_apart", {"names": some(linked, FEW)})


def _on_range(grid: ReferenceGrid, spreads: Mapping[str, ColumnSummary]) -> Iterator[Note]:
    for name, spread in spreads.items():
        values: Any = grid.get(name, ())
        if any(not spread.lowest <= value <= spread.highest for value in values):
            yield Note("effects.extrapolates", {"name": name})


def _on_reference(
    rest: Sequence[Input], called: Mapping[str, str], spreads: Mapping[str, ColumnSummary]
) -> Iterator[Note]:
    held: list[Any] = [
        Note(
            "effects.equals",
            {"name": called[each.name], "value": each.shown(spreads[each.name].mean)},
        )
        for each in rest
        if each.is_numeric
    ]
    if held:
        yield Note("effects.held", {"values": some(held, FEW)})
    if balanced := [called[each.name] for each in rest if not each.is_numeric]:
        yield Note("effects.balanced", {"names": some(balanced, FEW)})
