"""The residual sums of squares of a model's submodels, from its moments alone."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from slopewise.design.coding import design_of_terms
from slopewise.formula.terms import Constant, Operation, Term, Variable
from slopewise.inference.estimate import Estimate
from slopewise.inference.solution import solve
from slopewise.numerics.lanes import Floats

Subset: TypeAlias = frozenset[int]  # positions among the formula's terms


class Submodel(NamedTuple):
    terms: Subset
    rank: int
    residual_length: float


class Submodels:
    def __init__(self, full: Estimate) -> None:
        self.full, terms = full, full.plan.formula.terms
        self.everything = frozenset(range(len(terms)))
        powers = [_powers(term) for term in terms]
        self.margins = [
            frozenset(t for t, lower in enumerate(powers) if _is_below(lower, each))
            for each in powers
        ]

    def is_hierarchical(self, terms: Subset) -> bool:
        return all(self.margins[term] <= terms for term in terms)

    def solved(self, terms: Subset) -> Submodel:
        """With the coding that a formula of just these terms would have."""
        plan, moments = self.full.plan, self.full.moments
        design = design_of_terms(
            plan, moments.layout, [plan.formula.terms[t] for t in sorted(terms)]
        )
        solution = solve(moments.gram, design.coding)
        return Submodel(terms, solution.rank, solution.residual_length)

    def neighbours(self, terms: Subset, changes: Iterable[int]) -> dict[int, Submodel]:
        """For each change, the submodel with that term added, or removed if it is there."""
        if not self._is_regular:
            return {term: self.solved(terms ^ {term}) for term in changes}
        spans, changes = self.full.design.spans, list(changes)
        order = [0] * self.full.plan.formula.intercept
        places: dict[int, range] = {}
        for term in sorted(terms.union(changes), key=lambda term: term not in terms):
            places[term] = range(len(order), len(order) + len(spans[term]))
            order += spans[term]
        rank = self.full.plan.formula.intercept + sum(len(spans[term]) for term in terms)
        whole, unit = self._triangle
        root = np.asarray(np.linalg.qr(whole[:, [*order, -1]], mode="r"))
        effects, residual = root[:rank, -1], root[rank:, -1]
        found, length = {}, math.hypot(*residual)
        # Adding a term removes the residual's projection on what is new in its columns.
        added = {term: places[term] for term in changes if term not in terms}
        for term, (_, across) in _split(residual, root[rank:], added).items():
            found[term] = rank + len(spans[term]), across
        # Dropping a term adds the fit's projection on its rows of R⁻¹ to the residual.
        if dropped := {term: places[term] for term in changes if term in terms}:
            inverse = np.linalg.inv(root[:rank, :rank])
            for term, (along, _) in _split(effects, inverse.T, dropped).items():
                found[term] = rank - len(spans[term]), math.hypot(length, along)
        return {t: Submodel(terms ^ {t}, found[t][0], found[t][1] / unit) for t in changes}

    @cached_property
    def _triangle(self) -> tuple[Floats, float]:
        """R of [X y] = QR. Its columns have the lengths and angles of the data's."""
        return self.full.solution.triangle()

    @cached_property
    def _is_regular(self) -> bool:
        """Whether each submodel is a subset of the columns, and float64 can tell them apart."""
        full, terms = self.full, self.full.plan.formula.terms
        if len(full.dropped) or full.residual_length < 1e6 * full.solution.rounding:
            return False
        for t, span in enumerate(full.design.spans):
            if full.plan.factors_in(terms[t]):
                least = [terms[each] for each in (*sorted(self.margins[t]), t)]
                alone = design_of_terms(full.plan, full.layout, least)
                if not span or len(alone.spans[-1]) != len(span):
                    return False
        root = self._triangle[0]
        return bool(np.linalg.cond(root / np.linalg.norm(root, axis=0)) < 1e8)


def _split(
    vector: Floats, matrix: Floats, groups: Mapping[int, range]
) -> dict[int, tuple[float, float]]:
    """For each group of a matrix's columns, a vector's length along their span and across it."""
    by_size: dict[int, list[int]] = defaultdict(list)
    for key, columns in groups.items():
        by_size[len(columns)].append(key)
    columns_and_vector = np.vstack((matrix.T, vector))
    lengths: dict[int, tuple[float, float]] = {}
    for size, keys in by_size.items():
        stacked = columns_and_vector[[[*groups[key], -1] for key in keys]]
        parts = np.asarray(np.linalg.qr(stacked.swapaxes(1, 2), mode="r"))[:, :, -1]
        along, across = (np.linalg.norm(part, axis=1) for part in np.hsplit(parts, [size]))
        lengths.update(zip(keys, zip(along.tolist(), across.tolist())))
    return lengths


def _powers(term: Term) -> dict[object, float]:
    """Each variable's exponent in a term: x^2:z has x twice and z once."""
    powers: dict[object, float] = defaultdict(float)
    for base, exponent in map(_base_and_exponent, term.variables):
        powers[base] += exponent
    return powers


def _base_and_exponent(variable: Variable) -> tuple[object, float]:
    match variable.node:
        case Operation("^", base, Constant(float(exponent))) if exponent > 1 and exponent % 1 == 0:
            return base, exponent
    return variable.node, 1.0


def _is_below(lower: Mapping[object, float], upper: Mapping[object, float]) -> bool:
    return lower != upper and all(upper.get(base, 0) >= power for base, power in lower.items())
