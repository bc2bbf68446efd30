"""Rows as a textbook has them: the design matrix X and the response y, in plain float64."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.design.block import Block
from slopewise.design.coding import Coding
from slopewise.inference.estimate import Estimate
from slopewise.numerics.lanes import Floats


class PlainRows(NamedTuple):
    x: Any  # rows × columns; a sparse array if the model has factors
    y: Floats  # less any offset
    weights: Floats  # analytic; ones if there are none
    counts: Floats  # frequencies, likewise


def kept_coding(estimate: Estimate) -> Coding:
    return estimate.design.coding.select([*estimate.solution.kept, len(estimate.design.names)])


def plain_rows(coding: Coding, block: Block, chosen: NDArray[np.intp] | slice) -> PlainRows:
    source, matrix, plan = block.source, block.matrix, block.source.plan
    ones = np.broadcast_to(1.0, matrix.size)[chosen]
    raw = [ones]
    for name, pieces in zip(plan.plain_names, plan.products):
        values = source.product(pieces)[0] if name is None else source.chunk.columns[name].values
        raw.append(values[chosen])
    if plan.factors:
        x = _with_cells(coding, block, raw, chosen)
    else:
        x = np.array([raw[j] for j in coding.source[coding.target < coding.size - 1]]).T
    weights, counts = (ones if w is None else w[chosen] for w in (block.weights, block.frequencies))
    return PlainRows(x, raw[plan.response_column], weights, counts)


def _with_cells(coding: Coding, block: Block, raw: list[Floats], chosen: Any) -> Any:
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


def fitted_places(residuals: Floats) -> NDArray[np.intp] | slice:
    left_out = np.isnan(residuals)
    return np.flatnonzero(~left_out) if left_out.any() else slice(None)


def dense(matrix: Any) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
