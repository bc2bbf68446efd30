"""Keep the values that lie within any of some brackets, and count those below each."""

import numpy as np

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
from slopewise.numerics.scatter import append_if


def sifted(x: Floats, counts: Floats | None, brackets: Floats) -> tuple[Floats, Floats]:
    """The values in any bracket, ends included, and the sum of the counts below each bracket.

    `brackets` has a row of two ends for each. With no counts, every value counts once. With them,
    the values come with a second row, of their own counts.
    """
    kept, below = np.empty((1 + (counts is not None), len(x))), np.zeros(len(brackets))
    columns, steps = Columns([x, counts], [None, None]), 4 * len(brackets) * blocks_in(len(x))
    found = _sift(len(x), columns, brackets, kept, below, steps=steps)
    return kept[:, :found], below


@Kernel
def _sift(size: int, columns: Columns, brackets: Floats, kept: Floats, below: Floats) -> int:
    block, near, found = new_block(2), new_block(1), 0
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        for j in range(len(kept)):
            fetch(columns, j, HIGH, start, count, block)
        for at in range(0, count, width()):
            store(near, 0, at, 0.0)
            if len(kept) == 1:
                store(block, 1, at, where(lane_numbers() < count - at, 1.0, 0.0))
        for k in range(len(brackets)):
            low, high, lower = brackets[k, 0], brackets[k, 1], splat(0.0)
            for at in range(0, count, width()):
                x = load(block, 0, at)
                lower = lower + where(x < low, load(block, 1, at), 0.0)
                store(near, 0, at, where((x >= low) & (x <= high), 1.0, load(near, 0, at)))
            below[k] += total(lower)
        before = found
        for j in range(len(kept)):
            row, found = kept[j], before
            for r in each(count):
                found = append_if(get(near, 0, r) > 0.0, get(block, j, r), row, found)
    return found
