"""The rows that go into each correlation: streamed, or held to be ranked or taken pair by pair."""

import operator
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from slopewise.design.evaluate import Evaluator
from slopewise.design.plan import plan_for
from slopewise.design.rows import Rows
from slopewise.engines.engine import Engine
from slopewise.engines.threads import THREADS
from slopewise.features.correlate.compute.coefficients import pearson
from slopewise.features.correlate.compute.ranks import Ordinals, ordinals_of
from slopewise.formula.names import formula_of
from slopewise.inference.correlation import CorrelationMatrix, undefined
from slopewise.moments.whole import Moments
from slopewise.numerics.lanes import Floats
from slopewise.numerics.pairs import pair_sums
from slopewise.sources.frames import frame_table
from slopewise.sources.table import Column, Table


class CorrelatedColumns(NamedTuple):
    names: tuple[str, ...]
    given: tuple[str, ...] = ()
    weights: str | None = None
    frequencies: str | None = None

    def rows_in(self, table: Table, engine: Engine = THREADS) -> Rows:
        """The rows of a model whose moments hold all the cross-products, the given ones first."""
        *others, last = (*self.given, *self.names)
        plan = plan_for(formula_of(last, others), table, self.weights, self.frequencies)
        return Rows(table, plan, engine)


def correlations_of(
    variables: CorrelatedColumns, rows: Rows, ranked: bool, pairwise: bool
) -> tuple[CorrelationMatrix, Moments]:
    """The coefficients, and the moments of the complete rows, which tell what was missing."""
    coefficients, moments = pearson(rows, len(variables.names))
    gappy = pairwise and len(variables.names) > 2 and moments.census.gaps.keys() & variables.names
    if gappy:
        coefficients = _pair_by_pair(variables, rows, moments, ranked)
    elif ranked and moments.kept:
        coefficients = _of_held(variables, _held(rows, variables, ranked), ranked)
    return coefficients, moments


def _pair_by_pair(
    variables: CorrelatedColumns, rows: Rows, moments: Moments, ranked: bool
) -> CorrelationMatrix:
    """Columns with no gaps share their rows, and so are correlated all at once."""
    names, result = variables.names, undefined(len(variables.names))
    if not ranked and variables == CorrelatedColumns(names):
        result = _all_pairs_in_floats(names, rows, moments)
        if not np.isnan(result.r).any():
            return result
    held = _held(rows, variables, ranked)
    has_gaps = np.array([name in moments.census.gaps for name in names])
    pairs = np.argwhere(np.triu(np.isnan(result.r) & (has_gaps | has_gaps[:, None]), 1))
    # Single columns come after the pairs, to settle the diagonal.
    for places in (*pairs, *np.argwhere(has_gaps), np.flatnonzero(~has_gaps)):
        if len(places):
            chosen = variables._replace(names=tuple(names[j] for j in places))
            for matrix, values in zip(result, _of_held(chosen, held, ranked)):
                matrix[np.ix_(places, places)] = values
    return result


@np.errstate(all="ignore")
def _all_pairs_in_floats(
    names: tuple[str, ...], rows: Rows, complete: Moments
) -> CorrelationMatrix:
    """Every pair's sums in one pass. A pair whose sums would cancel is left NaN."""
    means = np.nan_to_num(complete.gram.means)[1:, None]
    visit = partial(_pair_sums, names, means.ravel())
    n, sx, sxx, sxy = rows.reduce_columns(visit, operator.add, rows.partitions())
    variation = sxx - sx**2 / n
    r = (sxy - sx * sx.T / n) / np.sqrt(variation) / np.sqrt(variation.T)
    varies = variation > np.maximum(sxx / 10 + 1e-20 * n * means**2, 1e-200)
    r[(np.abs(r) > 0.999) | (np.abs(r) < 1e-6)] = np.nan
    np.fill_diagonal(r, 1.0)
    r[~(varies & varies.T & np.isfinite(sxx + sxx.T))] = np.nan
    nobs = n.astype(np.int64)
    return CorrelationMatrix(np.triu(r) + np.triu(r, 1).T, 1 - r * r.T, nobs, nobs - 2)


def _pair_sums(names: tuple[str, ...], means: Floats, source: Evaluator) -> Floats:
    chunk = source.chunk
    columns = [chunk.stored.get(name) or chunk.columns[name].values for name in names]
    return pair_sums(chunk.size, columns, means)


def _of_held(
    variables: CorrelatedColumns, held: Mapping[str, Any], ranked: bool
) -> CorrelationMatrix:
    measured = (*variables.given, *variables.names)
    needed = (*measured, variables.weights, variables.frequencies)
    columns = {name: held[name] for name in needed if name is not None}
    if ranked:
        kept = ~np.logical_or.reduce([_is_missing(each) for each in columns.values()])
        if not kept.any():
            return undefined(len(variables.names))
        counts = kept * 1.0
        if variables.frequencies is not None:
            np.copyto(counts, held[variables.frequencies], where=kept)
        ordered = [name for name, each in columns.items() if isinstance(each, Ordinals)]
        columns.update(zip(ordered, THREADS.map(lambda name: held[name].ranks(counts), ordered)))
    return pearson(variables.rows_in(frame_table(columns)), len(variables.names))[0]


def _is_missing(column: Any) -> Any:
    return column.places == 0 if isinstance(column, Ordinals) else column != column


def _held(rows: Rows, variables: CorrelatedColumns, ranked: bool) -> dict[str, Any]:
    """Whole columns, with NaN for whatever is missing. Those to be ranked are put in order once."""
    parts = rows.reduce_columns(_values, operator.add, rows.partitions())

    def whole(name: str) -> Any:
        values = np.concatenate([part.pop(name) for part in parts])
        is_measured = name in (*variables.given, *variables.names) and values.dtype != object
        return ordinals_of(values) if ranked and is_measured else values

    return dict(zip(rows.plan.columns, THREADS.map(whole, rows.plan.columns)))


def _values(source: Evaluator) -> list[dict[str, Any]]:
    return [{name: _decoded(column) for name, column in source.chunk.columns.items()}]


def _decoded(column: Column) -> Any:
    if column.kind != "text":
        return column.values
    return np.array([*map(str, column.levels), np.nan], object)[column.values]
