"""Add one block's cross-products to the lower triangle of a matrix of sums."""

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.double import Double, add_to, multiply, sum_of_lanes
from slopewise.numerics.kernel import helper
from slopewise.numerics.lanes import (
    Floats,
    Lanes,
    anywhere,
    each,
    fma,
    get,
    load,
    multiply_add,
    put,
    splat,
    total,
    width,
)
from slopewise.numerics.scatter import by_entry

TILE_OVERHANG = 3  # rows that a block needs past its last column, for a tile at the edge
PANEL = 96  # columns that stay in the cache while all the others pass by

Triple = tuple[Lanes, Lanes, Lanes]


@helper
def _plus_products(sums: Triple, a: Lanes, b: Triple) -> Triple:
    return (
        multiply_add(a, b[0], sums[0]),
        multiply_add(a, b[1], sums[1]),
        multiply_add(a, b[2], sums[2]),
    )


@helper
def _add_tile_row(
    sums: Floats, lost: Floats, size: int, i: int, j: int, triple: Triple, factor: float
) -> None:
    """Add a tile's row to the sums, keeping what rounding loses, as Kahan does."""
    for step in range(3):
        if j + step <= i < size:
            value, before = total(triple[step]), get(sums, i, j + step)
            after = fma(value, factor, before)
            put(sums, i, j + step, after)
            put(lost, i, j + step, get(lost, i, j + step) + fma(value, factor, before - after))


@helper
def add_products(
    block: Floats, size: int, count: int, factor: float, sums: Floats, lost: Floats
) -> None:
    """sums += factor · block blockᵀ, in 4 × 3 tiles, whose sums just fit in the registers."""
    zero = splat(0.0)
    for panel in range(0, size, PANEL):
        for i in range(panel, size, 4):
            for j in range(panel, min(i + 4, size, panel + PANEL), 3):
                row0 = row1 = row2 = row3 = (zero, zero, zero)
                for at in range(0, count, width()):
                    right = load(block, j, at), load(block, j + 1, at), load(block, j + 2, at)
                    row0 = _plus_products(row0, load(block, i, at), right)
                    row1 = _plus_products(row1, load(block, i + 1, at), right)
                    row2 = _plus_products(row2, load(block, i + 2, at), right)
                    row3 = _plus_products(row3, load(block, i + 3, at), right)
                _add_tile_row(sums, lost, size, i, j, row0, factor)
                _add_tile_row(sums, lost, size, i + 1, j, row1, factor)
                _add_tile_row(sums, lost, size, i + 2, j, row2, factor)
                _add_tile_row(sums, lost, size, i + 3, j, row3, factor)


@helper
def add_products_precisely(
    high: Floats, low: Floats, size: int, count: int, sums: Floats, sums_low: Floats
) -> None:
    """The same in double-double, by Dot2 of Ogita, Rump and Oishi (2005)."""
    for panel in range(0, size, PANEL):
        for i in range(panel, size):
            for j in range(panel, min(i + 1, panel + PANEL)):
                running, errors = splat(0.0), splat(0.0)
                for at in range(0, count, width()):
                    a, b = load(high, i, at), load(high, j, at)
                    after = running + a * b
                    share = after - running
                    # As in `exact_sum`, with one FMA for what the product and the sum lose of a·b.
                    lost = multiply_add(a, load(low, j, at), fma(a, b, -share))
                    lost = multiply_add(b, load(low, i, at), lost)
                    running, errors = after, errors + ((running - (after - share)) + lost)
                add_to(sums, sums_low, i, j, sum_of_lanes((running, errors)))


@helper
def add_cell_products(
    block: Floats,
    dense: int,
    cells: NDArray[np.int32],
    carriers: NDArray[np.int64],
    start: int,
    count: int,
    factor: float,
    sums: Floats,
    lost: Floats,
) -> None:
    """Add the cells' products. A row is in one cell of each set, however many levels it has."""
    for s in range(len(carriers)):
        own, carrier = cells[s, start:], carriers[s]
        for r in each(count):
            cell, value = np.uint32(own[r]), get(block, carrier, r) * factor
            for j in range(dense):
                _add_rounded(sums, lost, cell, j, value * get(block, j, r))
            for t in range(s + 1):
                other = np.uint32(cells[t, start + r])
                _add_rounded(sums, lost, cell, other, value * get(block, carriers[t], r))


@helper
def _add_rounded(sums: Floats, lost: Floats, i: Lanes, j: Lanes, value: Lanes) -> None:
    """Add to an entry, keeping what the addition loses, as Kahan does."""
    row, column, (added, rest) = by_entry(i, j, (value, -0.0))
    before = get(sums, row, column)
    after = before + added
    put(sums, row, column, after)
    put(lost, row, column, get(lost, row, column) + (((before - after) + added) + rest))


@helper
def add_cell_products_precisely(
    high: Floats,
    low: Floats,
    dense: int,
    cells: NDArray[np.int32],
    carriers: NDArray[np.int64],
    start: int,
    count: int,
    sums: Floats,
    sums_low: Floats,
) -> None:
    """The same in double-double."""
    for s in range(len(carriers)):
        carrier = carriers[s]
        for r in each(count):
            if not anywhere(get(high, 0, r) != 0.0):
                continue
            cell = cells[s, start + r]
            value = get(high, carrier, r), get(low, carrier, r)
            for j in range(dense):
                other = get(high, j, r), get(low, j, r)
                _add_by_entry(sums, sums_low, cell, j, multiply(value, other))
            for t in range(s + 1):
                other = get(high, carriers[t], r), get(low, carriers[t], r)
                _add_by_entry(sums, sums_low, cell, cells[t, start + r], multiply(value, other))


@helper
def _add_by_entry(high: Floats, low: Floats, i: int, j: int, value: Double) -> None:
    row, column, summed = by_entry(i, j, value)
    add_to(high, low, row, column, summed)
