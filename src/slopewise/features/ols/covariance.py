"""The same fit under another covariance."""

from dataclasses import replace
from typing import Any

from slopewise.covariance.choice import choose
from slopewise.design.preparation import PreparedTable
from slopewise.design.roles import column_for, several
from slopewise.errors import OptionError
from slopewise.inference.fitted import Fitted
from slopewise.inference.robust import with_covariance
from slopewise.sources.frames import with_columns
from slopewise.sources.memory import MemoryTable
from slopewise.sources.positioned import Extended
from slopewise.sources.subsets import Held
from slopewise.sources.table import Table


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


def with_column(table: Table, role: str, labels: Any) -> tuple[Table, str]:
    """A table that has the labels, and the name of their column."""
    if isinstance(labels, str):
        return table, column_for(role, labels, table.names)
    if isinstance(table, PreparedTable):  # the vector has an entry for each row before the subset
        source, name = with_column(table.table, role, labels)
        return PreparedTable(source, table.preparation), name
    if isinstance(table, Extended):
        source, name = with_column(table.table, role, labels)
        return Extended(Held(source), table.added, table.as_labels), name
    if not isinstance(table, MemoryTable):
        raise OptionError("sources.unmatched_vector", role=role, table=table.title)
    name = f"({role})"
    while name in table.names:
        name += "_"
    return with_columns(table, [(name, labels)], table.index), name
