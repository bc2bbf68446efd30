"""The cross-products of overlapping windows, at a cost that does not depend on their length.

Each window is cut at a *pivot* that it shares with its neighbours. One scan grows the sums back
from the pivot and another grows them forward, so that no row is ever subtracted (van Herk, 1992).
The row before the pivot is in all of those windows, so its values serve as their shift.
"""

import numpy as np

from slopewise.numerics.double import add, exact_sum, multiply, normalised
from slopewise.numerics.gram import Grams, Indices, entry
from slopewise.numerics.kernel import Kernel
from slopewise.numerics.lanes import Floats, get, load, put, sqrt, store, width
from slopewise.numerics.segments import PackedRows


def pivots_of(starts: Indices, stops: Indices) -> Indices:
    """Each window's pivot: that of the window before if it still lies inside, or else its end."""
    pivots = np.empty(len(starts), np.int64)
    _pivots_of(starts, stops, pivots, steps=len(starts) / 8)
    return pivots


@Kernel
def _pivots_of(starts: Indices, stops: Indices, pivots: Indices) -> None:
    pivot = 0
    for w in range(len(starts)):
        if not starts[w] < pivot <= stops[w]:
            pivot = stops[w]
        pivots[w] = pivot


def sum_halves(
    rows: PackedRows, starts: Indices, pivots: Indices, stops: Indices, scale: Floats
) -> Floats:
    """The sums of a few windows from scratch. An empty window at each end makes the seeds zero."""
    entries = entry(len(rows.owners), 0)
    padded = [np.concatenate(([0], each, [0])) for each in (starts, pivots, stops)]
    grams = sum_windows(rows, padded[0], padded[1], padded[2], scale, np.zeros((2, 2, entries)))
    return grams.sums[:, 1:-1, :entries]


def sum_windows(
    rows: PackedRows, starts: Indices, pivots: Indices, stops: Indices, scale: Floats, seeds: Floats
) -> Grams:
    """The cross-products of each window.

    The scans start from `seeds`: the sums of the last window's rows before its pivot, and of the
    first window's rows from its pivot on.
    """
    count, order = len(starts), len(rows.owners)
    entries = entry(order, 0)
    spare = -entries % 8  # to fill the last register
    sums, shift = np.empty((2, count, entries + spare)), np.zeros((count, order))
    scanned = min(int(np.ptp(starts) + np.ptp(stops)), int((stops - starts).sum()))
    steps = (scanned + count) * (8 + order + entries // 4)
    _sum_windows(rows, starts, pivots, stops, scale, seeds, shift, sums, steps=steps)
    return Grams(sums, shift, np.repeat(scale[None, rows.owners], count, axis=0))


@Kernel
def _sum_windows(
    rows: PackedRows,
    starts: Indices,
    pivots: Indices,
    stops: Indices,
    scale: Floats,
    seeds: Floats,
    shifts: Floats,
    sums: Floats,
) -> None:
    values, lows, weighted, shifted, dense, cells, carriers, _, _ = rows
    (count, order), entries = shifts.shape, seeds.shape[2]
    sums_high, sums_low = sums[0], sums[1]
    running, pairs = np.zeros((2, sums.shape[2])), np.zeros((4, sums.shape[2]))
    shift, row = np.zeros(len(values)), np.zeros((2, order))
    for forward in range(2):
        pivot, done = -1, 0
        for step in range(count):
            w = step if forward else count - 1 - step
            length = stops[w] - pivots[w] if forward else pivots[w] - starts[w]
            if pivots[w] != pivot or length < done:
                pivot, done = pivots[w], 0 if step else length
                for e in range(entries):
                    put(running, 0, e, 0.0 if step else seeds[0, forward, e])
                    put(running, 1, e, 0.0 if step else seeds[1, forward, e])
                for j in range(1, shifted if pivot else 0):
                    shift[j] = values[j, pivot - 1] * scale[j]
            for away in range(done, length):
                r = pivot + away if forward else pivot - 1 - away
                root = sqrt(get(values, 0, r)) if weighted else 1.0
                for j in range(dense, order):
                    row[0, j] = row[1, j] = 0.0
                for k in range(dense + len(carriers)):
                    j, place = (k, k) if k < dense else (carriers[k - dense], cells[k - dense, r])
                    value = root, 0.0
                    if j:
                        value = exact_sum(get(values, j, r) * scale[j], -shift[j])
                        if lows.size:
                            value = normalised(value[0], value[1] + get(lows, j, r) * scale[j])
                        if weighted:
                            value = multiply(value, (root, 0.0))
                    put(row, 0, place, value[0])
                    put(row, 1, place, value[1])
                i = j = 0
                for e in range(entries):  # line up each entry's two factors, to multiply in lanes
                    for word in range(2):
                        put(pairs, word, e, get(row, word, i))
                        put(pairs, word + 2, e, get(row, word, j))
                    i, j = (i + 1, 0) if i == j else (i, j + 1)
                for at in range(0, entries, width()):
                    left = load(pairs, 0, at), load(pairs, 1, at)
                    product = multiply(left, (load(pairs, 2, at), load(pairs, 3, at)))
                    total = add((load(running, 0, at), load(running, 1, at)), product)
                    store(running, 0, at, total[0])
                    store(running, 1, at, total[1])
            done = length
            for at in range(0, entries, width()):
                total = load(running, 0, at), load(running, 1, at)
                if forward:
                    total = add(total, (load(sums_high, w, at), load(sums_low, w, at)))
                store(sums_high, w, at, total[0])
                store(sums_low, w, at, total[1])
            for j in range(shifted if forward else 0):
                put(shifts, w, j, shift[j])
