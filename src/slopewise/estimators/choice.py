"""The list of estimators, from which a formula and its options pick one."""

from dataclasses import replace
from functools import cache
from pkgutil import resolve_name

from slopewise.design.learn import learn
from slopewise.design.plan import Plan
from slopewise.design.roles import label_columns
from slopewise.design.rows import Rows
from slopewise.engines.threads import THREADS
from slopewise.inference.estimate import Estimate

# Each estimator, by what a plan asks for. Its module is imported only when it is chosen.
ESTIMATORS: dict[tuple[str, ...], str] = {
    (): "least_squares:LeastSquares",
    ("effects",): "absorbed.estimate:Absorbed",
    ("instruments",): "instrumented.estimate:TwoStage",
    ("effects", "instruments"): "instrumented.estimate:AbsorbedTwoStage",
    ("AR1",): "prais_winsten:PraisWinsten",
    ("effects", "AR1"): "prais_winsten:AbsorbedPraisWinsten",
    ("instruments", "AR1"): "prais_winsten:TwoStagePraisWinsten",
    ("effects", "instruments", "AR1"): "prais_winsten:AbsorbedTwoStagePraisWinsten",
}


def estimator_for(plan: Plan) -> type[Estimate]:
    formula = plan.formula
    asked = (formula.absorbed and "effects", formula.instrumented and "instruments", plan.errors)
    return estimator_at(ESTIMATORS[tuple(each for each in asked if each)])


@cache
def estimator_at(path: str) -> type[Estimate]:
    return resolve_name(f"slopewise.estimators.{path}")


def fit_rows(rows: Rows, precise: bool = False) -> tuple[Estimate, Rows]:
    """Learn the plan's transforms, and fit it by the estimator that it asks for."""
    plan, labels = rows.plan, rows.table.labels
    if plan.keys:
        rows.table.settle_labels(label_columns(plan.keys), THREADS.map)
    estimate, rows = estimator_for(plan).fit(learn(rows), precise)
    if own := {name: labels[name] for name in (*plan.columns, *plan.labels) if name in labels}:
        estimate = replace(estimate, column_labels=own)
    return estimate, rows
