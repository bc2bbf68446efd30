"""Which covariance was asked for, or was saved."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pkgutil import resolve_name
from typing import Any

from slopewise.covariance import Covariance
from slopewise.covariance.kind import Options
from slopewise.errors import OptionError, not_a_choice
from slopewise.sources.timeline import Calendar

# They are imported in this order, and only as far as the one that is wanted.
KINDS = (
    "kind:Classical",
    "heteroskedastic:HC",
    "newey_west:NeweyWest",
    "driscoll_kraay:DriscollKraay",
    "cluster:Cluster",
    "bell_mccaffrey:CR2",
    "jackknife:CR3",
)


def kinds() -> Iterator[type[Covariance]]:
    return map(_kind_at, KINDS)


@cache
def _kind_at(path: str) -> type[Covariance]:
    return resolve_name(f"slopewise.covariance.{path}")


def kind_names() -> tuple[str, ...]:
    return tuple(name for kind in kinds() for name in kind.names)


def kind_named(name: str) -> type[Covariance]:
    for kind in kinds():
        if isinstance(name, str) and name in kind.names:
            return kind
    raise not_a_choice("vcov", name, kind_names())


def choose(
    vcov: str | None = None,
    lags: int | None = None,
    cluster: Sequence[str] = (),
    calendar: Calendar | None = None,
) -> Covariance:
    """Check the options as users give them, each alone and then against the others."""
    name = vcov if vcov is not None else "cluster" if cluster else "classical"
    kind = kind_named(name)
    if cluster and "cluster" not in kind.options:
        raise OptionError("covariance.two_kinds", vcov=name)
    if lags is not None and "lags" not in kind.options:
        takers = [f'vcov="{each}"' for each in kind_names() if "lags" in kind_named(each).options]
        raise OptionError("covariance.needless_lags", kinds=takers)
    return kind.asked(name, Options(lags, tuple(cluster), calendar))


def groups_by_time(vcov: str | None) -> bool:
    """Whether it only totals the rows of each period, so that they need no order."""
    return vcov is not None and kind_named(vcov).joins == "periods"


def restored(name: str, details: Mapping[str, Any]) -> Covariance:
    """The covariance that was saved with this `kind` and these `details`."""
    return kind_named(name).restored(name, details)
