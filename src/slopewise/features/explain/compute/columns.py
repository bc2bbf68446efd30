"""Rows as a textbook has them: the design matrix X and the response y, in plain float64."""

from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from slopewise.design.block import Block
from slopewise.design.coding import Coding
from slopewise.design.levels import cell_starts
from slopewise.inference.estimate import Estimate
from slopewise.numerics.combine import Combinations, combine
from slopewise.numerics.lanes import Floats

Chosen: TypeAlias = NDArray[np.intp] | slice

MOST_DENSE = 80  # columns of a model with factors, beyond which X is quicker as a sparse array


class PlainRows(NamedTuple):
    x: Any  # rows × columns; a sparse array if the model's factors have many levels
    y: Floats  # less any offset
    weights: Floats  # analytic; ones if there are none
    counts: Floats  # frequencies, likewise
    observed: Any  # the same as x, unless that holds a first stage's fitted values


class TextbookColumns(NamedTuple):
    """How the rows that the formulas take are made from a block."""

    coding: Coding
    instruments: Coding | None = None
    first_stage: Floats | None = None  # instruments × columns

    def rows(self, block: Block, chosen: Chosen) -> PlainRows:
        plain = fitted_rows(self.coding, block, chosen)
        if self.instruments is None or self.first_stage is None:
            return plain
        return plain._replace(x=fitted_rows(self.instruments, block, chosen).x @ self.first_stage)


def kept_coding(estimate: Estimate) -> Coding:
    return estimate.design.coding.select([*estimate.kept, len(estimate.names)])


def plain_rows(coding: Coding, block: Block, chosen: Chosen) -> PlainRows:
    source, matrix, plan = block.source, block.matrix, block.source.plan
    ones = np.broadcast_to(1.0, matrix.size)[chosen]
    raw = [ones]
    for name, pieces in zip(plan.plain_names, plan.products):
        if name is not None:
            values = source.chunk.columns[name].values
        else:
            values = source.product(pieces)[0] if plan.reads(pieces) else np.zeros(matrix.size)
        raw.append(values[chosen])
    is_sparse = plan.factors and coding.size > MOST_DENSE
    x = (_sparse_columns if is_sparse else _dense_columns)(coding, block, raw, chosen)
    return _with_weights(x, raw[plan.response_column], block, chosen)


def fitted_rows(coding: Coding, block: Block, chosen: Chosen) -> PlainRows:
    """The rows as they were fitted: without absorbed effects, and transformed under AR(1)."""
    plan = block.source.plan
    if not (plan.formula.absorbed or plan.has_ar1_errors):
        return plain_rows(coding, block, chosen)
    width, weights = block.matrix.width, np.zeros((2, coding.size, block.matrix.width))
    weights[0, coding.target, coding.source] = coding.sign
    as_they_are = Combinations(weights, np.zeros(width), np.ones(width), 0)
    if plan.has_ar1_errors:  # the matrix's weights are then a factor of each transformed row
        values = combine(block.matrix, as_they_are)
        if block.flipped is not None:
            values[:, block.flipped] *= -1
        x, y = values[:-1, chosen].T, values[-1, chosen]
        return _with_weights(x, y, block._replace(weights=None), chosen)
    values = combine(block.matrix.with_column(0, None), as_they_are)[:, chosen]
    return _with_weights(values[:-1].T, values[-1], block, chosen)


def _with_weights(x: Any, y: Floats, block: Block, chosen: Chosen) -> PlainRows:
    ones = np.broadcast_to(1.0, len(y))
    weights, counts = (ones if w is None else w[chosen] for w in (block.weights, block.frequencies))
    return PlainRows(x, y, weights, counts, x)


def _dense_columns(coding: Coding, block: Block, raw: list[Floats], chosen: Chosen) -> Floats:
    """A factor's columns are looked up by each row's cell."""
    matrix, x = block.matrix, np.zeros((coding.size - 1, len(raw[0])))
    signs = np.zeros((coding.size, matrix.width))
    signs[coding.target, coding.source] = coding.sign
    for j, source in np.argwhere(signs[:-1, : matrix.dense]):
        x[j] = raw[source]
    edges = pairwise(cell_starts(block.source.plan, block.layout))
    for cells, carrier, (start, stop) in zip(matrix.cells, matrix.carriers, edges):
        own = cells[chosen].astype(np.intp)
        for j in np.flatnonzero(signs[:-1, start:stop].any(axis=1)):
            x[j] += signs[j].take(own) * raw[carrier] if carrier else signs[j].take(own)
    return x.T


def _sparse_columns(coding: Coding, block: Block, raw: list[Floats], chosen: Any) -> Any:
    from scipy import sparse

    matrix, size = block.matrix, len(raw[0])
    values = np.column_stack([*raw[: matrix.dense], *(raw[j] for j in matrix.carriers)])
    places = np.empty(values.shape, np.int32)
    places[:, : matrix.dense] = range(matrix.dense)
    places[:, matrix.dense :] = matrix.cells[:, chosen].T
    starts = np.arange(size + 1) * values.shape[1]
    columns = sparse.csr_array((values.ravel(), places.ravel(), starts), (size, matrix.width))
    entries = coding.sign, (coding.source, coding.target)
    return columns @ sparse.csr_array(entries, (matrix.width, coding.size))[:, :-1]


def dense(matrix: Any) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
