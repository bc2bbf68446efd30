"""Fit one model to each group of rows."""

from typing import Any, Unpack

from slopewise.arguments import public
from slopewise.covariance.choice import choose
from slopewise.design.roles import several
from slopewise.errors import OptionError
from slopewise.features.groups.keys import group_keys
from slopewise.features.groups.result import Fits, fits_of
from slopewise.features.inputs import Opened, open_rows
from slopewise.inference.batch.groups import fit_groups
from slopewise.typing import ColumnLike, ColumnsLike, DaskClient, DataLike, DataOptions, Lang, Vcov


@public
def ols_by(
    formula: str | DataLike | None = None,
    data: DataLike | None = None,
    by: ColumnsLike | None = None,
    *,
    weights: ColumnLike | None = None,
    frequencies: ColumnLike | None = None,
    vcov: Vcov | None = None,
    lags: int | None = None,
    cluster: ColumnsLike | None = None,
    client: DaskClient | None = None,
    lang: Lang | None = None,
    **reading: Unpack[DataOptions],
) -> Fits:
    """Fit a model within each group.

    A group that cannot be fitted gets a status that says why, and never fails the rest.

    Args:
        formula, data: as in `ols`.
        by: the labels of the groups. A column's name or a vector, or a list of them.
        weights, frequencies, vcov, lags, cluster: as in `ols`, within each group.
        client: a Dask cluster whose workers read the data.
        lang: the language of errors, and by default of all that the result prints.
        reading: `subset`, a condition on the rows; `define`, a dict from new columns' names to
            their expressions; and options for a file, as `read` takes them.

    Returns:
        A fit for each group.

    Example:
        >>> sw.ols_by("MEDV ~ RM", boston, by="CHAS").params["RM"].round(2).tolist()
        [9.02, 8.49]
    """
    groups, clusters = several("by", by), several("cluster", cluster)
    if not groups:
        raise OptionError("groups.error.no_groups")
    roles = {"weights": weights, "frequencies": frequencies, **groups, **clusters}
    keys = (*groups, *clusters)
    opened = open_rows(formula, data, roles, client=client, keys=keys, reading=reading)
    covariance = choose(vcov, lags, [opened.columns[role] for role in clusters])
    fitted = fit_groups(opened.rows, names_of(opened, groups), covariance)
    return fits_of(fitted, group_keys(fitted, data), opened.notes)


def names_of(opened: Opened, roles: dict[str, Any]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(opened.columns[role] for role in roles))
