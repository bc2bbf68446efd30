"""The rows that a plot shows: all of them, or a seeded sample that keeps the most extreme."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from slopewise.design.levels import name_of, plain_level
from slopewise.design.rows import Rows
from slopewise.inference.estimate import Estimate
from slopewise.inference.influence import FitConstants, Influence, constants_of, directions_of
from slopewise.inference.passes import Replay, Scored
from slopewise.inference.variables import Input, inputs_of
from slopewise.numerics.lanes import Floats
from slopewise.numerics.sorting import largest
from slopewise.sources.columns.distinct import distinct_integers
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

    def moved(self, rows: int) -> "Points":
        return self._replace(position=self.position + rows)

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
    added: tuple[int, ...] = ()  # the columns that the points' `added` are for

    @property
    def is_whole(self) -> bool:
        return len(self.points.position) == self.total

    @property
    def shares(self) -> Floats:
        """What each row counts for in a summary, which the extreme rows must not tilt."""
        return self.points.frequency * self.points.drawn


class _SampledRows(NamedTuple):
    """What is kept of some consecutive rows. Positions count from the first of them."""

    size: int
    drawn: list[tuple[int, Points]]  # each part with the row from which its positions count
    extremes: Points

    def merged(self, later: "_SampledRows") -> "_SampledRows":
        drawn = self.drawn + [(self.size + start, part) for start, part in later.drawn]
        rivals = Points.joined([self.extremes, later.extremes.moved(self.size)])
        return _SampledRows(
            self.size + later.size, drawn, rivals.take(_is_extreme(*_measures(rivals)))
        )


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
    replay = Replay(estimate, rows, leverages=True, whitened=bool(added))
    _, drawn, extremes = replay.reduce(visit, _SampledRows.merged)
    parts = [part.moved(start) for start, part in drawn]
    points = Points.joined([*parts, extremes.take(~extremes.drawn)])

    variates = {n: _numeric(n, plan.kinds[n], v) for n, v in zip(numbers, points.numbers.T)}
    variates |= {n: _coded(inputs[n], v) for n, v in zip(texts, points.texts.T)}
    return PlottedRows(points, {name: variates[name] for name in names}, total, tuple(added))


def _visit(
    fit: FitConstants,
    chance: float,
    isolating: Floats,
    numbers: list[str],
    texts: list[str],
    scored: Scored,
) -> _SampledRows:
    block, influence = scored.block, Influence(fit, scored)
    chunk, response, residual = block.source.chunk, block.response, scored.raw_residuals
    drawn, extreme = scored.is_fitted, np.zeros(chunk.size, np.bool_)
    if chance < 1:
        # A block does not know its place in the table, so its own rows give the seed.
        generator = np.random.default_rng(crc32(response[:4096].tobytes()))
        measures = influence.std_resid, response - residual, influence.leverage, influence.cooks_d
        extreme = drawn & _is_extreme(*measures)
        drawn &= generator.random(chunk.size, np.float32) < chance
    at = np.flatnonzero(drawn | extreme)
    weight, count = (
        np.ones(len(at)) if each is None else each[at]
        for each in (block.given_weights, block.frequencies)
    )
    added = np.empty((len(at), 0))
    if scored.whitened is not None:
        added = (
            np.einsum("jk,ki->ji", isolating, scored.whitened.take(at, 1)) / np.sqrt(weight * count)
        ).T
    values, labels = np.empty((len(at), len(numbers))), np.empty((len(at), len(texts)), object)
    for j, name in enumerate(numbers):
        values[:, j] = chunk.columns[name].values[at]
    for j, name in enumerate(texts):
        column = chunk.labels.get(name) or chunk.columns[name]
        places, used = distinct_integers(column.values[at])
        spelled = [name_of(plain_level(column.levels[code])) for code in used.tolist()]
        labels[:, j] = np.array(spelled, object)[places]
    by_row = drawn, response, residual, influence.std_resid, influence.leverage, influence.cooks_d
    picked = [each[at] for each in by_row]
    points = Points._make([at, *picked, weight, count, added, values, labels])
    return _SampledRows(chunk.size, [(0, points.take(points.drawn))], points.take(extreme[at]))


def _measures(points: Points) -> tuple[Floats, Floats, Floats, Floats]:
    return points.std_resid, points.fitted, points.leverage, points.cooks_d


def _is_extreme(
    std_resid: Floats, fitted: Floats, leverage: Floats, cooks_d: Floats
) -> NDArray[np.bool_]:
    flags = np.zeros(len(fitted), np.bool_)
    for measure in (std_resid, -std_resid, fitted, -fitted, leverage, cooks_d):
        flags[largest(measure, EXTREMES)] = True
    return flags


def _numeric(name: str, kind: Kind, values: Floats) -> Variate:
    return Variate(name, kind, values, ("False", "True") if kind == "boolean" else ())


def _coded(column: Input, labels: NDArray[np.object_]) -> Variate:
    """A factor's levels are in the model's order. Other text is only ever compared."""
    name, levels = column.name, column.levels.names if column.levels else sorted(set(labels))
    places = dict(zip(levels, range(len(levels))))
    values = np.fromiter(map(places.__getitem__, labels.tolist()), float, len(labels))
    return Variate(name, "text", values, tuple(levels))
