"""Find the columns that are zero outside one cluster, as a treatment of a single state is.

The fit makes that cluster's score for the column zero, so a sandwich leaves out its error and is
far too small, however many clusters there are (Conley and Taber, 2011).
"""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.design.block import Block, observed_block
from slopewise.design.levels import name_of, plain_level
from slopewise.design.rows import Rows
from slopewise.errors import FEW, DataError, Note, some
from slopewise.inference.estimate import Estimate
from slopewise.numerics.gram import Indices


def with_confined_noted(estimate: Estimate, rows: Rows) -> Estimate:
    """The estimate with a note on any such column. It outlives the rows, as in a saved model."""
    notes = []
    for cluster in estimate.covariance.clusters:
        with suppress(DataError):  # the results still hold if the rows have gone
            if names := _confined(estimate, rows, cluster):
                notes.append(Note("covariance.confined", {"names": names, "cluster": cluster}))
    if not notes or (sandwich := estimate.sandwich) is None:
        return estimate
    return replace(estimate, sandwich=sandwich._replace(notes=(*sandwich.notes, *notes)))


def _confined(estimate: Estimate, rows: Rows, cluster: str) -> list[str]:
    """The pass stops once every column is seen in two clusters, usually in the first block."""
    coding, homes = estimate.design.coding, {j: set[str]() for j in _suspects(estimate)}
    if not homes:
        return []
    asked = np.isin(coding.target, [*homes])
    visit = partial(_homes, cluster, coding.source[asked], coding.target[asked])
    keys = tuple(dict.fromkeys((*rows.plan.keys, cluster)))
    for found in rows._replace(plan=replace(rows.plan, keys=keys)).map(visit, in_order=False):
        for j, label in found:
            homes[j].add(label)
        if all(len(labels) > 1 for labels in homes.values()):
            break
    return some([estimate.names[j] for j, labels in homes.items() if len(labels) == 1], FEW)


def _suspects(estimate: Estimate) -> list[int]:
    """Columns of factors, and numbers that start or end at zero, but not the clusters' dummies."""
    plan, suspects = estimate.plan, list[int]()
    for term, span in estimate.spans.items():
        if factors := {plan.factors[f].label for f in plan.factors_in(term)}:
            suspects += span if factors.isdisjoint(estimate.covariance.clusters) else ()
        elif any(0 in estimate.range_of(plan.dense.index(p) + 1) for p in plan.products_in(term)):
            suspects += span
    return [j for j in suspects if estimate.bse[j] > 0]


def _homes(cluster: str, sources: Indices, targets: Indices, block: Block) -> set[tuple[int, str]]:
    """Each column with the first and the last cluster in which its raw columns are not zero."""
    source, labels = block.source, block.source.chunk.labels[cluster]
    matrix, usable = observed_block(source, block.layout).matrix, source.usable

    def filled(column: int) -> Indices:
        values = source.product(source.plan.products[column - 1])[0] if column else 1
        return np.flatnonzero(usable & (values != 0))

    entries = [(j, filled(j)) for j in set(sources[sources < matrix.dense].tolist())]
    for cells, carrier in zip(matrix.cells, matrix.carriers):
        entries.append((cells[at := filled(carrier)], at))
    first, last = np.full(matrix.width, len(labels.levels)), np.full(matrix.width, -1)
    for columns, at in entries:
        columns, codes = np.broadcast_to(columns, at.shape), labels.values[at].astype(np.intp)
        np.minimum.at(first, columns, codes)
        np.maximum.at(last, columns, codes)
    return {
        (int(j), name_of(plain_level(labels.levels[int(code)])))
        for raw, j in zip(sources, targets)
        if last[raw] >= 0
        for code in (first[raw], last[raw])
    }
