"""The figures by which submodels are compared. Each depends only on the SSE and the rank."""

import math

from slopewise.features.select.compute.submodels import Submodel
from slopewise.inference.estimate import Estimate
from slopewise.inference.statistics import log_likelihood, ratio

MEASURES = ("adjr2", "cp", "aic", "bic")


class Criteria:
    """Perfect fits all count as equally good, so that the smallest of them wins."""

    def __init__(self, full: Estimate) -> None:
        self.full, self.n = full, full.nobs
        self._least_length = full.solution.rounding or 1e-300

    def length(self, model: Submodel) -> float:
        return max(model.residual_length, self._least_length)

    def aic(self, model: Submodel) -> float:
        return self._deviance(model) + 2 * model.rank

    def bic(self, model: Submodel) -> float:
        return self._deviance(model) + math.log(self.n) * model.rank

    def cp(self, model: Submodel) -> float:
        """Mallows's: SSE over the full model's MSE, less n, plus twice the coefficients."""
        relative = self.length(model) / max(self.full.residual_length, self._least_length)
        return float(relative * relative * self.full.df_resid - self.n + 2 * model.rank)

    def rsquared(self, model: Submodel) -> float:
        share = 1 - float(ratio(model.residual_length, self.full.total_length)) ** 2
        return 0.0 if abs(share) < 1e-14 else share

    def adjr2(self, model: Submodel) -> float:
        df_total = self.full.df_model + self.full.df_resid
        return float(1 - (1 - self.rsquared(model)) * df_total / (self.n - model.rank))

    def cost(self, name: str, model: Submodel) -> float:
        """Lower is better. The highest adjusted R² is the lowest MSE, which keeps its digits."""
        if name == "adjr2":
            return self._deviance(model) - self.n * math.log(self.n - model.rank)
        return float(getattr(self, name)(model))

    def _deviance(self, model: Submodel) -> float:
        return float(-2 * log_likelihood(self.n, self.length(model), self.full.log_weight))
