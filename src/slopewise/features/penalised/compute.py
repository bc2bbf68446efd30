"""A penalised model's predictions, and what to say of the model."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from slopewise.design.block import Block
from slopewise.design.levels import cell_starts
from slopewise.design.new_rows import new_rows_for
from slopewise.design.rows import Rows
from slopewise.engines.choose import engine_for
from slopewise.errors import FEW, Note, some
from slopewise.estimators.penalised.model import PenalisedModel
from slopewise.features.new_data import open_new
from slopewise.features.predict.request import Outcome, PredictionRequest, unseen_in, with_unseen
from slopewise.inference.notes import notes_on_plan, notes_on_rows
from slopewise.inference.prediction.predictor import (
    BYTES_PER_ROW,
    FittedRegion,
    Predictions,
    prediction_matrix,
)
from slopewise.numerics.combine import Combinations
from slopewise.numerics.matrices import in_two_words
from slopewise.typing import Unseen


class PointForecast:
    """Called on each block, for fitted values with no interval. It pickles."""

    room, columns = BYTES_PER_ROW, ("fitted", "extrapolates")

    def __init__(self, model: PenalisedModel) -> None:
        self.plan, coding = model.plan.for_prediction(), model.design.coding
        # The response's place holds minus any offset, so it is taken off.
        weights = np.append(model.params, -1.0)[coding.target] * coding.sign
        on_raw = np.bincount(coding.source, weights, cell_starts(self.plan, model.layout)[-1])
        shift = np.zeros(model.ranges.shape[1])
        self.outputs = Combinations(in_two_words(np.array([on_raw], float)), shift, shift + 1, 1)
        self.region = FittedRegion(self.plan, model.ranges[0], model.ranges[1], len(shift))

    def __call__(self, block: Block) -> Outcome:
        matrix = prediction_matrix(self.plan, block)
        fitted, _, outside = self.region.combine(block, matrix, self.outputs)
        unknown = np.full(len(fitted), np.nan)
        found = Predictions(fitted, unknown, unknown, unknown, outside, np.zeros_like(outside))
        return Outcome(found, +unseen_in(block), block.source.chunk.notes)


def point_request(
    model: PenalisedModel, new: Any, unseen: Unseen, reading: Mapping[str, Any]
) -> PredictionRequest:
    table, forecast = open_new(new, model, {}, reading), PointForecast(model)
    rows = Rows(new_rows_for(table, forecast.plan), forecast.plan, engine_for(new), model.layout)
    return PredictionRequest(table, with_unseen(rows, unseen), forecast, [])


def notes_on_model(model: PenalisedModel) -> Iterator[Note]:
    yield from (*model.remarks, *notes_on_plan(model.plan), *model.census.notes)
    yield from notes_on_rows(model.census)
    units, tuning = model.problem.units, model.tuning
    for name, kind in model.plan.kinds.items():
        if kind == "date":
            yield Note("fit.date", {"name": name})
    if constant := [name for name, unit in zip(model.predictors, units) if not unit]:
        yield Note("penalised.set_aside", {"names": some(constant, FEW)})
    if not model.has_intercept:
        yield Note("fit.uncentred")
    if not units[-1]:
        yield Note("penalised.constant_response", {"name": model.plan.formula.response.label})
    elif tuning and len(tuning.errors) > 1:
        if tuning.place("min") == len(tuning.errors) - 1 and model.path.penalties[-1]:
            yield Note("penalised.least_tried")
        elif tuning.place("min") == 0 and model.path.solutions[0].any():
            yield Note("penalised.most_tried")
