"""One coding's columns as combinations of another's. This is algebra, and needs no data."""

import numpy as np

from slopewise.design.coding import Coding
from slopewise.design.levels import Layout, cell_grids, cell_starts
from slopewise.design.plan import Plan
from slopewise.numerics.lanes import Floats


def recoding(plan: Plan, layout: Layout, old: Coding, new: Coding) -> Floats:
    """The K for which the new columns are the old ones times K, in any rows whatever."""
    before, after = (_in_monomials(plan, layout, coding) for coding in (old, new))
    matrix = np.linalg.lstsq(before, after, rcond=1e-9)[0]  # a formula may repeat a column
    whole = np.rint(matrix)  # an entry is whole, or else a fraction over counts of levels
    return np.where(np.abs(matrix - whole) < 1e-7, whole, matrix)


def _in_monomials(plan: Plan, layout: Layout, coding: Coding) -> Floats:
    """A coding's columns in terms of monomials, which unlike raw columns are independent.

    A monomial is a numeric column times indicators of levels other than a factor's first.
    """
    raw = np.zeros((cell_starts(plan, layout)[-1], coding.size))
    raw[coding.source, coding.target] = coding.sign
    rows: dict[object, Floats] = {(each, ()): row for each, row in zip(((), *plan.dense), raw)}
    for carrier, factors, columns, shape in cell_grids(plan, layout):
        cells = raw[columns].reshape(*shape, -1)
        for axis in range(len(shape)):  # the first level's indicator is 1 less all the others
            levels = np.moveaxis(cells, axis, 0)
            levels[1:] -= levels[0]
        for cell in np.ndindex(shape):
            key = carrier, tuple((f, level) for f, level in zip(factors, cell) if level)
            rows[key] = rows.get(key, 0.0) + cells[cell]
    return np.array(list(rows.values()))[:, :-1]
