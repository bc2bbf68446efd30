"""The rows that a worked solution shows: all of short data, or the two ends of long data."""

from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from slopewise.design.block import observed_block
from slopewise.design.plan import Plan
from slopewise.features.explain.compute.columns import (
    TextbookColumns,
    dense,
    fitted_rows,
    plain_rows,
)
from slopewise.features.explain.compute.point import PointValues, settings_of
from slopewise.features.explain.compute.sums import ROUNDING, decimal, unless_noise
from slopewise.inference.passes import Scored
from slopewise.numerics.lanes import Floats

MOST_ROWS = 20  # shown in full
FIRST, LAST = 5, 3  # shown of more


class FirstAndLast(NamedTuple):
    """The first `MOST_ROWS` and the last `LAST` of some rows. They merge in order."""

    table: Floats  # x, and then y, the residual, the weight and the frequency
    settings: list[PointValues]  # the data's own values in the first rows
    given: Floats  # x and then y, before any effects were absorbed
    instruments: Floats

    def merged(self, later: "FirstAndLast") -> "FirstAndLast":
        def joined(name: str) -> Floats:
            return _ends(np.vstack((getattr(self, name), getattr(later, name))))

        settings = (self.settings + later.settings)[:MOST_ROWS]
        return FirstAndLast(joined("table"), settings, joined("given"), joined("instruments"))


def _ends(rows: Any) -> Any:
    return np.concatenate((rows[:MOST_ROWS], rows[MOST_ROWS:][-LAST:]))


def ends_of(columns: TextbookColumns, predicting: Plan, scored: Scored) -> FirstAndLast:
    chosen = _ends(np.flatnonzero(scored.is_fitted))
    block = scored.block
    x, y, weights, counts, _ = given = fitted_rows(columns.coding, block, chosen)
    if block.source.plan.formula.absorbed or block.source.plan.has_ar1_errors:
        given = plain_rows(columns.coding, observed_block(block.source, block.layout), chosen)
    instruments = np.empty((len(chosen), 0))
    if columns.instruments is not None:
        instruments = dense(fitted_rows(columns.instruments, block, chosen).x)
    residuals = scored.residuals[chosen] / np.sqrt(weights * counts)
    table = np.column_stack((dense(x), y, residuals, weights, counts))
    settings = settings_of(predicting, block.source.chunk, chosen[:MOST_ROWS])
    return FirstAndLast(table, settings, np.column_stack((dense(given.x), given.y)), instruments)


class ShownRows(NamedTuple):
    numbers: list[int]  # each row's place among those fitted
    x: list[list[Decimal]]
    y: list[Decimal]
    fitted: list[Decimal]
    residuals: list[Decimal]
    weights: dict[str, list[Decimal]]  # analytic as "w", and frequencies as "f"
    given: list[list[Decimal]]
    instruments: list[list[Decimal]]

    def weight(self, row: int) -> Decimal:
        return self.weights["w"][row] * self.weights["f"][row]


NO_ROWS = ShownRows([], [], [], [], [], {}, [], [])


def sample_of(ends: FirstAndLast, rows: int) -> ShownRows:
    places = list(range(rows)) if rows <= MOST_ROWS else [*range(FIRST), *range(-LAST, 0)]
    table = ends.table[places]
    y, residuals, weights, counts = ([*map(decimal, column)] for column in table[:, -4:].T)
    noise = ROUNDING * max(map(abs, residuals))
    residuals = [unless_noise(e, noise) for e in residuals]
    return ShownRows(
        [place % rows for place in places],
        [[*map(decimal, row)] for row in table[:, :-4]],
        y,
        [unless_noise(value - e, 4 * noise) for value, e in zip(y, residuals)],
        residuals,
        {"w": weights, "f": counts},
        *(
            [[*map(decimal, row)] for row in each[places]]
            for each in (ends.given, ends.instruments)
        ),
    )
