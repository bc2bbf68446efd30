"""The fields of an older format, restated as those of today's."""

from typing import Any

import numpy as np

from slopewise.features.save.schema import Damaged
from slopewise.inference.smearing import condensed

RENAMED = {"selection.optimistic": "select.optimistic"}


def from_version_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 1 held the points of the smearing rule, where version 2 holds its recurrence."""
    notes = [note | {"code": RENAMED.get(note["code"], note["code"])} for note in fields["notes"]]
    fields = fields | {"notes": notes, "preparation": None, "timing": None, "errors": None}
    if fields["smearing"] is None:
        return fields
    points, counts = (np.array(fields["smearing"][key], float) for key in ("points", "counts"))
    if not 0 < len(points) == len(counts):
        raise Damaged("save.damage.wrong_size", field="counts")
    return {**fields, "smearing": condensed(points, counts)._asdict()}
