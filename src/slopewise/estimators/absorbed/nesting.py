"""Which absorbed effects are nested in the clusters: each of their levels lies within one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.design.block import Block
from slopewise.design.directory import Directory, are_distinct
from slopewise.design.rows import Rows
from slopewise.estimators.absorbed.effects import AbsorbedEffects
from slopewise.sources.keys import Keys, grouped, taken
from slopewise.sources.table import Column

GLANCE = 4096  # rows, among which an effect that is not nested nearly always shows it


def nested_in(cluster: str, absorbed: AbsorbedEffects, rows: Rows) -> set[int]:
    """The rows are read only if the clusters are not themselves an absorbed effect."""
    columns = [effect.columns for effect in absorbed.effects]
    nested = {e for e, names in enumerate(columns) if cluster in names}
    others = [e for e in range(len(columns)) if e not in nested]
    if (cluster,) in columns:  # no two clusters are connected through a nested effect
        own = columns.index((cluster,))
        clusters = absorbed.effects[own].size
        return nested | {e for e in others if absorbed.connection(own, e).count == clusters}
    return nested | (_seen_nested(cluster, absorbed, others, rows) if others else set())


def _seen_nested(cluster: str, absorbed: AbsorbedEffects, among: list[int], rows: Rows) -> set[int]:
    effects, clusters = [absorbed.effects[e] for e in among], Directory()
    owners = {e: np.full(len(effect.fitted), -1, np.int32) for e, effect in zip(among, effects)}
    keys = tuple(dict.fromkeys((*rows.plan.keys, cluster)))
    visit = partial(_pairs, cluster, [effect.columns for effect in effects])
    for found in rows._replace(plan=replace(rows.plan, keys=keys)).map(visit, in_order=False):
        for e, effect, pairs in zip(among, effects, found):
            if e in owners and pairs is not None:
                levels, own = effect.directory.codes(pairs[1:]), clusters.codes(pairs[0], add=True)
                owners[e][levels] = np.where(owners[e][levels] < 0, own, owners[e][levels])
            if e in owners and (pairs is None or (owners[e][levels] != own).any()):
                del owners[e]
        if not owners:
            break
    return set(owners)


def _pairs(cluster: str, effects: Sequence[tuple[str, ...]], block: Block) -> list[Keys | None]:
    """For each effect, the labels of each cluster and level that occur together."""
    labels, rows = block.source.chunk.labels, np.flatnonzero(block.source.usable)
    found: list[Keys | None] = []
    for names in effects:
        columns = [labels[name] for name in (cluster, *names)]
        pairs, levels = (
            len(_distinct(own, rows[:GLANCE])[0].values) for own in (columns, columns[1:])
        )
        is_crossed = pairs > levels and are_distinct(labels[cluster].levels)
        found.append(None if is_crossed else _distinct(columns, rows))
    return found


def _distinct(columns: Sequence[Column], rows: np.ndarray) -> Keys:
    return grouped([taken(column, rows) for column in columns])[1]
