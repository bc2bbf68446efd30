"""Fit again on the same table: another formula, or fewer rows."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from slopewise.design.plan import Plan, plan_for
from slopewise.estimators.choice import fit_rows
from slopewise.formula.terms import Formula
from slopewise.inference.fitted import Fitted
from slopewise.inference.overlap import kept_rows
from slopewise.inference.robust import with_covariance
from slopewise.sources.masked import MaskedTable


def refit(fit: Fitted, formula: Formula) -> Fitted:
    """Another formula on the very rows that a model used, with its weights and covariance."""
    old, moments = fit.rows.plan, fit.estimate.moments
    plan = plan_for(formula, fit.rows.table, old.weights, old.frequencies, old.keys)
    plan = replace(plan, preparation=old.preparation, timing=old.timing, errors=old.errors)
    freed = [name for name in moments.census.gaps if name not in (*plan.columns, *plan.labels)]
    return fitted_without(fit, plan, ~kept_rows(fit) if freed else None, freed)


def fitted_without(
    fit: Fitted, plan: Plan, excluded: np.ndarray | None, causes: Iterable[str]
) -> Fitted:
    """Fit a plan without some rows, which count as missing in the columns named by `causes`."""
    table = fit.rows.table
    if excluded is not None:
        label = f"[{', '.join(causes)}]"
        while label in (*table.names, *plan.keys):
            label = f"[{label}]"
        table, plan = MaskedTable(table, label, excluded), replace(plan, keys=(*plan.keys, label))
    estimate, rows = fit_rows(fit.rows._replace(table=table, plan=plan, layout=None))
    return Fitted(with_covariance(estimate, rows, fit.estimate.covariance), rows, fit.pandas)
