"""Minimise ½·bᵀGb − cᵀb + l1·Σ|bⱼ| + ½·l2·Σbⱼ², for a falling sequence of penalties.

Once the signs of the coefficients are known, the minimum solves a linear system. So the lasso is
a search over signs (Osborne, Presnell and Turlach, 2000), which starts from those of the last
penalty. Unlike coordinate descent, it ends at the exact answer and is not slowed by correlation.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrttp

from slopewise.errors import ModelError
from slopewise.numerics.gram import Indices, entry
from slopewise.numerics.helpers import allocating_helper
from slopewise.numerics.kernel import Kernel
from slopewise.numerics.lanes import Floats, each, where
from slopewise.numerics.triangles import (
    dot,
    dot_rows,
    remove_column,
    solve_lower,
    solve_upper,
    sum_rows,
)

LEAST_PIVOT = 1e-14  # of a column's square; what is smaller is rounding
TOLERANCE = 1e-13  # of the optimality conditions, for a response whose size is 1
ROUNDING = 2e-15  # of a gradient, relative to its terms
MOST_STEPS = 100  # for each column, at one penalty
FEW_COLUMNS = 100  # active ones, below which a new R costs less than making do with the old
LEAST_GAIN = 20  # the factor by which each round with an old R must cut the error
UNSETTLED = -1

Objective: TypeAlias = tuple[Floats, Floats, float, float]  # G, c, l1 and l2


def lasso_path(products: Floats, targets: Floats, l1: Floats, l2: Floats) -> Floats:
    """With a row for each pair of penalties.

    The first `count` columns in `order` are active. R, which is packed in `root`, has RᵀR for their
    part of G + l2·I. So the elastic net must find it afresh from time to time.
    """
    size, count, done = len(targets), 0, 0
    order, root, path = np.arange(size), np.zeros(entry(size, 0)), np.zeros((len(l1), size))
    signs, b = np.zeros((2, size))
    rounding = ROUNDING * products.diagonal().max(initial=0.0)
    while done < len(l1):
        if count and not _factorise(products, order[:count], l2[done], root):
            b[:], count = 0.0, 0  # l2 is lost in rounding, so the columns are admitted afresh
        problem = products, targets, rounding, l1[done:], l2[done:]
        steps = np.count_nonzero(l2 == l2[done]) * (20 + size / 8)
        count, solved = _search(*problem, count, order, signs, root, b, path[done:], steps=steps)
        if count == UNSETTLED:
            raise ModelError("penalised.error.unsettled")
        done += solved
    return path


def _factorise(products: Floats, active: Indices, l2: float, root: Floats) -> bool:
    square = products.take(active, 0).take(active, 1)
    square.flat[:: len(active) + 1] += l2
    upper, failed = dpotrf(square.T, clean=False, overwrite_a=True)
    root[: entry(len(active), 0)] = dtrttp(upper)[0]
    return not failed


@Kernel
def _search(
    products: Floats,
    targets: Floats,
    rounding: float,
    l1: Floats,
    l2: Floats,
    count: int,
    order: Indices,
    signs: Floats,
    root: Floats,
    b: Floats,
    path: Floats,
) -> tuple[int, int]:
    """Fill rows of the path while R, which is for l2[0], serves. Returns `count` and how many.

    At a smaller l2, R charges too much by `spare`. Adding spare·b to the targets pays that back,
    and doing so again with each new b closes in on the answer: it is the proximal-point method.
    """
    repaid, change = np.empty(len(b)), np.empty(len(b))
    for step in range(len(l1)):
        spare, error, last_error = l2[0] - l2[step], math.inf, math.inf
        while error > TOLERANCE:
            if spare and (count < FEW_COLUMNS or LEAST_GAIN * error > last_error):
                return count, step
            for j in each(len(b)):
                repaid[j], change[j] = targets[j] + spare * b[j], b[j]
            count = _settle(
                (products, repaid, l1[step], l2[0]), rounding, count, order, signs, root, b
            )
            if count == UNSETTLED:
                return count, step
            for j in each(len(b)):
                change[j] -= b[j]
            last_error, error = error, spare * math.sqrt(dot(change, change))
        for j in each(len(b)):
            path[step, j] = b[j]
    return count, len(l1)


@allocating_helper
def _settle(
    problem: Objective,
    rounding: float,
    count: int,
    order: Indices,
    signs: Floats,
    root: Floats,
    b: Floats,
) -> int:
    """Drop and admit columns until b is the minimum. Returns how many are then active."""
    products, targets, l1 = problem[:3]
    whitened, goal, before = np.empty(len(b)), np.empty(len(b)), count
    for _ in range(MOST_STEPS * (1 + len(b))):
        if count <= before:  # otherwise `_admit` has kept R⁻ᵀ(c − l1·signs) up to date
            for k in each(count):
                whitened[k] = targets[order[k]] - l1 * signs[order[k]]
            solve_lower(root, count, whitened)
        for k in each(count):
            goal[k] = whitened[k]
        solve_upper(root, count, goal)
        before, leaving = count, _advance(b, signs, order[:count], goal)
        if leaving < count:
            _drop(leaving, count, order, root, b)
            count -= 1
        else:
            gradient = _gradient(products, targets, count, order, b)
            tolerance = TOLERANCE + rounding * dot(b, signs)
            count = _admit(problem, gradient, tolerance, count, order, signs, root, whitened)
        if count == before:
            return count
    return UNSETTLED


@allocating_helper
def _advance(b: Floats, signs: Floats, active: Indices, goal: Floats) -> Any:
    """Move to the minimum for these signs, or stop where a coefficient first reaches zero.

    Returns that coefficient's place among the active ones, or else their count.
    """
    count = len(active)
    shares = np.full(count + 1, math.inf)  # of the way, at which each would reach zero
    for k in each(count):
        left, beyond = abs(b[active[k]]), -goal[k] * signs[active[k]]
        shares[k] = where(beyond >= 0.0, where(left > 0.0, left / (left + beyond), 0.0), math.inf)
    leaving = shares.argmin()
    if shares[leaving] == math.inf:
        for k in each(count):
            b[active[k]] = goal[k]
        return count
    for k in each(count):
        b[active[k]] += shares[leaving] * (goal[k] - b[active[k]])
    return leaving


@allocating_helper
def _drop(place: int, count: int, order: Indices, root: Floats, b: Floats) -> None:
    remove_column(root, count, place)
    j = order[place]
    for k in each(count - 1 - place):
        order[place + k] = order[place + k + 1]
    order[count - 1], b[j] = j, 0.0


@allocating_helper
def _gradient(products: Floats, targets: Floats, count: int, order: Indices, b: Floats) -> Floats:
    """c − Gb for the inactive columns, and 0 for the rest, from whichever rows of G are fewer."""
    gradient, inactive = np.zeros(len(b)), order[count:]
    if count < len(inactive):
        fitted = sum_rows(products, order[:count], b)
        for k in each(len(inactive)):
            gradient[inactive[k]] = targets[inactive[k]] - fitted[inactive[k]]
    else:
        fitted = dot_rows(products, inactive, b)
        for k in each(len(inactive)):
            gradient[inactive[k]] = targets[inactive[k]] - fitted[k]
    return gradient


@allocating_helper
def _admit(
    problem: Objective,
    gradient: Floats,
    tolerance: float,
    count: int,
    order: Indices,
    signs: Floats,
    root: Floats,
    whitened: Floats,
) -> int:
    """Add columns whose gradient exceeds l1, and still does once the steeper ones are in."""
    products, targets, l1, l2 = problem
    before, steepness = count, np.abs(gradient)
    for _ in range(len(order) - before):
        j = steepness.argmax()
        if not steepness[j] - l1 > tolerance:
            break
        steepness[j], sign = 0.0, math.copysign(1.0, gradient[j])
        column = root[entry(count, 0) : entry(count, count)]
        for k in each(count):
            column[k] = products[j, order[k]]
        solve_lower(root, count, column)
        pull = targets[j] - dot(column, whitened[:count]) - sign * l1
        if count > before and sign * pull <= tolerance:
            continue
        square = products[j, j] + l2
        pivot = math.sqrt(max(square - dot(column, column), LEAST_PIVOT * square))
        root[entry(count, count)], whitened[count], signs[j] = pivot, pull / pivot, sign
        order[(order == j).argmax()] = order[count]
        order[count], count = j, count + 1
        if pivot**2 < 100 * LEAST_PIVOT * products[j, j]:
            break  # It depends on the others, so the next step trades it for one of them.
    return count
