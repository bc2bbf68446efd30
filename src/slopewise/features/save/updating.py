"""Add rows to a fit. Moments merge, so the old rows are not needed."""

import math
from collections.abc import Iterable
from functools import partial, reduce

import numpy as np

from slopewise.design.learn import transforms_of
from slopewise.design.levels import Levels, raw_places
from slopewise.design.plan import Plan
from slopewise.design.rows import Rows
from slopewise.design.transforms.registry import transforms_in
from slopewise.errors import DataError, ModelError, Note
from slopewise.estimators.least_squares import LeastSquares
from slopewise.formula.names import describe
from slopewise.formula.terms import Name
from slopewise.inference.estimate import Estimate
from slopewise.inference.notes import without_folder
from slopewise.inference.statistics import PROMISED_DIGITS
from slopewise.moments.whole import Moments, merge, moments_of_block, tidy_levels
from slopewise.numerics import gram


def check_updatable(estimate: Estimate, feature: str) -> None:
    estimate.require(feature, "refitting")
    if estimate.covariance.is_robust:
        raise ModelError("save.error.robust", kind=estimate.covariance.kind)
    plan = estimate.plan
    read = [*plan.columns, *plan.labels]
    used = plan.preparation.only_for(read)
    for node in [*transforms_in(*used.expressions), *transforms_of(plan.formula)][-1:]:
        raise ModelError("save.error.learned", transform=describe(node))
    for name in (*read, *used.inputs):
        if plan.timing and name in plan.timing.shifted:
            raise ModelError("save.error.shifted", shift=name)


def with_rows(estimate: Estimate, rows: Rows) -> Estimate:
    """The classical fit to the old rows and the new. `rows` has no layout: levels may be new."""
    plan, old = rows.plan, estimate.moments
    new = rows.reduce(partial(moments_of_block, math.inf), partial(merge, plan))
    _check_levels(rows, old, new)
    return pooled(estimate, plan, [new], map(without_folder, rows.table.notes))


def pooled(
    estimate: Estimate, plan: Plan, parts: Iterable[Moments], remarks: Iterable[Note]
) -> Estimate:
    """The classical fit to an estimate's rows and to those whose moments are `parts`."""
    moments = tidy_levels(plan, reduce(partial(_joined, plan), parts, estimate.moments))
    known = list(estimate.remarks)
    for note in remarks:
        known += [note] * (note not in known)
    updated = LeastSquares.from_moments(
        plan,
        moments,
        estimate.dropped_names,
        remarks=tuple(known),
        column_labels=estimate.column_labels,
    )
    updated.check_degrees_of_freedom()
    if not moments.precise and not updated.is_settled:
        raise ModelError("save.error.too_coarse")
    if updated.errors[1] > 10.0**-PROMISED_DIGITS:
        raise ModelError("save.error.nearly_perfect")
    return updated


def _check_levels(rows: Rows, old: Moments, new: Moments) -> None:
    """Numbers may name the levels of a text factor, but new ones show a column that has changed."""
    for factor, known, found, present in zip(
        rows.plan.factors, old.layout, new.layout, new.census.present
    ):
        if isinstance(factor.node, Name) and isinstance(known.values[0], str):
            for place in np.flatnonzero((known.places_of(found.values) < 0) & present):
                if not isinstance(found.values[place], str):
                    raise DataError(
                        "save.error.not_text",
                        name=factor.label,
                        value=repr(found.values[place]),
                        table=rows.table.title,
                    )


def _joined(plan: Plan, old: Moments, new: Moments) -> Moments:
    merged = merge(plan, old, new)
    layout = tuple(map(_declared_order, merged.layout, old.layout, new.layout))
    present = tuple(
        flags[levels.places_of(ordered.values)]
        for flags, levels, ordered in zip(merged.census.present, merged.layout, layout)
    )
    sums = gram.select(merged.gram, raw_places(plan, layout, merged.layout))
    return merged._replace(gram=sums, layout=layout, census=merged.census._replace(present=present))


def _declared_order(merged: Levels, old: Levels, new: Levels) -> Levels:
    """A declared order lasts. The model kept only the levels it saw; the new rows may know all."""
    if old.declared and new.declared and len(new.values) == len(merged.values):
        return new
    return merged._replace(declared=old.declared)
