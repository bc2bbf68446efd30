"""Factors that a formula nests in others, as `site / plot` nests the plots in the sites."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.design.levels import Layout, occupied
from slopewise.design.plan import Plan
from slopewise.numerics.gram import Gram


class Nest(NamedTuple):
    """A factor whose levels mean something only within the levels of others."""

    inner: int  # a position in Plan.factors
    outers: tuple[int, ...]
    occupied: NDArray[np.bool_]  # which cells have rows: an axis for each outer, then the inner

    def levels_within(self, outer_levels: Sequence[int]) -> list[int]:
        return [int(level) for level in np.flatnonzero(self.occupied[tuple(outer_levels)])]


def outers_of(plan: Plan) -> dict[int, tuple[int, ...]]:
    """For each nested factor, its outer ones. Those are in all its terms, and also in others."""
    uses = [set(plan.factors_in(term)) for term in plan.formula.terms]
    companions = {
        f: set.intersection(*[u for u in uses if f in u]) for f in sorted(set().union(*uses))
    }
    outers = {
        f: tuple(g for g in sorted(found) if f not in companions[g])
        for f, found in companions.items()
    }
    return {f: found for f, found in outers.items() if found}


def uneven_nests(plan: Plan, layout: Layout, gram: Gram) -> list[Nest]:
    """The nests whose outer levels do not all hold the same inner ones, outermost first."""
    nests = [
        Nest(inner, outers, occupied(plan, layout, gram.filled, (*outers, inner)))
        for inner, outers in outers_of(plan).items()
    ]
    return sorted((nest for nest in nests if not nest.occupied.all()), key=lambda n: len(n.outers))
