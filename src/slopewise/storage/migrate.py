"""The fields of an older format, restated as those of today's."""

from typing import Any

import numpy as np

from slopewise.analysis.prediction.smearing import condensed
from slopewise.storage.schema import Damaged


def from_version_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 1 held the points of the smearing rule, where version 2 holds its recurrence."""
    if fields["smearing"] is None:
        return fields
    points, counts = (np.array(fields["smearing"][key], float) for key in ("points", "counts"))
    if not 0 < len(points) == len(counts):
        raise Damaged("'counts' has the wrong number of values")
    return {**fields, "smearing": condensed(points, counts)._asdict()}
