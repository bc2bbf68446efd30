"""F tests between neighbouring models, and refitting models on the rows that they share."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from slopewise.errors import ModelError, Note
from slopewise.estimators.refit import fitted_without
from slopewise.features.anova.compute.table import SourceOfVariation, source_of
from slopewise.inference.estimate import Estimate
from slopewise.inference.fitted import Fitted
from slopewise.inference.overlap import kept_rows, overlap, table_size


class NestedTest(NamedTuple):
    """Of the larger of two models against the smaller, by the larger's error and covariance."""

    restricted: int  # the models' places
    full: int
    source: SourceOfVariation
    df_denom: float
    rsquared_change: float  # NaN where the two R² measure different totals


def nested_test(fits: Sequence[Fitted], names: Sequence[str], at: int) -> NestedTest | Note:
    """Test model `at` against the one before it, or say why there is no test."""
    restricted, full = sorted((at - 1, at), key=lambda place: fits[place].estimate.rank)
    small, large = fits[restricted].estimate, fits[full].estimate
    pair = {"first": names[at - 1], "second": names[at]}
    differing, departure = overlap(fits[restricted], fits[full])
    if differing:
        raise _refusal(differing, fits[at - 1], fits[at], pair).then("compare.error.untested")
    if departure is None:
        return Note("compare.not_nested", pair)
    if small.rank == large.rank:
        return Note("compare.same_span", pair)
    source = source_of(large, names[full], departure)
    if large.residual_length and math.isnan(source.statistic):
        return Note("compare.singular", pair)
    return NestedTest(restricted, full, source, source.df_denom, _gain(small, large, source))


def on_common_rows(fits: Sequence[Fitted]) -> list[Fitted]:
    """Each model fitted again, under its own covariance, on the rows that all of them used."""
    if len(sizes := {table_size(fit) for fit in fits}) > 1:
        raise ModelError("compare.error.other_tables", smaller=min(sizes), larger=max(sizes))
    masks = [kept_rows(fit) for fit in fits]
    common = np.logical_and.reduce(masks)
    if not common.any():
        raise ModelError("compare.error.no_common_row").then("compare.error.untested")
    gaps = dict.fromkeys(name for fit in fits for name in fit.estimate.moments.census.gaps)
    return [_without(fit, kept & ~common, gaps) for fit, kept in zip(fits, masks)]


def _without(fit: Fitted, excluded: np.ndarray, gaps: Iterable[str]) -> Fitted:
    causes = [name for name in gaps if name not in fit.estimate.moments.census.gaps]
    return fitted_without(fit, fit.rows.plan, excluded, causes) if excluded.any() else fit


def _gain(small: Estimate, large: Estimate, source: SourceOfVariation) -> float:
    same_response = small.plan.formula.offsets == large.plan.formula.offsets
    if not (same_response and small.has_constant == large.has_constant and large.total_length):
        return math.nan
    return float(source.length / large.total_length) ** 2


def _refusal(differing: str, one: Fitted, other: Fitted, pair: dict[str, str]) -> ModelError:
    counts = [fit.estimate.moments.kept for fit in (one, other)]
    responses = [fit.rows.plan.formula.response.label for fit in (one, other)]
    if differing == "weights":
        return ModelError("compare.error.other_weights", **pair)
    if differing == "response" and responses[0] != responses[1]:
        return ModelError(
            "compare.error.other_responses", **pair, one=responses[0], other=responses[1]
        )
    if counts[0] != counts[1]:
        error = ModelError("compare.error.other_counts", **pair, one=counts[0], other=counts[1])
    else:
        error = ModelError("compare.error.other_rows", **pair, count=counts[0])
    if differing == "rows" and table_size(one) == table_size(other):
        return error.then("compare.error.use_common_rows")
    return error.then("compare.error.use_one_table")
