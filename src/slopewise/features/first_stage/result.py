"""The first stage of a fit with instruments, to print or to export."""

from typing import Any

from slopewise.errors import ModelError
from slopewise.estimators.instrumented.checks import InstrumentFindings
from slopewise.estimators.instrumented.estimate import TwoStage
from slopewise.features.first_stage.compute import (
    check_columns,
    coefficient_columns,
    first_stage_findings,
)
from slopewise.features.first_stage.document import first_stage_blocks
from slopewise.inference.fitted import Fitted
from slopewise.inference.notes import notes_of
from slopewise.inference.statistics import check_probability
from slopewise.language.catalogue import say
from slopewise.present.document import Document, Notes
from slopewise.present.estimates import model_line
from slopewise.present.result import Result
from slopewise.present.tables import records_of
from slopewise.typing import DataFrame


class FirstStage(Result):
    """The first stage and the tests of the instruments, from `Fit.first_stage`.

    `tidy` has a row for each check: check, term, statistic, p_value, df and df_denominator.
    """

    _estimate: TwoStage
    _findings: InstrumentFindings
    _alpha: float

    @property
    def anderson_rubin(self) -> list[tuple[float, float]]:
        """The Anderson-Rubin set, as intervals. An end may be infinite, and there may be none."""
        if self._findings.anderson_rubin is None:
            raise ModelError("first_stage.no_set")
        return self._findings.anderson_rubin.confidence_set(self._alpha)

    def coefficients(self) -> DataFrame:
        """The regression of each instrumented column on all the instruments.

        Returns:
            A row for each coefficient: response, and then the columns of `Fit.tidy`.

        Example:
            >>> demand = sw.ols("log(packs) ~ 1 | log(price) ~ excise", "examples/cigarettes.csv")
            >>> demand.first_stage().coefficients()["term"].to_list()
            ['const', 'excise']
        """
        return self._table(coefficient_columns(self._estimate, self._findings, self._alpha))

    def _document(self) -> Document:
        blocks = [
            model_line(self._estimate.plan.formula, self.lang),
            *first_stage_blocks(self._estimate, self._findings, self._alpha, self.lang),
            Notes(self._notes()),
        ]
        return Document(say(self.lang, "first_stage.title"), self.lang, blocks)

    def _columns(self) -> dict[str, Any]:
        return check_columns(self._findings)

    def _contents(self) -> dict[str, Any]:
        """An end of the set that is infinite is None, as JSON has no infinity."""
        inverted = self._findings.anderson_rubin
        return {
            "checks": self._rows(),
            "coefficients": records_of(
                coefficient_columns(self._estimate, self._findings, self._alpha)
            ),
            "anderson_rubin": inverted and [*map(list, inverted.confidence_set(self._alpha))],
        }


def first_stage_of(fit: Fitted, alpha: float) -> FirstStage:
    check_probability("alpha", alpha)
    estimate, findings = first_stage_findings(fit)
    return FirstStage(estimate, findings, alpha, _remarks=notes_of(estimate), _pandas=fit.pandas)
