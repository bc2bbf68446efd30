"""Effect sizes. They describe the least-squares fit, so no choice of covariance changes them."""

from typing import Any

import numpy as np

from slopewise.features.anova.compute.table import Anova, anova
from slopewise.inference.estimate import Estimate
from slopewise.inference.standardised import (
    partial_correlations,
    semipartial_correlations,
    standardised,
)
from slopewise.inference.statistics import ratio
from slopewise.numerics.lanes import Floats


def partial_eta_squared(table: Anova) -> Floats:
    """SS/(SS + SSE) for each tested row."""
    lengths = np.array([row.length if row.df else np.nan for row in table.tested])
    return ratio(lengths, np.hypot(lengths, table.residual.length)) ** 2


def effect_size_columns(estimate: Estimate, type: int) -> dict[str, Any]:
    """A row for each coefficient but the intercept. Those of one term share its partial η²."""
    table, first = anova(estimate, type), int(estimate.plan.formula.intercept)
    owners = [t for t, span in enumerate(estimate.design.spans) for _ in span]
    return {
        "term": list(estimate.names[first:]),
        "std_estimate": standardised(estimate)[first:],
        "partial_r": partial_correlations(estimate)[first:],
        "semipartial_r": semipartial_correlations(estimate)[first:],
        "source": [table.tested[t].term for t in owners],
        "partial_eta_sq": partial_eta_squared(table)[owners],
    }
