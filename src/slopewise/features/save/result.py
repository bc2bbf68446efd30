"""A fit without its rows: to save, to pickle, or to add rows to."""

from collections.abc import Mapping
from typing import Any

from slopewise.design.sharing import together
from slopewise.errors import DataError
from slopewise.features.new_data import rows_to_add
from slopewise.features.save.encode import StoredModel
from slopewise.features.save.files import write_model
from slopewise.features.save.privacy import without_traces
from slopewise.features.save.updating import check_updatable, with_rows
from slopewise.inference.fitted import Fitted
from slopewise.inference.prediction.original_scale import errors_for
from slopewise.typing import PathLike


def without_rows(fit: Fitted) -> Fitted:
    """The fit alone, with what a summary and a back-transform would have needed the rows for."""
    try:
        weighted = fit.estimate.plan.weights is not None
        sums, errors = together(lambda: fit.residual_sums, lambda: errors_for(fit, weighted))
        estimate = fit.completed
    except DataError:  # the rows have changed or gone, and the estimate does not need them
        estimate, sums, errors = fit.estimate, None, None
    estimate, sums, errors = without_traces(StoredModel(estimate, sums, errors))
    return Fitted(estimate, None, fit.pandas, sums, errors)


def save(fit: Fitted, path: PathLike) -> None:
    alone = without_rows(fit)
    write_model(StoredModel(alone.estimate, alone.known_sums, alone.known_errors), path)


def updated(
    fit: Fitted,
    new: Any,
    x: Any,
    y: Any,
    roles: Mapping[str, Any],
    client: Any,
    reading: Mapping[str, Any],
) -> Fitted:
    check_updatable(fit.estimate, "update")
    rows = rows_to_add(fit.estimate, new, x, y, roles, client, reading)
    return Fitted(with_rows(fit.estimate, rows), pandas=fit.pandas)
