"""How well a model predicts rows that it did not see."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.design.rows import Rows
from slopewise.errors import LimitError, OptionError, check_seed
from slopewise.inference.estimate import Estimate
from slopewise.inference.influence import LEAST_ROUNDING
from slopewise.inference.passes import Replay, Scored
from slopewise.inference.statistics import ratio
from slopewise.numerics.lanes import Floats

SHUFFLED_AT_ONCE = 1 << 16  # rows
MOST_ENTRIES = 1 << 26  # folds × columns²: half a gigabyte


class Validation(NamedTuple):
    """Lengths are roots of sums of squared prediction errors: NaN where one cannot be made."""

    left_out_length: float  # √PRESS
    fold_lengths: Floats
    fold_counts: Floats
    seed: int
    nobs: int
    total_length: float

    @property
    def folded_length(self) -> float:
        return math.hypot(*self.fold_lengths)

    def rmse(self, length: float) -> float:
        return length / math.sqrt(self.nobs)

    def rsquared(self, length: float) -> float:
        return 1 - ratio(length, self.total_length) ** 2


class FoldAssigner:
    """Assigns rows to equal folds at random, in a way that does not depend on how they arrive."""

    def __init__(self, rows: int, folds: int, seed: int) -> None:
        self.rows, self.folds, self.random = rows, folds, np.random.default_rng(seed)
        self.drawn, self.waiting = 0, np.zeros(0, np.int64)

    def take(self, count: int) -> NDArray[np.int64]:
        while len(self.waiting) < count:
            size = (
                min(SHUFFLED_AT_ONCE, self.rows - self.drawn) if self.drawn < self.rows else count
            )
            folds = self.random.permutation(np.arange(self.drawn, self.drawn + size) % self.folds)
            self.drawn, self.waiting = self.drawn + size, np.append(self.waiting, folds)
        taken, self.waiting = self.waiting[:count], self.waiting[count:]
        return taken


def validate(estimate: Estimate, rows: Rows, folds: int, seed: int) -> Validation:
    """One pass gives PRESS = Σ(e/(1 − h))², and each fold's moments of [z, e]."""
    _check(estimate, folds, seed)
    assigner, unit = FoldAssigner(estimate.moments.kept, folds, seed), estimate.sigma or 1.0
    moments = np.zeros((folds, estimate.rank + 1, estimate.rank + 1))
    counts, press = np.zeros(folds), 0.0
    for columns, h, frequencies in Replay(estimate, rows, leverages=True, whitened=True).map(
        _columns_and_leverages
    ):
        columns[:, -1] /= unit
        press += np.square(ratio(columns[:, -1], np.where(1 - h > LEAST_ROUNDING, 1 - h, 0))).sum()
        labels = assigner.take(len(columns))
        counts += np.bincount(labels, frequencies, folds)
        ends = np.cumsum(np.bincount(labels, minlength=folds))
        by_fold = columns.take(np.argsort(labels.astype(np.min_scalar_type(folds)), stable=True), 0)
        for fold, part in zip(moments, np.split(by_fold, ends[:-1])):
            fold += part.T @ part
    merged = moments.sum(axis=0)
    lengths = unit * np.array([_held_out_length(merged - fold, fold) for fold in moments])
    total = float(estimate.total_length)
    return Validation(unit * math.sqrt(press), lengths, counts, seed, estimate.nobs, total)


def _columns_and_leverages(scored: Scored) -> tuple[Floats, Floats, Floats | None]:
    assert scored.whitened is not None and scored.leverages is not None
    kept, counts = ~np.isnan(scored.residuals), scored.block.frequencies
    h = scored.leverages[kept] / (1 if counts is None else counts[kept])
    columns = np.column_stack((scored.whitened.T, scored.residuals))
    return columns if kept.all() else columns[kept], h, None if counts is None else counts[kept]


def _held_out_length(training: Floats, held_out: Floats) -> float:
    """Regress the full fit's residuals on the other folds, and see what is left in this one."""
    products = training[:-1, :-1]
    if np.linalg.eigvalsh(products).min(initial=1.0) < 1e-10:
        return math.nan  # Some column varies only in this fold.
    weights = np.append(-np.linalg.solve(products, training[:-1, -1]), 1.0)
    return math.sqrt(max(weights @ held_out @ weights, 0.0))


def _check(estimate: Estimate, folds: int, seed: int) -> None:
    rows = estimate.moments.kept
    if not isinstance(folds, int | np.integer) or not 2 <= folds <= rows:
        raise OptionError("validate.error.bad_folds", folds=repr(folds), rows=rows)
    check_seed(seed)
    if folds * (estimate.rank + 1) ** 2 > MOST_ENTRIES:
        most = MOST_ENTRIES // (estimate.rank + 1) ** 2
        raise LimitError("validate.error.too_many_folds", columns=estimate.rank, limit=most)
