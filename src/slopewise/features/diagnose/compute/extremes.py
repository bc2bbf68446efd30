"""The most unusual rows of each block, and of blocks merged in order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.features.diagnose.compute.scaled_rows import ScaledRows
from slopewise.inference.influence import Influence
from slopewise.numerics.lanes import Floats
from slopewise.numerics.sorting import largest

MOST_EXTREME = 24  # rows remembered for each of three ways to be unusual


class Extremes(NamedTuple):
    """The rows with the largest residuals, leverages or Cook's distances."""

    size: int  # rows seen, including those left out of the fit
    positions: NDArray[np.int64]
    measures: Floats  # |r|, h and D; NaN where undefined

    def merged(self, later: "Extremes") -> "Extremes":
        positions = np.append(self.positions, later.positions + self.size)
        measures = np.hstack((self.measures, later.measures))
        chosen = _largest(measures)
        return Extremes(self.size + later.size, positions[chosen], measures[:, chosen])

    def ranked(self, measure: int) -> "Extremes":
        """The rows for which a measure is defined, from its largest value down."""
        values = self.measures[measure]
        order = np.argsort(-values, kind="stable")[: np.count_nonzero(values >= 0)][:MOST_EXTREME]
        return Extremes(self.size, self.positions[order], self.measures[:, order])


RESIDUAL, LEVERAGE, COOKS_D = range(3)


def extremes_of(scaled: ScaledRows) -> Extremes:
    rows = Influence(scaled.scaling.fit, scaled.scored)
    measures = np.array([np.abs(rows.std_resid), rows.leverage, rows.cooks_d])
    chosen = _largest(measures)
    return Extremes(measures.shape[1], chosen, measures[:, chosen])


def _largest(measures: Floats) -> NDArray[np.int64]:
    return np.unique([largest(each, MOST_EXTREME) for each in measures])
