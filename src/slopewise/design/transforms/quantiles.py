"""Exact quantiles of a stream of rows, in bounded memory.

One pass takes a sample, which brackets each quantile. The next counts the values below each
bracket and keeps those inside it. If they are too many, or the bracket missed, it is drawn again.
"""

import math
from collections.abc import Generator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from slopewise.design.transforms.protocol import Reduction
from slopewise.formula.terms import Expression
from slopewise.numerics.brackets import sifted
from slopewise.numerics.elementwise import Values
from slopewise.numerics.lanes import Floats

FIRST_SAMPLE = 1 << 14  # values from each partition
MOST_KEPT = 1 << 17  # values in one sample
MARGIN = 1.75  # over √(sample size): three and a half standard errors of a share, at least

Bracket: TypeAlias = tuple[float, float]


class Sample(NamedTuple):
    """Some of the observations between two ends, which stand for all of them."""

    low: float
    high: float
    counts: Floats  # of those below `low`, at it, strictly between the ends, and at `high`
    values: Floats
    frequencies: Floats | float  # how many observations each value stands for
    is_complete: bool

    def merged(self, other: "Sample") -> "Sample":
        values, frequencies = np.concatenate((self.values, other.values)), self.frequencies
        step = 1 + len(values) // MOST_KEPT
        if np.ndim(frequencies) or np.ndim(other.frequencies) or frequencies != other.frequencies:
            spelt = [np.broadcast_to(each.frequencies, len(each.values)) for each in (self, other)]
            frequencies = np.concatenate(spelt)[::step]
        return Sample(
            min(self.low, other.low),
            max(self.high, other.high),
            self.counts + other.counts,
            values[::step],
            frequencies * step,
            self.is_complete and other.is_complete and step == 1,
        )

    def in_order(self) -> "Sample":
        """With the values sorted, and their frequencies accumulated if each has its own."""
        if not isinstance(self.frequencies, np.ndarray):
            return self._replace(values=np.sort(self.values))
        order = np.argsort(self.values)
        return self._replace(
            values=self.values[order], frequencies=self.frequencies[order].cumsum()
        )

    def value_at(self, share: float) -> float:
        if not 0 <= share < 1:
            return self.low if share < 0 else self.high
        place = int(share * len(self.values))
        if isinstance(self.frequencies, np.ndarray):
            place = int(self.frequencies.searchsorted(share * self.frequencies[-1], "right"))
        return float(self.values[min(place, len(self.values) - 1)])


def quantiles(
    x: Expression, shares: Sequence[float], within: Bracket = (-math.inf, math.inf)
) -> Generator[Reduction, Any, list[float]]:
    """As R's quantile() gives them by default, or an empty list if there are no values."""
    first: Sample = yield Reduction([x], partial(_overview, within), Sample.merged)
    if not (total := first.counts.sum()):
        return []
    places = [(total - 1) * share for share in shares]
    found = {0: first.low, int(total) - 1: first.high}
    # A quantile lies between two neighbouring ranks, which are searched for together.
    ranks = {rank: math.floor(at) for at in places for rank in (math.floor(at), math.ceil(at))}
    samples = dict.fromkeys(ranks.keys() - found.keys(), first.in_order())
    bounds = dict.fromkeys(samples, (first.low, first.high))
    while samples:
        guesses: dict[int, Bracket] = {}
        for rank, sample in samples.items():
            below, up_to_low, up_to_high, all_of_them = sample.counts.cumsum()
            if rank < below:
                guesses[rank] = bounds[rank] = (
                    bounds[rank][0],
                    math.nextafter(sample.low, -math.inf),
                )
            elif rank >= all_of_them:
                guesses[rank] = bounds[rank] = (
                    math.nextafter(sample.high, math.inf),
                    bounds[rank][1],
                )
            elif not up_to_low <= rank < up_to_high:
                found[rank] = sample.low if rank < up_to_low else sample.high
            elif sample.is_complete:
                found[rank] = sample.value_at((rank - up_to_low + 0.5) / sample.counts[2])
            else:
                bounds[rank] = sample.low, sample.high
                share = (ranks[rank] - up_to_low) / sample.counts[2]
                margin = min(MARGIN / math.sqrt(len(sample.values)), 0.25)
                guesses[rank] = sample.value_at(share - margin), sample.value_at(share + margin)
        if not (brackets := sorted(set(guesses.values()))):
            break
        results = yield Reduction([x], partial(_bracketed, within, brackets), _merge_each)
        by_bracket = dict(zip(brackets, map(Sample.in_order, results)))
        samples = {rank: by_bracket[guess] for rank, guess in guesses.items()}
    return [_between(found[math.floor(at)], found[math.ceil(at)], at % 1) for at in places]


def _between(low: float, high: float, share: float) -> float:
    return float(low if low == high else (1 - share) * low + share * high)


def _observed(within: Bracket, x: Floats, counts: Floats | None) -> tuple[Floats, Floats | None]:
    kept = (within[0] <= x) & (x <= within[1]) & (True if counts is None else counts > 0)
    own = None if counts is None else counts[kept]
    return x[kept], None if own is None or (own == 1).all() else own


def _sample(ends: Bracket, counts: list[float], x: Floats, own: Floats | None, most: int) -> Sample:
    step = (1 + len(x) // most) | 1  # odd, so that it does not fall in with alternating rows
    frequencies = float(step) if own is None else own[::step] * step
    return Sample(*ends, np.array(counts, float), x[::step].copy(), frequencies, step == 1)


def _ends(x: Floats) -> Bracket:
    return float(x.min(initial=math.inf)), float(x.max(initial=-math.inf))


def _overview(within: Bracket, columns: list[Values], counts: Floats | None) -> Sample:
    """All the values count as lying between the ends, since other partitions may go further."""
    x = columns[0][0]
    ends = _ends(x)
    if counts is not None or not (within[0] <= ends[0] and ends[1] <= within[1]):  # or has a NaN
        x, counts = _observed(within, x, counts)
        ends = _ends(x)
    total = len(x) if counts is None else counts.sum()
    return _sample(ends, [0.0, 0.0, total, 0.0], x, counts, FIRST_SAMPLE)


def _bracketed(
    within: Bracket, brackets: list[Bracket], columns: list[Values], counts: Floats | None
) -> list[Sample]:
    x, outside = columns[0][0], (within[0], -math.inf)  # it only counts those below the range
    kept, below = sifted(x, counts, np.array([*brackets, outside], float))
    near, own = (kept[0], None) if counts is None else _observed(within, kept[0], kept[1])
    if own is None:
        near.sort()
    else:
        order = np.argsort(near)
        near, own = near[order], own[order]
    samples = []
    for ends, under in zip(brackets, below - below[-1]):
        (start, last), (first, stop) = (near.searchsorted(ends, side) for side in ("left", "right"))
        last = max(first, last)  # if the two ends are equal, all count as being at the low one
        inside = slice(first, last)
        runs = slice(start, first), inside, slice(last, stop)
        tally = [under, *(len(near[run]) if own is None else own[run].sum() for run in runs)]
        samples.append(
            _sample(ends, tally, near[inside], None if own is None else own[inside], MOST_KEPT)
        )
    return samples


def _merge_each(left: list[Sample], right: list[Sample]) -> list[Sample]:
    return list(map(Sample.merged, left, right))
