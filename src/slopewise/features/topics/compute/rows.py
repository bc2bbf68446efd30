"""The rows that a topic is worked on. They are all held at once, so their number is limited."""

from collections.abc import Sequence

from slopewise.errors import LimitError, ModelError
from slopewise.features.plots.compute.sample import MOST_ROWS, MOST_VALUES, PlottedRows, sample_of
from slopewise.inference.estimate import Estimate
from slopewise.inference.fitted import Fitted


def check_scatter(estimate: Estimate) -> None:
    if not estimate.residual_length:
        raise ModelError("topics.error.perfect")


def check_size(estimate: Estimate) -> None:
    limit = min(MOST_ROWS, MOST_VALUES // (estimate.rank + 1))
    if estimate.moments.kept > limit:
        raise LimitError("topics.error.too_many_rows", rows=estimate.moments.kept, limit=limit)


def every_row(fit: Fitted, added: Sequence[int] = ()) -> PlottedRows:
    rows = fit.rows
    check_scatter(fit.estimate)
    check_size(fit.estimate)
    sample = sample_of(fit.estimate, rows, added)
    if not sample.is_whole:  # the model reads more columns than it has coefficients
        limit = MOST_VALUES // (len(sample.predictors) + 1)
        raise LimitError("topics.error.too_many_rows", rows=sample.total, limit=limit)
    return sample
