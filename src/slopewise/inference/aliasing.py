"""Which columns to drop when some are exact combinations of others.

Elimination drops the last column of each relation. Every choice gives the same fitted values, but
not every choice leaves coefficients that mean what their names say. In `y ~ school + C(person)`,
dropping a person would pass that person's effect off as the effect of school. So, in order, go:

1. the columns that a saved or updated model had already dropped;
2. a base level that the formula names, as in `treated:C(year, base=2)`;
3. whole terms that the others determine, the narrowest first;
4. single columns, of slopes before cells, and of interactions before their margins.

The rule works on the relations alone, for one fit or for many side by side.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from slopewise.design.coding import columns_at_named_bases, design_of
from slopewise.design.functions import Flags
from slopewise.design.levels import Layout
from slopewise.design.nesting import outers_of
from slopewise.design.plan import Plan
from slopewise.inference.solution import Solution, solve, solve_without
from slopewise.numerics.eliminate import CONSTANT, LENGTH
from slopewise.numerics.gram import Gram
from slopewise.numerics.lanes import Floats

NEGLIGIBLE = 1e-9  # a column with a smaller share of a relation is not part of it
ROUNDING = 1e-13  # nor is one that is this small relative to the relation's constant


class Candidate(NamedTuple):
    """Columns that are dropped together or not at all."""

    columns: Sequence[int]
    above: Sequence[int] = ()  # columns of the interactions that contain them, to be set aside


def solve_identified(plan: Plan, layout: Layout, raw: Gram, own: Sequence[str] = ()) -> Solution:
    """The solution that drops the right columns. `own` names those that the model had dropped."""
    coding = design_of(plan, layout).coding
    solution = solve(raw, coding)
    if not ((plan.factors or own) and solution.norms[solution.dropped].any()):
        return solution
    facts, factor = solution.facts[:, :-1, None], solution.factor[0, :-1, :-1, None]
    candidates = candidates_of(plan, layout, own)
    (dropped,) = columns_to_drop(factor, facts[LENGTH], facts[CONSTANT], candidates)
    if np.array_equal(np.flatnonzero(dropped), solution.dropped):
        return solution
    other = solve_without(raw, coding, dropped)
    return other if np.array_equal(np.flatnonzero(dropped), other.dropped) else solution


def candidates_of(plan: Plan, layout: Layout, own: Sequence[str] = ()) -> Iterator[Candidate]:
    """What to try dropping, in order. Of two terms that are alike, the later goes."""
    design = design_of(plan, layout)
    yield from (Candidate([j]) for j, name in enumerate(design.names) if name in own)
    yield from (Candidate([j]) for j in columns_at_named_bases(plan, layout))
    terms, spans, nested = plan.formula.terms, design.spans, outers_of(plan).keys()
    variables = [set(term.variables) for term in terms]
    factors = [plan.factors_in(term) for term in terms]
    backwards = range(len(terms))[::-1]
    for t in sorted(backwards, key=lambda t: (len(spans[t]), bool(factors[t]))):
        containing = (span for span, other in zip(spans, variables) if variables[t] < other)
        yield Candidate(spans[t], [j for span in containing for j in span])

    def precedence(t: int) -> tuple[bool, int, int]:
        return len(factors[t]) == len(variables[t]), -len(variables[t]), len(spans[t])

    for t in sorted(backwards, key=precedence):
        # Within each outer level, the first inner level is the base, as it is if labels repeat.
        columns = spans[t] if nested & factors[t] else spans[t][::-1]
        yield from (Candidate([j]) for j in columns)


def columns_to_drop(
    factor: Floats, lengths: Floats, constants: Floats, candidates: Iterator[Candidate]
) -> Flags:
    """Flags, as fits × columns. The arrays are from `eliminate`, with the fits on a last axis."""
    empty, relations = _relations(factor, lengths, constants)
    involved = np.asarray(relations.any(axis=(0, 1)))
    dropped = empty.copy()
    for columns, above in candidates:
        if not relations.size:
            break
        if not involved[list(columns)].any():
            continue
        left = relations
        for j in filter(involved.__getitem__, above):
            left = _without(left, j)[0]
        can_go, after = np.ones(len(dropped), np.bool_), relations
        for j in columns:
            left, found = _without(left, j)
            can_go &= found | dropped[:, j]
            if not can_go.any():
                break
            after = _without(after, j)[0] if above else left
        else:
            dropped[np.ix_(np.flatnonzero(can_go), np.array(columns))] = True
            relations = np.where(can_go[:, None, None], after, relations)
            relations = relations[:, relations.any(axis=(0, 2))]
    is_complete = dropped.sum(axis=1) == (lengths == 0).sum(axis=0)
    return np.where(is_complete[:, None], dropped, lengths.T == 0)


def _relations(factor: Floats, lengths: Floats, constants: Floats) -> tuple[Flags, Floats]:
    """The columns that are zero or constant, and then fits × relations × columns for the others.

    An entry is that column's share of the relation, with the largest share as 1.
    """
    rows = np.flatnonzero((lengths == 0).any(axis=1))
    shares = factor[rows] * lengths * (lengths[rows, None] == 0)
    floor = ROUNDING * np.abs(constants[rows] * lengths[0])[:, None]
    shares[np.abs(shares) <= floor] = 0.0
    largest = np.abs(shares).max(axis=1, keepdims=True)
    shares = np.divide(shares, largest, out=shares, where=largest > 0)
    shares[np.abs(shares) < NEGLIGIBLE] = 0.0
    is_tied = shares.any(axis=1)
    shares[np.arange(len(rows)), rows] = is_tied
    alone = lengths == 0
    alone[rows] &= ~is_tied
    return alone.T, shares[is_tied.any(axis=1)].transpose(2, 0, 1)


def _without(relations: Floats, column: int) -> tuple[Floats, Flags]:
    """The relations that remain without a column, and whether each fit had one that held it."""
    weights = relations[:, :, column]
    if not weights.any():
        return relations, np.zeros(len(relations), np.bool_)
    pivot = relations[np.arange(len(relations)), np.abs(weights).argmax(axis=1)]
    found = pivot[:, column] != 0
    taken = (weights / np.where(found, pivot[:, column], 1.0)[:, None])[..., None] * pivot[:, None]
    left = relations - taken
    return np.where(np.abs(left) > NEGLIGIBLE * np.abs(taken), left, 0.0), found
