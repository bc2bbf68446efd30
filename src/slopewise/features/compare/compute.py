"""F tests between neighbouring models, and refitting models on the rows that they share."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from slopewise.errors import ModelError, Note
from slopewise.estimators.absorbed.estimate import Absorbed
from slopewise.estimators.refit import fitted_without
from slopewise.inference.constant import explained_of
from slopewise.inference.estimate import Estimate
from slopewise.inference.fitted import Fitted
from slopewise.inference.hypotheses import SourceOfVariation, source_beyond, source_of
from slopewise.inference.overlap import how_data_differs, kept_rows, overlap, table_size
from slopewise.inference.statistics import f_tail, ratio


class NestedTest(NamedTuple):
    """The F test of a smaller model within a larger, by the larger one's error and covariance."""

    restricted: int  # the models' places
    full: int
    source: SourceOfVariation
    df_denom: float
    rsquared_change: float  # NaN where the two R² measure different totals


def nested_test(fits: Sequence[Fitted], names: Sequence[str], at: int) -> NestedTest | Note:
    """Test model `at` against the one before it, or say why there is no test."""
    restricted, full = sorted((at - 1, at), key=lambda place: _parameters(fits[place].estimate))
    small, large = fits[restricted].estimate, fits[full].estimate
    pair = {"first": names[at - 1], "second": names[at]}
    if any(each.plan.formula.instrumented or each.plan.errors for each in (small, large)):
        return _wald_test(fits, (restricted, full), names[full], pair)
    differing, departure = overlap(fits[restricted], fits[full])
    if differing == "rows" and any(map(_has_singletons, (small, large))):
        return Note("compare.singletons", pair)
    if differing:
        raise _refusal(differing, fits[at - 1], fits[at], pair).then("compare.error.untested")
    if _effects(small) != _effects(large):
        if name_in_doubt := _two_meanings(fits[restricted], fits[full]):
            return Note("compare.two_meanings", {**pair, "name": name_in_doubt})
        return _test_of_effects(small, large, (restricted, full), names[full], pair)
    if departure is None:
        return Note("compare.not_nested", pair)
    if small.rank == large.rank:
        return Note("compare.same_span", pair)
    source = source_of(large, names[full], departure)
    if large.residual_length and math.isnan(source.statistic):
        return Note("compare.singular", pair)
    return NestedTest(restricted, full, source, source.df_denom, _gain(small, large, source))


def _wald_test(
    fits: Sequence[Fitted], places: tuple[int, int], name: str, pair: dict[str, str]
) -> NestedTest | Note:
    """Wald's test of the columns that the larger adds.

    Sums of squares cannot be compared with instruments, nor under AR(1) errors, where each model
    transforms the rows by its own ρ.
    """
    small, large = (fits[place].estimate for place in places)
    if bool(small.plan.formula.instrumented) != bool(large.plan.formula.instrumented):
        return Note("compare.other_estimator", pair)
    if small.plan.errors != large.plan.errors:
        return Note("compare.other_errors", pair)
    own, all_names = set(small.names), large.names
    is_nested = own < set(all_names) and _effects(small) == _effects(large)
    inner, outer = (set(each.plan.formula.instrumented) for each in (small, large))
    instruments_alike = inner == outer.intersection(small.plan.formula.all_terms)
    if not (is_nested and instruments_alike) or small.rank == large.rank:
        return Note("compare.other_columns", pair)
    if differing := how_data_differs(*(fits[place] for place in places)):
        first, second = (fits[place] for place in sorted(places))
        raise _refusal(differing, first, second, pair).then("compare.error.untested")
    if name_in_doubt := _two_meanings(*(fits[place] for place in places)):
        return Note("compare.two_meanings", {**pair, "name": name_in_doubt})
    columns = np.array([j for j, each in enumerate(all_names) if each in own], np.int64)
    source = source_beyond(large, name, columns)
    if large.residual_length and math.isnan(source.statistic):
        return Note("compare.singular", pair)
    return NestedTest(*places, source._replace(length=math.nan), source.df_denom, math.nan)


def _two_meanings(small: Fitted, large: Fitted) -> str:
    """A column that differs between two fits, for the tests that find nesting by names alone."""
    plans, records = zip(*((fit.rows.plan, fit.rows.table.record) for fit in (small, large)))
    inner, outer = ((*plan.columns, *plan.labels) for plan in plans)
    for name in filter(outer.__contains__, inner):
        ours, theirs = (plan.preparation.definitions_for([name]) for plan in plans)
        if ours != theirs or (all(records) and records[0].differs_from(records[1], name)):
            return name
    return ""


def _parameters(estimate: Estimate) -> int:
    return int(estimate.rank + estimate.df_absorbed)


def _has_singletons(estimate: Estimate) -> bool:
    return isinstance(estimate, Absorbed) and estimate.absorption.singletons > 0


def _effects(estimate: Estimate) -> set[frozenset[str]]:
    return set(map(frozenset, estimate.plan.formula.absorbed_columns))


def _test_of_effects(
    small: Estimate, large: Estimate, places: tuple[int, int], name: str, pair: dict[str, str]
) -> NestedTest | Note:
    """Absorbed effects have no covariance, so only the classical F, from two SSEs, tests them."""
    inner, outer = small.plan.formula, large.plan.formula
    has_terms = {frozenset(t.variables) for t in inner.terms} <= {
        frozenset(t.variables) for t in outer.terms
    }
    has_effects = all(any(own <= other for other in _effects(large)) for own in _effects(small))
    is_nested = has_terms and has_effects and inner.offsets == outer.offsets
    is_classical = not large.covariance.is_robust and small.can("sums_of_squares")
    if not (is_nested and is_classical and large.can("sums_of_squares")):
        return Note("compare.other_effects", pair)
    if not (df := _parameters(large) - _parameters(small)):
        return Note("compare.same_span", pair)
    length = small.residual_length and float(
        explained_of(small.residual_length, large.residual_length)
    )
    fvalue = float(ratio(length, large.sigma) ** 2 / df)
    p_value = float(f_tail(df, large.df_resid, fvalue))
    source = SourceOfVariation(name, df, length, fvalue, p_value, large.df_resid)
    return NestedTest(*places, source, large.df_resid, _gain(small, large, source))


def on_common_rows(fits: Sequence[Fitted]) -> list[Fitted]:
    """Each model fitted again, under its own covariance, on the rows that all of them used."""
    if len({fit.rows.plan.preparation.subset for fit in fits}) > 1:
        raise ModelError("compare.error.other_subsets")
    if len(sizes := {table_size(fit) for fit in fits}) > 1:
        raise ModelError("compare.error.other_tables", smaller=min(sizes), larger=max(sizes))
    masks = [kept_rows(fit) for fit in fits]
    common = np.logical_and.reduce(masks)
    if not common.any():
        raise ModelError("compare.error.no_common_row").then("compare.error.untested")
    gaps = dict.fromkeys(name for fit in fits for name in fit.estimate.moments.census.gaps)
    refitted = [_without(fit, kept & ~common, gaps) for fit, kept in zip(fits, masks)]
    # Leaving rows out can make singletons, which only the models with those effects drop.
    is_settled = all(fit.estimate.moments.kept == common.sum() for fit in refitted)
    return refitted if is_settled else on_common_rows(refitted)


def _without(fit: Fitted, excluded: np.ndarray, gaps: Iterable[str]) -> Fitted:
    causes = [name for name in gaps if name not in fit.estimate.moments.census.gaps]
    return fitted_without(fit, fit.rows.plan, excluded, causes) if excluded.any() else fit


def _gain(small: Estimate, large: Estimate, source: SourceOfVariation) -> float:
    same_response = small.plan.formula.offsets == large.plan.formula.offsets
    if not (same_response and small.is_centred == large.is_centred):
        return math.nan
    total = large.absorption.response_length if isinstance(large, Absorbed) else large.total_length
    return float(ratio(source.length, total)) ** 2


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
