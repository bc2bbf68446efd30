"""Join fits of one model that were made apart, each on its own rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from slopewise.errors import ModelError, Note
from slopewise.features.save.encode import plan_fields
from slopewise.features.save.updating import check_updatable, pooled
from slopewise.inference.estimate import Estimate

# The saved fields that say what a model's moments are sums of.
SHARED_FIELDS = ("formula", "columns", "weights", "frequencies", "preparation", "timing")


def merged(estimates: Sequence[Estimate], names: Sequence[str]) -> Estimate:
    """The classical fit to the rows of all. `names` say which is which in an error."""
    first, *others = estimates
    for name, estimate in zip(names, estimates):
        try:
            check_updatable(estimate, "merge")
        except ModelError as error:
            raise error.then("save.error.which", name=name) from None
    wanted = _fields(first)
    for name, other in zip(names[1:], others):
        if difference := _difference(wanted, _fields(other)):
            raise ModelError("save.error.unlike", first=names[0], other=name, difference=difference)
    remarks = (note for other in others for note in other.remarks)
    plan = replace(first.plan, keys=())  # labels of clusters mean nothing to a classical fit
    return pooled(first, plan, [other.moments for other in others], remarks)


def _fields(estimate: Estimate) -> dict[str, Any]:
    return plan_fields(estimate.plan, estimate.layout)


def _difference(one: dict[str, Any], other: dict[str, Any]) -> Note | None:
    match next((field for field in SHARED_FIELDS if one[field] != other[field]), None):
        case "formula":
            return Note("save.unlike.formula", {"one": one["formula"], "other": other["formula"]})
        case "columns":
            names = [
                name for name, kind in one["columns"].items() if kind != other["columns"][name]
            ]
            return Note("save.unlike.columns", {"names": names})
        case "weights" | "frequencies":
            return Note("save.unlike.weights")
        case "preparation":
            return Note("save.unlike.preparation")
        case "timing":
            return Note("save.unlike.timing")
    return None
