"""Linear combinations of a matrix's columns, row by row: residuals, fitted values, leverages."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.blocks import (
    Matrix,
    centre_block_precisely,
    fetch_block,
    mask_block,
    new_block,
    room_for,
)
from slopewise.numerics.double import add, add_to, exact_sum, multiply
from slopewise.numerics.gram import Indices, LinearMap
from slopewise.numerics.kernel import Kernel, blocks_in, helper
from slopewise.numerics.lanes import (
    Columns,
    Floats,
    block_rows,
    each,
    get,
    load,
    multiply_add,
    product_error,
    put,
    splat,
    store,
    where,
    width,
)


class Combinations(NamedTuple):
    """Weights on a matrix's shifted and scaled columns, for each of several outputs."""

    weights: Floats  # (2, outputs, matrix.width): high and low words
    shift: Floats  # for each of the matrix's `columns`
    scale: Floats
    exact: int  # this many leading outputs cancel too much to be summed in float64


def combine(matrix: Matrix, combinations: Combinations) -> Floats:
    """√w times each combination, as (outputs, rows), with NaN in the rows left out."""
    return _run(matrix, combinations, combinations.weights.shape[1], False)


def combine_and_square(matrix: Matrix, combinations: Combinations, plain: int) -> Floats:
    """The first `plain` outputs of `combine`, and then the sum of squares of all the others."""
    return _run(matrix, combinations, plain, True)


def steps_to_combine(matrix: Matrix, combinations: Combinations) -> float:
    outputs = combinations.weights.shape[1] + 5 * (1 + combinations.exact)
    return outputs * (matrix.dense + 4 * len(matrix.carriers)) * blocks_in(matrix.size)


def _run(matrix: Matrix, combinations: Combinations, plain: int, squares: bool) -> Floats:
    size, columns, dense, _, cells, carriers = matrix
    result, steps = room_for(plain + squares, size), steps_to_combine(matrix, combinations)
    _combine(size, columns, dense, cells, carriers, *combinations, plain, result, steps=steps)
    return result[:, :size]


@Kernel
def _combine(
    size: int,
    columns: Columns,
    dense: int,
    cells: NDArray[np.int32],
    carriers: NDArray[np.int64],
    weights: Floats,
    shift: Floats,
    scale: Floats,
    exact: int,
    plain: int,
    result: Floats,
) -> None:
    high, low, out = new_block(len(columns)), new_block(len(columns)), new_block(2)
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        fetch_block(columns, start, count, high, low)
        mask_block(columns, count, high)
        centre_block_precisely(columns, count, shift, scale, high, low)
        if plain < len(result):
            for at in range(0, count, width()):
                store(result, plain, start + at, where(load(high, 0, at) > 0.0, 0.0, np.nan))
        for k in range(weights.shape[1]):
            combine_block(
                high, low, dense, cells, carriers, start, count, weights, k, k < exact, out
            )
            for at in range(0, count, width()):
                value = where(load(high, 0, at) > 0.0, load(out, 0, at), np.nan)
                if k >= plain:
                    value = value * value + load(result, plain, start + at)
                store(result, min(k, plain), start + at, value)


@helper
def combine_block(
    high: Floats,
    low: Floats,
    dense: int,
    cells: NDArray[np.int32],
    carriers: NDArray[np.int64],
    start: int,
    count: int,
    weights: Floats,
    k: int,
    exact: bool,
    out: Floats,
) -> None:
    """Put combination k of a centred block in row 0 of `out`. Row 1 is overwritten."""
    for at in range(0, count, width()):
        store(out, 0, at, splat(0.0))
        store(out, 1, at, splat(0.0))
    for j in range(dense):
        weight, weight_low = weights[0, k, j], weights[1, k, j]
        if weight != 0.0 and exact:
            for at in range(0, count, width()):
                value = load(high, j, at)
                product = value * weight
                lost = multiply_add(value, weight_low, product_error(value, weight, product))
                running, rounding = exact_sum(load(out, 0, at), product)
                store(out, 0, at, running)
                lost = multiply_add(load(low, j, at), weight, lost)
                store(out, 1, at, load(out, 1, at) + rounding + lost)
        elif weight != 0.0:
            for at in range(0, count, width()):
                store(out, 0, at, multiply_add(load(high, j, at), weight, load(out, 0, at)))
    for s in range(0 if exact else len(carriers)):
        carrier, own, by_cell = high[carriers[s]], cells[s, start:], weights[0, k]
        for r in each(count):
            put(out, 0, r, multiply_add(carrier[r], by_cell[np.uint32(own[r])], get(out, 0, r)))
    for s in range(len(carriers) if exact else 0):
        for r in each(count):
            cell = cells[s, start + r]
            carried = get(high, carriers[s], r), get(low, carriers[s], r)
            term = multiply(carried, (weights[0, k, cell], weights[1, k, cell]))
            summed = add((get(out, 0, r), get(out, 1, r)), term)
            put(out, 0, r, summed[0])
            put(out, 1, r, summed[1])
    for at in range(0, count, width()):
        store(out, 0, at, load(out, 0, at) + load(out, 1, at))


def pull_back(weights: Floats, mapping: LinearMap, factors: Floats, order: int) -> Floats:
    """Restate weights on a map's new columns as weights on its `order` old ones, times factors."""
    result = np.zeros((2, weights.shape[1], order))
    steps = 2 * weights.shape[1] * len(mapping.target)
    _pull_back(np.ascontiguousarray(weights), *mapping[1:], factors, result, steps=steps)
    return result


@Kernel
def _pull_back(
    weights: Floats,
    target: Indices,
    source: Indices,
    entries: Floats,
    factors: Floats,
    result: Floats,
) -> None:
    high, low = result[0], result[1]
    for k in range(len(factors)):
        for e in range(len(target)):
            weight = weights[0, k, target[e]], weights[1, k, target[e]]
            weight = multiply(weight, (entries[0, e], entries[1, e]))
            add_to(high, low, k, source[e], multiply(weight, (factors[k], 0.0)))
