"""Learn the state of center(), scale() and poly() from all the rows that are fitted."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from slopewise.design.evaluate import Evaluator
from slopewise.design.plan import state_key, variables_of
from slopewise.design.rows import Rows
from slopewise.errors import ModelError
from slopewise.formula.names import describe
from slopewise.formula.terms import Call, Constant, Expression, Factor, Formula, Operation, Poly
from slopewise.numerics.accumulate import accumulate
from slopewise.numerics.blocks import Matrix
from slopewise.numerics.eliminate import COEFFICIENT, CONSTANT, LENGTH, factorise
from slopewise.numerics.gram import Gram, merge
from slopewise.numerics.lanes import Columns

Learner = Call | Poly


def learn(rows: Rows) -> Rows:
    """One pass serves every transform whose argument is ready; most formulas need none."""
    pending = learners(rows.plan.formula)
    while pending:
        ready = [node for node in pending if not set(_needs(node)) & set(pending)]
        grams = rows.reduce_columns(partial(_sums, ready), _merge, rows.partitions())
        states = {state_key(node): _state(node, gram) for node, gram in zip(ready, grams)}
        rows = rows._replace(plan=replace(rows.plan, learned={**rows.plan.learned, **states}))
        pending = tuple(node for node in pending if node not in ready)
    return rows


@lru_cache(maxsize=128)
def learners(formula: Formula) -> tuple[Learner, ...]:
    return tuple(dict.fromkeys(n for v in variables_of(formula) for n in _learners_in(v.node)))


def _learners_in(node: Expression | Poly | Factor) -> Iterator[Learner]:
    if isinstance(node, Operation):
        yield from _learners_in(node.left)
        yield from _learners_in(node.right)
    elif isinstance(node, Poly) and not node.raw:
        yield from (*_needs(node), node)
    elif isinstance(node, Call | Poly | Factor):
        yield from _learners_in(node.argument)
        if isinstance(node, Call) and node.function in ("center", "scale"):
            yield node


def _needs(node: Learner) -> Iterator[Learner]:
    return _learners_in(Call("scale", node.argument) if isinstance(node, Poly) else node.argument)


def _sums(nodes: list[Learner], source: Evaluator) -> list[Gram]:
    plan = source.plan
    counts = 1.0 if plan.frequencies is None else source.chunk.columns[plan.frequencies].values
    counts = np.where(source.usable, counts, 0.0)
    grams = []
    for node in nodes:
        wanted = [node.argument]
        if isinstance(node, Poly):
            scaled = Call("scale", node.argument)
            wanted = [Operation("^", scaled, Constant(k + 1.0)) for k in range(node.degree)]
        high, low = zip(*map(source.values, wanted))
        order = 1 + len(wanted)
        matrix = Matrix(len(counts), Columns((counts, *high), (None, *low)), order, order)
        grams.append(accumulate(matrix, precise=True).gram)
    return grams


def _merge(left: list[Gram], right: list[Gram]) -> list[Gram]:
    places = [np.arange(len(gram.shift)) for gram in left]
    return [merge(len(at), (a, at), (b, at)) for a, b, at in zip(left, right, places)]


def _state(node: Learner, gram: Gram) -> tuple[float, ...]:
    count = gram.sums[0, 0, 0]
    factor, facts = factorise(gram.sums, gram.shift)
    lengths = facts[LENGTH] / gram.scale
    if not lengths.all() and (isinstance(node, Poly) or node.function == "scale" or not count):
        least = node.degree + 1 if isinstance(node, Poly) else 2
        raise ModelError(
            f"{describe(node)} needs at least {least} different values of "
            f"{describe(node.argument)} among the rows that are fitted, and there are fewer."
        )
    if isinstance(node, Call):
        mean = facts[COEFFICIENT, 0] / gram.scale[1]
        return float(mean), float(lengths[1] / math.sqrt(max(count - 1, 1)))
    # The recurrence's α are the steps in the monic polynomials' second coefficients.
    second = [0.0, facts[CONSTANT, 1], *np.diagonal(factor[0], -1)[1:]]
    return *(-np.diff(second)).tolist(), *lengths.tolist()
