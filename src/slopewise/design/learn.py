"""Let a formula's transforms learn from all the rows that are fitted."""

from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from slopewise.design.evaluate import Evaluator
from slopewise.design.plan import variables_of
from slopewise.design.rows import Rows
from slopewise.design.transforms.protocol import Reduction, Transform
from slopewise.design.transforms.registry import transforms_in
from slopewise.formula.terms import Call, Expansion, Formula


def learn(rows: Rows, transforms: dict[Call | Expansion, Transform] | None = None) -> Rows:
    """Each pass serves every transform whose input is ready. Most formulas need no pass."""
    transforms = transforms or transforms_of(rows.plan.formula)
    pending = {node: transform.learn() for node, transform in transforms.items()}
    results: dict[Call | Expansion, Any] = {}
    checked = rows.checked and not rows.table.in_memory  # memory cannot change within a call
    while pending:
        reductions = {}
        for node, learning in list(pending.items()):
            if pending.keys().isdisjoint(transforms_in(transforms[node].input)):
                try:
                    reductions[node] = learning.send(results.get(node))
                except StopIteration as finished:
                    del pending[node]
                    learned = {**rows.plan.learned, node: finished.value}
                    rows = rows._replace(plan=replace(rows.plan, learned=learned))
        if shared := list(reductions.values()):
            summarise, merge = partial(_summarise, shared), partial(_merge, shared)
            sums = rows._replace(checked=checked).reduce_columns(
                summarise, merge, rows.partitions()
            )
            results = dict(zip(reductions, sums))
    return rows


@lru_cache(maxsize=128)
def transforms_of(formula: Formula) -> dict[Call | Expansion, Transform]:
    return transforms_in(*[variable.node for variable in variables_of(formula)])


def _summarise(reductions: list[Reduction], source: Evaluator) -> list[Any]:
    name, usable = source.plan.frequencies, source.usable
    counts = None
    if name is not None or not usable.all():
        counts = np.where(usable, source.chunk.columns[name].values if name else 1.0, 0.0)
    return [each.summarise(list(map(source.values, each.columns)), counts) for each in reductions]


def _merge(reductions: list[Reduction], left: list[Any], right: list[Any]) -> list[Any]:
    return [each.merge(a, b) for each, a, b in zip(reductions, left, right)]
