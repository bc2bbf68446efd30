"""The list of estimators, from which a formula and its options pick one."""

from dataclasses import replace
from functools import cache
from pkgutil import resolve_name
from typing import get_args

from slopewise.design.learn import learn
from slopewise.design.plan import Plan
from slopewise.design.roles import label_columns
from slopewise.design.rows import Rows
from slopewise.engines.threads import THREADS
from slopewise.errors import check_choice
from slopewise.inference.estimate import Estimate
from slopewise.typing import ErrorModel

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
    asked = ("effects",) * bool(formula.absorbed) + ("instruments",) * bool(formula.instrumented)
    if plan.errors is None:
        return estimator_at(ESTIMATORS[asked])
    # An error model need not be listed with every kind of formula.
    offered = [each for each in get_args(ErrorModel) if (*asked, each) in ESTIMATORS]
    check_choice("errors", plan.errors, ("independent", *offered))
    return estimator_at(ESTIMATORS[*asked, plan.errors])


@cache
def estimator_at(path: str) -> type[Estimate]:
    return resolve_name(f"slopewise.estimators.{path}")


def fit_rows(rows: Rows) -> tuple[Estimate, Rows]:
    """Learn the plan's transforms, and fit it by the estimator that it asks for."""
    plan, labels = rows.plan, rows.table.labels
    if plan.required_labels:
        rows.table.settle_labels(label_columns(plan.required_labels), THREADS.map)
    estimate, rows = estimator_for(plan).fit(learn(rows))
    if own := {name: labels[name] for name in (*plan.columns, *plan.labels) if name in labels}:
        estimate = replace(estimate, column_labels=own)
    return estimate, rows
