"""Driscoll and Kraay (1998): Newey-West on each period's total score.

So errors may be correlated across all units within a period, and across periods up to L apart.
With no lags it is clustering by time, and it has the same correction and degrees of freedom.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from slopewise.covariance.kind import Covariance, Meat, Notation, Options
from slopewise.covariance.model import ScoredModel, Scores
from slopewise.covariance.newey_west import bartlett_formulas, checked_lags, default_lags
from slopewise.covariance.totals import Totals, regrouped
from slopewise.errors import ModelError, Note, OptionError
from slopewise.sources.periods import Step, periods_of, times_of
from slopewise.sources.table import Column

FEW_PERIODS = 20


@dataclass(frozen=True)
class DriscollKraay(Covariance):
    time: str
    lags: int | None = None  # None leaves it to `default_lags`
    step: Step | None = field(default=None, compare=False)
    periods: int = field(default=0, compare=False)  # how many have a fitted row
    is_corrected: bool = True  # for the numbers of periods and of rows

    names = ("DK",)
    options = ("lags",)
    allows_serial_correlation = True
    joins = "periods"
    assumption = "DK"
    about_df = ("test.periods_df",)

    @classmethod
    def asked(cls, name: str, options: Options) -> Self:
        if options.calendar is None:
            raise OptionError("time.needed", what='vcov="DK"')
        return cls(options.calendar.time, checked_lags(options.lags), options.calendar.step)

    @classmethod
    def restored(cls, name: str, details: Mapping[str, Any]) -> Self:
        return cls(details["time"], checked_lags(details["lags"]), periods=int(details["periods"]))

    @property
    def labels(self) -> tuple[str, ...]:
        return (self.time,)

    @property
    def reach(self) -> int | None:
        return self.lags

    @property
    def details(self) -> dict[str, Any]:
        return {"time": self.time, "lags": self.lags, "periods": self.periods}

    @property
    def uncorrected(self) -> "DriscollKraay":
        return replace(self, is_corrected=False)

    def meat(self, model: ScoredModel) -> Meat:
        totals, times = _merged(model.sum(partial(_of_block, self.time), _merged))
        count = totals.size
        if count < 2:
            raise ModelError("time.one_period", name=self.time)
        periods, step = periods_of(self.time, times, lambda _: f"'{self.time}'", self.step)
        lags = int(default_lags(count)) if self.lags is None else self.lags
        if lags > periods[-1]:
            raise OptionError("time.too_many_lags", lags=lags, periods=int(periods[-1]) + 1)
        slots = np.cumsum(np.minimum(np.diff(periods, prepend=-1), lags + 1), dtype=np.int32) - 1
        spaced = regrouped([totals], slots, slots[-1] + 1, None).densified()
        sums = spaced.squared_windows(np.array([lags + 1])) / (lags + 1)
        if self.is_corrected:
            sums *= count / (count - 1) * (model.nobs[0] - 1) / max(model.df_resid[0], 1)
        settled = replace(self, lags=lags, step=step, periods=count)
        return Meat(sums, np.array([count - 1]), settled, joined=model.nobs / count * (lags + 1))

    @property
    def label(self) -> Note:
        return Note("time.driscoll_kraay")

    def footnotes(self, df: int) -> Iterator[Note]:
        yield Note("time.errors_DK", {**self.details, "df": df})

    def formulas(self, notation: Notation) -> Iterator[Note | tuple[str, ...]]:
        n, k, f, w, _ = notation
        yield Note("robust.DK", {**self.details, "n": n, "k": k})
        yield (
            rf"\mathbf{{s}}_t &= \sum_{{i \in t}} {f}{w}e_i \mathbf{{x}}_i",
            *bartlett_formulas("t", r"\frac{T}{T - 1} \cdot \frac{n - 1}{n - k}"),
        )

    def cautions(self, df: int) -> Iterator[Note]:
        if self.periods < FEW_PERIODS:
            yield Note("time.few_periods", {"periods": self.periods, "enough": FEW_PERIODS})

    def why_no_f(self, tested: int) -> Note:
        if self.periods > tested:
            return super().why_no_f(tested)
        return Note("time.few_for_f", {"periods": self.periods, "tested": tested})


class ByPeriod(NamedTuple):
    totals: Totals
    times: Column


def _of_block(time: str, scores: Scores) -> ByPeriod:
    labels = scores.labels(time)
    totals, present = scores.totals(labels.values, len(labels.levels))
    return ByPeriod(totals, times_of(time, labels.levels, np.arange(len(labels.levels))[present]))


def _merged(*parts: ByPeriod) -> ByPeriod:
    """One total for each time, in order."""
    filled = [part for part in parts if part.totals.size] or parts[:1]
    times, codes = np.unique(np.hstack([part.times.values for part in filled]), return_inverse=True)
    totals = regrouped([part.totals for part in filled], codes.astype(np.int32), len(times), None)
    return ByPeriod(totals, filled[0].times._replace(values=times))
