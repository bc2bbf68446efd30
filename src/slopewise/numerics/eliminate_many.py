"""Run `eliminate` on many fits side by side, one in each lane."""

from typing import Any, NamedTuple

import numpy as np

from slopewise.numerics.double import add_to
from slopewise.numerics.eliminate import (
    COEFFICIENT,
    CONSTANT,
    EFFECT,
    EPSILON,
    FACTS,
    LENGTH,
    NORM,
    SHIFT,
    UNSCALED_ERROR,
    eliminate,
)
from slopewise.numerics.gram import Grams, Indices, entry
from slopewise.numerics.kernel import Kernel, helper
from slopewise.numerics.lanes import BLOCK, Floats, get, put, splat, sqrt, store, where, width

# The rows of `SolvedGrams.totals`.
RANK = 0
RESIDUAL = 1  # √SSE
EXPLAINED = 2  # √SSR, leaving out the first column if it is an intercept
IN_COLUMNS = 3  # the worst cancellation in a kept column: its terms' length over its residual's
IN_RESPONSE = 4  # the same for the response
TOTALS = 5


class SolvedGrams(NamedTuple):
    """What `eliminate` finds, in the data's own units, with the fits on the last axis."""

    coefficients: Floats
    unscaled_errors: Floats
    totals: Floats
    factor: Floats  # if asked for, (2, m, m, fits): U, for the shifted and scaled columns
    lengths: Floats  # and (m, fits): ‖qᵢ‖
    effects: Floats  # the scaled response's component along qᵢ
    constants: Floats  # Uᵢ₀ for unshifted columns


def solve_all(grams: Grams, coding: Any, factor: bool) -> SolvedGrams:
    """Solve each fit for the columns of a `Coding`. With `factor`, each fit's U is kept too."""
    count, order = len(grams.shift), coding.size
    room, kept = -(-count // BLOCK) * BLOCK, order if factor else 0
    found, totals = np.empty((2 * order, room)), np.empty((TOTALS, room))
    factors = np.zeros((kept * (2 * kept + 3), room))
    steps = room // BLOCK * 6 * (order**3 + 12 * order**2) + grams.sums.size // 8
    _solve_all(grams, coding, found, totals, factors, steps=steps)
    coefficients, unscaled_errors = found.reshape(2, order, room)[:, :-1, :count]
    words = factors[: 2 * kept**2, :count].reshape(2, kept, kept, count)
    others = factors[2 * kept**2 :, :count].reshape(3, kept, count)
    return SolvedGrams(coefficients, unscaled_errors, totals[:, :count], words, *others)


@Kernel
def _solve_all(grams: Grams, coding: Any, found: Floats, totals: Floats, factors: Floats) -> None:
    sums, shifts, scales = grams
    order, target, source, sign, intercept, _ = coding
    count, last = len(shifts), order - 1
    entries = entry(shifts.shape[1], 0)
    raw, sizes = np.zeros((2, entries, width())), np.ones((2, order, width()))
    high, low = np.zeros((order, order, width())), np.zeros((order, order, width()))
    facts = np.zeros((FACTS, order, width()))
    for at in range(0, count, width()):
        for lane in range(min(width(), count - at)):
            for e in range(entries):
                raw[0, e, lane], raw[1, e, lane] = sums[0, at + lane, e], sums[1, at + lane, e]
            for e in range(len(target)):
                facts[SHIFT, target[e], lane] = shifts[at + lane, source[e]]
                sizes[0, target[e], lane] = scales[at + lane, source[e]]
        _recode(raw, target, source, sign, high, low)
        for i in range(order):
            put(sizes, 1, i, sqrt(abs(get(high, i, i))))
        eliminate(high, low, facts)
        for j in range(last):
            scale = get(sizes, 0, j)
            store(found, j, at, get(facts, COEFFICIENT, j) * (scale / get(sizes, 0, last)))
            store(found, order + j, at, get(facts, UNSCALED_ERROR, j) * scale)
        _total_up(high, facts, sizes, intercept, totals, at)
        for i in range(order if len(factors) else 0):
            for j in range(i):
                store(factors, i * order + j, at, get(high, i, j))
                store(factors, (order + i) * order + j, at, get(low, i, j))
            store(factors, i * order + i, at, splat(1.0))
            for k, fact in enumerate((LENGTH, EFFECT, CONSTANT)):
                store(factors, (2 * order + k) * order + i, at, get(facts, fact, i))


@helper
def _recode(
    raw: Floats, target: Indices, source: Indices, sign: Floats, high: Floats, low: Floats
) -> None:
    for i in range(len(high)):
        for j in range(i, len(high)):
            put(high, i, j, 0.0)
            put(low, i, j, 0.0)
    for e in range(len(target)):
        for f in range(len(target)):
            if target[e] <= target[f]:
                place = entry(max(source[e], source[f]), min(source[e], source[f]))
                both = sign[e] * sign[f]
                value = get(raw, 0, place) * both, get(raw, 1, place) * both
                add_to(high, low, target[e], target[f], value)


@helper
def _total_up(
    high: Floats, facts: Floats, sizes: Floats, intercept: bool, totals: Floats, at: int
) -> None:
    last = len(high) - 1
    rank = explained = worst = cancelled = splat(0.0)
    for i in range(last + 1):
        worst = where(cancelled > worst, cancelled, worst)
        length, terms = get(facts, LENGTH, i), get(sizes, 1, i)
        for j in range(i):
            terms = terms + abs(get(high, i, j)) * get(sizes, 1, j)
        cancelled = where(length > 0.0, terms / length, 0.0)
        if i < last:
            rank = rank + where(length > 0.0, 1.0, 0.0)
            if i > 0 or not intercept:
                explained = explained + get(facts, EFFECT, i) * get(facts, EFFECT, i)
    residual, explained = get(facts, LENGTH, last), sqrt(explained)
    varies = (residual > 0.0) | (explained > 2.0 * EPSILON * get(facts, NORM, last))
    store(totals, RANK, at, rank)
    store(totals, RESIDUAL, at, residual / get(sizes, 0, last))
    store(totals, EXPLAINED, at, where(varies, explained, 0.0) / get(sizes, 0, last))
    store(totals, IN_COLUMNS, at, worst)
    store(totals, IN_RESPONSE, at, cancelled)
