"""Which absorbed effects are nested in the clusters: each of their levels lies within one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.design.block import Block
from slopewise.design.directory import Directory, are_distinct
from slopewise.design.rows import Rows
from slopewise.estimators.absorbed.effects import AbsorbedEffects
from slopewise.moments.levels import local_codes
from slopewise.sources.keys import Keys, grouped, taken
from slopewise.sources.table import Column

GLANCE = 4096  # rows, among which an effect that is not nested nearly always shows it


def nested_in(
    cluster: str, absorbed: AbsorbedEffects, rows: Rows, all_fitted: bool = False
) -> set[int]:
    """The rows are read only if the clusters are not themselves an absorbed effect.

    `all_fitted` says that none was left out, which saves finding those.
    """
    columns = [effect.columns for effect in absorbed.effects]
    nested = {e for e, names in enumerate(columns) if cluster in names}
    others = [e for e in range(len(columns)) if e not in nested]
    if (cluster,) in columns:  # no two clusters are connected through a nested effect
        own = columns.index((cluster,))
        clusters = absorbed.effects[own].size
        return nested | {e for e in others if absorbed.connection(own, e).size == clusters}
    return nested | (_seen_nested(cluster, absorbed, others, rows, all_fitted) if others else set())


def _seen_nested(
    cluster: str, absorbed: AbsorbedEffects, among: list[int], rows: Rows, all_fitted: bool
) -> set[int]:
    effects, clusters = [absorbed.effects[e] for e in among], Directory()
    owners = {e: np.full(len(effect.fitted), -1, np.int32) for e, effect in zip(among, effects)}
    keys = tuple(dict.fromkeys((*rows.plan.keys, cluster)))
    visit = partial(_pairs, cluster, [effect.columns for effect in effects], all_fitted)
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


def _pairs(
    cluster: str, effects: Sequence[tuple[str, ...]], all_fitted: bool, block: Block
) -> list[Keys | None]:
    """For each effect, the labels of each cluster and level that occur together.

    None says that the effect is surely not nested.
    """
    rows = slice(None) if all_fitted else block.source.usable
    labels = {name: taken(column, rows) for name, column in block.source.chunk.labels.items()}
    clusters, found = labels[cluster], []
    for names in effects:
        columns = [labels[name] for name in names]
        pairs = _owners(clusters, columns, slice(GLANCE)) and _owners(
            clusters, columns, slice(None)
        )
        if pairs is None and not are_distinct(clusters.levels):  # two labels may be one cluster
            pairs = grouped([clusters, *columns])[1]
        found.append(pairs)
    return found


def _owners(clusters: Column, columns: Sequence[Column], rows: slice) -> Keys | None:
    """The one cluster of each level in some rows, beside its labels, or None if one has two."""
    keys, codes, first = local_codes([taken(column, rows) for column in columns])
    owners, places = np.full(len(keys[0].values), -1, np.int32), codes - np.intp(first)
    owners[places] = clusters.values[rows]
    if not np.array_equal(owners.take(places), clusters.values[rows]):
        return None
    return tuple(taken(own, owners >= 0) for own in (clusters._replace(values=owners), *keys))
