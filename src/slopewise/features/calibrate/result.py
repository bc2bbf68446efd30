"""Values read back from a calibration curve, to print or to export."""

from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from slopewise.errors import OptionError
from slopewise.features.calibrate.compute import InversePredictions, inverse_predictions
from slopewise.inference.estimate import Estimate
from slopewise.inference.fitted import Fitted
from slopewise.inference.statistics import check_probability
from slopewise.language.catalogue import say
from slopewise.language.numbers import column, percent, significant
from slopewise.present.document import Document, Notes, Tabular
from slopewise.present.estimates import HeadedColumns, interval_columns, model_line
from slopewise.present.result import Result
from slopewise.present.terms import labelled


class Calibration(Result):
    """What `Fit.calibrate` gives. `tidy` has a row for each y: y, estimate, conf_low, conf_high."""

    _estimate: Estimate
    _readings: InversePredictions
    _level: float
    _is_single: bool

    @property
    def estimate(self) -> float | tuple[float, ...]:
        """The x at which the curve meets y, or one for each y of a list."""
        return self._figure(0)

    @property
    def conf_low(self) -> float | tuple[float, ...]:
        """The lower end of its interval."""
        return self._figure(1)

    @property
    def conf_high(self) -> float | tuple[float, ...]:
        """The upper end of its interval."""
        return self._figure(2)

    def _figure(self, place: int) -> float | tuple[float, ...]:
        values = self._readings.figures[:, place].tolist()
        return values[0] if self._is_single else tuple(values)

    def _columns(self) -> dict[str, Any]:
        figures = zip(("estimate", "conf_low", "conf_high"), self._readings.figures.T.copy())
        return {"y": self._readings.y.copy(), **dict(figures)}

    def _document(self) -> Document:
        found, lang = self._readings, self.lang
        x, y = (labelled(self._estimate, name) for name in (found.variable, found.response))
        estimates, low, high = found.figures.T
        columns: HeadedColumns = [(y, [significant(each, 8, trim=True) for each in found.y])]
        columns += [(x, column(estimates)), *interval_columns(low, high, 1 - self._level)]
        method = say(lang, "calibrate.method", x=x, level=percent(self._level))
        table = Tabular.of_columns(columns, footnotes=[method])
        title = say(lang, "calibrate.title", x=x, y=y)
        return Document(
            title, lang, [model_line(self._estimate.plan.formula, lang), table, Notes(found.notes)]
        )


def calibration_of(fit: Fitted, y: Any, level: float, weights: Any) -> Calibration:
    check_probability("level", level)
    values = np.array(np.nan)
    with suppress(TypeError, ValueError):
        values = np.array(y, float)
    if values.ndim > 1 or not values.size or not np.isfinite(values).all():
        raise OptionError("calibrate.error.bad_y")
    if weights is None and fit.estimate.plan.weights is None:
        weights = 1.0
    if not isinstance(weights, Real) or not 0 < float(weights) < np.inf:
        raise OptionError("calibrate.error.bad_weight")
    readings = inverse_predictions(fit, values.ravel(), level, float(weights))
    return Calibration(
        fit.estimate, readings, level, not values.ndim, _remarks=readings.notes, _pandas=fit.pandas
    )
