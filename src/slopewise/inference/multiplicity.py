"""p-values that allow for how many tests were made."""

import numpy as np

from slopewise.errors import check_choice
from slopewise.numerics.lanes import Floats

ADJUSTMENTS = ("none", "holm", "bh", "bonferroni")


def adjusted(pvalues: Floats, method: str) -> Floats:
    """As R's `p.adjust`. An undefined p-value stays so, and is not counted as a test."""
    check_choice("adjust", method, ADJUSTMENTS)
    order = np.argsort(pvalues)[: np.count_nonzero(~np.isnan(pvalues))]
    rising, tests, ranks = pvalues[order], len(order), np.arange(1, len(order) + 1)
    if method == "holm":
        rising = np.maximum.accumulate(rising * ranks[::-1])
    elif method == "bh":
        rising = np.minimum.accumulate((rising * tests / ranks)[::-1])[::-1]
    elif method == "bonferroni":
        rising = rising * tests
    result = pvalues.copy()
    result[order] = np.minimum(rising, 1.0)
    return result
