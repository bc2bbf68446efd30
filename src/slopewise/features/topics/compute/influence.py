"""Each row's leverage and influence, and the row that is worked in full."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.errors import ModelError
from slopewise.features.topics.compute.rows import every_row
from slopewise.inference.fitted import Fitted
from slopewise.inference.influence import constants_of, studentised
from slopewise.inference.statistics import ratio
from slopewise.numerics.lanes import Floats


class RowInfluences(NamedTuple):
    """The arrays have an entry for each fitted row."""

    positions: NDArray[np.intp]
    name_of: Callable[[int], Any]
    residual: Floats
    weight: Floats
    leverage: Floats
    std_resid: Floats
    student_resid: Floats
    cooks_d: Floats
    distance: Floats | None  # x − x̄, for a straight line

    @property
    def dffits(self) -> Floats:
        return np.asarray(self.student_resid * np.sqrt(ratio(self.leverage, 1 - self.leverage)))

    @property
    def worked(self) -> int:
        return int(np.nanargmax(self.cooks_d))

    def name(self, row: int) -> Any:
        return self.name_of(int(self.positions[row]))

    def columns(self) -> dict[str, Any]:
        measures = "residual", "leverage", "std_resid", "student_resid", "cooks_d", "dffits"
        names = [self.name(row) for row in range(len(self.positions))]
        return {"row": names, **{measure: getattr(self, measure) for measure in measures}}


def row_influences(fit: Fitted) -> RowInfluences:
    estimate, kept = fit.estimate, fit.estimate.kept.tolist()
    is_line = estimate.plan.formula.intercept and len(kept) == 2
    points = every_row(fit, kept[1:] if is_line else ()).points
    if np.isnan(points.cooks_d).all():
        raise ModelError("model.no_coefficient")
    rounding = constants_of(estimate).rounding
    return RowInfluences(
        points.position,
        fit.rows.table.name_of_row,
        points.residual,
        points.weight,
        points.leverage,
        points.std_resid,
        studentised(points.std_resid, float(estimate.df_resid), rounding),
        points.cooks_d,
        points.added[:, 0] if is_line else None,
    )
