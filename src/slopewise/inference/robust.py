"""Put a covariance on one estimate."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from slopewise.covariance import Covariance
from slopewise.covariance.kind import Meat
from slopewise.covariance.reference import all_but
from slopewise.covariance.sandwich import RoundingErrors, Sandwich, errors_of, inflation_of
from slopewise.covariance.wald import overall_f
from slopewise.design.rows import Rows
from slopewise.errors import FEW, Note, some
from slopewise.inference.basis import Basis, Whitening, bases_of, whitened_basis
from slopewise.inference.estimate import Estimate
from slopewise.inference.mapped import MappedColumns, raw_column
from slopewise.inference.passes import combinations_of
from slopewise.inference.scoring import ScoredFit
from slopewise.inference.statistics import PROMISED_DIGITS, digits_of
from slopewise.numerics.lanes import Floats

AnyEstimate = TypeVar("AnyEstimate", bound=Estimate)

MAGNIFIED = 1e-11  # above this error, a sandwich needs coefficients from the precise path


def with_covariance(estimate: AnyEstimate, rows: Rows, covariance: Covariance) -> AnyEstimate:
    """The same estimate under a covariance. Any but the classical one takes a pass over rows."""
    if not covariance.is_robust:
        return estimate.classical
    if covariance.needs_leverage:
        estimate.require(covariance.kind, "leverage")
    meat, sandwich, errors = _sandwich(estimate, rows, covariance)
    if not estimate.sigma:  # a perfect fit has only rounding for residuals, and its own note
        sandwich = Sandwich(np.eye(estimate.rank), np.ones(estimate.rank), sandwich.df)
        return replace(estimate, covariance=meat.settled, sandwich=sandwich)
    sandwich = _with_overall_f(estimate, sandwich)
    robust = replace(estimate, covariance=meat.settled, sandwich=sandwich)
    notes = (*_on_undefined(robust), *_on_digits(meat, errors))
    return replace(robust, sandwich=sandwich._replace(notes=notes))


def _sandwich(
    estimate: Estimate, rows: Rows, covariance: Covariance
) -> tuple[Meat, Sandwich, RoundingErrors]:
    """Sum the meat in the cheapest basis whose rounding does not show in a standard error."""
    directions = (estimate.root / estimate.unscaled_errors)[None, :, estimate.solution.kept]
    bases: Iterable[tuple[Basis, Whitening]] = bases_of(estimate)
    if covariance.needs_whitened_rows:
        bases = [whitened_basis(estimate, combinations_of(estimate, estimate.score_columns))]
    scored, cancellation = rows, 1.0
    if covariance.needs_leverage:
        scored, cancellation = estimate.with_leverages(rows, covariance.kind)
    for basis, whitening in bases:
        whitening = whitening._replace(cancellation=max(whitening.cancellation, cancellation))
        meat = covariance.meat(ScoredFit(estimate, scored, covariance, basis, whitening))
        matrix = whitening.meat(meat.sums[0])
        gross = whitening.gross(meat.gross[0], matrix)
        inflation = inflation_of(directions, matrix)
        errors = errors_of(meat, gross[None], directions, inflation, whitening.rounding)
        magnified = max(errors.leverage[0], errors.cancelled[0]) > MAGNIFIED
        if magnified and estimate.can_refine and not estimate.moments.precise:
            return _sandwich(*estimate.fit(rows, precise=True), covariance)
        # A variance so small that the basis's own rounding may show in it is worth another pass.
        is_visible = (inflation > 10**PROMISED_DIGITS * whitening.rounding).all()
        if not estimate.sigma or (is_visible and digits_of(errors.swamped[0]) >= PROMISED_DIGITS):
            break
    sandwich = Sandwich(matrix, gross, int(meat.df[0]), error=float(errors.worst[0]))
    for _, stacked in meat.references:
        sandwich = sandwich._replace(reference=stacked._make(each[0, ...] for each in stacked))
    return meat, sandwich, errors


def _on_undefined(estimate: Estimate) -> Iterator[Note]:
    yield from estimate.covariance.remarks(estimate.meat)
    names = [estimate.design.names[j] for j in estimate.solution.kept if np.isnan(estimate.bse[j])]
    if names:
        yield estimate.covariance.why_no_variance(some(names, FEW))
    if estimate.df_model and math.isnan(estimate.fvalue):
        yield estimate.covariance.why_no_f(int(estimate.df_model))


def _on_digits(meat: Meat, errors: RoundingErrors) -> Iterator[Note]:
    def digits(error: Floats) -> int:
        return int(digits_of(error[0]))

    if digits(errors.leverage) < PROMISED_DIGITS:
        values = {"slack": float(np.min(meat.complement)), "kind": meat.settled.kind}
        key = "covariance.high_leverage" + "_cluster" * (meat.settled.joins == "clusters")
        yield Note(key, {**values, "digits": digits(errors.leverage)})
    if digits(errors.worst) < PROMISED_DIGITS and errors.worst[0] > errors.leverage[0]:
        key = "covariance.swamped" if meat.settled.joins == "nothing" else "covariance.cancelled"
        yield Note(key, {"digits": digits(errors.worst)})


def _with_overall_f(estimate: Estimate, sandwich: Sandwich) -> Sandwich:
    effects, constant = effects_and_constant(estimate)
    fvalue = float(overall_f(effects / estimate.sigma, sandwich.meat, constant))
    if sandwich.reference is None or math.isnan(fvalue):
        return sandwich._replace(fvalue=fvalue)
    scale, df = sandwich.joint(all_but(constant))
    return sandwich._replace(fvalue=fvalue * scale, df_overall=df if df > 0 else None)


def effects_and_constant(estimate: Estimate) -> tuple[Floats, Floats]:
    """Among the whitened columns: the response, and the constant's direction or else zeros."""
    solution, raw = estimate.solution, estimate.moments.gram
    if estimate.plan.formula.intercept or not estimate.has_constant:
        return solution.effects[solution.kept], np.eye(1, solution.rank)[0] * estimate.has_constant
    columns = MappedColumns(raw, estimate.score_columns, solution.gram.shift, solution.gram.scale)
    # The raw response is shifted, so that a large mean loses no digits.
    effects, constant = (
        columns.take(solution.kept).beside(raw_column(raw, j)).solved().effects
        for j in (estimate.plan.response_column, 0)
    )
    return effects, constant / math.hypot(*constant)
