"""The model's columns, as sums of raw ones: contrasts, names and order."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, combinations, product
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from slopewise.design.levels import Layout, Levels, cell_grids
from slopewise.design.nesting import Nest
from slopewise.design.plan import Plan, Product, pieces_of
from slopewise.errors import FormulaError, some
from slopewise.formula.names import composed
from slopewise.formula.terms import BasisColumn, Factor, Term, Variable
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats

CONSTANT_NAME = "const"

# Whether a part of a term codes each of its factors by contrasts, or by a full set of indicators.
Subterm: TypeAlias = dict[int, Literal["contrast", "full"]]
SignedSum: TypeAlias = list[tuple[int, float]]  # levels or raw columns, each with a sign


class Coding(NamedTuple):
    """Entry e adds sign[e] times raw column source[e] to column target[e]. The last is y."""

    size: int
    target: Indices
    source: Indices
    sign: Floats
    intercept: bool  # column 0 is the constant
    is_identity: bool = False  # the columns are the first raw ones, as they are

    def select(self, columns: Sequence[int]) -> "Coding":
        """A submodel: some of the columns in a new order, with the last as its response."""
        places = np.full(self.size, -1)
        places[list(columns)] = range(len(columns))
        kept = places[self.target] >= 0
        target, intercept = places[self.target[kept]], self.intercept and columns[0] == 0
        return Coding(len(columns), target, self.source[kept], self.sign[kept], intercept)


class Design(NamedTuple):
    names: tuple[str, ...]
    spans: tuple[range, ...]  # the columns of each of the formula's terms
    coding: Coding


def coding_of(columns: Sequence[SignedSum], intercept: bool) -> Coding:
    target = [j for j, column in enumerate(columns) for _ in column]
    source, sign = zip(*[entry for column in columns for entry in column])
    indices = np.array(target, np.int64), np.array(source, np.int64)
    is_identity = intercept and list(source) == target
    return Coding(len(columns), *indices, np.array(sign), intercept, is_identity)


@lru_cache(maxsize=32)
def design_of(plan: Plan, layout: Layout) -> Design:
    return design_of_terms(plan, layout, plan.formula.terms)


def sum_coded_design(plan: Plan, layout: Layout, nests: Sequence[Nest]) -> Design:
    """Every factor sums to zero, as type III tests need; a nested one, within each outer level."""
    return design_of_terms(plan, layout, plan.formula.terms, True, nests)


def design_of_terms(
    plan: Plan,
    layout: Layout,
    terms: Sequence[Term],
    sum_coded: bool = False,
    nests: Sequence[Nest] = (),
) -> Design:
    """The design that some of a plan's terms would have on their own."""
    intercept = plan.formula.intercept
    names: list[str] = [CONSTANT_NAME] if intercept else []
    columns: list[SignedSum] = [[(0, 1.0)]] if intercept else []
    spans, raw = [], RawColumns(plan, layout)
    for term, subterms in zip(terms, _subterms(plan, terms)):
        start = len(names)
        for subterm in subterms:
            inside = [nest for nest in nests if _is_nested(subterm, nest)]
            whole: Subterm = {**subterm, **{nest.inner: "full" for nest in inside}}
            for name, carrier, levels in _columns(plan, layout, term, whole, sum_coded):
                if not all(_sum_within(nest, levels) for nest in inside):
                    continue
                names.append(name)
                columns.append(raw.entries(carrier, levels, plan.factors_in(term)))
        spans.append(range(start, len(names)))
    columns.append([(plan.response_column, 1.0)])
    return Design(_distinct(names), tuple(spans), coding_of(columns, intercept))


def columns_at_named_bases(plan: Plan, layout: Layout) -> Iterator[int]:
    """The columns at a base level that the formula names, as in x:C(g, base=2) without x."""
    terms, named = plan.formula.terms, _named_bases(plan, layout)
    for term, subterms, span in zip(terms, _subterms(plan, terms), design_of(plan, layout).spans):
        if len(term.variables) > 1:
            parts = (_columns(plan, layout, term, subterm, False) for subterm in subterms)
            for j, (_, _, levels) in zip(span, chain.from_iterable(parts)):
                if any(levels.get(f) == base for f, base in named.items()):
                    yield j


def _named_bases(plan: Plan, layout: Layout) -> dict[int, SignedSum]:
    named = {}
    for f, variable in enumerate(plan.factors):
        if isinstance(variable.node, Factor) and variable.node.base is not None:
            with suppress(FormulaError):  # an absent base matters only to contrasts
                named[f] = [(place_of_base(variable, variable.node.base, layout[f]), 1.0)]
    return named


def _is_nested(subterm: Subterm, nest: Nest) -> bool:
    return subterm.get(nest.inner) == "contrast" and all(
        subterm.get(f) == "full" for f in nest.outers
    )


def _sum_within(nest: Nest, levels: dict[int, SignedSum]) -> bool:
    """Set an inner level against the last one in its outer cell. False if it has no column."""
    present = nest.levels_within([levels[f][0][0] for f in nest.outers])
    if (level := levels[nest.inner][0][0]) not in present[:-1]:
        return False
    levels[nest.inner] = [(level, 1.0), (present[-1], -1.0)]
    return True


def _distinct(names: list[str]) -> tuple[str, ...]:
    """A column called const becomes const_ beside the intercept, so that names find one column."""
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name += "_"
        taken[name] = None
    return tuple(taken)


def _subterms(plan: Plan, terms: Sequence[Term]) -> Iterator[list[Subterm]]:
    """For each term, the parts that span what earlier terms do not, so that rank is full.

    A term spans one contrast interaction for each subset of its factors. Two parts that differ
    only by a factor's contrasts join into one that has all of that factor's levels.
    """
    spanned: set[object] = {(((),), ())} if plan.formula.spans_constant else set()
    for term in terms:
        numbers, factors = tuple(plan.products_in(term)), plan.factors_in(term)
        subsets = [s for size in range(len(factors) + 1) for s in combinations(factors, size)]
        subterms: list[Subterm] = [
            dict.fromkeys(subset, "contrast")
            for subset in subsets
            if (numbers, subset) not in spanned
        ]
        spanned.update((numbers, subset) for subset in subsets)
        while pair := _joinable(subterms):
            short, long = pair
            long.update(dict.fromkeys(long.keys() - short.keys(), "full"))
            subterms.remove(short)
        yield subterms


def _joinable(subterms: list[Subterm]) -> tuple[Subterm, Subterm] | None:
    for short, long in combinations(subterms, 2):
        extra = [use for f, use in long.items() if f not in short]
        if extra == ["contrast"] and short.items() <= long.items():
            return short, long
    return None


def _columns(
    plan: Plan, layout: Layout, term: Term, subterm: Subterm, sum_coded: bool
) -> Iterator[tuple[str, Product, dict[int, SignedSum]]]:
    choices: list[Sequence[tuple[str, Product, dict[int, SignedSum]]]] = []
    for variable in term.variables:
        if variable not in plan.factors:
            pieces = pieces_of(variable)
            suffixes = [f"[{p.number}]" if isinstance(p, BasisColumn) else "" for p in pieces]
            choices.append([(variable.label + end, (p,), {}) for p, end in zip(pieces, suffixes)])
        elif (f := plan.factors.index(variable)) in subterm:
            levels, names = layout[f], layout[f].names
            signs = [[(level, 1.0)] for level in range(len(names))]
            labels = [f"{variable.label}[{name}]" for name in names]
            if subterm[f] == "contrast":
                signs = _contrasts(variable, levels, sum_coded)
                if plan.is_boolean(variable):
                    labels = [variable.label] * len(names)
            choices.append([(labels[each[0][0]], (), {f: each}) for each in signs])
    for backwards in product(*reversed(choices)):  # the first variable varies fastest, as in R
        names, carriers, uses = map(list, zip(*reversed(backwards)))
        yield ":".join(names), sum(carriers, ()), {f: s for use in uses for f, s in use.items()}


def _contrasts(variable: Variable, levels: Levels, sum_coded: bool) -> list[SignedSum]:
    node, names = variable.node, levels.names
    summing = sum_coded or (isinstance(node, Factor) and node.coding == "sum")
    omitted = len(names) - 1 if summing else 0
    if isinstance(node, Factor) and node.base is not None:
        omitted = place_of_base(variable, node.base, levels)
    against = [(omitted, -1.0)] if summing else []
    return [[(level, 1.0), *against] for level in range(len(names)) if level != omitted]


def place_of_base(variable: Variable, base: str, levels: Levels) -> int:
    spellings = [composed(base), base.capitalize() if base.lower() in ("true", "false") else ""]
    spellings.append(base.rstrip("0").rstrip(".") if "." in base else "")
    for spelling in filter(None, spellings):
        if spelling in levels.names:
            return levels.names.index(spelling)
    raise FormulaError(
        "design.no_such_base", base=base, name=variable.label, levels=some(levels.names)
    )


class RawColumns:
    def __init__(self, plan: Plan, layout: Layout) -> None:
        self.dense = {pieces: j for j, pieces in enumerate(plan.dense, 1)}
        self.grids = cell_grids(plan, layout)

    def entries(
        self, carrier: Product, uses: dict[int, SignedSum], factors: tuple[int, ...]
    ) -> SignedSum:
        """The raw cells that add up to a column, over all the levels of any other factor."""
        if not factors:
            return [(self.dense[carrier], 1.0)]
        grid = next(g for g in self.grids if g.carrier == carrier and {*factors} <= {*g.factors})
        entries: SignedSum = [(grid.columns.start, 1.0)]
        for position, (f, size) in enumerate(zip(grid.factors, grid.shape)):
            stride = math.prod(grid.shape[position + 1 :])
            levels = uses.get(f) or [(level, 1.0) for level in range(size)]
            entries = [(at + stride * level, a * b) for at, a in entries for level, b in levels]
        return entries
