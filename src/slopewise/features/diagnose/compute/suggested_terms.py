"""Find the powers, interaction or intercept that best fit what a model has missed."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations, count, islice, product
from typing import NamedTuple

import numpy as np

from slopewise.design.rows import Rows
from slopewise.features.diagnose.compute.auxiliary import Auxiliary, auxiliary_of
from slopewise.features.diagnose.compute.finding import Remedy
from slopewise.features.diagnose.compute.predictors import (
    NumericPredictor,
    formula_remedy,
    numeric_predictors,
    with_terms,
    with_variable,
)
from slopewise.features.diagnose.compute.scaled_rows import ScaledRows, Scaling, scaling_of
from slopewise.formula.names import variable_of
from slopewise.formula.terms import Call, Constant, Expansion, Formula, Operation, Term, Variable
from slopewise.inference.estimate import Estimate
from slopewise.inference.passes import Replay, Scored
from slopewise.numerics.lanes import Floats

MOST_TRIED = 200  # columns; squares come first, then interactions, then cubes
MOST_IN_INTERACTION = 30
SAFE_TO_RAISE = 1e30  # beyond this, or its inverse, a predictor is scaled before its powers
FAR_FROM_ZERO = 1000  # standard deviations, beyond which it is centred


class Indicator(NamedTuple):
    factor: int
    code: int


NewColumn = tuple[NumericPredictor | Indicator, ...]  # the product of these


class Extension(NamedTuple):
    formula: partial[Formula]
    columns: list[NewColumn]


def suggested_formula(estimate: Estimate, rows: Rows) -> Remedy | None:
    """The candidate with the lowest BIC, among those that add anything."""
    places: dict[NewColumn, int] = {}
    tried = []
    for candidate in islice(_candidates(estimate), 2 * MOST_TRIED):
        if len(places) + len(candidate.columns) <= MOST_TRIED:
            group = [places.setdefault(c, estimate.rank + len(places)) for c in candidate.columns]
            tried.append((candidate, group))
    if not tried:
        return None
    visit = partial(_gather, scaling_of(estimate), list(places))
    auxiliary = Replay(estimate, rows, whitened=True).reduce(visit, _merge)
    assert auxiliary is not None
    n, scores = estimate.nobs, {}
    for at, extra in enumerate(auxiliary.adding_each(estimate.rank, [each[1] for each in tried])):
        if 0 < extra.df < estimate.df_resid:
            scores[at] = n * math.log(extra.residual + 1e-10) + extra.df * math.log(n)
    if not scores:
        return None
    best, _ = tried[min(scores, key=scores.__getitem__)]
    return formula_remedy(best.formula())._replace(interacts=len(set(best.columns[0])) > 1)


def _candidates(estimate: Estimate) -> Iterator[Extension]:
    plan, formula = estimate.plan, estimate.plan.formula
    numbers = list(numeric_predictors(estimate))
    nodes = {x.variable.node for x in numbers}
    numbers = [x for x in numbers if _as_power(x.variable)[0] not in nodes]
    curving = [x for x in numbers if not plan.is_boolean(x.variable)]
    if not estimate.has_constant:
        yield Extension(partial(replace, formula, intercept=True), [()])
    yield from (_raised(formula, x, 1) for x in curving)
    parts: dict[Variable, list[NumericPredictor | Indicator]] = {
        x.variable: [x] for x in numbers if not isinstance(x.variable.node, Expansion)
    }
    for f, (factor, levels) in enumerate(zip(plan.factors, estimate.layout)):
        parts[factor] = [Indicator(f, code) for code in range(1, len(levels.values))]
    present = [set(term.variables) for term in formula.terms]
    written = dict.fromkeys(v for term in formula.terms for v in term.variables if v in parts)
    for a, b in islice(combinations(written, 2), MOST_TRIED // 2):
        if {a, b} not in present and 0 < len(parts[a]) * len(parts[b]) <= MOST_IN_INTERACTION:
            larger = partial(with_terms, formula, Term((a, b)))
            yield Extension(larger, list(product(parts[a], parts[b])))
    yield from (_raised(formula, x, 2) for x in curving)


def _raised(formula: Formula, x: NumericPredictor, more: int) -> Extension:
    """With `more` powers of x than the formula has."""
    if isinstance(basis := x.variable.node, Expansion):
        degrees = range(basis.size + 1, basis.size + more + 1)
        options = dict(basis.options) | {"degree": degrees[-1]}
        higher = variable_of(replace(basis, size=degrees[-1], options=tuple(options.items())))
        larger = partial(with_variable, formula, x.variable, higher)
    else:
        present = {_as_power(term.variables[0]) for term in formula.terms if not term.variables[1:]}
        lowest = next(degree for degree in count(2) if (x.piece, degree) not in present)
        degrees, base = range(lowest, lowest + more), x.piece
        if not 1 / SAFE_TO_RAISE < x.length < SAFE_TO_RAISE:
            base = Call("scale", base)
        elif abs(x.mean) > FAR_FROM_ZERO * x.length and formula.intercept:
            base = Call("center", base)
        powers = (variable_of(Operation("^", base, Constant(float(d)))) for d in degrees)
        larger = partial(with_terms, formula, *(Term((power,)) for power in powers))
    return Extension(larger, [(x,) * degree for degree in degrees])


def _as_power(variable: Variable) -> tuple[object, object]:
    """(x, 2) for x² and for center(x)², and (None, None) for what is not a power."""
    match variable.node:
        case Operation("^", Call("center" | "scale", base) | base, Constant(degree)):
            return base, degree
    return None, None


def _gather(scaling: Scaling, columns: list[NewColumn], scored: Scored) -> Auxiliary | None:
    scaled, block, rank = ScaledRows(scaling, scored), scored.block, scaling.fit.rank
    if not scaled.size:
        return None

    def values(part: NumericPredictor | Indicator) -> Floats:
        if isinstance(part, Indicator):
            return (block.codes[part.factor][scaled.kept] == part.code).astype(np.float64)
        return scaled.standardised(part)

    parts = list(dict.fromkeys(part for column in columns for part in column))
    given = [*scaled.whitened, scaled.residuals, scaled.root_weights, *map(values, parts)]
    added = [(rank + 1, *(rank + 2 + parts.index(part) for part in each)) for each in columns]
    return auxiliary_of(given, [*((j,) for j in range(rank)), *added, (rank,)], scaling.kept)


def _merge(left: Auxiliary | None, right: Auxiliary | None) -> Auxiliary | None:
    return left.merged(right) if left and right else left or right
