"""Fingerprints of columns, which show whether their values, or the order of them, have changed.

A column's *wave* is Σ xₖ·exp(ikθ) over its rows k, one term of its Fourier transform. No two rows
share a phase, so editing or moving a value moves the wave. Its *size* is Σ |xₖ|, which ignores the
order. Both are sums, so they do not depend on how the rows were cut up, except for rounding.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.blocks import new_block
from slopewise.numerics.kernel import Kernel, blocks_in, helper
from slopewise.numerics.lanes import (
    HIGH,
    LONGEST_BLOCK,
    Columns,
    Floats,
    block_rows,
    fetch,
    load,
    multiply_add,
    splat,
    total,
    where,
    width,
)
from slopewise.numerics.lines import new_table

REAL, IMAGINARY, SIZE = range(3)
GOLDEN_TURN = np.uint64(0x9E3779B97F4A7C15)  # θ, as a share of 2⁶⁴: its multiples spread evenly
STRIDE = 256  # every block begins at a multiple of this many rows
LARGEST = 2.0**960  # larger values might overflow the sums, so they count as missing, which is 0


def phases_of(rows: Any) -> NDArray[np.complex128]:
    """exp(ikθ) for each row k. Whole turns drop out exactly, as the integers overflow."""
    return np.exp(2j * np.pi * 2.0**-64 * (np.array(rows, np.uint64, ndmin=1) * GOLDEN_TURN))


def phase_table(size: int) -> Floats:
    """The cosines and sines of the rows of one block, and then of every `STRIDE`-th row."""
    return _phase_table(max(LONGEST_BLOCK, 1 << (size // STRIDE).bit_length()))


@cache
def _phase_table(length: int) -> Floats:
    near, far = phases_of(np.arange(length)), phases_of(np.arange(length) * STRIDE)
    table = new_table(4, length)  # aligned, so that lanes load sooner
    table[:] = near.real, near.imag, far.real, far.imag
    return table


def fingerprints_of(size: int, columns: Columns) -> Floats:
    """For each column, the two parts of its wave, and its size."""
    sums = np.zeros((len(columns), 3))
    steps = 3 * len(columns) * blocks_in(size)
    _fingerprints(size, columns, phase_table(size), sums, steps=steps)
    return sums


@Kernel
def _fingerprints(size: int, columns: Columns, phases: Floats, sums: Floats) -> None:
    block = new_block(len(columns))
    for start in range(0, size, block_rows()):
        count = min(block_rows(), size - start)
        for j in range(len(columns)):
            fetch(columns, j, HIGH, start, count, block)
            add_to_fingerprint(block, j, start, count, phases, sums, True)


@helper
def add_to_fingerprint(
    block: Floats, j: int, start: int, count: int, phases: Floats, sums: Floats, gappy: bool
) -> bool:
    """Add column j of a block that has just been fetched. Returns whether it surely has no NaN.

    Looking for missing values takes time, so it waits for one to show unless the data is `gappy`.
    """
    real, imaginary, size = _sums(block, j, count, phases, gappy)
    complete = not gappy and size < LARGEST
    if not (gappy or complete):
        real, imaginary, size = _sums(block, j, count, phases, True)
    cosine, sine = phases[2, start // STRIDE], phases[3, start // STRIDE]
    sums[j, REAL] += real * cosine - imaginary * sine
    sums[j, IMAGINARY] += real * sine + imaginary * cosine
    sums[j, SIZE] += size
    return complete


@helper
def _sums(
    block: Floats, j: int, count: int, phases: Floats, gappy: bool
) -> tuple[float, float, float]:
    # Two sets of sums take turns, so that no addition has to wait for the one before it.
    real = imaginary = size = next_real = next_imaginary = next_size = splat(0.0)
    for at in range(0, count, width()):
        value, cosine, sine = load(block, j, at), load(phases, 0, at), load(phases, 1, at)
        magnitude = abs(value)
        if gappy:
            counts = magnitude < LARGEST
            value, magnitude = where(counts, value, 0.0), where(counts, magnitude, 0.0)
        real, next_real = next_real, multiply_add(value, cosine, real)
        imaginary, next_imaginary = next_imaginary, multiply_add(value, sine, imaginary)
        size, next_size = next_size, size + magnitude
    return total(real + next_real), total(imaginary + next_imaginary), total(size + next_size)
