"""Total the scores of the rows that share their labels. Labels match as a factor's levels do."""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from slopewise.covariance.model import ScoredModel, Scores
from slopewise.covariance.totals import Totals, fits_of, regrouped
from slopewise.design.directory import are_distinct
from slopewise.design.levels import name_of, plain_level
from slopewise.engines.threads import THREADS
from slopewise.moments.levels import local_codes
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats
from slopewise.sources.columns.codes import FEW_ROWS, encode_objects
from slopewise.sources.columns.distinct import distinct_integers
from slopewise.sources.columns.whole import AsciiLevels
from slopewise.sources.keys import Codes, joined, paired, taken
from slopewise.sources.table import Column

Totalling = Callable[[Scores, Codes, int], tuple[Totals, Any]]

POOLING = 4  # parts are pooled once they hold over this many times the rows of the largest
PATIENCE = 8  # or up to this many times more, if its labels could combine in many more ways
MOST_SPARE = 1 << 19  # but no more totals than this are held beyond those expected


class LabelledTotals(NamedTuple):
    """A total for each combination of labels that occurs in a fit."""

    totals: Totals
    labels: tuple[Column, ...]  # for each column of labels, the label of each total

    def margins(self) -> list[Totals]:
        """The totals for each column of labels alone."""
        if len(self.labels) == 1:
            return [self.totals]
        return [_summed([self.totals], [way]).totals for way in self.labels]


def _total_scores(scores: Scores, codes: Codes, count: int) -> tuple[Totals, Any]:
    return scores.totals(codes, count)


def totals_by_label(
    model: ScoredModel, names: tuple[str, ...], total: Totalling = _total_scores, room: int = 0
) -> LabelledTotals:
    """`total` finds a block's totals as `Scores.totals` does, in `room` bytes for each row."""
    totals, labels = _pooled(model.sum(partial(_of_block, names, total), _merge, room))
    return LabelledTotals(totals, tuple(_with_used_levels(w) if w.shared else w for w in labels))


class SquaredTotals(NamedTuple):
    sizes: Indices  # how many totals each fit has
    sums: Floats  # Σ ttᵀ


def squares_by_label(model: ScoredModel, names: tuple[str, ...]) -> list[SquaredTotals]:
    """For each column of labels, and then for their combinations if there are several columns."""
    parts = model.sum(partial(_of_block, names, _total_scores), _merge)
    if pieces := _apart(parts):
        sums = reduce(np.add, THREADS.map(Totals.squared, pieces))
        return [SquaredTotals(np.array([sum(piece.size for piece in pieces)]), sums)]
    crossed = _pooled(parts)
    ways = crossed.margins() + [crossed.totals] * (len(names) > 1)
    return [SquaredTotals(way.sizes, way.squared()) for way in ways]


def ranks_of(labels: Column) -> Indices:
    """Each label's place when their names are sorted, whatever the order of the rows was."""
    places = _names(labels.levels).gather(labels.values).rank("dense")
    return places.to_numpy().astype(np.int64) - 1


def _of_block(names: tuple[str, ...], total: Totalling, scores: Scores) -> list[LabelledTotals]:
    ways = [scores.labels(name) for name in names]
    if len(ways) == 1 and ways[0].shared and scores.fits is None:  # a block has few of the levels
        labels, codes, first = local_codes(ways)
        codes = codes - np.int32(first) if first else codes
    else:
        codes, labels = _crossed(ways, scores.fits)
    totals, present = total(scores, codes, len(labels[0].values))
    if not ways[0].shared:  # a stream's parts wait to be pooled, so they keep no table's padding
        totals = totals._replace(dense=np.ascontiguousarray(totals.dense))
    return [LabelledTotals(totals, tuple(_compact(taken(way, present)) for way in labels))]


def _merge(left: list[LabelledTotals], right: list[LabelledTotals]) -> list[LabelledTotals]:
    """Pooling copies every total, so it waits until it may save a good deal of memory."""
    parts = left + right
    held = sum(part.totals.size for part in parts)
    if _has_shared_labels(parts[0]) and held < len(parts[0].labels[0].levels) + len(parts):
        return parts
    largest = max(parts, key=lambda part: part.totals.size)
    # Where most combinations of labels have yet to be met, few totals would be pooled.
    possible = math.prod(min(len(way.levels), largest.totals.size) for way in largest.labels)
    expected = min(max(possible, largest.totals.size), PATIENCE * largest.totals.size)
    return [_pooled(parts)] if held > min(POOLING * expected, expected + MOST_SPARE) else parts


def _has_shared_labels(part: LabelledTotals) -> bool:
    return len(part.labels) == 1 and part.labels[0].shared and part.totals.fits is None


def _apart(parts: list[LabelledTotals]) -> list[Totals]:
    """Pieces that have no label in common, if the rows were sorted by their labels.

    Only the seams between the parts then need adding up.
    """
    parts = [part for part in parts if part.totals.size]
    if not (parts and _has_shared_labels(parts[0]) and parts[0].totals.cells is None):
        return []
    codes = np.concatenate([part.labels[0].values for part in parts])
    if (codes[1:] < codes[:-1]).any() or not are_distinct(parts[0].labels[0].levels):
        return []
    pieces = [part.totals.dense for part in parts]
    for at, (left, right) in enumerate(pairwise(part.labels[0].values for part in parts)):
        if left[-1] == right[0]:
            pieces[at + 1][0] += pieces[at][-1]
            pieces[at] = pieces[at][:-1]
    return [Totals(piece) for piece in pieces]


def _pooled(parts: list[LabelledTotals]) -> LabelledTotals:
    """One total for each label."""
    parts = [part for part in parts if part.totals.size] or parts[:1]
    ways = [_matched(way) for way in zip(*[part.labels for part in parts])]
    return _summed([part.totals for part in parts], ways)


def _summed(parts: Sequence[Totals], ways: Sequence[Column]) -> LabelledTotals:
    """Add up the totals that share a fit and all their labels.

    Every level must be in use, unless the levels are shared.
    """
    fits = fits_of(parts)
    codes, labels = _crossed(ways, fits)
    return LabelledTotals(regrouped(parts, codes, len(labels[0].values), fits), labels)


def _crossed(ways: Sequence[Column], fits: Column | None) -> tuple[Codes, tuple[Column, ...]]:
    """A code for each row's labels and fit taken together, and the labels of each code."""
    first, *others = [*ways] if fits is None else [*ways, fits]
    codes, used = first.values, np.arange(len(first.levels), dtype=np.int32)
    if first.shared and not others:
        codes, used = distinct_integers(codes)
    labels = [first._replace(values=used)]
    for way in others:
        # A row with no label has no score, so any code will do for it.
        pair = np.maximum(codes, 0), np.maximum(way.values, 0)
        codes, (earlier, own) = paired(*pair, len(way.levels))
        labels = [*[taken(each, earlier) for each in labels], way._replace(values=own)]
    return codes, tuple(labels[: len(ways)])


def _compact(labels: Column) -> Column:
    """Text as a Series, which is matched many times faster than Python's strings are."""
    if labels.shared or isinstance(labels.levels, np.ndarray) or len(labels.levels) <= FEW_ROWS:
        return labels
    labels = _with_used_levels(labels)
    if set(map(type, labels.levels)) != {str}:
        return labels
    names: Any = pl.Series(labels.levels, dtype=pl.String).str.normalize("NFC")
    return labels._replace(levels=names)


def _matched(columns: Sequence[Column]) -> Column:
    """Join the parts' labels under one set of levels, which match as a factor's do: by name."""
    if all(column.shared for column in columns) and are_distinct(columns[0].levels):
        return columns[0]._replace(values=np.concatenate([column.values for column in columns]))
    columns = [_with_used_levels(column) for column in columns]
    if any(isinstance(column.levels, pl.Series) for column in columns):
        return _encode_names(pl.concat([_names(c.levels).gather(c.values) for c in columns]))
    exact = joined(columns)
    if isinstance(exact.levels, np.ndarray):
        return exact
    named = encode_objects([name_of(plain_level(level)) for level in exact.levels])
    return taken(named, exact.values)


def _names(levels: Any) -> pl.Series:
    if isinstance(levels, pl.Series):
        return levels
    return pl.Series([name_of(plain_level(level)) for level in levels], dtype=pl.String)


def _encode_names(names: pl.Series) -> Column:
    coded = names.cast(pl.Categorical(pl.Categories.random()))
    codes = coded.to_physical().to_numpy().astype(np.int32)
    numbers = pl.Series(np.arange(codes.max(initial=-1) + 1, dtype=np.uint32))
    levels: Any = numbers.cat.to(coded.dtype).cast(pl.String)
    return Column("text", codes, levels)


def _with_used_levels(column: Column) -> Column:
    codes, used = distinct_integers(column.values)
    levels: Any = column.levels
    if len(used) < len(levels):
        is_array = isinstance(levels, np.ndarray | pl.Series | AsciiLevels)
        levels = levels[used] if is_array else [levels[at] for at in used.tolist()]
    return Column("text", codes, levels)
