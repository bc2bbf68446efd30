"""The estimator. Its moments, solution and further passes are those of the within regression."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from slopewise.design.evaluate import Evaluator
from slopewise.design.rows import Rows
from slopewise.errors import ModelError, Note
from slopewise.estimators.absorbed.effects import AbsorbedEffects, Absorption
from slopewise.estimators.absorbed.within import Within
from slopewise.estimators.least_squares import LeastSquares
from slopewise.inference.estimate import Statistic
from slopewise.inference.passes import combinations_of, relations_of
from slopewise.inference.statistics import PROMISED_DIGITS, ratio
from slopewise.numerics.lanes import Floats

if TYPE_CHECKING:
    from slopewise.estimators.absorbed.projection import Projection

MOST_ROUNDS = 5
ALLOWED_ERROR = 0.8 * 10.0**-PROMISED_DIGITS  # the rest is left for a covariance's rounding


@dataclass(frozen=True, eq=False)
class Absorbed(LeastSquares):
    absorption: Absorption = None  # type: ignore[assignment]

    name = "absorbed"
    lacks = {  # noqa: RUF012
        "influence": "absorbed.no_influence",
        "mean_variance": "absorbed.no_mean_variance",
        "refitting": "absorbed.no_refitting",
    }
    section_shape = {  # noqa: RUF012
        "effects": [{"columns": [str], "labels": [list], "estimates": [[float]]}],
        "sets": [[list]],
        "singletons": int,
        "errors": [float],
        "response_mean": float,
        "response_length": float,
    }

    @classmethod
    def fit(cls, rows: Rows, precise: bool = False) -> tuple[Self, Rows]:
        """By the cheapest path that keeps the promise of accuracy."""
        from slopewise.estimators.absorbed.projection import Projection

        projection = Projection(rows)
        estimate = None if precise else cls._by_subtraction(projection)
        estimate = estimate or cls._by_summing(projection, precise)
        wanted = [combinations_of(estimate)]
        wanted += [relations_of(estimate)] if len(estimate.solution.dropped) else []
        weights = np.array([each.weights[0, 0] for each in wanted]) * estimate.moments.gram.scale
        absorption = estimate.absorption._replace(absorbed=projection.with_estimates(weights))
        return replace(estimate, absorption=absorption).finished(projection.within_rows)

    @classmethod
    def _by_subtraction(cls, projection: "Projection") -> Self | None:
        if (found := projection.moments_by_subtraction()) is None:
            return None
        estimate = cls.from_moments(projection.rows.plan, found[0], absorption=found[1])
        is_good = estimate.df_resid > 0 and estimate.absorbing_error <= ALLOWED_ERROR
        return estimate if is_good and estimate.is_settled else None

    @classmethod
    def _by_summing(cls, projection: "Projection", precise: bool) -> Self:
        """Refine the effects, and then the moments, until they are accurate enough."""
        rounds = 1
        while True:
            moments, absorption = projection.moments(precise)
            estimate = cls.from_moments(projection.rows.plan, moments, absorption=absorption)
            estimate.check_degrees_of_freedom()
            if not estimate.absorbing_error <= ALLOWED_ERROR:
                if (rounds := rounds + 1) > MOST_ROUNDS:
                    raise ModelError("absorbed.not_converged")
                projection.refine(moments.gram)
            elif moments.precise or estimate.is_settled:
                return estimate
            else:
                precise = True

    @property
    def absorbed(self) -> AbsorbedEffects:
        return self.absorption.absorbed

    @cached_property
    def df_absorbed(self) -> int:
        return self.absorbed.rank()

    @property
    def has_constant(self) -> bool:
        """The within regression has none, since the effects took it."""
        return False

    @property
    def is_settled(self) -> bool:
        """A column that the effects leave nothing of is surely redundant, as an empty one is."""
        solution = self.solution
        if solution.gram.sums[0].diagonal()[solution.dropped].any() or not self.residual_length:
            return False
        return self.digits >= PROMISED_DIGITS

    @cached_property
    def absorbing_error(self) -> float:
        """What errors in the residualised columns may do to the residuals and the whitened columns.

        This bounds a robust standard error. Coefficients are far better, as the errors lie among
        the effects, at right angles to the true columns, and so count only as their squares.
        """
        weights = np.abs(combinations_of(self, self.score_columns).weights[0, :, 1:])
        gram = self.moments.gram
        errors = (self.absorption.errors * gram.scale * (gram.sums[0].diagonal() > 0))[1:]
        in_residuals, *in_columns = np.linalg.norm(weights * errors, axis=1).tolist()
        length = self.residual_length or self.total_length or math.inf
        return in_residuals / length + max(in_columns, default=0.0)

    @property
    def error(self) -> float:
        return super().error + self.absorbing_error

    @property
    def response_mean(self) -> float:
        return self.absorption.response_mean

    @property
    def rsquared(self) -> float:
        """Of the whole model, with its effects."""
        return 1 - ratio(self.residual_length, self.absorption.response_length) ** 2

    @property
    def rsquared_adj(self) -> float:
        return 1 - (1 - self.rsquared) * ratio(self.nobs - 1, self.df_resid)

    @property
    def rsquared_within(self) -> float:
        return super().rsquared

    def absorbed_parts(self, source: Evaluator) -> Floats:
        return self.absorbed.of_rows(source).T

    def rows_to_predict(self, rows: Rows) -> Rows:
        return rows._replace(maker=rows.maker.places) if isinstance(rows.maker, Within) else rows

    def with_leverages(self, rows: Rows, feature: str) -> tuple[Rows, float]:
        from slopewise.estimators.absorbed.leverage import MOST_LEVELS, with_leverage

        assert isinstance(rows.maker, Within)
        if (maker := with_leverage(rows, rows.maker)) is None:
            reason = Note("absorbed.no_leverage", {"most": MOST_LEVELS})
            raise ModelError("estimator.unable", feature=feature, reason=reason)
        return rows._replace(maker=maker), maker.cancellation

    def df_correction(self, rows: Rows, clusters: tuple[str, ...]) -> int:
        """An effect that is nested in the clusters counts only as a constant."""
        from slopewise.estimators.absorbed.nesting import nested_in

        whole = self.moments.kept == self.moments.census.total
        nested = {e for name in clusters for e in nested_in(name, self.absorbed, rows, whole)}
        counted = [e for e in range(len(self.absorbed.effects)) if e not in nested]
        return self.nobs - self.rank - max(self.absorbed.rank(counted), 1)

    def glance_columns(self) -> dict[str, Any]:
        return {**super().glance_columns(), "rsquared_within": self.rsquared_within}

    def statistics(self) -> Iterator[Statistic]:
        yield Statistic(Note("absorbed.rsquared_within"), self.rsquared_within, "fixed")
        yield from super().statistics()

    def footnotes(self) -> Iterator[Note]:
        terms = zip(self.plan.formula.absorbed, self.absorbed.effects)
        effects = [Note("absorbed.effect", {"name": t.label, "levels": e.size}) for t, e in terms]
        yield Note("absorbed.footnote", {"effects": effects, "rank": self.df_absorbed})
        yield from super().footnotes()

    def notes(self) -> Iterator[Note]:
        if count := self.absorption.singletons:
            yield Note("absorbed.singletons", {"count": count})
        if doubtful := self._doubtful_effects():
            yield Note("absorbed.not_instruments", {"names": doubtful})
        yield from super().notes()

    def _doubtful_effects(self) -> list[str]:
        """R's ivreg lists instruments after the bar, with the other regressors among them."""
        formula = self.plan.formula
        regressors = {term.label for term in formula.terms}
        return [
            term.label
            for term, effect in zip(formula.absorbed, self.absorbed.effects)
            if not formula.instrumented and (term.label in regressors or effect.has_fractions)
        ]

    def section(self) -> dict[str, Any]:
        from slopewise.estimators.absorbed.stored import section_of

        return {**super().section(), **section_of(self.absorption)}

    @classmethod
    def restored_fields(cls, section: Mapping[str, Any]) -> dict[str, Any]:
        from slopewise.estimators.absorbed.stored import absorption_from

        return {**super().restored_fields(section), "absorption": absorption_from(section)}
