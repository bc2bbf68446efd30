"""The estimator, with or without absorbed effects."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from slopewise.design.plan import Plan
from slopewise.design.rows import Rows
from slopewise.errors import FEW, ModelError, Note, some
from slopewise.estimators.absorbed.estimate import Absorbed
from slopewise.estimators.instrumented.leverage import with_observed_leverage
from slopewise.estimators.instrumented.stages import Stages, stages_of
from slopewise.estimators.least_squares import LeastSquares
from slopewise.inference.estimate import Statistic
from slopewise.inference.robust import effects_and_constant
from slopewise.inference.statistics import ratio
from slopewise.moments.whole import Moments
from slopewise.numerics.gram import LinearMap

if TYPE_CHECKING:
    from slopewise.estimators.instrumented.checks import InstrumentFindings


@dataclass(frozen=True, eq=False)
class TwoStage(LeastSquares):
    """2SLS. The solution is the second stage's, and the residuals use the observed regressors."""

    stages: Stages = None  # type: ignore[assignment]
    robust_findings: "InstrumentFindings | None" = None  # once the rows have been read for them

    name = "two_stage"
    lacks = {  # noqa: RUF012
        "influence": "instruments.lacks.influence",
        "sums_of_squares": "instruments.lacks.sums_of_squares",
        "likelihood": "instruments.lacks.likelihood",
        "refitting": "instruments.lacks.refitting",
    }

    @classmethod
    def from_moments(
        cls, plan: Plan, moments: Moments, dropped: tuple[str, ...] = (), **fields: Any
    ) -> Self:
        ordinary = super().from_moments(plan, moments, dropped, **fields)
        stages = stages_of(plan, moments, ordinary.solution)
        return replace(ordinary, solution=stages.second, stages=stages).within_range()

    def finished(self, rows: Rows) -> tuple[Self, Rows]:
        stages, names = self.stages, self.design.names
        instrumented = [names[j] for j in stages.instrumented]
        if stages.excluded < len(instrumented):
            counts = {"needed": len(instrumented), "count": stages.excluded}
            idle = self.redundant_instruments
            key = "instruments.too_few" + "_that_count" * bool(idle)
            raise ModelError(
                key, names=some(instrumented, FEW), redundant=some(idle, FEW), **counts
            )
        if lost := [names[j] for j in stages.ordinary.kept if j in self.solution.dropped]:
            raise ModelError("instruments.unidentified", names=some(lost, FEW))
        return super().finished(rows)

    @property
    def score_columns(self) -> LinearMap:
        return self.stages.projected.mapping

    def with_leverages(self, rows: Rows, feature: str) -> tuple[Rows, float]:
        return with_observed_leverage(self, rows), 1.0

    @property
    def redundant_instruments(self) -> list[str]:
        names, dropped = self.stages.instrument_names, self.stages.joint.dropped
        return [names[j] for j in dropped if self.stages.included <= j < len(names)]

    @cached_property
    def total_length(self) -> float:
        """The explained and the residual lengths do not add up to it, so R² may be negative."""
        if not self.has_constant:
            return float(self.stages.response.solved().residual_length)
        return self.centred_length(self.plan.response_column) if self.response_varies else 0.0

    @cached_property
    def explained_length(self) -> float:
        """The second stage's explained length, which makes the overall F a Wald test."""
        effects, constant = effects_and_constant(self)
        return self.total_length and math.hypot(*(effects - constant * (constant @ effects)))

    @property
    def rsquared(self) -> float:
        return 1 - ratio(self.residual_length, self.total_length) ** 2

    @property
    def llf(self) -> float:
        return math.nan

    @cached_property
    def error(self) -> float:
        """The first stages' errors reach the coefficients as far as Z explains the residuals."""
        joint, stages = self.stages.joint, self.stages
        is_unsure = joint.gram.sums[0].diagonal()[joint.dropped].any()
        if not self.moments.precise and (is_unsure or self.rank < stages.ordinary.rank):
            return 1.0  # only the precise path can tell a redundant column
        if not self.sigma > 0:
            return super().error
        on_instruments = stages.instruments.beside(stages.residual).solved().effects
        magnified = 1 + math.hypot(*on_instruments[stages.included :]) / self.sigma
        return super().error + joint.errors(self.df_resid)[0] * magnified

    @cached_property
    def findings(self) -> "InstrumentFindings | None":
        """The tests of the instruments. Under a robust covariance, only `completed` has them."""
        from slopewise.estimators.instrumented.checks import examine

        return self.robust_findings if self.sandwich else examine(self, self.stages, None)

    def completed(self, rows: Rows) -> Self:
        from slopewise.estimators.instrumented.checks import examine

        if self.sandwich is None:
            return self
        return replace(self, robust_findings=examine(self, self.stages, rows))

    def statistics(self) -> Iterator[Statistic]:
        from slopewise.estimators.instrumented.wording import statistics_of

        yield from statistics_of(self, self.findings)

    def footnotes(self) -> Iterator[Note]:
        from slopewise.estimators.instrumented.wording import footnotes_of

        yield from footnotes_of(self, self.findings)

    def notes(self) -> Iterator[Note]:
        from slopewise.estimators.instrumented.wording import notes_on_instruments

        yield from notes_on_instruments(self, self.findings, self.redundant_instruments)

    def section(self) -> dict[str, Any]:
        """Classical tests follow from the moments, so only robust ones are saved."""
        from slopewise.estimators.instrumented.stored import fields_of

        findings = self.robust_findings if self.sandwich else None
        return {"instruments": findings and fields_of(findings)}

    @classmethod
    def restored_fields(cls, section: Mapping[str, Any]) -> dict[str, Any]:
        from slopewise.estimators.instrumented.stored import findings_from

        return {"robust_findings": section["instruments"] and findings_from(section["instruments"])}


@dataclass(frozen=True, eq=False)
class AbsorbedTwoStage(Absorbed, TwoStage):
    """Both stages on rows from which the effects have been taken off."""

    name = "absorbed_two_stage"
    lacks = {**Absorbed.lacks, **TwoStage.lacks}  # noqa: RUF012

    def with_leverages(self, rows: Rows, feature: str) -> tuple[Rows, float]:
        rows, cancellation = super().with_leverages(rows, feature)
        return with_observed_leverage(self, rows), cancellation
