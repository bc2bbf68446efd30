"""The moments of every fold of a cross-validation, in one pass.

A row's fold depends on its place among the rows that are kept, and not on how the rows arrive.
So each block is counted as it is read, and waits for a `Dealer` to give it its folds.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from itertools import accumulate, chain, pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from slopewise.design.block import Block, Codes, block_of
from slopewise.design.evaluate import Evaluator
from slopewise.design.levels import Layout, cell_starts, raw_places
from slopewise.design.plan import Plan
from slopewise.design.rows import Rows
from slopewise.engines.threads import THREADS
from slopewise.errors import LimitError
from slopewise.moments.census import Census, census_of, merge_censuses
from slopewise.moments.whole import SMALL, Moments, merge, moments_of_block, tidy_levels
from slopewise.moments.wide import MANY_COLUMNS, ROWS_PER_COLUMN, moments_if_wide
from slopewise.numerics import gram
from slopewise.numerics.gram import Gram
from slopewise.numerics.lanes import Floats
from slopewise.numerics.reorder import kept_rows, reordered, rows_between
from slopewise.numerics.sorting import sort_by_code
from slopewise.sources.subsets import Coarse
from slopewise.sources.table import Chunk, Wrapper

# From each block's count of kept rows to those rows' folds. It may read ahead in the counts.
Dealer: TypeAlias = Callable[[Iterable[int]], Iterator[Codes]]

USUAL_FOLDS = 10
SHUFFLED_AT_ONCE = 1 << 16  # rows
MOST_ENTRIES = 1 << 26  # folds × columns²: a gigabyte, in two words


class FoldMoments(NamedTuple):
    """The folds that have rows, in order. Each has the columns, shifts and scales of the whole."""

    whole: Moments
    grams: list[Gram]
    counts: list[int]  # of observations

    def trials(self, is_forward: bool) -> Iterator[tuple[Gram, Gram]]:
        """Each fold, after the rows that it is predicted from: all others, or the earlier ones."""
        if is_forward:
            return zip(accumulate(self.grams[:-1], gram.plus), self.grams[1:])
        return ((gram.plus(self.whole.gram, fold, -1), fold) for fold in self.grams)


class _FoldPart(NamedTuple):
    folds: dict[int, Moments]
    census: Census  # without its levels, which the folds have


def at_random(folds: int, seed: int, counts: Iterable[int]) -> Iterator[Codes]:
    """A dealer of equal folds, once it is given their number and a seed."""
    random, waiting = np.random.default_rng(seed), deque[int]()
    seen, drawn, deck = 0, 0, np.zeros(0, np.int32)
    for count in chain(counts, [None]):
        if count is not None:
            waiting.append(count)
            seen += count
        while seen - drawn >= (1 if count is None else SHUFFLED_AT_ONCE):
            size = min(SHUFFLED_AT_ONCE, seen - drawn)
            cards = np.tile((drawn + np.arange(min(folds, size))) % folds, size // folds + 1)[:size]
            random.shuffle(cards)
            drawn, deck = drawn + size, np.concatenate((deck, cards), dtype=np.int32)
        while waiting and waiting[0] <= len(deck):
            hand, deck = np.split(deck, [waiting.popleft()])
            yield hand


def as_listed(labels: Codes, counts: Iterable[int]) -> Iterator[Codes]:
    """A dealer of folds that are already known, once it is given them."""
    for count in counts:
        hand, labels = np.split(labels, [count])
        yield hand


def moments_of_folds(
    rows: Rows, folds: int, dealer: Dealer, precise: bool | None = None, shared: bool = False
) -> FoldMoments:
    """If `shared`, the observations of a row with a frequency are spread over the folds.

    Unless `precise` is given, only small blocks are summed in double-double.
    """
    plan = rows.plan
    precise_up_to = SMALL / folds if precise is None else math.inf if precise else 0.0
    visit, merge_parts = partial(_of_block, folds, precise_up_to, shared), partial(_merge, plan)
    if rows.engine is THREADS:
        dealt = _with_folds(_coarsened(rows, folds).map(_marked), dealer)
        part = THREADS.reduce(lambda pair: visit(*pair), merge_parts, dealt)
    else:  # a cluster's workers cannot wait for one another, so they first count their rows
        hands = dealer(list(rows.map(_count_kept)))
        partitions = [_Dealt(*pair) for pair in zip(rows.partitions(), hands)]
        on_worker = partial(_of_dealt, visit, rows.layout)
        part = rows.reduce_columns(on_worker, merge_parts, partitions, in_order=True)
    each = [part.folds[fold] for fold in sorted(part.folds)]
    whole = reduce(partial(merge, plan), each)
    whole = tidy_levels(
        plan, whole._replace(census=part.census._replace(present=whole.census.present))
    )
    each = [fold for fold in each if fold.kept]
    grams = [_like(plan, fold, whole) for fold in each]
    return FoldMoments(whole, grams, [fold.nobs for fold in each])


def _coarsened(rows: Rows, folds: int) -> Rows:
    """Longer partitions for a wide table, where merging the folds costs as much as many rows."""
    if (columns := rows.plan.response_column + 1) < MANY_COLUMNS:
        return rows
    size = next(iter(rows.partitions())).load().size
    factor = ROWS_PER_COLUMN * folds * columns // max(size, 1)  # as large as the folds' moments
    return rows._replace(table=Coarse(rows.table, factor)) if factor > 1 else rows


def _like(plan: Plan, fold: Moments, whole: Moments) -> Gram:
    """A fold may lack some of the whole's levels, and may list others that no kept row has."""
    if fold.layout == whole.layout:
        return gram.rebased(fold.gram, whole.gram)
    layout = tuple(a.union(b) for a, b in zip(whole.layout, fold.layout))
    widened = gram.merge(
        cell_starts(plan, layout)[-1], (fold.gram, raw_places(plan, fold.layout, layout))
    )
    if layout != whole.layout:
        widened = gram.select(widened, raw_places(plan, whole.layout, layout))
    return gram.rebased(widened, whole.gram)


def _marked(block: Block) -> Block:
    block.source.usable = kept_rows(block.matrix)
    return block


def _count_kept(block: Block) -> int:
    return int(np.count_nonzero(kept_rows(block.matrix)))


def _with_folds(blocks: Iterable[Block], dealer: Dealer) -> Iterator[tuple[Block, Codes]]:
    waiting: deque[Block] = deque()

    def counts() -> Iterator[int]:
        for block in blocks:
            waiting.append(block)
            yield int(np.count_nonzero(block.source.usable))

    for hand in dealer(counts()):
        yield waiting.popleft(), hand


@dataclass(frozen=True, eq=False)
class _Dealt(Wrapper):
    """A partition on its way to a worker, with the folds of its kept rows."""

    hand: Codes

    def load(self) -> Chunk:
        return self.partition.load()


def _of_dealt(
    visit: Callable[[Block, Codes], _FoldPart], layout: Layout | None, source: Evaluator
) -> _FoldPart:
    assert isinstance(source.partition, _Dealt)
    part = visit(_marked(block_of(source, layout)), source.partition.hand)
    source.fingerprints = {}  # those of a fold's rows are not the partition's
    return part


def _of_block(
    folds: int, precise_up_to: float, shared: bool, block: Block, hand: Codes
) -> _FoldPart:
    if folds > (limit := MOST_ENTRIES // block.matrix.width**2):
        raise LimitError(
            "validate.error.too_many_folds", columns=block.matrix.width - 2, limit=limit
        )
    split = _spread if shared and block.frequencies is not None else _sorted
    moments = {
        fold: (precise_up_to < math.inf and moments_if_wide(own))
        or moments_of_block(precise_up_to, own)
        for fold, own in split(block, folds, hand)
        if own.matrix.size or not fold  # the first stands for a block that keeps no rows
    }
    return _FoldPart(moments, census_of(block._replace(layout=())))


def _sorted(block: Block, folds: int, hand: Codes) -> Iterator[tuple[int, Block]]:
    """Each fold's rows, as a block of their own."""
    order, edges = sort_by_code(hand, folds)
    if len(hand) < block.matrix.size:
        order = np.flatnonzero(block.source.usable)[order]
    matrix = reordered(block.matrix, order)
    for fold, (start, stop) in enumerate(pairwise(edges.tolist())):
        own = order[start:stop]
        yield (
            fold,
            block._replace(
                matrix=rows_between(matrix, start, stop),
                codes=tuple(codes.take(own) for codes in block.codes),
                weights=_taken(block.weights, own),
                frequencies=_taken(block.frequencies, own),
            ),
        )


def _spread(block: Block, folds: int, hand: Codes) -> Iterator[tuple[int, Block]]:
    """A row's observations are dealt round the folds, starting from the row's own."""
    [(_, kept)] = _sorted(block, 1, np.zeros_like(hand))
    assert kept.frequencies is not None
    rounds, rest = np.divmod(kept.frequencies, folds)
    for fold in range(folds):
        counts = rounds + ((fold - hand) % folds < rest)
        matrix = kept.matrix.with_column(
            0, counts if kept.weights is None else counts * kept.weights
        )
        yield fold, kept._replace(matrix=matrix, frequencies=counts)


def _taken(values: Floats | None, rows: gram.Indices) -> Floats | None:
    return None if values is None else values.take(rows)


def _merge(plan: Plan, left: _FoldPart, right: _FoldPart) -> _FoldPart:
    folds = dict(left.folds)
    for fold, moments in right.folds.items():
        folds[fold] = merge(plan, folds[fold], moments) if fold in folds else moments
    return _FoldPart(folds, merge_censuses((), (left.census, ()), (right.census, ())))
