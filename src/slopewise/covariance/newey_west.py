"""Newey and West (1987): Σ (1 − |i − j|/(L + 1))·sᵢsⱼᵀ, over the scores at most L rows apart.

Two rows d apart share L + 1 − d moving windows of L + 1 rows. So the meat is the sum of the
windows' squared totals over L + 1, which costs the same whatever L is. With a timeline, a missing
period has a score of zero, and L zeros keep each unit from the next.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np

from slopewise.covariance.kind import Covariance, Meat, Notation, Options
from slopewise.covariance.model import ScoredModel, Scores
from slopewise.covariance.totals import Totals, stacked
from slopewise.errors import Note, OptionError
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats

EVERY = 31  # rows, of which one is sampled to estimate how many zeros there will be


@dataclass(frozen=True)
class NeweyWest(Covariance):
    lags: int | None = None  # None leaves it to `default_lags`
    time: str | None = None
    unit: str | None = None

    names = ("HAC",)
    options = ("lags",)
    allows_serial_correlation = True
    follows_order = True
    joins = "neighbours"
    assumption = "HAC"

    @classmethod
    def asked(cls, name: str, options: Options) -> Self:
        return cls(checked_lags(options.lags), *(options.calendar or ())[:2])

    @classmethod
    def restored(cls, name: str, details: Mapping[str, Any]) -> Self:
        return cls(checked_lags(details.get("lags")), details.get("time"), details.get("unit"))

    @property
    def reach(self) -> int | None:
        return self.lags

    @property
    def details(self) -> dict[str, Any]:
        return {"lags": self.lags} | ({"time": self.time, "unit": self.unit} if self.time else {})

    def meat(self, model: ScoredModel) -> Meat:
        if model.has_frequencies:
            raise OptionError("covariance.untimed_frequencies")
        nobs, timeline = model.nobs, model.timeline
        periods = nobs
        if timeline is not None and self.unit and self.lags is None:
            periods = np.array([timeline.period_count])
        span = nobs if timeline is None else np.array([timeline.span])
        wanted = default_lags(periods) if self.lags is None else min(self.lags, int(span.max()))
        lags = np.minimum(wanted, span)
        asked = int(lags[0]) if self.lags is None else self.lags
        error = OptionError("covariance.too_many_lags", lags=asked, nobs=int(nobs[0]))
        if timeline is not None:
            error = OptionError("time.too_many_lags", lags=asked, periods=timeline.span)
        model.refuse(lags >= span, "too_many_lags", error)
        # Compare the steps for each row: pairs of cells within the lags, or all pairs of columns.
        sparse = model.cell_sets > 0 and lags[0] * model.cell_sets**2 < model.width**2 / 32
        room = 8 * (8 + model.cell_sets if sparse else model.width)
        if timeline is not None:  # the zeros take room too
            room = int(room * np.minimum(timeline.steps[::EVERY], asked + 1).mean())
        whole = model.sum(partial(_stretch, lags, sparse), partial(_join, lags), room=room)
        sums = whole.squares / (lags + 1)[:, None, None]
        return Meat(sums, model.df_resid, replace(self, lags=asked), joined=lags + 1)

    def footnotes(self, df: int) -> Iterator[Note]:
        key = "time.errors_HAC_in_units" if self.unit else "summary.errors_HAC"
        yield Note(key, {**self.details, "df": df})

    def formulas(self, notation: Notation) -> Iterator[Note | tuple[str, ...]]:
        yield Note("robust.HAC", {"lags": self.lags})
        if self.time:
            yield Note("robust.HAC_in_units" if self.unit else "robust.HAC_in_time", self.details)
        yield rf"\mathbf{{s}}_i &= {notation.weight}e_i \mathbf{{x}}_i", *bartlett_formulas("i")


def bartlett_formulas(index: str, factor: str = "") -> tuple[str, str]:
    """The meat of a series of scores, in TeX."""
    gamma = r"\boldsymbol{\Gamma}"
    weighted = (
        rf"{gamma}_0 + \sum_{{j=1}}^{{L}} \left(1 - \frac{{j}}{{L + 1}}\right)"
        rf" ({gamma}_j + {gamma}_j^\top)"
    )
    return (
        rf"{gamma}_j &= \sum_{index} \mathbf{{s}}_{index} \, \mathbf{{s}}_{{{index}-j}}^\top",
        r"\mathbf{M} &= " + (rf"{factor} \left[{weighted}\right]" if factor else weighted),
    )


def checked_lags(lags: Any) -> int | None:
    if lags is None:
        return None
    if isinstance(lags, bool) or not isinstance(lags, Integral) or int(lags) < 0:
        raise OptionError("covariance.bad_lags", lags=repr(lags))
    return int(lags)


def default_lags(nobs: Any) -> Any:
    """⌊4(n/100)^(2/9)⌋, the rule of Newey and West (1994), for one n or many."""
    return np.int64(4 * (nobs / 100) ** (2 / 9) + 1e-12)  # 51,200 rows give exactly 16


class Stretch(NamedTuple):
    """Consecutive rows: their windows' squares, and the scores that lags reach from outside."""

    squares: Floats
    head: Totals  # each fit's first L, or all if it has fewer
    tail: Totals


def _stretch(lags: Indices, sparse: bool, scores: Scores) -> Stretch:
    rows = scores.each(int(lags[0]))
    rows = rows if sparse else rows.densified()
    return Stretch(rows.squared_windows(lags + 1), rows.first(lags), rows.last(lags))


def _join(lags: Indices, left: Stretch, right: Stretch) -> Stretch:
    """Join two stretches. The rows near the join count together, in place of each side alone."""
    reach = lags * ((left.tail.sizes > 0) & (right.head.sizes > 0))
    sides = left.tail.last(reach), right.head.first(reach)
    together, before, after = (rows.squared_windows(lags + 1) for rows in (stacked(sides), *sides))
    return Stretch(
        left.squares + right.squares + (together - before - after),
        stacked((left.head, right.head)).first(lags),
        stacked((left.tail, right.tail)).last(lags),
    )
