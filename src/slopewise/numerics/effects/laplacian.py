"""Equations on a graph of levels, and the approximate Cholesky factor that nearly solves them.

The factor is that of Kyng and Sachdeva (2016), as Gao, Kyng and Spielman (2023) sample it.
Eliminating a level would link all of its neighbours to each other. It links them by a tree
instead, drawn so that each link has the right weight on average, and so the graph stays small.
Only a level with few neighbours is eliminated exactly.
"""

from typing import NamedTuple

import numpy as np

from slopewise.numerics.effects.levels import Codes
from slopewise.numerics.gram import Indices
from slopewise.numerics.kernel import Kernel, helper
from slopewise.numerics.lanes import Floats
from slopewise.numerics.lines import across, add_line, line, new_table, put_line

GOLDEN = 0.6180339887498949  # its multiples spread evenly over (0, 1), and so serve as draws
FEW_NEIGHBOURS = 6


class Laplacian(NamedTuple):
    """The matrix L with xᵀLx = Σ weight·(x[first] − x[second])², over the links of a graph."""

    first: Codes
    second: Codes
    weights: Floats

    def times(self, vectors: Floats) -> Floats:
        product = new_table(*vectors.shape)
        _multiply(*self, vectors, product, steps=len(self.weights))
        return product


@Kernel
def _multiply(first: Codes, second: Codes, weights: Floats, x: Floats, product: Floats) -> None:
    for at in across(x):
        a, zero = np.uint32(0), line(product, 0, at) * 0.0
        own, pending = line(x, a, at), zero  # a run of links from one level is added to it once
        for link in range(len(weights)):
            if first[link] != a:
                add_line(product, a, at, pending)
                a = np.uint32(first[link])
                own, pending = line(x, a, at), zero
            b = np.uint32(second[link])
            flow = weights[link] * (own - line(x, b, at))
            pending = pending + flow
            add_line(product, b, at, -flow)
        add_line(product, a, at, pending)


class Cholesky(NamedTuple):
    """Step s eliminated `order[s]`, and shared it out among its neighbours."""

    order: Codes
    pivots: Floats  # 0 for the last level of a connected set, which is held at zero
    starts: Indices
    neighbours: Codes
    shares: Floats

    def solve(self, vectors: Floats) -> None:
        """In place."""
        _substitute(*self, vectors, steps=len(self.shares) + len(self.order))


@Kernel
def _substitute(
    order: Codes, pivots: Floats, starts: Indices, neighbours: Codes, shares: Floats, x: Floats
) -> None:
    for at in across(x):
        for step in range(len(order)):
            value = line(x, order[step], at)
            for entry in range(np.uint64(starts[step]), np.uint64(starts[step + 1])):
                add_line(x, neighbours[entry], at, shares[entry] * value)
        for step in range(len(order) - 1, -1, -1):
            value = line(x, order[step], at) * (1.0 / pivots[step] if pivots[step] else 0.0)
            for entry in range(np.uint64(starts[step]), np.uint64(starts[step + 1])):
                value = value + shares[entry] * line(x, neighbours[entry], at)
            put_line(x, order[step], at, value)


def approximate_cholesky(graph: Laplacian, size: int) -> Cholesky:
    """For positive weights."""
    count, order, step_of = len(graph.weights), *np.empty((2, size), np.int32)
    _order_by_links(graph.first, graph.second, order, steps=4 * count)
    step_of[order] = np.arange(size)
    ends, room = (step_of[graph.first], step_of[graph.second]), 4 * count
    while True:
        factor = np.zeros(size), np.zeros(size + 1, np.int64), np.empty(room, np.int32)
        later, weights, shares = (
            np.empty(count + size, np.int32),
            np.empty(count + size),
            np.empty(room),
        )
        later[:count], weights[:count] = np.maximum(*ends), graph.weights
        used = _factorise(np.minimum(*ends), later, weights, *factor, shares, steps=4 * room)
        if used >= 0:
            return Cholesky(order, *factor[:2], order[factor[2][:used]], shares[:used])
        room *= 4


@Kernel
def _order_by_links(first: Codes, second: Codes, order: Codes) -> None:
    """Take next the level with the fewest links to those that are left.

    That peels off trees, leaves hubs to the end, and follows a chain link by link.
    """
    size = len(order)
    starts, neighbours = np.zeros(size + 2, np.int64), np.empty(2 * len(first), np.int32)
    degrees = np.zeros(size, np.int64)
    for link in range(len(first)):
        degrees[first[link]] += 1
        degrees[second[link]] += 1
    most = 0
    for level in range(size):
        starts[level + 2], most = starts[level + 1] + degrees[level], max(most, degrees[level])
    for link in range(len(first)):
        for own, other in ((first[link], second[link]), (second[link], first[link])):
            neighbours[starts[own + 1]] = other
            starts[own + 1] += 1
    # The levels of each degree form a ring, with an entry after all the levels' for its head.
    before, after = np.arange(size + most + 1), np.arange(size + most + 1)
    for level in range(size):
        _move(before, after, level, size + degrees[level])
    fewest = 0
    for step in range(size):
        while after[size + fewest] >= size:
            fewest += 1
        order[step] = level = after[size + fewest]
        _move(before, after, level, level)
        degrees[level] = -1
        for entry in range(starts[level], starts[level + 1]):
            other = neighbours[entry]
            if degrees[other] > 0:
                degrees[other] -= 1
                _move(before, after, other, size + degrees[other])
                fewest = min(fewest, degrees[other])


@helper
def _move(before: Indices, after: Indices, entry: int, head: int) -> None:
    """Take an entry out of its ring, and put it first in another unless it is that one's head."""
    after[before[entry]], before[after[entry]] = after[entry], before[entry]
    if head != entry:
        before[entry], after[entry] = head, after[head]
        before[after[head]] = entry
        after[head] = entry


@Kernel
def _factorise(
    earlier: Codes,
    later: Codes,
    weights: Floats,
    pivots: Floats,
    starts: Indices,
    neighbours: Codes,
    shares: Floats,
) -> int:
    """The number of entries, or −1 if there is no room. A link is listed under its earlier end.

    `later` and `weights` end with spare places for links.
    """
    size, following, spare = len(pivots), np.empty(len(later), np.int32), np.empty_like(later)
    heads, places, tails = np.full(size, -1), np.full(size, -1), np.empty(size + 1)
    for link in range(len(earlier)):
        following[link], heads[earlier[link]] = heads[earlier[link]], link
    used, draw, free = 0, 0.5, len(later) - len(earlier)
    for at in range(free):
        spare[at] = len(earlier) + at
    for level in range(size):
        start, link = used, heads[level]
        while link >= 0:
            other = later[link]
            if places[other] < start:
                if used == len(shares):
                    return -1
                places[other], neighbours[used], shares[used] = used, other, 0.0
                used += 1
            shares[places[other]] += weights[link]
            spare[free], free, link = link, free + 1, following[link]
        _sort(shares, neighbours, start, used)
        count = used - start
        tails[count] = 0.0  # the weight of the links from each place on
        for i in range(count - 1, -1, -1):
            tails[i] = tails[i + 1] + shares[start + i]
        pivots[level], starts[level + 1] = tails[0], used
        is_exact = count <= FEW_NEIGHBOURS and count * (count - 1) <= 2 * free
        for i in range(count):
            shares[start + i] /= tails[0]
            draw = draw + GOLDEN - int(draw + GOLDEN)
            drawn = i + 1 if is_exact else _last_above(tails, i + 1, count, draw * tails[i + 1])
            for j in range(drawn, count if is_exact else min(drawn + 1, count)):
                free -= 1
                a, b, link = neighbours[start + i], neighbours[start + j], spare[free]
                weight = shares[start + j] if is_exact else tails[i + 1]
                later[link], weights[link] = max(a, b), shares[start + i] * weight
                following[link], heads[min(a, b)] = heads[min(a, b)], link
    return used


@helper
def _sort(keys: Floats, values: Codes, start: int, stop: int) -> None:
    """Shell's sort, which suits short lists and takes no time to compile."""
    gap = 1
    while 9 * gap < stop - start:
        gap = 3 * gap + 1
    while gap:
        for i in range(start + gap, stop):
            key, value, j = keys[i], values[i], i
            while j - gap >= start and keys[j - gap] > key:
                keys[j], values[j] = keys[j - gap], values[j - gap]
                j -= gap
            keys[j], values[j] = key, value
        gap //= 3


@helper
def _last_above(falling: Floats, start: int, stop: int, bound: float) -> int:
    count = stop - start
    while count > 1:
        half = count // 2
        start += half * (falling[start + half] > bound)
        count -= half
    return start
