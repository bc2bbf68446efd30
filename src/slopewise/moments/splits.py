"""Which rows share a fold: at random, by group, or forward in time."""

from dataclasses import replace
from functools import partial
from heapq import heapreplace
from numbers import Integral
from typing import NamedTuple

import numpy as np

from slopewise.design.block import Block, Codes
from slopewise.design.rows import Rows
from slopewise.errors import DataError, OptionError
from slopewise.moments.folds import USUAL_FOLDS, Dealer, as_listed, at_random
from slopewise.numerics.reorder import kept_rows
from slopewise.sources.columns.codes import encode_array
from slopewise.sources.keys import grouped, joined, sorting_order, taken
from slopewise.sources.periods import as_times
from slopewise.sources.table import Column


class Split(NamedTuple):
    folds: int
    dealer: Dealer
    is_forward: bool = False  # each fold is predicted from the earlier rows alone

    @property
    def parts(self) -> int:
        """Forward in time, the first part of the rows is only fitted."""
        return self.folds + self.is_forward


def split_at_random(kept: int, folds: int | None, seed: int) -> Split:
    folds = _checked(folds, kept)
    return Split(folds, partial(at_random, folds, seed))


def split_by_group(rows: Rows, kept: int, folds: int | None, seed: int, name: str) -> Split:
    """From the largest group down, each joins the fold that has the fewest rows so far."""
    codes, groups = _in_order(_kept_labels(rows, kept, name))
    if groups < 2:
        raise DataError("validate.error.one_group", name=name)
    folds, sizes = _checked(folds, groups), np.bincount(codes)
    shuffled = np.random.default_rng(seed).permutation(groups)
    order = shuffled[np.argsort(-sizes[shuffled], kind="stable")]
    fold_of, lightest = np.zeros(groups, np.int32), [(0, fold) for fold in range(folds)]
    for group, size in zip(order.tolist(), sizes[order].tolist()):
        so_far, fold = lightest[0]
        fold_of[group] = fold
        heapreplace(lightest, (so_far + size, fold))
    return Split(folds, partial(as_listed, fold_of[codes]))


def split_in_time(rows: Rows, kept: int | None, folds: int | None, name: str) -> Split:
    """The folds have equally many times, and the first part takes those that are left over."""
    column, [kind] = _kept_labels(rows, kept, name), rows.table.kinds([name])
    if kind == "text":  # it may spell periods, such as 2024Q1
        column = encode_array(as_times(name, column).values, np.zeros(len(column.values), np.bool_))
    codes, times = _in_order(column)
    if times < 3:
        raise DataError("validate.error.not_times", name=name)
    folds = _checked(folds, times - 1)
    from_last = (times - 1 - codes) // (times // (folds + 1))
    parts = np.maximum(folds - from_last, 0).astype(np.int32)
    return Split(folds, partial(as_listed, parts), is_forward=True)


def _kept_labels(rows: Rows, kept: int | None, name: str) -> Column:
    """`kept` is how many rows a fit has kept, if some of them might lack the label."""
    labelled = rows._replace(plan=replace(rows.plan, keys=(*rows.plan.keys, name)))
    column = joined(list(labelled.map(partial(_labels, name))))
    if kept is not None and (missing := kept - len(column.values)):
        raise DataError("validate.error.missing_labels", name=name, count=missing)
    return column


def _in_order(column: Column) -> tuple[Codes, int]:
    """Each row's place among the sorted values of a column, and how many those are."""
    codes, keys = grouped([column._replace(declared=False)])
    places = np.argsort(sorting_order(keys)).astype(np.int32)
    return places[codes], len(places)


def _labels(name: str, block: Block) -> Column:
    return taken(block.source.chunk.labels[name], kept_rows(block.matrix))


def _checked(folds: int | None, most: int) -> int:
    folds = min(USUAL_FOLDS, most) if folds is None else folds
    if not isinstance(folds, Integral) or not 2 <= folds <= most:
        raise OptionError("validate.error.bad_folds", folds=repr(folds), rows=most)
    return int(folds)
