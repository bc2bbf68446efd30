"""Fit one model to each group of rows."""

from typing import Any

from slopewise.arguments import public
from slopewise.covariance.choice import choose
from slopewise.errors import OptionError
from slopewise.features.groups.keys import group_keys
from slopewise.features.groups.result import Fits, fits_of
from slopewise.features.inputs import Opened, open_rows, several
from slopewise.inference.batch.groups import fit_groups


@public
def ols_by(
    formula: Any = None,
    data: Any = None,
    by: Any = None,
    *,
    weights: Any = None,
    frequencies: Any = None,
    vcov: str | None = None,
    lags: int | None = None,
    cluster: Any = None,
    client: Any = None,
    **reading: Any,
) -> Fits:
    """Fit a model within each group: `ols_by("y ~ x", data, by="store")`.

    A group that cannot be fitted gets a status that says why, and never fails the rest.

    Args:
        by: the labels of the groups. A column's name or a vector, or a list of them.
        The others are as for `ols`, and apply within each group.
    """
    groups, clusters = several("by", by), several("cluster", cluster)
    if not groups:
        raise OptionError('Say what to group by, as in ols_by("y ~ x", data, by="store").')
    roles = {"weights": weights, "frequencies": frequencies, **groups, **clusters}
    keys = (*groups, *clusters)
    opened = open_rows(formula, data, roles, client=client, keys=keys, reading=reading)
    covariance = choose(vcov, lags, [opened.columns[role] for role in clusters])
    fitted = fit_groups(opened.rows, names_of(opened, groups), covariance)
    return fits_of(fitted, group_keys(fitted, data), opened.notes)


def names_of(opened: Opened, roles: dict[str, Any]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(opened.columns[role] for role in roles))
