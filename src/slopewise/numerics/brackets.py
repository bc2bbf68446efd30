"""Find which values lie within any of some brackets, and count those below each."""

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.blocks import new_block
from slopewise.numerics.kernel import Kernel, blocks_in
from slopewise.numerics.lanes import (
    HIGH,
    Columns,
    Floats,
    block_rows,
    each,
    fetch,
    get,
    lane_numbers,
    load,
    splat,
    store,
    total,
    where,
    width,
)


def sifted(x: Floats, counts: Floats | None, brackets: Floats) -> tuple[NDArray[np.intp], Floats]:
    """The rows in any bracket, ends included, and the sum of the counts below each bracket.

    `brackets` has a row of two ends for each. With no counts, every row counts once.
    """
    is_near, below = np.empty(len(x), np.bool_), np.zeros(len(brackets))
    columns, steps = Columns([x, counts], [None, None]), 4 * len(brackets) * blocks_in(len(x))
    _sift(len(x), columns, counts is not None, brackets, is_near, below, steps=steps)
    return np.flatnonzero(is_near), below


@Kernel
def _sift(
    size: int,
    columns: Columns,
    has_counts: bool,
    brackets: Floats,
    is_near: NDArray[np.bool_],
    below: Floats,
) -> None:
    block, near = new_block(2), new_block(1)
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        for j in range(1 + has_counts):
            fetch(columns, j, HIGH, start, count, block)
        for at in range(0, count, width()):
            store(near, 0, at, 0.0)
            if not has_counts:
                store(block, 1, at, where(lane_numbers() < count - at, 1.0, 0.0))
        for k in range(len(brackets)):
            low, high, lower = brackets[k, 0], brackets[k, 1], splat(0.0)
            for at in range(0, count, width()):
                x = load(block, 0, at)
                lower = lower + where(x < low, load(block, 1, at), 0.0)
                store(near, 0, at, where((x >= low) & (x <= high), 1.0, load(near, 0, at)))
            below[k] += total(lower)
        own = is_near[start : start + count]
        for r in each(count):
            own[r] = get(near, 0, r) > 0.0
