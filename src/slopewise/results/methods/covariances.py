"""A Fit's methods for other covariances."""

from dataclasses import replace
from typing import Any, TypeVar

from slopewise.covariance.choice import choose
from slopewise.design.roles import several
from slopewise.errors import OptionError
from slopewise.formula.names import resolve
from slopewise.inference.robust import with_covariance
from slopewise.results.core import FitCore
from slopewise.sources.frames import with_columns
from slopewise.sources.memory import MemoryTable
from slopewise.sources.table import Table

Self = TypeVar("Self", bound="Covariances")


class Covariances(FitCore):
    def with_vcov(
        self: Self, vcov: str | None = None, *, lags: int | None = None, cluster: Any = None
    ) -> Self:
        """The same fit under another covariance, without solving again. Options are as in `ols`.

        With none, the covariance is the classical one. Any other takes one pass over the rows.
        """
        clusters = several("cluster", cluster)
        if not choose(vcov, lags, tuple(clusters)).is_robust:  # which needs no rows
            return replace(self, estimate=self.estimate.classical)
        table, names = self.rows.table, []
        for role, labels in clusters.items():
            table, name = _with_column(table, role, labels)
            names.append(name)
        rows = self.rows._replace(table=table)
        estimate = with_covariance(self.estimate, rows, choose(vcov, lags, names))
        return replace(self, estimate=estimate, source=rows)


def _with_column(table: Table, role: str, labels: Any) -> tuple[Table, str]:
    """A table that has the labels, and the name of their column."""
    if isinstance(labels, str):
        return table, resolve(labels, table.names)
    if not isinstance(table, MemoryTable):
        raise OptionError(
            f"{role} was given as a vector, which cannot be matched to the rows of {table.title}. "
            "Make it a column of the data, and pass the column's name."
        )
    name = f"({role})"
    while name in table.names:
        name += "_"
    return with_columns(table, [(name, labels)], table.index), name
