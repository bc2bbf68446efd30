"""One pass over a matrix's rows, for their cross-products, extremes and missing values."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.blocks import (
    Matrix,
    add_to_lookups,
    centre_block,
    centre_block_precisely,
    fetch_column,
    least,
    mask_block,
    new_block,
    subtract_lookups,
    zero_block,
)
from slopewise.numerics.double import add_to
from slopewise.numerics.fingerprints import add_to_fingerprint, phase_table
from slopewise.numerics.gram import Gram, safe_scale
from slopewise.numerics.kernel import Kernel, blocks_in, helper
from slopewise.numerics.lanes import (
    BLOCK,
    HIGH,
    Floats,
    block_rows,
    each,
    get,
    has,
    load,
    lookups_of,
    put,
    splat,
    store,
    total,
    where,
    width,
)
from slopewise.numerics.lookups import NO_LOOKUPS, Lookups, order_of
from slopewise.numerics.products import (
    TILE_OVERHANG,
    add_cell_products,
    add_cell_products_precisely,
    add_products,
    add_products_precisely,
)
from slopewise.numerics.scatter import add_at

# Cautious relative errors of one block's cross-products.
FAST_ERROR = 2.0**-47
PRECISE_ERROR = 2.0**-101

FOLD = 32  # blocks in a subtotal, which keeps rounding from building up over many rows
MOST_PASSES = 6  # one usually suffices, but extreme values or weights need a new scale or shift
SHIFT, SCALE, LOWEST, HIGHEST, GAPS = range(5)
NO_MARKS = np.zeros(0, np.bool_)


class Accumulated(NamedTuple):
    """The result of a pass. The arrays have an entry for each of the matrix's `columns`."""

    gram: Gram
    kept: int
    incomplete: int  # rows left out for a NaN, as opposed to a weight of zero
    gaps: Floats  # how many NaNs
    lowest: Floats  # over the rows kept
    highest: Floats
    ordinary: bool  # no column is infinite, or so large or small that it had to be scaled
    fingerprints: Floats  # over all the rows; the constant has none


def accumulate(
    matrix: Matrix, precise: bool, marks: NDArray[np.bool_] = NO_MARKS, levels: Lookups = NO_LOOKUPS
) -> Accumulated:
    """The weighted cross-products of a matrix's columns. An infinity shows in the extremes.

    `marks`, if given, is true for each row, and is made false for those left out. `levels` are
    tables of zeros, which gain each level's weighted sums of the shifted and scaled dense columns.
    """
    dense, sets = matrix.dense, len(matrix.carriers)
    per_column = (6 * dense if precise else dense / 2) + 15 + 30 * sets
    steps = per_column * (dense + sets) * blocks_in(matrix.size) + 10 * dense**2
    scale: Floats | float = 1.0
    shift: Floats | None = None
    for attempt in range(MOST_PASSES):
        for table in levels.tables if attempt else ():
            table[:] = 0.0
        sums, noise = np.zeros((2, matrix.width, matrix.width)), np.zeros(matrix.width)
        facts = np.zeros((5, len(matrix.columns)))
        facts[SCALE], facts[SHIFT] = scale, np.nan if shift is None else shift
        fingerprints = np.zeros((len(matrix.columns), 3))
        results = sums, noise, facts, marks, fingerprints, levels
        kept, incomplete, ordinary = _accumulate(
            matrix, precise, phase_table(matrix.size), *results, steps=steps, large=not precise
        )
        if not (ordinary or isinstance(scale, np.ndarray)):
            scale = safe_scale(np.maximum(-facts[LOWEST], facts[HIGHEST]))
        elif (shift := _better_shift(matrix, sums[0], facts[SHIFT])) is None:
            break
    shift, scale = facts[SHIFT], facts[SCALE]
    if matrix.width != matrix.dense or len(shift) != matrix.dense:
        owner = np.zeros(matrix.width, np.int64)
        owner[: matrix.dense] = range(matrix.dense)
        if not ordinary:
            for cells, carrier in zip(matrix.cells, matrix.carriers):
                owner[cells] = carrier
        shift, scale = shift[owner], scale[owner]
    if precise and len(matrix.carriers):  # cells are summed row by row, so rounding can build up
        noise *= math.sqrt(max(1.0, min(kept, FOLD * BLOCK) / BLOCK))
    gram = Gram(sums, shift, scale, noise)
    return Accumulated(
        gram, kept, incomplete, facts[GAPS], facts[LOWEST], facts[HIGHEST], ordinary, fingerprints
    )


def _better_shift(matrix: Matrix, sums: Floats, shift: Floats) -> Floats | None:
    """The weighted means as new shifts, if the old ones were so far off that the sums cancel."""
    if not has(matrix.columns, 0, HIGH):
        return None
    dense = slice(1, matrix.dense)
    with np.errstate(all="ignore"):
        gap = sums[dense, 0] / sums[0, 0]
        cancels = gap * sums[dense, 0] > (1 - 2.0**-20) * sums.diagonal()[dense]
    if not (cancels & (np.abs(gap) > 2.0**-50 * np.abs(shift[dense]))).any():
        return None
    better = shift.copy()
    better[dense] += gap
    return better


@Kernel
def _accumulate(
    matrix: Matrix,
    precise: bool,
    phases: Floats,
    sums: Floats,
    noise: Floats,
    facts: Floats,
    marks: NDArray[np.bool_],
    fingerprints: Floats,
    levels: Lookups,
) -> tuple[int, int, bool]:
    size, columns, dense, order, cells, carriers = matrix
    count_of_columns = len(columns)
    high, low = zero_block(count_of_columns + TILE_OVERHANG), new_block(count_of_columns)
    extremes = new_block(2 * count_of_columns)
    for j in range(count_of_columns):
        store(extremes, 2 * j, 0, np.inf)
        store(extremes, 2 * j + 1, 0, -np.inf)
    subtotal = np.zeros((2, order, order))
    recent, recent_low, mass = subtotal[0], subtotal[1], np.zeros((order, 1))
    shift, scale = facts[SHIFT], facts[SCALE]
    unshifted = math.isnan(shift[0])  # if so, the shifts are taken from the first block
    for j in range(count_of_columns if unshifted else 0):
        shift[j] = 0.0
    cell_fold = FOLD * (1 + (order - dense) * order // 65536)
    kept = incomplete = blocks = gaps = 0
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        fetch_column(columns, 0, start, count, high, low)
        # The fingerprints show whether a block has a NaN. If it has none, masking may be skipped.
        whole = count == block_rows() and not has(columns, 0, HIGH)
        for j in range(1, count_of_columns):
            fetch_column(columns, j, start, count, high, low)  # the next is prefetched meanwhile
            whole &= add_to_fingerprint(high, j, start, count, phases, fingerprints, gaps > 0)
        subtract_lookups(columns, start, count, high)
        if whole and not order_of(lookups_of(columns)):
            alive, gaps = count, 0
            _track_extremes_whole(high, count_of_columns, extremes)
        else:
            alive, gaps = mask_block(columns, count, high)
            _track_extremes(high, count_of_columns, count, gaps > 0, extremes, facts)
        incomplete += gaps
        if alive < count and len(marks):
            for r in each(count):
                marks[start + r] = get(high, 0, r) > 0.0
        if alive == 0:
            continue
        if kept == 0 and unshifted:
            _choose_shift(high, dense, count, scale, shift)
        kept, blocks = kept + alive, blocks + 1
        undo = 1.0
        if precise:
            centre_block_precisely(columns, count, shift, scale, high, low)
            add_products_precisely(high, low, dense, count, recent, recent_low)
            add_cell_products_precisely(
                high, low, dense, cells, carriers, start, count, recent, recent_low
            )
        else:
            # A different factor for each block makes their rounding errors independent, even if
            # the data repeats itself, so that they average out.
            dither = 1.0 + (blocks * 0.6180339887498949) % 1.0
            undo = 1.0 / (dither * dither)
            centre_block(columns, count, shift, scale, dither, high, low)
            for j in range(dense):
                mass[j, 0] = recent[j, j]
            add_products(high, dense, count, undo, recent, recent_low)
            for j in range(dense):
                noise[j] += (recent[j, j] - mass[j, 0]) ** 2
            _weigh_cells(high, cells, carriers, start, count, undo, mass, noise)
            add_cell_products(high, dense, cells, carriers, start, count, undo, recent, recent_low)
        add_to_lookups(high, dense, start, count, undo, levels)
        if blocks % FOLD == 0:
            _fold(recent, recent_low, order if blocks % cell_fold == 0 else dense, sums)
    _fold(recent, recent_low, order, sums)
    # NumPy sums a long block pairwise, so it is as accurate as this many short blocks together.
    length = max(1.0, min(size, block_rows()) / BLOCK)
    for j in range(order):
        if precise:
            noise[j] = math.sqrt(PRECISE_ERROR * sums[0, j, j])
        else:
            noise[j] = math.sqrt(FAST_ERROR * math.sqrt(noise[j] / length))
    return kept, incomplete, _settle_extremes(extremes, facts)


@helper
def _track_extremes(
    high: Floats, columns: int, count: int, has_gaps: bool, extremes: Floats, facts: Floats
) -> None:
    """Track each column's extremes, lane by lane, and count its NaNs."""
    for j in range(1, columns):
        lowest, highest = load(extremes, 2 * j, 0), load(extremes, 2 * j + 1, 0)
        gaps = splat(0.0)
        for at in range(0, count, width()):
            value = load(high, j, at)
            if has_gaps:
                gaps = gaps + where(value == value, 0.0, 1.0)
            value = where(load(high, 0, at) > 0.0, value, np.nan)
            lowest = where(value < lowest, value, lowest)
            highest = where(value > highest, value, highest)
        store(extremes, 2 * j, 0, lowest)
        store(extremes, 2 * j + 1, 0, highest)
        facts[GAPS, j] += total(gaps)


@helper
def _track_extremes_whole(high: Floats, columns: int, extremes: Floats) -> None:
    """As `mask_block` and `_track_extremes`, for a full, unweighted block with no NaN."""
    for at in range(0, block_rows(), width()):
        store(high, 0, at, 1.0)
    for j in range(1, columns):
        lowest, highest = load(extremes, 2 * j, 0), load(extremes, 2 * j + 1, 0)
        for at in range(0, block_rows(), width()):
            value = load(high, j, at)
            lowest = where(value < lowest, value, lowest)
            highest = where(value > highest, value, highest)
        store(extremes, 2 * j, 0, lowest)
        store(extremes, 2 * j + 1, 0, highest)


@helper
def _settle_extremes(extremes: Floats, facts: Floats) -> bool:
    """Returns whether every column is of a size whose powers neither overflow nor vanish."""
    ordinary = True
    for j in range(1, facts.shape[1]):
        lowest, highest = least(load(extremes, 2 * j, 0)), -least(-load(extremes, 2 * j + 1, 0))
        facts[LOWEST, j], facts[HIGHEST, j] = lowest, highest
        peak = max(-lowest, highest)
        ordinary &= peak <= 0.0 or 2.0**-150 < peak < 2.0**150
    return ordinary


@helper
def _choose_shift(high: Floats, dense: int, count: int, scale: Floats, shift: Floats) -> None:
    """The first block's weighted mean, taken so that a constant column becomes exactly zero."""
    anchor = 0
    while high[0, anchor] == 0.0:
        anchor += 1
    for j in range(1, dense):
        origin, deviations, weights = high[j, anchor] * scale[j], splat(0.0), splat(0.0)
        for at in range(0, count, width()):
            root = load(high, 0, at)
            deviation = load(high, j, at) * scale[j] - origin
            deviations = deviations + where(root > 0.0, root * root * deviation, 0.0)
            weights = weights + root * root
        shift[j] = origin + total(deviations) / total(weights)


@helper
def _weigh_cells(
    high: Floats,
    cells: NDArray[np.int32],
    carriers: NDArray[np.int64],
    start: int,
    count: int,
    factor: float,
    mass: Floats,
    noise: Floats,
) -> None:
    """Add the square of each cell's sum of squares in this block to its noise."""
    for s in range(len(carriers)):
        own, carrier = cells[s, start:], carriers[s]
        for r in each(count):
            add_at(mass, np.uint32(own[r]), 0, factor * get(high, carrier, r) ** 2)
        for r in each(count):
            cell = np.uint32(own[r])
            noise[cell] += mass[cell, 0] ** 2
            mass[cell, 0] = 0.0


@helper
def _fold(recent: Floats, recent_low: Floats, rows: int, sums: Floats) -> None:
    high, low = sums[0], sums[1]
    for i in range(rows):
        for j in range(i + 1):
            if get(recent, i, j) != 0.0 or get(recent_low, i, j) != 0.0:
                add_to(high, low, i, j, (get(recent, i, j), get(recent_low, i, j)))
                put(recent, i, j, 0.0)
                put(recent_low, i, j, 0.0)
