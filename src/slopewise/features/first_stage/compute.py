"""The first stages and the tests of the instruments, as the columns of tables."""

from typing import Any

import numpy as np

from slopewise.errors import DataError, ModelError
from slopewise.estimators.instrumented.checks import InstrumentFindings
from slopewise.estimators.instrumented.estimate import TwoStage
from slopewise.inference.fitted import Fitted
from slopewise.inference.tidy import t_columns


def first_stage_findings(fit: Fitted) -> tuple[TwoStage, InstrumentFindings]:
    estimate = fit.completed
    if not isinstance(estimate, TwoStage):
        raise ModelError("first_stage.no_instruments")
    if estimate.findings is None:
        raise DataError("first_stage.not_saved")
    return estimate, estimate.findings


def check_columns(findings: InstrumentFindings) -> dict[str, Any]:
    """A row for each check. A χ² statistic has no `df_denominator`."""
    checks = findings.checks
    numbers = {
        name: np.array([getattr(each, name) for each in checks], float)
        for name in ("statistic", "p_value", "df", "df_denominator")
    }
    numbers["df_denominator"][np.isinf(numbers["df_denominator"])] = np.nan
    return {"check": [c.check for c in checks], "term": [c.term for c in checks], **numbers}


def coefficient_columns(
    estimate: TwoStage, findings: InstrumentFindings, alpha: float
) -> dict[str, Any]:
    """A row for each instrument in each first stage."""
    names, stages = estimate.stages.instrument_names, findings.first_stages
    params, errors, df = (
        np.array([getattr(each, field) for each in stages]).ravel()
        for field in ("estimates", "std_errors", "df")
    )
    return {
        "response": [each.response for each in stages for _ in names],
        "term": [*names] * len(stages),
        **t_columns(params, errors, df, alpha),
    }
