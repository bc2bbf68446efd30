"""Variance inflation, as the regression of each column on all the others."""

from decimal import Decimal
from typing import Any, NamedTuple

from slopewise.errors import ModelError
from slopewise.features.explain.compute.question import Question
from slopewise.features.explain.compute.sums import decimal
from slopewise.inference.collinearity import vif
from slopewise.inference.fitted import Fitted


class InflatedColumn(NamedTuple):
    name: str
    vif: Decimal
    sse: Decimal  # of its regression on the others, which is 1/(XᵀX)⁻¹ⱼⱼ

    @property
    def sst(self) -> Decimal:
        return self.sse * self.vif

    @property
    def rsquared(self) -> Decimal:
        return 1 - 1 / self.vif


class Inflations(NamedTuple):
    predictors: list[InflatedColumn]
    worked: InflatedColumn
    shares_variables: bool  # some columns are made from the same one, as x and x² are

    def columns(self) -> dict[str, Any]:
        return {
            "term": [each.name for each in self.predictors],
            "rsquared": [float(each.rsquared) for each in self.predictors],
            "tolerance": [float(1 / each.vif) for each in self.predictors],
            "vif": [float(each.vif) for each in self.predictors],
        }


def inflations(fit: Fitted, term: Any = None) -> Inflations:
    """The column that is worked in full is `term`, or else the most inflated."""
    estimate, has_intercept = fit.estimate, fit.estimate.plan.formula.intercept
    factors, names = vif(estimate), estimate.names
    factors[factors < 1 + 1e-13] = 1.0
    found = [
        InflatedColumn(names[j], decimal(factors[j]), decimal(estimate.unscaled_errors[j]) ** -2)
        for j in estimate.kept[int(has_intercept) :]
    ]
    if len(found) < 2:
        raise ModelError("topics.error.one_predictor")
    reads = [name for each, span in estimate.spans.items() for name in [*each.columns] * len(span)]
    shares = len(set(reads)) < len(reads)
    if term is None:
        return Inflations(found, max(found, key=lambda each: round(each.vif.ln(), 9)), shares)
    place = Question(term=term).focus(estimate) - has_intercept
    if place < 0:
        raise ModelError("topics.error.intercept")
    return Inflations(found, found[place], shares)
