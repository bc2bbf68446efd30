"""Each kind of covariance, as a frozen value that serves one fit, groups and windows alike.

`kind.py` says what a kind must do, and `model.py` what it may ask of an estimator.
"""

from slopewise.covariance.bell_mccaffrey import CR2
from slopewise.covariance.cluster import Cluster
from slopewise.covariance.driscoll_kraay import DriscollKraay
from slopewise.covariance.heteroskedastic import HC
from slopewise.covariance.jackknife import CR3
from slopewise.covariance.kind import CLASSICAL, Classical, Covariance
from slopewise.covariance.newey_west import NeweyWest

KINDS: tuple[type[Covariance], ...] = (Classical, HC, NeweyWest, DriscollKraay, Cluster, CR2, CR3)

__all__ = [
    "CLASSICAL",
    "CR2",
    "CR3",
    "HC",
    "KINDS",
    "Classical",
    "Cluster",
    "Covariance",
    "NeweyWest",
]
