"""What a table shows of each model, and what may be said of each coefficient."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from slopewise.features.compare.compute import NestedTest
from slopewise.features.tables.compute.rows import CoefficientRow, references_of
from slopewise.formula.terms import Call, Name, columns_in
from slopewise.inference.collinearity import vif
from slopewise.inference.estimate import Estimate
from slopewise.inference.fitted import Fitted
from slopewise.inference.standardised import standardised
from slopewise.numerics.lanes import Floats


class TabledModel(NamedTuple):
    name: str
    fit: Fitted
    pvalues: Floats  # adjusted, if that was asked for
    step: NestedTest | None = None  # against the model before it, if it adds to that one

    @property
    def estimate(self) -> Estimate:
        return self.fit.completed


def has_betas(estimate: Estimate) -> bool:
    """Whether β and VIF are defined: they describe least squares on the columns as observed."""
    return estimate.can("sums_of_squares", "likelihood")


def tabled_columns(
    estimate: Estimate, columns: dict[str, Any], places: Sequence[int], with_betas: bool
) -> dict[str, Any]:
    """The tidy columns of the coefficients that a table shows, with β and VIF if it has those."""
    if with_betas:
        undefined = np.full(len(estimate.params), np.nan)
        betas, inflation = (
            f(estimate) if has_betas(estimate) else undefined for f in (standardised, vif)
        )
        columns = columns | {"std_estimate": betas, "tolerance": 1 / inflation, "vif": inflation}
    return {name: np.asarray(values)[sorted(places)] for name, values in columns.items()}


def meaning_of(
    row: CoefficientRow, estimate: Estimate
) -> Literal["slope", "difference", "interaction", "conditional", "coefficient"]:
    """A coefficient's sign tells a variable's relation with y only if no other term reads it."""
    assert row.term is not None
    if len(row.parts) > 1:
        return "interaction"
    (part,) = row.parts
    reads = set(columns_in(part.variable.node))
    others = [
        t for t in estimate.plan.formula.terms if {v.label for v in t.variables} != row.term_key
    ]
    if any(reads.intersection(columns_in(v.node)) for term in others for v in term.variables):
        return "conditional"
    if reads.intersection(columns_in(*(offset.node for offset in estimate.plan.formula.offsets))):
        return "coefficient"
    if part.is_level and part.variable.label in references_of(estimate):
        return "difference"
    node = part.variable.node
    is_simple = isinstance(node, Call) and isinstance(node.argument, Name)
    return (
        "slope" if part.suffix is None and (is_simple or isinstance(node, Name)) else "coefficient"
    )
