"""What the model predicts along one predictor, with the others held at typical values."""

from collections.abc import Mapping
from copy import copy
from typing import Any, NamedTuple

import numpy as np

from slopewise.design.block import Block, make_block
from slopewise.design.new_rows import MadeUp
from slopewise.features.plots.compute.sample import PlottedRows, Variate
from slopewise.formula.terms import columns_in
from slopewise.inference.estimate import Estimate
from slopewise.inference.prediction.predictor import Predictions, Predictor
from slopewise.numerics.lanes import Floats
from slopewise.sources.table import Chunk, Column

GRID = 81


class FittedCurve(NamedTuple):
    x: Floats
    mean: Predictions  # with confidence intervals
    new: Predictions  # with prediction intervals


class Surface:
    """A fit as a function of its predictors. Levels are given by their places."""

    def __init__(self, estimate: Estimate, sample: PlottedRows) -> None:
        self.estimate, self.sample = estimate, sample
        self.predictor = Predictor(estimate)
        self.lenient = copy(self.predictor)
        self.lenient.relations = None
        self.typical = {name: self._typical(each) for name, each in sample.predictors.items()}
        self.weight = float(self.quantiles(sample.points.weight, 0.5))

    def quantiles(self, values: Floats, shares: Any, among: Any = True) -> Any:
        """Quantiles that are observed values, so that the model is sure to be defined there."""
        weights = self.sample.shares * among
        known = ~np.isnan(values)  # rowmean() can do without an item
        return np.quantile(values[known], shares, method="inverted_cdf", weights=weights[known])

    def at(
        self,
        given: Mapping[str, Any],
        interval: str = "confidence",
        level: float = 0.95,
        strict: bool = False,
    ) -> Predictions:
        """Any predictor that is not given is held at its typical value.

        A dropped column counts for nothing, as in the table of coefficients. If `strict`, a point
        at which that choice matters has no prediction.
        """
        predictor = self.predictor if strict else self.lenient
        return predictor.predict(interval, level, self.block(given), self.weight)

    def block(self, given: Mapping[str, Any]) -> Block:
        """Made-up rows with the given values, and typical ones for the other predictors."""
        plan, size = self.predictor.plan, max(map(np.size, given.values()), default=1)
        columns = {
            name: _column(each, np.broadcast_to(given.get(name, self.typical[name]), size))
            for name, each in self.sample.predictors.items()
            if name in plan.columns or name in plan.labels
        }
        labels = {name: _as_labels(columns[name]) for name in plan.labels}
        return make_block(plan, MadeUp(Chunk(size, columns, labels)), self.estimate.layout)

    def curve(
        self, name: str, x: Floats, level: float, fixed: Mapping[str, float] = {}
    ) -> FittedCurve:
        given = {**fixed, name: x}
        return FittedCurve(
            x, self.at(given, "confidence", level), self.at(given, "prediction", level)
        )

    def grid(self, variate: Variate, among: Any = slice(None)) -> Floats:
        """Where to draw a curve, over the range of some of the rows."""
        values, plan = variate.values[among], self.estimate.plan
        if variate.levels or variate.name in columns_in(*[each.node for each in plan.factors]):
            return np.unique(values)
        # Uneven, so that the pole of 1/x is not met at a round number.
        steps = np.linspace(0, 1, GRID) ** 1.001
        return values.min() * (1 - steps) + values.max() * steps

    def adjusted(self, names: list[str]) -> Floats:
        """The responses as they would be with all but some predictors held: fit plus residual."""
        points, predictors = self.sample.points, self.sample.predictors
        return self.at({name: predictors[name].values for name in names}).fitted + points.residual

    def component(self, variate: Variate) -> tuple[Floats, Floats, Floats]:
        """The partial residuals, and a grid with the predictor's centred component on it."""
        points, grid = self.sample.points, self.grid(variate)
        own = self.adjusted([variate.name]) - points.residual
        centre = np.average(own, weights=self.sample.shares)
        return own - centre + points.residual, grid, self.at({variate.name: grid}).fitted - centre

    def _typical(self, variate: Variate) -> float:
        """The median, or the most common level."""
        if variate.levels:
            return float(np.bincount(variate.values.astype(int), self.sample.shares).argmax())
        return float(self.quantiles(variate.values, 0.5))


def _column(variate: Variate, values: Any) -> Column:
    stored = np.array(values, np.int32 if variate.kind == "text" else float)
    return Column(variate.kind, stored, variate.levels)


def _as_labels(column: Column) -> Column:
    if column.kind == "text":
        return column
    levels, codes = np.unique(column.values, return_inverse=True)
    return Column("text", codes.astype(np.int32), levels.tolist())
