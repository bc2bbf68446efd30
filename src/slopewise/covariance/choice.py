"""Which covariance was asked for, or was saved."""

from collections.abc import Mapping, Sequence
from typing import Any

from slopewise.covariance import KINDS, Covariance
from slopewise.covariance.kind import Options
from slopewise.errors import OptionError, check_choice
from slopewise.sources.timeline import Calendar

BY_NAME = {name: kind for kind in KINDS for name in kind.names}


def choose(
    vcov: str | None = None,
    lags: int | None = None,
    cluster: Sequence[str] = (),
    calendar: Calendar | None = None,
) -> Covariance:
    """Check the options as users give them, each alone and then against the others."""
    name = vcov if vcov is not None else "cluster" if cluster else "classical"
    check_choice("vcov", name, tuple(BY_NAME))
    kind = BY_NAME[name]
    if cluster and "cluster" not in kind.options:
        raise OptionError("covariance.two_kinds", vcov=name)
    if lags is not None and "lags" not in kind.options:
        takers = [f'vcov="{each}"' for each, other in BY_NAME.items() if "lags" in other.options]
        raise OptionError("covariance.needless_lags", kinds=takers)
    return kind.asked(name, Options(lags, tuple(cluster), calendar))


def groups_by_time(vcov: object) -> bool:
    """Whether it only totals the rows of each period, so that they need no order."""
    return isinstance(vcov, str) and vcov in BY_NAME and BY_NAME[vcov].joins == "periods"


def restored(name: str, details: Mapping[str, Any]) -> Covariance:
    """The covariance that was saved with this `kind` and these `details`."""
    return BY_NAME[name].restored(name, details)
