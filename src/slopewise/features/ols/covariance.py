"""The same fit under another covariance."""

from dataclasses import replace
from typing import Any

from slopewise.covariance.choice import choose
from slopewise.design.roles import several
from slopewise.features.inputs import with_column
from slopewise.inference.fitted import Fitted
from slopewise.inference.robust import with_covariance


def under_covariance(fit: Fitted, vcov: str | None, lags: int | None, cluster: Any) -> Fitted:
    clusters = several("cluster", cluster)
    calendar = timing.calendar if (timing := fit.estimate.plan.timing) else None
    if not choose(vcov, lags, tuple(clusters), calendar).is_robust:  # which needs no rows
        return replace(fit, estimate=fit.estimate.classical)
    table, names = fit.rows.table, []
    for role, labels in clusters.items():
        table, name = with_column(table, role, labels)
        names.append(name)
    rows = fit.rows._replace(table=table)
    estimate = with_covariance(fit.estimate, rows, choose(vcov, lags, names, calendar))
    return replace(fit, estimate=estimate, source=rows)
