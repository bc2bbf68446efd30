"""The rows that a plot shows: all of them, or a seeded sample that keeps the most extreme."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from slopewise.design.levels import name_of, plain_level
from slopewise.design.rows import Rows
from slopewise.features.effects.compute.settings import Input, inputs_of
from slopewise.inference.estimate import Estimate
from slopewise.inference.influence import (
    FitConstants,
    Influence,
    constants_of,
    directions_of,
)
from slopewise.inference.passes import Replay, Scored
from slopewise.numerics.lanes import Floats
from slopewise.sources.table import Kind

MOST_ROWS = 100_000
MOST_VALUES = 2_000_000  # a wide model gets fewer rows
EXTREMES = 40  # rows kept at each extreme; many more would show as a false rim on a density


class Points(NamedTuple):
    """Arrays with an entry for each of some fitted rows."""

    position: NDArray[np.intp]  # in the table, from 0
    drawn: NDArray[np.bool_]  # taken at random, and not just for being extreme
    response: Floats
    residual: Floats
    std_resid: Floats
    leverage: Floats
    cooks_d: Floats
    weight: Floats
    frequency: Floats
    added: Floats  # (rows, chosen columns): each one's residual on all the other columns
    numbers: Floats  # (rows, predictors that are not text)
    texts: NDArray[np.object_]  # (rows, predictors that are)

    @property
    def fitted(self) -> Floats:
        return self.response - self.residual

    def take(self, rows: Any) -> "Points":
        return Points._make(each[rows] for each in self)

    @staticmethod
    def joined(parts: Iterable["Points"]) -> "Points":
        return Points._make(map(np.concatenate, zip(*parts)))


class Variate(NamedTuple):
    """A column that the model reads. If it has levels, its values are their places."""

    name: str
    kind: Kind
    values: Floats
    levels: tuple[str, ...] = ()


class PlottedRows(NamedTuple):
    points: Points
    predictors: Mapping[str, Variate]
    total: int  # rows fitted

    @property
    def is_whole(self) -> bool:
        return len(self.points.position) == self.total

    @property
    def shares(self) -> Floats:
        """What each row counts for in a summary, which the extreme rows must not tilt."""
        return self.points.frequency * self.points.drawn


def sample_of(estimate: Estimate, rows: Rows, added: Sequence[int] = ()) -> PlottedRows:
    """One pass, in flat memory. `added` are the columns that need added-variable residuals."""
    plan, total = estimate.plan, estimate.moments.kept
    inputs = inputs_of(estimate)
    names = list(inputs)
    texts = [name for name in names if inputs[name].kind in ("text", None)]
    numbers = [name for name in names if name not in texts]
    chance = min(MOST_ROWS, MOST_VALUES // (1 + len(names))) / total
    isolating = directions_of(estimate)[list(added)] / estimate.unscaled_errors[list(added), None]
    visit = partial(_visit, constants_of(estimate), chance, isolating, numbers, texts)

    drawn: list[Points] = []
    extremes: list[Points] = []
    start = 0
    for found, size in Replay(estimate, rows, leverages=True, whitened=bool(added)).map(
        visit, in_order=False
    ):
        found = found._replace(position=found.position + start)
        start += size
        drawn.append(found.take(found.drawn))
        rivals = Points.joined([*extremes, found])
        extremes = [rivals.take(_is_extreme(*_measures(rivals)))] if chance < 1 else []
    points = Points.joined([*drawn, *(each.take(~each.drawn) for each in extremes)])

    variates = {n: _numeric(n, plan.kinds[n], v) for n, v in zip(numbers, points.numbers.T)}
    variates |= {n: _coded(inputs[n], v) for n, v in zip(texts, points.texts.T)}
    return PlottedRows(points, {name: variates[name] for name in names}, total)


def _visit(
    fit: FitConstants,
    chance: float,
    isolating: Floats,
    numbers: list[str],
    texts: list[str],
    scored: Scored,
) -> tuple[Points, int]:
    block, influence = scored.block, Influence(fit, scored)
    chunk, response, residual = block.source.chunk, block.response, scored.raw_residuals
    chosen = drawn = ~np.isnan(scored.residuals)
    if chance < 1:
        # A block does not know its place in the table, so its own rows give the seed.
        generator = np.random.default_rng(crc32(response[:4096].tobytes()))
        drawn = drawn & (generator.random(chunk.size) < chance)
        measures = influence.std_resid, response - residual, influence.leverage, influence.cooks_d
        chosen = chosen & (drawn | _is_extreme(*measures))
    at = np.flatnonzero(chosen)
    weight, count = (
        np.ones(len(at)) if each is None else each[at]
        for each in (block.given_weights, block.frequencies)
    )
    added = np.empty((len(at), 0))
    if scored.whitened is not None:
        added = (isolating @ scored.whitened[:, at] / np.sqrt(weight * count)).T
    values, labels = np.empty((len(at), len(numbers))), np.empty((len(at), len(texts)), object)
    for j, name in enumerate(numbers):
        values[:, j] = chunk.columns[name].values[at]
    for j, name in enumerate(texts):
        column = chunk.labels.get(name) or chunk.columns[name]
        used, places = np.unique(column.values[at], return_inverse=True)
        spelled = [name_of(plain_level(column.levels[code])) for code in used.tolist()]
        labels[:, j] = np.array(spelled, object)[places]
    by_row = drawn, response, residual, influence.std_resid, influence.leverage, influence.cooks_d
    picked = [each[at] for each in by_row]
    return Points._make([at, *picked, weight, count, added, values, labels]), chunk.size


def _measures(points: Points) -> tuple[Floats, Floats, Floats, Floats]:
    return points.std_resid, points.fitted, points.leverage, points.cooks_d


def _is_extreme(
    std_resid: Floats, fitted: Floats, leverage: Floats, cooks_d: Floats
) -> NDArray[np.bool_]:
    flags = np.full(len(fitted), len(fitted) <= EXTREMES)
    if not flags.all():
        for smallest_first in (std_resid, -std_resid, fitted, -fitted, -leverage, -cooks_d):
            flags[np.argpartition(smallest_first, EXTREMES)[:EXTREMES]] = True  # NaN sorts last
    return flags


def _numeric(name: str, kind: Kind, values: Floats) -> Variate:
    return Variate(name, kind, values, ("False", "True") if kind == "boolean" else ())


def _coded(column: Input, labels: NDArray[np.object_]) -> Variate:
    """A factor's levels are in the model's order. Other text is only ever compared."""
    name, levels = column.name, column.levels.names if column.levels else sorted(set(labels))
    places = dict(zip(levels, range(len(levels))))
    return Variate(name, "text", np.array([places[each] for each in labels], float), tuple(levels))
