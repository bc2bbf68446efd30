"""Are the instruments strong, are they needed, and do they agree with one another?"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from slopewise.covariance.wald import wald
from slopewise.design.rows import Rows
from slopewise.estimators.instrumented.anderson_rubin import AndersonRubin, anderson_rubin
from slopewise.estimators.instrumented.auxiliary import AuxiliaryFit, AuxiliaryFitter, WaldTest
from slopewise.estimators.instrumented.stages import Stages
from slopewise.inference.estimate import Estimate
from slopewise.inference.statistics import f_tail, ratio
from slopewise.numerics.lanes import Floats

WEAK_F = 10.0  # the rule of Staiger and Stock (1997)
SOME_ABSORBED = 0.05  # absorbed parameters per row, above which Sargan's test is corrected


class InstrumentCheck(NamedTuple):
    """One test of the instruments. A mere measure has no degrees of freedom and no p-value."""

    check: str
    term: str | None
    statistic: float
    df: float = math.nan
    df_denominator: float = math.nan  # infinite for a χ² statistic

    @property
    def p_value(self) -> float:
        if self.df_denominator == math.inf:
            return float(special.chdtrc(self.df, self.statistic))
        return float(f_tail(self.df, self.df_denominator, self.statistic))


class StageCoefficients(NamedTuple):
    """The first stage of one instrumented column, with an entry for each instrument."""

    response: str
    estimates: Floats
    std_errors: Floats
    df: Floats


class InstrumentFindings(NamedTuple):
    first_stages: list[StageCoefficients]
    checks: list[InstrumentCheck]
    anderson_rubin: AndersonRubin | None

    def named(self, *names: str) -> list[InstrumentCheck]:
        return [each for each in self.checks if each.check in names]

    @property
    def strengths(self) -> list[InstrumentCheck]:
        """For each instrumented column, the F that says best whether its instruments are weak."""
        by_preference = map(self.named, ("conditional_f", "effective_f", "first_stage_f"))
        return next(filter(None, by_preference), [])

    @property
    def weak(self) -> list[InstrumentCheck]:
        return [each for each in self.strengths if each.statistic < WEAK_F]


def examine(estimate: Estimate, stages: Stages, rows: Rows | None) -> InstrumentFindings:
    """Test the instruments. Under a robust covariance, each regression takes a pass over rows."""
    if not len(stages.instrumented):
        return InstrumentFindings([], [], None)
    fitter = AuxiliaryFitter(estimate, rows)
    names = [estimate.design.names[j] for j in stages.instrumented]
    firsts = [fitter.fit(stages.first_stage(j)) for j in stages.instrumented]
    checks = [check for each in zip(names, firsts) for check in _strength(stages, *each)]
    if len(names) > 1:
        for name, j in zip(names, stages.instrumented):
            test = _conditional_f(stages, fitter, j)
            checks.append(InstrumentCheck("conditional_f", name, *test))
    checks.append(InstrumentCheck("wu_hausman", None, *_wu_hausman(stages, fitter)))
    checks.append(InstrumentCheck("sargan", None, *_sargan(stages, fitter, firsts)))
    inverted = anderson_rubin(stages, fitter, firsts[0]) if len(names) == 1 else None
    if inverted is not None:
        checks.append(InstrumentCheck("anderson_rubin", names[0], *inverted.test(0.0)))
    tables = [
        StageCoefficients(name, fit.params, fit.bse, fit.df_params + np.zeros(len(fit.params)))
        for name, fit in zip(names, firsts)
    ]
    return InstrumentFindings(tables, checks, inverted)


def allowing_for_effects(sargan: InstrumentCheck, estimate: Estimate) -> InstrumentCheck:
    """Sargan's n·R² is too large with many absorbed effects, unless clusters allow for that."""
    share = estimate.df_absorbed / estimate.nobs
    if share <= SOME_ABSORBED or estimate.covariance.joins == "clusters":
        return sargan
    return sargan._replace(statistic=sargan.statistic * (1 - share))


def _strength(stages: Stages, name: str, first: AuxiliaryFit) -> Iterator[InstrumentCheck]:
    count = stages.excluded
    yield InstrumentCheck("first_stage_f", name, *first.test_of_last(count))
    explained = math.hypot(*first.last_effects(count))
    share = ratio(explained, math.hypot(explained, first.residual_length)) ** 2
    yield InstrumentCheck("partial_rsquared", name, share)
    # Montiel Olea and Pflueger (2013). With one instrument or classical errors it is the F above.
    if first.sandwich is not None and count > 1 and len(stages.instrumented) == 1:
        effective = ratio((explained / first.sigma) ** 2, first.last_meat(count).trace())
        yield InstrumentCheck("effective_f", name, effective)


def _conditional_f(stages: Stages, fitter: AuxiliaryFitter, column: int) -> WaldTest:
    """Sanderson and Windmeijer (2016): what do the instruments explain of this column alone?

    The column is fitted by two stages on the other regressors, and its residual is then tested.
    """
    order = [*(j for j in stages.ordinary.kept if j != column), column]
    rest = stages.observed.take(order).residual(stages.projected.take(order).solved())
    f, count, df = fitter.fit(stages.instruments.beside(rest)).test_of_last(stages.excluded)
    free = stages.excluded - len(stages.instrumented) + 1
    return WaldTest(f * count / free, free, df)


def _wu_hausman(stages: Stages, fitter: AuxiliaryFitter) -> WaldTest:
    """Do the first stages' fitted values add to least squares? If so, it is inconsistent."""
    added = stages.projected.take([*stages.instrumented, -1])
    fit = fitter.fit(stages.observed.take(stages.ordinary.kept).beside(added))
    return fit.test_of_last(fit.rank - stages.ordinary.rank)


def _sargan(stages: Stages, fitter: AuxiliaryFitter, firsts: list[AuxiliaryFit]) -> WaldTest:
    """Do the instruments explain the residuals? This is n·R², or if robust, Hansen's (1982) J.

    The second stage has used up the directions of the first stages, so the others are tested.
    """
    count, whole = stages.excluded, fitter.whole
    spare = count - len(firsts)
    if not (spare and whole.sigma):
        return WaldTest(math.nan, spare, math.inf)
    directions = spare_directions([first.last_effects(count) for first in firsts])
    columns = stages.instruments.beside(stages.residual)
    solution = columns.solved().with_response_as_residual(whole.residual_length)
    fit = fitter.fit(columns, solution, whole.covariance.uncorrected)
    effects = fit.last_effects(count) @ directions / fit.sigma
    statistic = spare * wald(effects, fit.last_meat(count), directions)
    correction = whole.nobs / fit.df_resid if fit.sandwich is None and fit.df_resid > 0 else 1
    return WaldTest(statistic * correction, spare, math.inf)


def spare_directions(first_stages: list[Floats]) -> Floats:
    """Among the whitened excluded instruments, an orthonormal basis of what no first stage uses."""
    used = np.column_stack(first_stages)
    return np.linalg.qr(used / np.abs(used).max(axis=0), mode="complete")[0][:, used.shape[1] :]
