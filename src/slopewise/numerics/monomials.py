"""Cross-products of columns that are themselves products, formed a block at a time in the cache."""

from collections.abc import Sequence

import numpy as np

from slopewise.numerics.blocks import new_block, zero_block
from slopewise.numerics.gram import Indices, symmetric
from slopewise.numerics.kernel import Kernel, blocks_in
from slopewise.numerics.lanes import (
    HIGH,
    Columns,
    Floats,
    block_rows,
    fetch,
    load,
    store,
    width,
)
from slopewise.numerics.products import TILE_OVERHANG, add_products

Monomials = Sequence[tuple[int, ...]]  # for each new column, the old ones that it multiplies

WORTH_A_KERNEL = 1 << 21  # rows × columns²


def expanded(columns: Sequence[Floats], monomials: Monomials) -> Floats:
    """The new columns, as (monomials, rows)."""
    result = np.empty((len(monomials), len(columns[0])))
    for row, (first, *others) in zip(result, monomials):
        row[:] = columns[first]
        for other in others:
            row *= columns[other]
    return result


def cross_products(columns: Sequence[Floats], monomials: Monomials) -> Floats:
    """The new columns' cross-products. BLAS is avoided, as its threads would compete with ours."""
    size, order = len(columns[0]), len(monomials)
    if size * order**2 <= WORTH_A_KERNEL:
        values = expanded(columns, monomials)
        return np.einsum("ik,jk->ij", values, values)
    starts = np.cumsum([0, *map(len, monomials)])
    factors = np.array([j for monomial in monomials for j in monomial], np.int64)
    sums, given = np.zeros((2, order, order)), Columns(columns, [None] * len(columns))
    steps = (order + 4) ** 2 * blocks_in(size) / 2
    _cross_products(size, given, starts, factors, sums[0], sums[1], steps=steps, large=True)
    return symmetric(sums[0] + sums[1])


@Kernel
def _cross_products(
    size: int, columns: Columns, starts: Indices, factors: Indices, sums: Floats, lost: Floats
) -> None:
    order = len(sums)
    old, new = new_block(len(columns)), zero_block(order + TILE_OVERHANG)
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        for j in range(len(columns)):
            fetch(columns, j, HIGH, start, count, old)
        for j in range(order):
            source, first = old, factors[starts[j]]
            if starts[j + 1] == starts[j] + 1:
                for at in range(0, count, width()):
                    store(new, j, at, load(old, first, at))
            for k in range(starts[j] + 1, starts[j + 1]):
                other = factors[k]
                for at in range(0, count, width()):
                    store(new, j, at, load(source, first, at) * load(old, other, at))
                source, first = new, j
        add_products(new, order, count, 1.0, sums, lost)
