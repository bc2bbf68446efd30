"""Let a formula's transforms learn from all the rows that are fitted."""

from collections.abc import Iterable, Set
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, TypeAlias

import numpy as np

from slopewise.design.evaluate import Evaluator
from slopewise.design.plan import variables_of
from slopewise.design.rows import BYTES_PER_BLOCK, Rows
from slopewise.design.transforms.protocol import Reduction, Transform
from slopewise.design.transforms.registry import transforms_in
from slopewise.formula.terms import Call, Expansion, Formula, Name, columns_in, nodes_in
from slopewise.sources.memory import FEWEST_ROWS
from slopewise.sources.table import Partition

Summaries: TypeAlias = tuple[list[Any], set[str]]  # with the columns that have missing values


def learn(rows: Rows, transforms: dict[Call | Expansion, Transform] | None = None) -> Rows:
    """Each pass serves every transform whose input is ready. Most formulas need no pass."""
    transforms = transforms or transforms_of(rows.plan.formula)
    pending = {node: transform.learn() for node, transform in transforms.items()}
    results: dict[Call | Expansion, Any] = {}
    checked = rows.checked and not rows.table.in_memory  # memory cannot change within a call
    gappy = set(rows.plan.columns)  # until a pass shows which have missing values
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
            partitions = _partitions(rows, shared, gappy)
            sums, gappy = rows._replace(checked=checked).reduce_columns(
                summarise, merge, partitions
            )
            results = dict(zip(reductions, sums))
    return rows


@lru_cache(maxsize=128)
def transforms_of(formula: Formula) -> dict[Call | Expansion, Transform]:
    return transforms_in(*[variable.node for variable in variables_of(formula)])


def _partitions(rows: Rows, reductions: list[Reduction], gappy: Set[str]) -> Iterable[Partition]:
    """A column that the reductions do not use is read only if it may leave rows out."""
    plan, nodes = rows.plan, [node for each in reductions for node in each.columns]
    needed = {
        *gappy,
        *columns_in(*nodes, *plan.calls_with_own_gaps),
        plan.weights,
        plan.frequencies,
    }
    columns = [name for name in plan.columns if name in needed] or plan.columns
    # No block is made. A row takes a few flags, and two words for each step of a calculation.
    steps = {part for node in nodes for part in nodes_in(node) if not isinstance(part, Name)}
    most = BYTES_PER_BLOCK // (8 + len(columns) + 16 * len(steps))
    return rows.table.partitions(columns, plan.labels, max(most, FEWEST_ROWS))


def _summarise(reductions: list[Reduction], source: Evaluator) -> Summaries:
    gaps = {name: flags for name, flags in source.missing().items() if flags.any()}
    name, usable, counts = source.plan.frequencies, source.usable_without(gaps), None
    if name is not None:
        counts = np.where(usable, source.chunk.columns[name].values, 0.0)
    elif not usable.all():
        counts = usable.astype(np.float64)
    found = [each.summarise(list(map(source.values, each.columns)), counts) for each in reductions]
    return found, set(gaps)


def _merge(reductions: list[Reduction], left: Summaries, right: Summaries) -> Summaries:
    merged = [each.merge(a, b) for each, a, b in zip(reductions, left[0], right[0])]
    return merged, left[1] | right[1]
