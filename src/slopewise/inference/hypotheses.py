"""Tests of linear hypotheses on the coefficients, under the fit's covariance."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from slopewise.covariance.wald import wald
from slopewise.errors import ModelError, Note
from slopewise.formula.hypothesis import Hypothesis, Relation
from slopewise.inference.estimate import Estimate
from slopewise.inference.restrictions import (
    ColumnSpace,
    Departure,
    Whitener,
    combinations_in,
    echelon,
)
from slopewise.inference.statistics import (
    check_probability,
    f_critical,
    f_tail,
    ratio,
    t_critical,
    t_tail,
    two_sided,
)
from slopewise.numerics.gram import Indices
from slopewise.numerics.lanes import Floats

RELATIONS: dict[str, Relation] = {"two-sided": "=", "greater": ">", "less": "<"}


@dataclass(frozen=True, eq=False)
class LinearTest:
    """A t test of one restriction, or an F test of several. Arrays have an entry for each."""

    labels: tuple[str, ...]
    relation: Relation  # of the alternative, if it is one-sided
    values: Floats  # r
    estimates: Floats  # Rβ
    std_errors: Floats
    tvalues: Floats
    fvalue: float
    df_num: int  # the independent restrictions
    df_denom: float
    alpha: float
    notes: tuple[Note, ...]
    own_df: Floats | None = None  # of each restriction alone, where they differ from `df_denom`

    @property
    def is_joint(self) -> bool:
        return len(self.labels) > 1

    @property
    def df_each(self) -> Floats:
        return np.full(len(self.labels), self.df_denom) if self.own_df is None else self.own_df

    @property
    def statistic(self) -> float:
        return self.fvalue if self.is_joint else float(self.tvalues[0])

    @property
    def pvalues(self) -> Floats:
        """The p-value of each restriction alone."""
        if self.relation == "=":
            return 2 * t_tail(self.df_each, np.abs(self.tvalues))
        return t_tail(self.df_each, self.tvalues if self.relation == ">" else -self.tvalues)

    @property
    def p_value(self) -> float:
        if self.is_joint:
            return float(f_tail(self.df_num, self.df_denom, self.fvalue))
        return float(self.pvalues[0])

    @property
    def critical(self) -> float:
        """What the statistic must pass: in size if two-sided, and from above for `<`."""
        if self.is_joint:
            return f_critical(self.df_num, self.df_denom, self.alpha)
        return float(self.t_criticals[0]) * (-1 if self.relation == "<" else 1)

    @property
    def interval(self) -> tuple[Floats, Floats]:
        """The confidence interval of each Rβ. A one-sided test has a one-sided interval."""
        return self._around(self.estimates, open_above=self.relation == ">")

    @property
    def acceptance(self) -> tuple[Floats, Floats]:
        """The estimates that would not reject each restriction alone."""
        return self._around(self.values, open_above=self.relation == "<")

    @property
    def t_criticals(self) -> Floats:
        return t_critical(self.df_each, self.alpha / (2 if self.relation == "=" else 1))

    def _around(self, centres: Floats, open_above: bool) -> tuple[Floats, Floats]:
        margin, endless = self.t_criticals * self.std_errors, np.full(len(centres), np.inf)
        if self.relation == "=":
            return centres - margin, centres + margin
        return (centres - margin, endless) if open_above else (-endless, centres + margin)


def linear_test(estimate: Estimate, hypothesis: Hypothesis, alpha: float = 0.05) -> LinearTest:
    """A curved restriction is tested along its tangent, which is the delta method."""
    check_probability("alpha", alpha)
    whitener = Whitener(estimate.solution)
    matrix, values = hypothesis.matrix[:, estimate.kept], hypothesis.values.copy()
    estimates = whitener.each(matrix, np.zeros_like(values))[1]
    for i, value in hypothesis.curved.items():
        values[i] += estimates[i] - value
        estimates[i] = value
    independent, left = echelon(np.column_stack((matrix, values)), estimate.rank)
    implied = np.delete(np.array(hypothesis.labels), independent)
    if left.any():
        raise ModelError("hypothesis.contradiction", label=str(implied[left[:, -1] != 0][0]))
    notes = [Note("hypothesis.implied", {"labels": implied.tolist()})] if len(implied) else []
    notes += _on_curves(estimate, hypothesis, alpha)

    fvalue, df = wald_f(estimate, whitener.together(matrix[independent], values[independent]))
    if not estimate.residual_length:
        notes.append(Note("hypothesis.perfect"))
    elif math.isnan(fvalue):
        code, values_in_note = estimate.covariance.why_untestable(len(independent))
        raise ModelError(code, **values_in_note)
    directions, gaps = whitener.each(matrix, values)
    std_errors = estimate.standard_errors_of(directions)
    if np.isnan(std_errors).any():
        label = hypothesis.labels[int(np.isnan(std_errors).argmax())]
        raise ModelError("covariance.unsure_test", label=label)
    return LinearTest(
        hypothesis.labels,
        hypothesis.relation,
        hypothesis.values,
        estimates,
        std_errors,
        ratio(gaps, std_errors),
        fvalue,
        len(independent),
        df,
        alpha,
        tuple(notes),
        estimate.df_of(directions) if estimate.covariance.has_own_df and estimate.sigma else None,
    )


def coefficient_test(
    value: float, std_error: float, df: float, null: float, alternative: str, alpha: float
) -> LinearTest:
    """The t test of one coefficient, from its value and its standard error."""
    nulls, values, errors = np.array([[null], [value], [std_error]], float)
    with np.errstate(over="ignore"):
        t = ratio(values - nulls, errors)
    t[np.abs(values - nulls) <= np.spacing(np.abs(nulls))] *= 0  # they differ only by rounding
    relation = RELATIONS[alternative]
    return LinearTest(("",), relation, nulls, values, errors, t, math.nan, 1, df, alpha, ())


def _on_curves(estimate: Estimate, hypothesis: Hypothesis, alpha: float) -> Iterator[Note]:
    """Where a divisor could be zero, a ratio's exact interval is endless (Fieller, 1954)."""
    if hypothesis.curved:
        yield Note("hypothesis.delta")
    for text, divisor in hypothesis.divisors.items():
        gradient = divisor.gradient[None, estimate.kept]
        if gradient.any():
            direction, _ = Whitener(estimate.solution).each(gradient, np.zeros(1))
            t = ratio(divisor.value, estimate.standard_errors_of(direction))
            if two_sided(estimate.df_of(direction), t)[0] > alpha:
                yield Note("hypothesis.weak_divisor", {"divisor": text})


def wald_f(estimate: Estimate, departure: Departure, given: int = 0) -> tuple[float, float]:
    """Wald's F, or NaN if it is undefined, and the degrees of freedom of its denominator.

    The first `given` restrictions are taken as true.
    """
    effects, sandwich = ratio(departure.gaps, estimate.sigma), estimate.sandwich
    if sandwich is None:
        return wald(effects[given:], None), estimate.df_tests
    directions = departure.directions
    fvalue = wald(effects, sandwich.meat, directions)
    if math.isnan(fvalue):
        return fvalue, estimate.df_tests
    if given:
        # Take from the tested effects what the given ones predict of them, as car::Anova does.
        variance = directions.T @ sandwich.meat @ directions
        slopes = np.linalg.solve(variance[:given, :given], variance[:given, given:])
        contrasts = np.vstack((-slopes, np.eye(len(effects) - given)))
        fvalue, directions = wald(effects @ contrasts, variance, contrasts), directions @ contrasts
    if math.isnan(fvalue):
        return fvalue, estimate.df_tests
    scale, df = sandwich.joint(directions)
    return fvalue * scale, df


class SourceOfVariation(NamedTuple):
    """One row of an analysis of variance."""

    term: str
    df: int
    length: float  # the root of its sum of squares
    statistic: float = math.nan
    p_value: float = math.nan
    df_denom: float = math.nan

    @property
    def sum_sq(self) -> float:
        return self.length * self.length

    @property
    def mean_sq(self) -> float:
        return self.length * ratio(self.length, self.df)


def source_of(
    estimate: Estimate, term: str, departure: Departure, given: int = 0
) -> SourceOfVariation:
    """The row for some restrictions, of which the first `given` are taken as true."""
    gaps, (fvalue, df) = departure.gaps[given:], wald_f(estimate, departure, given)
    p_value = float(f_tail(len(gaps), df, fvalue))
    return SourceOfVariation(term, len(gaps), math.hypot(*gaps), fvalue, p_value, df)


def source_beyond(estimate: Estimate, term: str, columns: Indices) -> SourceOfVariation:
    """The row for all that the model adds to some of its own columns."""
    restrictions = ColumnSpace(combinations_in(estimate.solution)).restrictions(columns)
    return source_of(estimate, term, Whitener(estimate.solution).together(restrictions))
