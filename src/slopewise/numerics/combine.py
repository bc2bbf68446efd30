"""Linear combinations of a matrix's columns, row by row: residuals, fitted values, leverages."""

from typing import Any, NamedTuple

import numpy as np

from slopewise.numerics.blocks import (
    Matrix,
    centre_block,
    centre_block_precisely,
    fetch_block,
    mask_block,
    new_block,
    room_for,
)
from slopewise.numerics.double import add, add_to, exact_sum, multiply
from slopewise.numerics.gram import LinearMap
from slopewise.numerics.kernel import Kernel, blocks_in, helper
from slopewise.numerics.lanes import (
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

NO_RANGES = np.zeros((0, 0))


class Combinations(NamedTuple):
    """Weights on a matrix's shifted and scaled columns, for each of several outputs."""

    weights: Floats  # (2, outputs, matrix.width): high and low words
    shift: Floats  # for each of the matrix's `columns`
    scale: Floats
    exact: int  # this many leading outputs cancel too much to be summed in float64


def combine(matrix: Matrix, combinations: Combinations) -> Floats:
    """√w times each combination, as (outputs, rows), with NaN in the rows left out."""
    return _run(matrix, combinations, combinations.weights.shape[1], 0, NO_RANGES)


def combine_and_square(matrix: Matrix, combinations: Combinations, plain: int) -> Floats:
    """The first `plain` outputs of `combine`, and then the sum of squares of all the others."""
    return _run(matrix, combinations, plain, 1, NO_RANGES)


def combine_within(matrix: Matrix, combinations: Combinations, ranges: Floats) -> Floats:
    """The first output, the sum of squares of the others, and 1 where a row leaves the ranges.

    `ranges` has the lowest and then the highest value for each of the matrix's `columns`.
    """
    return _run(matrix, combinations, 1, 2, ranges)


def _run(
    matrix: Matrix, combinations: Combinations, plain: int, more: int, ranges: Floats
) -> Floats:
    outputs = combinations.weights.shape[1] + 5 * (1 + combinations.exact)
    steps = outputs * (matrix.dense + 4 * len(matrix.carriers)) * blocks_in(matrix.size)
    result = room_for(plain + more, matrix.size)
    _combine(matrix, combinations, plain, ranges, result, steps=steps)
    return result[:, : matrix.size]


@Kernel
def _combine(
    matrix: Matrix, combinations: Combinations, plain: int, ranges: Floats, result: Floats
) -> None:
    size, columns, dense, _, _, carriers = matrix
    weights, shift, scale, exact = combinations
    high, low, out = new_block(len(columns)), new_block(len(columns)), new_block(2)
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        fetch_block(columns, start, count, high, low)
        mask_block(columns, count, high)
        if len(ranges):
            _mark_outside(high, count, ranges, result[plain + 1 :], start)
        if exact:
            centre_block_precisely(columns, count, shift, scale, high, low)
        else:
            centre_block(columns, count, shift, scale, 1.0, high, low)
        if plain < len(result):
            for at in range(0, count, width()):
                store(result, plain, start + at, where(load(high, 0, at) > 0.0, 0.0, np.nan))
        outputs = weights.shape[1]
        singly = outputs if len(carriers) else min(max(exact, plain), outputs)
        for k in range(singly):
            combine_block(matrix, high, low, start, count, weights, k, k < exact, out)
            for at in range(0, count, width()):
                value = where(load(high, 0, at) > 0.0, load(out, 0, at), np.nan)
                if k >= plain:
                    value = multiply_add(value, value, load(result, plain, start + at))
                store(result, min(k, plain), start + at, value)
        for k in range(singly, outputs, 4):
            _add_four_squares(high, dense, count, weights[0, k : k + 4], result[plain:], start)


@helper
def _mark_outside(block: Floats, count: int, ranges: Floats, marks: Floats, start: int) -> None:
    for at in range(0, count, width()):
        outside = where(load(block, 0, at) > 0.0, 0.0, np.nan)
        for j in range(1, len(block)):
            value = load(block, j, at)
            outside = where((value < get(ranges, 0, j)) | (value > get(ranges, 1, j)), 1.0, outside)
        store(marks, 0, start + at, outside)


@helper
def _add_four_squares(
    block: Floats, dense: int, count: int, weights: Floats, totals: Floats, start: int
) -> None:
    """Add the squares of up to four outputs, summed in registers. Outer zeros are skipped."""
    last = len(weights) - 1
    second, third = min(1, last), min(2, last)
    first, stop = 0, dense
    while first < stop and not weights[:, first].any():
        first += 1
    while first < stop and not weights[:, stop - 1].any():
        stop -= 1
    for at in range(0, count, width()):
        a = b = c = d = splat(0.0)
        for j in range(first, stop):
            value = load(block, j, at)
            a = multiply_add(value, get(weights, 0, j), a)
            b = multiply_add(value, get(weights, second, j), b)
            c = multiply_add(value, get(weights, third, j), c)
            d = multiply_add(value, get(weights, last, j), d)
        total = multiply_add(a, a, load(totals, 0, start + at))
        total = multiply_add(b, b, total) if last >= 1 else total
        total = multiply_add(c, c, total) if last >= 2 else total
        store(totals, 0, start + at, multiply_add(d, d, total) if last >= 3 else total)


@helper
def combine_block(
    rows: Any,
    high: Floats,
    low: Floats,
    start: int,
    count: int,
    weights: Floats,
    k: int,
    exact: bool,
    out: Floats,
) -> None:
    """Put combination k of a centred block in row 0 of `out`. Row 1 is overwritten.

    `rows` is the `Matrix` or `PackedRows` of the block, whose `low` words are read only if `exact`.
    """
    dense, cells, carriers = rows.dense, rows.cells, rows.carriers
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
    _pull_back(np.ascontiguousarray(weights), mapping, factors, result, steps=steps)
    return result


@Kernel
def _pull_back(weights: Floats, mapping: LinearMap, factors: Floats, result: Floats) -> None:
    _, target, source, entries = mapping
    high, low = result[0], result[1]
    for k in range(len(factors)):
        for e in range(len(target)):
            weight = weights[0, k, target[e]], weights[1, k, target[e]]
            weight = multiply(weight, (entries[0, e], entries[1, e]))
            add_to(high, low, k, source[e], multiply(weight, (factors[k], 0.0)))
