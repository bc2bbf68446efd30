"""The list of estimators, from which a formula and its options pick one."""

from dataclasses import replace

from slopewise.design.learn import learn
from slopewise.design.plan import Plan
from slopewise.design.rows import Rows
from slopewise.engines.threads import THREADS
from slopewise.estimators.absorbed.estimate import Absorbed
from slopewise.estimators.instrumented.estimate import AbsorbedTwoStage, TwoStage
from slopewise.estimators.least_squares import LeastSquares
from slopewise.estimators.prais_winsten import WITH_SERIAL_ERRORS
from slopewise.inference.estimate import Estimate

# The first that suits a plan fits it, so the more particular estimators come first.
ESTIMATORS: tuple[type[Estimate], ...] = (
    *WITH_SERIAL_ERRORS,
    AbsorbedTwoStage,
    TwoStage,
    Absorbed,
    LeastSquares,
)


def estimator_for(plan: Plan) -> type[Estimate]:
    return next(estimator for estimator in ESTIMATORS if estimator.suits(plan))


def fit_rows(rows: Rows, precise: bool = False) -> tuple[Estimate, Rows]:
    """Learn the plan's transforms, and fit it by the estimator that it asks for."""
    plan, labels = rows.plan, rows.table.labels
    rows.table.settle_labels(plan.keys, THREADS.map)
    estimate, rows = estimator_for(plan).fit(learn(rows), precise)
    if own := {name: labels[name] for name in (*plan.columns, *plan.labels) if name in labels}:
        estimate = replace(estimate, column_labels=own)
    return estimate, rows
