"""Add rows to a fit. Moments merge, so the old rows are not needed."""

import math
from functools import partial

import numpy as np

from slopewise.design.learn import transforms_of
from slopewise.design.levels import Levels, raw_places
from slopewise.design.plan import Plan
from slopewise.design.rows import Rows
from slopewise.errors import DataError, ModelError
from slopewise.estimators.least_squares import LeastSquares
from slopewise.formula.names import describe
from slopewise.formula.terms import Name
from slopewise.inference.estimate import (
    Estimate,
)
from slopewise.inference.notes import without_folder
from slopewise.inference.statistics import PROMISED_DIGITS
from slopewise.moments.whole import Moments, merge, moments_of_block, tidy_levels
from slopewise.numerics import gram

REMEDY = "Fit the model again on all the rows."


def check_updatable(estimate: Estimate) -> None:
    estimate.require("update", "refitting")
    if estimate.covariance.is_robust:
        raise ModelError(
            f"Rows cannot be added to a fit with {estimate.covariance.kind} errors: new "
            f"coefficients change every old residual, and these errors need them. {REMEDY}"
        )
    for node in list(transforms_of(estimate.plan.formula))[-1:]:
        raise ModelError(
            f"Rows cannot be added to this fit: {describe(node)} was learned from the old rows, "
            f"and new ones would change it in all of them. {REMEDY} Or write the transform with "
            "fixed numbers, as in I(x - 40) or poly(x, 2, raw=TRUE)."
        )


def with_rows(estimate: Estimate, rows: Rows) -> Estimate:
    """The classical fit to the old rows and the new. `rows` has no layout: levels may be new."""
    plan, old = rows.plan, estimate.moments
    new = rows.reduce(partial(moments_of_block, math.inf), partial(merge, plan))
    _check_levels(rows, old, new)
    moments = tidy_levels(plan, _as_declared(plan, merge(plan, old, new), old, new))
    added = tuple(
        note for note in map(without_folder, rows.table.notes) if note not in estimate.remarks
    )
    updated = LeastSquares.from_moments(
        plan, moments, estimate.dropped_names, remarks=estimate.remarks + added
    )
    updated.check_degrees_of_freedom()
    if not moments.precise and not updated.is_settled:
        raise ModelError(
            "These rows cannot be added exactly: the old ones were summed in float64, which was "
            f"enough for them but is too coarse for all the rows together. {REMEDY}"
        )
    if updated.errors[1] > 10.0**-PROMISED_DIGITS:
        raise ModelError(
            "These rows cannot be added exactly: the fit is so nearly perfect that its error has "
            f"to be measured on the old rows themselves. {REMEDY}"
        )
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
                        f"Column '{factor.label}' holds {found.values[place]!r} in "
                        f"{rows.table.title}, but the model was fitted on text. Convert the column."
                    )


def _as_declared(plan: Plan, merged: Moments, old: Moments, new: Moments) -> Moments:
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
