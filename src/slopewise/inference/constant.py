"""A model with no intercept may still span a constant, as a full set of dummies does.

Its R² is then centred. These serve one fit or many.
"""

from typing import Any

import numpy as np

from slopewise.design.coding import Coding, coding_of
from slopewise.inference.statistics import ratio


def constant_as_response(coding: Coding) -> Coding:
    """The columns span a constant if they fit this perfectly."""
    return coding._replace(source=np.where(coding.target == coding.size - 1, 0, coding.source))


def on_constant(raw_column: int) -> Coding:
    """A column fitted by its mean alone, which leaves its centred length as the residual's."""
    return coding_of([[(0, 1.0)], [(raw_column, 1.0)]], intercept=True)


def explained_of(total_length: Any, residual_length: Any) -> Any:
    """√(SST − SSE)."""
    return total_length * np.sqrt(np.fmax(0.0, 1 - ratio(residual_length, total_length) ** 2))
