"""An estimate's numbers as the columns of broom's two tables."""

from typing import Any

import numpy as np

from slopewise.inference.estimate import Estimate
from slopewise.inference.multiplicity import adjusted
from slopewise.inference.statistics import ratio, t_critical, two_sided
from slopewise.numerics.lanes import Floats


def tidy_columns(estimate: Estimate, alpha: float = 0.05, adjust: str = "none") -> dict[str, Any]:
    """A row for each coefficient."""
    numbers = {name: each.copy() for name, each in estimate.tidy_columns(alpha).items()}
    numbers["p_value"] = adjusted(numbers["p_value"], adjust)
    if estimate.covariance.has_own_df:
        numbers["df"] = np.full(len(estimate.params), estimate.df_params, float)
    return {"term": list(estimate.design.names), **numbers}


def glance_columns(estimate: Estimate) -> dict[str, Any]:
    """One row on the whole model."""
    return {name: np.array([value]) for name, value in estimate.glance_columns().items()}


def t_columns(estimates: Floats, std_errors: Floats, df: Any, alpha: float) -> dict[str, Floats]:
    """The same numbers for any estimates, each with its t test and its interval."""
    t, margin = ratio(estimates, std_errors), t_critical(df, alpha / 2) * std_errors
    return {
        "estimate": estimates,
        "std_error": std_errors,
        "statistic": t,
        "p_value": two_sided(df, t),
        "conf_low": estimates - margin,
        "conf_high": estimates + margin,
    }
