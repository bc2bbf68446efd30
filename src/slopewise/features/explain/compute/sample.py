"""The rows that a worked solution shows: all of short data, or the two ends of long data."""

from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from slopewise.design.coding import Coding
from slopewise.design.plan import Plan
from slopewise.features.explain.compute.columns import dense, plain_rows
from slopewise.features.explain.compute.point import Settings, settings_of
from slopewise.features.explain.compute.sums import ROUNDING, decimal, unless_noise
from slopewise.inference.passes import Scored
from slopewise.numerics.lanes import Floats

MOST_ROWS = 20  # shown in full
FIRST, LAST = 5, 3  # shown of more


class Ends(NamedTuple):
    """The first `MOST_ROWS` and the last `LAST` of some rows. They merge in order."""

    table: Floats  # x, and then y, the residual, the weight and the frequency
    settings: list[Settings]  # the data's own values in the first rows

    def merged(self, later: "Ends") -> "Ends":
        table = np.vstack((self.table, later.table))
        return Ends(_ends(table), (self.settings + later.settings)[:MOST_ROWS])


def _ends(rows: Any) -> Any:
    return np.concatenate((rows[:MOST_ROWS], rows[MOST_ROWS:][-LAST:]))


def ends_of(coding: Coding, predicting: Plan, scored: Scored) -> Ends:
    chosen = _ends(np.flatnonzero(~np.isnan(scored.residuals)))
    x, y, weights, counts = plain_rows(coding, scored.block, chosen)
    residuals = scored.residuals[chosen] / np.sqrt(weights * counts)
    table = np.column_stack((dense(x), y, residuals, weights, counts))
    return Ends(table, settings_of(predicting, scored.block.source.chunk, chosen[:MOST_ROWS]))


class ShownRows(NamedTuple):
    numbers: list[int]  # each row's place among those fitted
    x: list[list[Decimal]]
    y: list[Decimal]
    fitted: list[Decimal]
    residuals: list[Decimal]
    weights: dict[str, list[Decimal]]  # analytic as "w", and frequencies as "f"

    def weight(self, row: int) -> Decimal:
        return self.weights["w"][row] * self.weights["f"][row]


def sample_of(ends: Ends, rows: int) -> ShownRows:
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
    )
