"""The robust tests of the instruments, as the fields of a saved model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from slopewise.estimators.instrumented.anderson_rubin import AndersonRubin
from slopewise.estimators.instrumented.checks import (
    InstrumentCheck,
    InstrumentFindings,
    StageCoefficients,
)


def fields_of(findings: InstrumentFindings) -> dict[str, Any]:
    first_stages, checks, inverted = findings
    return {
        "first_stages": [each._asdict() for each in first_stages],
        "checks": [each._asdict() for each in checks],
        "anderson_rubin": inverted and inverted._asdict(),
    }


def findings_from(fields: Mapping[str, Any]) -> InstrumentFindings:
    inverted = fields["anderson_rubin"]
    return InstrumentFindings(
        [StageCoefficients(**_numbers(each, "response")) for each in fields["first_stages"]],
        [InstrumentCheck(**_numbers(each, "check", "term")) for each in fields["checks"]],
        inverted and AndersonRubin(**_numbers(inverted)),
    )


def _numbers(fields: Mapping[str, Any], *names: str) -> dict[str, Any]:
    """Every field but the names as floats, since JSON holds NaN and infinity as text."""
    return {key: v if key in names else np.array(v, float)[()] for key, v in fields.items()}
