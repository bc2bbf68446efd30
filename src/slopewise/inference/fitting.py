"""Fit a model to rows, by the cheapest path that keeps the promise of accuracy."""

from dataclasses import replace

from slopewise.design.learn import learn
from slopewise.design.rows import Rows
from slopewise.inference.estimate import Estimate, check_degrees_of_freedom, estimate_from
from slopewise.inference.passes import Replay
from slopewise.moments.whole import moments_of_rows

PROMISED_DIGITS = 10


def fit_rows(rows: Rows, precise: bool = False) -> tuple[Estimate, Rows]:
    """The classical estimate, and the rows as it saw them, ready for further passes."""
    return fit_learned_rows(learn(rows), precise)


def fit_learned_rows(rows: Rows, precise: bool = False) -> tuple[Estimate, Rows]:
    """The same, keeping the state that the plan's transforms already have."""
    estimate = _estimate(rows, precise)
    if not estimate.moments.precise and not is_settled(estimate):
        estimate = _estimate(rows, precise=True)
    check_degrees_of_freedom(estimate)
    rows = Rows(rows.table, rows.plan, rows.engine, estimate.moments.layout)
    # In a near-perfect fit the SSE cancels even in double-double, but the residuals do not.
    if 0 < estimate.residual_length < 1e9 * estimate.solution.rounding:
        solution = estimate.solution.with_residual_length(Replay(estimate, rows).residual_length())
        estimate = replace(estimate, solution=solution, remeasured=True)
    return estimate, rows


def _estimate(rows: Rows, precise: bool) -> Estimate:
    moments = moments_of_rows(rows, precise)
    return estimate_from(rows.plan, moments, rows.table.notes)


def is_settled(estimate: Estimate) -> bool:
    """Float64 sums are too coarse for the rank rule: only an empty column is surely redundant."""
    solution, formula = estimate.solution, estimate.plan.formula
    if solution.norms[solution.dropped].any() or not solution.residual_length:
        return False
    if not (formula.intercept or estimate.has_whole_factor) and estimate.constant_misfit < 1e-6:
        return False
    return estimate.digits >= PROMISED_DIGITS
