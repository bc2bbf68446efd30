"""Inverse prediction: the values of x whose prediction interval holds a new y."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from slopewise.design.evaluate import Evaluator
from slopewise.design.new_rows import MadeUp
from slopewise.design.plan import numeric
from slopewise.errors import DataError, ModelError, Note
from slopewise.formula.terms import columns_in
from slopewise.inference.averages import reference_block
from slopewise.inference.estimate import Estimate
from slopewise.inference.fitted import Fitted
from slopewise.inference.notes import notes_on_data
from slopewise.inference.prediction.inverse import inverse_of, roots_in, undo
from slopewise.inference.prediction.predictor import Predictions, Predictor, predictor_of
from slopewise.inference.variables import Input, column_summaries, inputs_of
from slopewise.numerics.lanes import Floats
from slopewise.numerics.roots import crossings
from slopewise.sources.table import Chunk, Column

POINTS = 257  # across the data, at which the curve is searched
REACH = 2.0 ** np.arange(-6, 40)  # how far past the data it is searched, in lengths of its range


class CalibrationCurve(NamedTuple):
    predictor: Predictor
    variable: Input
    level: float
    weight: float

    def at(self, x: Floats) -> Predictions:
        """The prediction band at each x, or NaN where the formula is undefined, as log(−1) is."""
        name = self.variable.name
        try:
            block = reference_block(
                self.predictor.estimate, {name: self.variable}, {name: x.tolist()}
            )
            return self.predictor.predict("prediction", self.level, block, self.weight)
        except DataError:
            if len(x) > 1:
                return Predictions.joined(map(self.at, np.array_split(x, 2)))
            nothing, no = np.full(1, np.nan), np.zeros(1, bool)
            return Predictions(nothing, nothing, nothing, nothing, no, no)


class InversePredictions(NamedTuple):
    variable: str
    response: str
    y: Floats
    figures: Floats  # for each y: the estimate of x, and its interval's ends
    notes: tuple[Note, ...]


def inverse_predictions(fit: Fitted, y: Floats, level: float, weight: float) -> InversePredictions:
    estimate = fit.estimate
    estimate.require("calibrate", "mean_variance")
    inputs, responses = inputs_of(estimate), columns_in(estimate.plan.formula.response.node)
    is_smooth = [e.kind == "number" and e.is_numeric and not e.jumps for e in inputs.values()]
    if is_smooth != [True] or len(responses) > 1 or estimate.plan.timing:
        raise ModelError("calibrate.error.one_predictor")
    (variable,) = inputs.values()
    low, high = _range_of(fit, variable)
    grid = _grid(low, high) if np.isfinite(high - low) else _grid(-1.0, 1.0)
    curve, figures = CalibrationCurve(predictor_of(fit), variable, level, weight), []
    grid = grid[np.isfinite(curve.at(grid).lower)]
    if not len(grid):
        raise ModelError("calibrate.error.no_band")
    problems: dict[str, list[float]] = {}
    for given, target in zip(y.tolist(), _on_model_scale(estimate, responses[0], y)):
        found, remarks = _invert(curve, grid, target, low, high)
        figures.append(found)
        for key in remarks:
            problems.setdefault(key, []).append(given)
    notes = [
        Note(f"calibrate.{key}", {"x": variable.name, "y": ys}) for key, ys in problems.items()
    ]
    return InversePredictions(
        variable.name, responses[0], y, np.array(figures), (*notes, *notes_on_data(estimate))
    )


def _range_of(fit: Fitted, variable: Input) -> tuple[float, float]:
    """The range of x in the data. Without rows, it is found from a column such as log(x)."""
    plan = fit.estimate.plan
    for j, (piece, *others) in enumerate(plan.dense if fit.source is None else (), 1):
        steps = None if others else inverse_of(plan, piece)
        if steps is not None and all(root.c == 0.5 for root in roots_in(steps)):
            ends = np.sort(undo(steps, np.array(fit.estimate.range_of(j))))
            # A summary from a textbook states no range.
            return (ends[0], ends[1]) if np.isfinite(ends).all() else (-np.inf, np.inf)
    spread = column_summaries(fit.estimate, fit.rows, [variable])[variable.name]
    return spread.lowest, spread.highest


def _grid(low: float, high: float) -> Floats:
    outside = low - (high - low) * REACH, high + (high - low) * REACH, low / (1 + REACH)
    return np.unique(np.concatenate((np.linspace(low, high, POINTS), *outside)))


def _on_model_scale(estimate: Estimate, name: str, y: Floats) -> Floats:
    source = Evaluator(estimate.plan, MadeUp(Chunk(len(y), {name: Column("number", y)}, {})))
    source.usable = np.ones(len(y), np.bool_)
    return source.values(numeric(estimate.plan.formula.response))[0]


def _invert(
    curve: CalibrationCurve, grid: Floats, target: float, low: float, high: float
) -> tuple[list[float], list[str]]:
    """The estimate with its interval, and the keys of any notes on it."""

    def excess(x: Floats) -> Floats:
        band = curve.at(x)
        return np.maximum(band.lower - target, target - band.upper)

    roots = crossings(lambda x: curve.at(x).fitted - target, grid)
    distances = np.maximum(low - roots, roots - high)  # from the data, and negative within it
    if not len(roots) or np.count_nonzero(distances <= 0) > 1:
        return [np.nan] * 3, ["ambiguous" if len(roots) else "unreached"]
    x = roots[distances.argmin()]
    if not curve.predictor.estimate.sigma:
        return [x] * 3, [*_cautions(x, x, x, np.empty(0), low, high)]
    ends = crossings(excess, np.union1d(grid, x))
    left, right = ends[ends < x].max(initial=-np.inf), ends[ends > x].min(initial=np.inf)
    return [x, left, right], [*_cautions(x, left, right, ends, low, high)]


def _cautions(
    x: float, left: float, right: float, ends: Floats, low: float, high: float
) -> Iterator[str]:
    if not low <= x <= high:
        yield "extrapolated"
    is_open = np.isinf([left, right]).any()
    if is_open:
        yield "unbounded"
    if (((ends < left) | (ends > right)) & (is_open | ((low <= ends) & (ends <= high)))).any():
        yield "in_pieces"
