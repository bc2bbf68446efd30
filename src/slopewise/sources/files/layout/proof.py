"""Judge labelled rows by their numbers: a summary of other rows, plainly none, or unclear.

A row is compared with its table, with the blocks above and below it, and with its group. A match
counts as proof only if a row of data would seldom come as close by chance.
"""

from collections.abc import Collection, Iterator, Mapping
from itertools import product
from math import comb
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from slopewise.sources.files.layout.labels import Label, label_of

Mask = NDArray[np.bool_]
Array = NDArray[Any]

UNLABELLED = Label("", "sum", "short", "whole")
NAMED = Label("", "sum", "nothing", "whole")
# The chance below which a match is proof: in every column, by the label's strength; or in some.
CHANCE = {"plain": 0.05, "loose": 0.01, "short": 0.002}
CHANCE_IN_SOME = 0.001
BEYOND_DOUBT = 1e-6
BLOCKS_TRIED = 4  # each is one more way to match by chance
MOST = 0.8
MANY_ROWS = 50  # with so many, a label that matches almost nowhere is a level


class Match(NamedTuple):
    """For each row that bears one label, the best that any comparison has shown."""

    chance: Array  # that a row of data matches as well; infinite where nothing matches
    is_full: Mask  # every column matches
    is_near: Mask  # it does not match, yet looks like a summary of rows that are not all here


class Judge:
    """`pieces` are as `Tally` makes them, in order. `samples` has some values of each field."""

    def __init__(self, pieces: pl.DataFrame, samples: Mapping[int, Array]) -> None:
        def matrix(name: str) -> Array:
            return pieces.select(pl.col(f"{name}{j}" for j in samples).cast(pl.Float64)).to_numpy()

        self.n, self.sums = matrix("n"), matrix("sum")
        self.lows, self.highs = matrix("min"), matrix("max")  # a labelled row's own values
        digits = map(_last_digit, samples.values())
        self.units = np.array([np.quantile(own, 0.25, method="higher") for own in digits])
        # Squares are taken about the medians, so that they do not cancel.
        self.origins = np.array([np.median(own) for own in samples.values()])
        offsets = self.sums / np.maximum(self.n, 1) - self.origins
        with np.errstate(over="ignore", invalid="ignore"):
            self.squares = self.n * (np.nan_to_num(matrix("var")) + offsets**2)
        keys = pl.selectors.starts_with("key").rank("dense").fill_null(0)
        self.keys = pieces.select(pl.col("start") * 0, keys).to_numpy()
        self.is_labelled = pieces["label"].is_not_null().to_numpy()
        # Rows that have the same word in the same field and place are judged together.
        families: dict[tuple[int, Label], list[int]] = {}
        labelled = pieces.with_row_index().drop_nulls("label").group_by("field", "label")
        for field, cell, rows in labelled.agg("index").sort("field", "label").iter_rows():
            label = (label_of(cell) or (NAMED if cell else UNLABELLED))._replace(group="")
            families.setdefault((field, label), []).extend(rows)
        self.families = {key: np.sort(rows) for key, rows in families.items()}
        # The rows at the foot from the first that says Total or Mean on.
        self.is_foot = np.logical_and.accumulate(self.is_labelled[::-1])[::-1]
        is_told = np.zeros(len(pieces), bool)
        for (_, label), rows in self.families.items():
            is_told[rows] = label.strength in ("sure", "plain")
        self.is_statistic = np.logical_or.accumulate(is_told & self.is_foot)
        whole = self._summed(np.zeros(len(pieces), int), ~self.is_labelled)
        self.low, self.high = whole["min"][0], whole["max"][0]
        self.centre, self.spread = whole["mean"][0], whole["sd"][0]

    def verdicts(self, valued: Collection[int]) -> tuple[Mask, Mask]:
        """Which pieces are proven summaries, and which cannot be told."""
        proven, unclear = np.zeros((2, len(self.n)), bool)
        matching = np.full(len(self.n), "", object)  # short words whose rows match in every column
        families, count = dict(self.families), -1
        while count < (count := proven.sum()):  # each proof clears the way for others
            for (field, label), rows in list(families.items()):
                # A word among numbers cannot be data, whatever else it might name.
                strength = "sure" if field in valued else label.strength
                found = self._matches(label, rows, self._bases(rows, proven))
                has_company, has_parts = count > 0 and bool(label.word), ~self._is_lone(found, rows)
                proven[rows] |= self._is_proof(found, rows, strength, has_company) & has_parts
                is_suspect = self._is_suspect(found, rows, strength)
                is_level = len(rows) > 2 and is_suspect.mean() < 0.5
                is_pattern = proven[rows].mean() > 0.5 or (strength == "sure" and len(rows) < 3)
                unclear[rows] = ((is_suspect & (not is_level)) | is_pattern) & bool(label.word)
                unclear[rows] &= has_parts
                matching[rows[found.is_full]] = label.word * (strength == "short")
                if proven[rows].all() or (len(rows) > MANY_ROWS and is_level):
                    del families[field, label]
        # Either of Min and Max may match by chance, but hardly both, one above the other.
        is_pair = (matching[1:] != matching[:-1]) & (matching[1:] != "") & (matching[:-1] != "")
        unclear |= np.r_[is_pair, False] | np.r_[False, is_pair]
        # What follows a proven summary at the foot of a table is hardly data.
        unclear |= np.logical_or.accumulate(proven & self.is_foot)
        has_numbers = ~np.isnan(self.lows).all(axis=1)
        return proven, unclear & ~proven & has_numbers

    def _is_proof(self, found: Match, rows: Array, strength: str, has_company: bool) -> Mask:
        chance, is_full, _ = found
        is_match, is_edge = np.isfinite(chance), self.is_foot[rows] | (rows == 0)
        if strength == "sure":
            limit = np.ones(len(rows))
        elif strength == "nothing":
            return chance < BEYOND_DOUBT
        else:  # summaries mostly stand at the top or the foot, and seldom come alone
            in_all = np.where(is_edge, 0.5 if has_company else CHANCE[strength], CHANCE["short"])
            limit = np.where(is_full, in_all, CHANCE_IN_SOME * (strength != "short"))
        is_proof = chance <= limit / len(rows)
        is_alike = max(is_proof.mean(), is_full.mean(), np.mean(chance < CHANCE["plain"])) >= MOST
        if len(rows) > 1 and is_alike and np.minimum(chance, 1).prod() < CHANCE_IN_SOME:
            return is_match | np.isnan(self.lows[rows]).all(axis=1)  # they vouch for one another
        if len(rows) > 2 and is_proof.mean() < 0.5:  # most are data, so the rest may be too
            return chance < BEYOND_DOUBT / len(rows)
        return is_proof

    def _is_suspect(self, found: Match, rows: Array, strength: str) -> Mask:
        """Which rows look like summaries, though they may fall short of proof."""
        is_rare = np.minimum(found.chance, 1).prod() < CHANCE["plain"] and found.is_full.all()
        is_close = found.is_full & (is_rare | (found.chance < CHANCE["plain"]) | self.is_foot[rows])
        return found.is_near | (is_close & (strength != "short"))

    def _is_lone(self, found: Match, rows: Array) -> Mask:
        """Which subtotals are their group's only row, as that of a city with no districts is."""
        is_shared = self._shared_keys(rows, ~self.is_labelled)
        lacks_group = ~is_shared & (self.keys[rows] > 0) & (is_shared.mean(axis=0) >= 0.5)
        is_large = found.is_near & (self.lows[rows] > self.high).any(axis=1)
        is_unproven = (found.chance > CHANCE_IN_SOME) & ~is_large
        return lacks_group.any(axis=1) & is_unproven & (np.isfinite(found.chance).mean() >= 0.5)

    def _shared_keys(self, rows: Array, base: Mask) -> Mask:
        """For each of these rows and each key, whether some row of the base has the same value."""
        return np.transpose([np.isin(key[rows], key[base & (key > 0)]) for key in self.keys.T])

    def _bases(self, rows: Array, proven: Mask) -> Iterator[Mask]:
        """The rows that may have been summed, since some labelled ones may be data."""
        unproven = self.is_labelled & ~proven
        others = unproven.copy()
        others[rows] = False
        ordinary = [self._is_within(reach) for reach in (0.25, 1, np.inf)]
        masks = product((others, unproven), ordinary, (~self.is_statistic, True))
        extras = [unproven & False, *(which & near & kind for which, near, kind in masks)]
        for extra in {each.tobytes(): each for each in extras}.values():
            yield ~self.is_labelled | extra

    def _is_within(self, reach: float) -> Mask:
        """Which pieces lie no further from the unlabelled rows than so many times their range."""
        with np.errstate(invalid="ignore"):
            margin = reach * (self.high - self.low)
        return ~((self.lows > self.high + margin) | (self.lows < self.low - margin)).any(axis=1)

    def _matches(self, label: Label, rows: Array, bases: Iterator[Mask]) -> Match:
        found = Match(np.full(len(rows), np.inf), *np.zeros((2, len(rows)), bool))
        for tried, base in enumerate(bases):
            tested = np.flatnonzero(~base[rows])
            for is_block, groups, own in self._scopes(rows[tested], base) if len(tested) else ():
                summed = self._summed(groups, base, label.statistic == "median")
                summed = {name: each[np.maximum(own, 0)] for name, each in summed.items()}
                chance, is_full, is_near = self._compare(label, self.lows[rows[tested]], summed)
                chance *= BLOCKS_TRIED if is_block else 1
                is_better = (own >= 0) & (chance < found.chance[tested])
                found.chance[tested[is_better]] = chance[is_better]
                found.is_full[tested[is_better]] = is_full[is_better]
                exceeds = (self.lows[rows[tested]] > self.high).any(axis=1) | (not is_block)
                found.is_near[tested] |= (own >= 0) & is_near & exceeds & (not tried)
            is_level = len(rows) > MANY_ROWS and np.mean(found.chance < CHANCE_IN_SOME) < 0.05
            if is_level or (found.is_full & (found.chance < BEYOND_DOUBT)).all():
                break
        return found

    def _scopes(self, rows: Array, base: Mask) -> Iterator[tuple[bool, Array, Array]]:
        """Ways to group the pieces: whether by blocks, each piece's group, and that of `rows`."""
        yield False, np.zeros(len(base), int), np.zeros(len(rows), int)
        blocks = np.searchsorted(rows, np.arange(len(base)), side="right")
        if len(rows) > 1:
            yield True, blocks, blocks[rows] - 1
            yield True, blocks, blocks[rows]
        # Two kinds of label may mark the same level, as "Total" after "North Total" does.
        ends = np.cumsum(~base & np.r_[True, base[:-1]])
        yield True, ends, ends[rows] - 1
        yield True, ends, ends[rows]
        patterns, pattern_of = np.unique(self._shared_keys(rows, base), axis=0, return_inverse=True)
        for i, pattern in enumerate(patterns):
            if pattern.any():
                keys = pl.DataFrame(self.keys[:, pattern], orient="row")
                groups = keys.to_struct().rank("dense").to_numpy().astype(int)
                yield False, groups, np.where(pattern_of.ravel() == i, groups[rows], -1)

    def _summed(self, groups: Array, base: Mask, with_median: bool = False) -> dict[str, Array]:
        """The statistics of each group's rows, with a column for each field."""

        def merged(merge: np.ufunc, values: Array, start: float) -> Array:
            totals = np.full((values.shape[1], groups.max() + 1), start)
            for total, column in zip(totals, values[base].T):
                merge.at(total, groups[base], column)
            return totals.T

        n, sums, squares = (merged(np.add, each, 0.0) for each in (self.n, self.sums, self.squares))
        with np.errstate(all="ignore"):
            mean = sums / n
            variance = np.maximum(squares - n * (mean - self.origins) ** 2, 0) / (n - 1)
            summed = {"count": n, "sum": np.where(n, sums, np.nan), "mean": mean}
            summed |= {"variance": variance, "sd": np.sqrt(variance), "se": np.sqrt(variance / n)}
            summed["min"] = merged(np.fmin, self.lows, np.nan)
            summed["max"] = merged(np.fmax, self.highs, np.nan)
        if with_median:
            rows = pl.DataFrame(self.lows[base], orient="row", nan_to_null=True)
            medians = rows.group_by(group=pl.Series(groups[base])).median()
            summed["median"] = np.full_like(mean, np.nan)
            summed["median"][medians["group"].to_numpy()] = medians.drop("group").to_numpy()
        return summed

    def _compare(self, label: Label, values: Array, summed: Mapping[str, Array]) -> Match:
        n, is_held = summed["count"], ~np.isnan(values)
        held, unit = is_held.sum(axis=1), _last_digit(values)
        chances = np.full(values.shape, np.inf)
        with np.errstate(all="ignore"):
            for expected, rounding in self._expected(label, summed):
                gap = np.abs(values - expected)
                is_match = gap <= (unit / 2 + rounding) * bool(label.word) + 1e-9 * np.abs(values)
                # The share of ordinary values that fall this close, under a heavy-tailed density.
                spread = np.fmax(self.spread, self.units / 2)
                # It is taken at the row's own value, which a wide tolerance may leave quite usual.
                z = (values - self.centre) / spread
                width = 2 * np.maximum(gap, np.minimum(unit, self.units) / 2) / spread
                chance = np.fmin(width * 0.4 / (1 + z**2 / 3) ** 2, 1.0)
                is_match &= (n > (0 if label.word else 2)) & ((values != 0) | (self.spread > 0))
                chances = np.where(is_match, np.minimum(chances, chance), chances)
            is_full = (np.isfinite(chances).sum(axis=1) == held) & (held > 0)
            # Any row of a group has what all the others have, such as the weather of its day. That
            # shows nothing, unless the row is a whole copy of the only other one.
            is_shared = (values == summed["min"]) & (values == summed["max"])
            chances[is_shared & ((n > 1) | ~is_full[:, None])] = np.inf
            matched = np.isfinite(chances).sum(axis=1)
            ways = np.vectorize(comb, otypes=[float])(held, matched)
            chance = ways * np.where(np.isfinite(chances), chances, 1.0).prod(axis=1)
            share = values / summed["sum"]
            most = np.inf if label.strength in ("sure", "plain") else 1 / MOST
            is_large = (values > summed["max"]) & (share >= MOST) & (share <= most) & (n > 2)
            distance = np.abs(values - summed["mean"]) / summed["sd"]
        is_near = (2 * is_large.sum(axis=1) > held) & (label.statistic == "sum")
        if label.statistic == "mean" and label.form == "whole":
            is_near = ((distance < 0.15).sum(axis=1) == held) & (held > 1)
        if label.strength == "sure" or (label.strength == "plain" and label.statistic == "sum"):
            # A rate for the whole is a weighted mean, and no rule can work out its weights.
            is_rate = (distance < 0.5) & ((self.units < 1) | (label.strength == "sure"))
            is_near |= (is_rate | is_large).sum(axis=1) == held
        return Match(
            np.where((matched > 0) | is_full, chance, np.inf), is_full, is_near & (held > 0)
        )

    def _expected(self, label: Label, summed: Mapping[str, Array]) -> Iterator[tuple[Array, Any]]:
        """What the row may hold, and how far the rounding of the other rows may have moved it."""
        n, own = summed["count"], summed[label.statistic]
        if label.statistic == "sum":
            yield own, self.units * np.minimum(n / 2, np.sqrt(n))
            if label.word:
                yield np.where(n > 1, summed["mean"], np.nan), 0.0
        else:
            yield np.where(n > 1, own, np.nan), 0.0
        if label.statistic in ("sd", "variance"):  # divided by n, and not by n − 1
            yield own * ((n - 1) / n) ** (0.5 if label.statistic == "sd" else 1), 0.0


def wholes_above_parts(values: Array) -> Iterator[tuple[int, int]]:
    """Each row that is beyond doubt the sum of the rows right below it, and how many those are.

    A district above its villages bears no label, and the last village is not marked either.
    """
    values = np.nan_to_num(values).clip(0, 1e18)
    totals, width = values.cumsum(axis=0), values.shape[1]
    is_large = values[:-3] > 0.9 * (totals[3:] - totals[:-3])
    rows = np.flatnonzero(is_large.sum(axis=1) > 1)
    # The axes are the whole's row, the row of its last part, and the column.
    own, n = values[rows, None], (np.arange(len(values)) - rows[:, None]).clip(0)[..., None]
    unit, gap = _last_digit(own), np.abs(totals - totals[rows, None] - own)
    is_match = (gap <= unit * np.sqrt(n) + 1e-12 * own) & (own > 0) & (n > 2)
    for i, last in np.argwhere(is_match.sum(axis=2) > 1):
        # A running sum advances by own / n a row. Columns that are copies count as one.
        matched = np.flatnonzero(is_match[i, last])
        sums, first = np.unique(own[i, 0, matched], return_index=True)
        chances = (2 * gap[i, last] + unit[i, 0])[matched[first]] * n[i, last] / sums
        if len(sums) > 1 and comb(width, len(sums)) * chances.clip(0, 1).prod() < BEYOND_DOUBT:
            yield int(rows[i]), int(last - rows[i])


def _last_digit(values: Array) -> Array:
    """The place of each value's last decimal, which is 1 for a whole number."""
    unit, values = np.zeros(values.shape), np.clip(values, -1e18, 1e18)
    for places in range(12, -1, -1):
        unit = np.where(np.round(values, places) == values, 10.0**-places, unit)
    return unit
