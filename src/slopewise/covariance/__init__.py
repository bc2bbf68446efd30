"""Each kind of covariance, as a frozen value that serves one fit, groups and windows alike.

`kind.py` says what a kind must do, and `model.py` what it may ask of an estimator.
"""

from slopewise.covariance.kind import CLASSICAL, Covariance

__all__ = ["CLASSICAL", "Covariance"]
