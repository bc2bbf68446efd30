"""The equations of a model with parallel mediators, all fitted to the same rows.

mediator = a·treatment + covariates
response = c′·treatment + Σ b·mediator + covariates
response = c·treatment + covariates,    so that c = c′ + Σ a·b
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slopewise.errors import FormulaError, ModelError, OptionError
from slopewise.estimators.refit import refit
from slopewise.formula.names import resolve
from slopewise.formula.terms import Formula, Term
from slopewise.inference.estimate import Estimate
from slopewise.inference.fitted import Fitted
from slopewise.inference.restrictions import untied_columns
from slopewise.inference.statistics import ratio
from slopewise.numerics.lanes import Floats


class MediationPath(NamedTuple):
    """One coefficient of one equation."""

    symbol: str  # a, b, c or c′, with the mediator's number if there are several
    equation: Estimate
    column: int

    @property
    def source(self) -> str:
        return self.equation.names[self.column]

    @property
    def target(self) -> str:
        return self.equation.plan.formula.response.label

    @property
    def estimate(self) -> float:
        return float(self.equation.params[self.column])

    @property
    def std_error(self) -> float:
        return float(self.equation.bse[self.column])

    @property
    def p_value(self) -> float:
        return float(self.equation.pvalues[self.column])


class Equations(NamedTuple):
    treatment: Term  # a factor has a column for each level but its base
    mediators: tuple[Term, ...]
    of_mediators: tuple[Fitted, ...]
    total: Fitted
    outcome: Fitted

    @property
    def fits(self) -> tuple[Fitted, ...]:
        return *self.of_mediators, self.total, self.outcome

    @property
    def covariates(self) -> list[Term]:
        return [term for term in self.total.estimate.plan.formula.terms if term != self.treatment]

    @property
    def a(self) -> list[list[MediationPath]]:
        """For each mediator, a path from each of the treatment's columns."""
        numbered = zip(self._numbers, self.of_mediators)
        return [_paths(f"a{number}", fit, self.treatment) for number, fit in numbered]

    @property
    def b(self) -> list[MediationPath]:
        numbered = zip(self._numbers, self.mediators)
        return [_paths(f"b{number}", self.outcome, term)[0] for number, term in numbered]

    @property
    def c(self) -> list[MediationPath]:
        return _paths("c", self.total, self.treatment)

    @property
    def direct(self) -> list[MediationPath]:
        return _paths("c′", self.outcome, self.treatment)

    @property
    def paths(self) -> list[MediationPath]:
        return [*(path for each in self.a for path in each), *self.b, *self.c, *self.direct]

    @property
    def _numbers(self) -> list[str]:
        return [str(k + 1) * (len(self.mediators) > 1) for k in range(len(self.mediators))]


def equations_of(outcome: Fitted, treatment: str, mediators: Sequence[str]) -> Equations:
    estimate, formula = outcome.estimate, outcome.estimate.plan.formula
    estimate.require("mediate", "refitting")
    if not formula.intercept or formula.offsets:
        raise ModelError("mediate.error.plain_formula")
    cause, *between = terms = [_term_of(formula, name) for name in (treatment, *mediators)]
    for term in terms:
        if terms.count(term) > 1:
            raise OptionError("mediate.error.named_twice", name=term.label)
        span = estimate.spans[term]
        if not span or not untied_columns(estimate.solution).issuperset(span):
            raise ModelError("mediate.error.collinear", name=term.label)
    for term in between:
        if estimate.plan.factors_in(term) or len(estimate.spans[term]) > 1:
            raise ModelError("mediate.error.not_numeric", name=term.label)
    if not estimate.plan.factors_in(cause) and len(estimate.spans[cause]) > 1:
        raise ModelError("mediate.error.not_alone", name=cause.columns[0], term=cause.label)
    reduced = replace(formula, terms=tuple(t for t in formula.terms if t not in between))
    of_mediators = [refit(outcome, replace(reduced, response=t.variables[0])) for t in between]
    return Equations(cause, tuple(between), tuple(of_mediators), refit(outcome, reduced), outcome)


def sobel_tests(equations: Equations) -> dict[str, Floats]:
    """Sobel's (1982) test of a·b, for each of the treatment's columns and then each mediator."""
    from scipy.special import ndtr

    pairs = [pair for column in zip(*equations.a) for pair in zip(column, equations.b)]
    products = np.array([a.estimate * b.estimate for a, b in pairs])
    errors = np.array(
        [np.hypot(b.estimate * a.std_error, a.estimate * b.std_error) for a, b in pairs]
    )
    z = ratio(products, errors)
    return {"estimate": products, "std_error": errors, "statistic": z, "p_value": 2 * ndtr(-abs(z))}


def _paths(symbol: str, fit: Fitted, term: Term) -> list[MediationPath]:
    return [MediationPath(symbol, fit.estimate, column) for column in fit.estimate.spans[term]]


def _term_of(formula: Formula, name: str) -> Term:
    """A term is named as it is written, or by the column that it reads: log(x), or x."""
    by_name = {column: term for term in formula.terms[::-1] for column in term.columns}
    by_name |= {term.label: term for term in formula.terms}
    try:
        term = by_name[resolve(name, tuple(by_name))]
    except FormulaError as error:
        raise error.recast(OptionError).then("mediate.error.not_in_formula") from None
    for other in formula.terms:
        shared = [column for column in term.columns if column in other.columns]
        if shared and (other != term or len(term.variables) > 1):
            raise ModelError("mediate.error.not_alone", name=shared[0], term=other.label)
    return term
