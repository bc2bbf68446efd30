"""The fits of a batch that must drop other columns than the last of each relation."""

from collections.abc import Iterator

import numpy as np

from slopewise.design.coding import Coding
from slopewise.design.levels import Layout
from slopewise.design.plan import Plan
from slopewise.inference.aliasing import candidates_of, columns_to_drop
from slopewise.numerics.eliminate_many import solve_all
from slopewise.numerics.gram import Grams, Indices

TILE_ENTRIES = 1 << 20  # of the triangular factors that are held at a time


def reorderings(
    plan: Plan, layout: Layout, coding: Coding, grams: Grams, ranks: Indices
) -> Iterator[tuple[Indices, Indices]]:
    """Some of the fits, with an order of columns that ends with those that they are to drop."""
    if not plan.factors or (ranks == coding.size - 1).all():
        return
    short = np.flatnonzero(ranks < _filled_columns(coding, grams))
    tile = max(TILE_ENTRIES // coding.size**2, 1)
    for start in range(0, len(short), tile):
        fits = short[start : start + tile]
        solved = solve_all(grams.take(fits), coding, factor=True)
        factor, lengths = solved.factor[0, :-1, :-1], solved.lengths[:-1]
        candidates = candidates_of(plan, layout)
        dropped = columns_to_drop(factor, lengths, solved.constants[:-1], candidates)
        changed = (dropped != (lengths.T == 0)).any(axis=1)
        patterns, kinds = np.unique(dropped[changed], axis=0, return_inverse=True)
        for kind, pattern in enumerate(patterns):
            yield fits[changed][kinds.ravel() == kind], np.argsort(pattern, kind="stable")


def _filled_columns(coding: Coding, grams: Grams) -> Indices:
    """How many of each fit's columns are not all zero. An absent level leaves no choice to make."""
    filled = (grams.squares(coding.source) > 0) | (grams.shift[:, coding.source] != 0)
    starts = np.flatnonzero(np.diff(coding.target, prepend=-1))
    return np.logical_or.reduceat(filled, starts, axis=1)[:, :-1].sum(axis=1)
