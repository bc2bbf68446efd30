"""One request for predictions: its rows, what is done to each block, and what to say of it."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, NamedTuple, Protocol

import numpy as np

from slopewise.design.block import Block
from slopewise.design.new_rows import column_in, new_rows_for
from slopewise.design.plan import Plan
from slopewise.design.rows import Rows
from slopewise.engines.choose import engine_for
from slopewise.errors import ModelError, Note, OptionError, check_choice
from slopewise.features.new_data import open_new
from slopewise.formula.names import resolve
from slopewise.formula.terms import Call
from slopewise.inference.fitted import Fitted
from slopewise.inference.prediction.inverse import Steps, guesses_a_root, inverse_of, is_curved
from slopewise.inference.prediction.original_scale import (
    Tables,
    errors_for,
    on_original_scale,
    signs_from_moments,
    tables_for,
)
from slopewise.inference.prediction.predictor import (
    BYTES_PER_ROW,
    INTERVALS,
    Predictions,
    Predictor,
    predictor_of,
)
from slopewise.inference.smearing import Smearing, normal_smearing
from slopewise.inference.statistics import check_probability, digits_of
from slopewise.sources.memory import MemoryTable
from slopewise.sources.table import Table, merged_notes
from slopewise.typing import Unseen

SCALES = ("model", "original")
UNSEEN = ("error", "missing")
NOTABLE_ERROR = 1e-6
COLUMNS = ("fitted", "std_error", "lower", "upper", "extrapolates")


class Outcome(NamedTuple):
    predictions: Predictions
    problems: Counter[str]  # how many rows each note is about
    remarks: tuple[Note, ...]  # from reading them


class Forecaster(Protocol):
    """What makes the predictions for one block. It can be sent to a worker."""

    @property
    def columns(self) -> tuple[str, ...]:
        """The fields of its `Predictions` that users get."""

    @property
    def room(self) -> int: ...

    def __call__(self, block: Block) -> Outcome: ...


@dataclass(frozen=True)
class Forecast:
    """The `Forecaster` of an estimate, with intervals."""

    predictor: Predictor
    interval: str
    level: float
    weight: float = 1.0  # of rows that have none of their own
    steps: Steps = ()  # back to the original scale
    errors: Smearing | None = None
    tables: Tables | None = None
    columns: tuple[str, ...] = COLUMNS

    @property
    def room(self) -> int:
        return BYTES_PER_ROW + (0 if self.errors is None else 24)

    def __call__(self, block: Block) -> Outcome:
        found = self.predictor.predict(self.interval, self.level, block, self.weight)
        problems, unseen = unseen_in(block), block.source.unseen
        problems["inestimable"] = int(np.count_nonzero(found.inestimable & ~unseen))
        missing = _gaps(found.fitted)
        problems["outside_breaks"] = missing and _outside_breaks(self.predictor.plan, block)
        if self.predictor.estimate.can("mean_variance"):
            problems["no_variance"] = _gaps(found.std_error) - missing
        if self.errors is not None:
            with np.errstate(divide="ignore"):
                weights = self.weight if block.weights is None else block.weights
                sigma = self.predictor.estimate.sigma / np.sqrt(weights)
            found = on_original_scale(
                found, self.steps, self.errors, sigma, self.interval, self.tables
            )
            problems["no_mean"] = _gaps(found.fitted) - missing
        return Outcome(found, +problems, block.source.chunk.notes)


@dataclass
class PredictionRequest:
    table: Table  # as the user gave it
    rows: Rows
    forecast: Forecaster
    remarks: list[Note]
    problems: Counter[str] = field(default_factory=Counter)

    def run(self) -> Predictions:
        outcomes = self.rows.map(self.forecast, self.forecast.room)
        size = self.table.size if isinstance(self.table, MemoryTable) else None
        return Predictions.joined(map(self.noted, outcomes), size)

    def columns_of(self, found: Predictions) -> dict[str, Any]:
        return {name: getattr(found, name) for name in self.forecast.columns}

    def noted(self, outcome: Outcome) -> Predictions:
        self.problems.update(outcome.problems)
        if self.table is not self.rows.table:
            self.remarks = list(merged_notes(self.remarks, outcome.remarks))
        return outcome.predictions

    @property
    def notes(self) -> list[Note]:
        """The notes on the blocks so far. Those on the fitted rows are in the fit's summary."""
        read = () if self.table is self.rows.table else self.table.notes
        counted = (Note(f"predict.{key}", {"count": n}) for key, n in self.problems.items())
        return [*read, *self.remarks, *counted]


def request_for(
    fit: Fitted,
    new: Any,
    interval: str,
    level: float,
    scale: str,
    weights: Any,
    unseen: Unseen,
    reading: Mapping[str, Any],
) -> PredictionRequest:
    check_choice("interval", interval, INTERVALS)
    check_probability("level", level)
    check_choice("scale", scale, SCALES)
    if interval == "prediction":
        fit.estimate.require('interval="prediction"', "mean_variance")
    forecast = Forecast(predictor_of(fit), interval, level)
    if new is not None and isinstance(weights, Real):
        forecast = replace(forecast, weight=_checked(weights))
    if scale == "original":
        has_weights = weights is not None or fit.estimate.plan.weights is not None
        forecast = _turning_back(fit, forecast, has_weights)
    weighted = interval == "prediction" or is_curved(forecast.steps)
    if new is None:
        if weights is not None or reading:
            raise OptionError("predict.error.no_new_rows")
        if fit.source is None:
            raise ModelError("predict.error.no_rows")
        table, rows = fit.rows.table, fit.estimate.rows_to_predict(fit.rows)
    else:
        table, rows = _new_rows(fit, new, weights, weighted, reading)
        rows = with_unseen(rows, unseen)
    unweighted = weighted and weights is None and rows.plan.weights is None
    remarks = list(_remarks(fit, forecast, unweighted, weights is not None))
    return PredictionRequest(table, rows, forecast, remarks)


def with_unseen(rows: Rows, unseen: Unseen) -> Rows:
    check_choice("unseen", unseen, UNSEEN)
    return rows._replace(plan=rows.plan.by_unseen[unseen])


def unseen_in(block: Block) -> Counter[str]:
    return Counter(unseen=int(np.count_nonzero(block.source.unseen)))


def _new_rows(
    fit: Fitted, new: Any, weights: Any, weighted: bool, reading: Mapping[str, Any]
) -> tuple[Table, Rows]:
    estimate, plan, name = fit.estimate, predictor_of(fit).plan, None
    is_vector = not isinstance(weights, str | Real | None)
    table = open_new(new, estimate, {"(weights)": weights} if is_vector else {}, reading)
    if is_vector or isinstance(weights, str):
        name = "(weights)" if is_vector else resolve(weights, table.names)
    elif weights is None and weighted and estimate.plan.weights is not None:
        name = column_in(table, estimate.plan.weights)
    plan = plan if name is None else replace(plan, weights=name)
    return table, Rows(new_rows_for(table, plan), plan, engine_for(new), estimate.layout)


def _turning_back(fit: Fitted, forecast: Forecast, weighted: bool) -> Forecast:
    steps = inverse_of(fit.estimate.plan)
    if steps is None:
        raise ModelError(
            "predict.error.no_inverse", response=fit.estimate.plan.formula.response.label
        )
    if not steps:
        return forecast
    errors = errors_for(fit, weighted) or normal_smearing()
    tables = tables_for(fit, weighted, forecast.weight)
    errors = errors._replace(signs=errors.signs or signs_from_moments(fit.estimate, steps))
    return replace(forecast, steps=steps, errors=errors, tables=tables)


def _remarks(
    fit: Fitted, forecast: Forecast, unweighted: bool, has_weights: bool
) -> Iterator[Note]:
    if unweighted and fit.estimate.plan.weights is not None:
        yield Note("predict.unit_weight")
    if (errors := forecast.errors) is None:
        return
    if is_curved(forecast.steps) and fit.source is None and fit.known_errors is None:
        yield Note("predict.normal_errors")
    if errors.error is not None and errors.error > NOTABLE_ERROR:
        yield Note("predict.few_moments", {"digits": int(digits_of(errors.error))})
    is_saved_unweighted = errors.error is not None and fit.estimate.plan.weights is None
    if has_weights and is_saved_unweighted and errors.rate:
        yield Note("predict.saved_unweighted")
    if guesses_a_root(forecast.steps, errors.signs):
        yield Note("predict.positive_root")


def _checked(weight: Any) -> float:
    if isinstance(weight, bool) or not 0 < weight < math.inf:
        raise OptionError("predict.error.bad_weights", weight=repr(weight))
    return float(weight)


def _outside_breaks(plan: Plan, block: Block) -> int:
    """The rows with a value for which a cut() has no interval."""
    outside = np.zeros(block.matrix.size, np.bool_)
    for factor, codes in zip(plan.factors, block.codes):
        if isinstance(factor.node, Call) and factor.node.function == "cut":
            outside |= (codes < 0) & ~np.isnan(block.source.values(factor.node.argument)[0])
    return int(np.count_nonzero(outside & ~block.source.unseen))


def _gaps(values: Any) -> int:
    return int(np.count_nonzero(np.isnan(values)))
