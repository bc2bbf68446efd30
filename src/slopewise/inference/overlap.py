"""What two fits share: their rows, and the span of their columns."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.inference.estimate import Estimate
from slopewise.inference.fitted import Fitted
from slopewise.inference.passes import Replay, Scored
from slopewise.inference.restrictions import ColumnSpace, Departure, Whitener, combinations_in
from slopewise.inference.solution import solve
from slopewise.numerics.lanes import Floats

# What is kept of each fitted row. Its whitened columns follow.
PLACE, RESPONSE, WEIGHT, FREQUENCY, RESIDUAL, WHITENED = range(6)
AGREEMENT = 1e-10  # a relative tolerance; changing one row in a billion moves a fit by more


def table_size(fit: Fitted) -> int:
    return fit.estimate.moments.census.total


def kept_rows(fit: Fitted) -> NDArray[np.bool_]:
    """For each row of the data, whether it was fitted."""
    return np.concatenate(list(Replay(fit.estimate, fit.rows).map(_is_kept)))


class Overlap(NamedTuple):
    differing: str = ""  # "rows", "response" or "weights", where the fits cannot be compared
    departure: Departure | None = None  # of the larger from the smaller, where it is nested


def overlap(small: Fitted, large: Fitted) -> Overlap:
    if small.estimate.moments.kept != large.estimate.moments.kept:
        return Overlap("rows")
    departure = _as_submodel(small.estimate, large.estimate)
    return _side_by_side(small, large) if departure is None else Overlap("", departure)


def how_data_differs(small: Fitted, large: Fitted) -> str:
    """What differs, as in `Overlap`. Models that lack their rows are compared by their counts."""
    if small.source is not None and large.source is not None:
        return overlap(small, large).differing
    ours, theirs = (_all_but_terms(fit.estimate) for fit in (small, large))
    names = "response", "response", "weights", "weights", "rows"
    return next((name for name, a, b in zip(names, ours, theirs) if a != b), "")


def _as_submodel(small: Estimate, large: Estimate) -> Departure | None:
    """Find nesting without a pass, where the larger model has the smaller's columns by name."""
    places = {name: place for place, name in enumerate(large.design.names)}
    has_columns = places.keys() >= set(small.design.names)
    if not has_columns or _all_but_terms(small) != _all_but_terms(large):
        return None
    columns = np.array([places[name] for name in small.design.names])
    again = solve(large.moments.gram, large.design.coding.select([*columns, len(places)]))
    if again.rank != small.rank:
        return None
    ours, theirs = (
        np.concatenate((each.coefficients, each.unscaled_errors, [each.residual_length]))
        for each in (small.solution, again)
    )
    sizes = np.abs(ours)
    sizes[: len(columns)] += small.sigma * small.unscaled_errors
    if (np.isnan(ours) != np.isnan(theirs)).any() or (abs(ours - theirs) > AGREEMENT * sizes).any():
        return None
    solution = large.solution
    if np.array_equal(columns, np.arange(len(columns))) and solution.residual_length:
        added = slice(small.rank, None)  # The columns were whitened in this order.
        return Departure(np.eye(large.rank)[:, added], solution.effects[solution.kept][added])
    return Whitener(solution).together(ColumnSpace(combinations_in(solution)).restrictions(columns))


def _all_but_terms(estimate: Estimate) -> tuple[object, ...]:
    """A fit's response, offsets and weights, and its counts of rows kept and left out."""
    plan, moments = estimate.plan, estimate.moments
    counts = moments.nobs, moments.census.incomplete, moments.census.weightless
    return plan.formula.response, plan.formula.offsets, plan.weights, plan.frequencies, counts


def _side_by_side(small: Fitted, large: Fitted) -> Overlap:
    """The smaller is nested if projecting its columns on the larger's loses none of their length.

    With offsets, the difference of the fitted values must also lie in the larger's span.
    """
    checked = {RESPONSE: "response", WEIGHT: "weights", FREQUENCY: "weights"}
    if table_size(small) == table_size(large):  # Otherwise the rows are numbered differently.
        checked = {PLACE: "rows", **checked}
    unit = max(small.estimate.residual_length, large.estimate.residual_length) or 1.0
    projections = np.zeros((large.estimate.rank, 1 + small.estimate.rank))
    squares = np.zeros(1 + small.estimate.rank)
    with closing(_in_step(small, large)) as blocks:
        for inner, outer in blocks:
            for figure, name in checked.items():
                if not np.array_equal(inner[figure], outer[figure]):
                    return Overlap(name)
            inner[RESIDUAL] = (inner[RESIDUAL] - outer[RESIDUAL]) / unit
            projections += outer[WHITENED:] @ inner[RESIDUAL:].T
            squares += np.einsum("ij,ij->i", inner[RESIDUAL:], inner[RESIDUAL:])
    lost = squares - np.square(projections).sum(axis=0)
    if not (small.rows.plan.formula.offsets or large.rows.plan.formula.offsets):
        lost[0] = 0.0
    digits = np.clip(large.estimate.digits, 5, 13)
    if lost.max() > 10 ** (1 - digits):
        return Overlap()
    directions = np.linalg.qr(projections[:, 1:], mode="complete")[0][:, small.estimate.rank :]
    return Overlap("", Departure(directions, unit * (projections[:, 0] @ directions)))


def _in_step(*fits: Fitted) -> Generator[list[Floats], None, None]:
    """The same fitted rows from each fit, though their blocks end in different places."""
    streams = [_fitted_rows(fit) for fit in fits]
    waiting = [next(stream, None) for stream in streams]
    while blocks := [block for block in waiting if block is not None]:
        size = min(block.shape[1] for block in blocks)
        if len(blocks) == len(fits):  # Otherwise the data has changed, and the pass fails.
            yield [block[:, :size] for block in blocks]
        waiting = [
            next(stream, None) if block is None or block.shape[1] == size else block[:, size:]
            for block, stream in zip(waiting, streams)
        ]


def _fitted_rows(fit: Fitted) -> Iterator[Floats]:
    start = 0
    for size, figures in Replay(fit.estimate, fit.rows, whitened=True).map(_row_figures):
        figures[PLACE] += start
        start += size
        yield figures


def _row_figures(scored: Scored) -> tuple[int, Floats]:
    assert scored.whitened is not None
    block, kept = scored.block, _is_kept(scored)
    figures = np.empty((WHITENED + len(scored.whitened), len(kept)))
    figures[PLACE], figures[RESPONSE] = np.arange(len(kept)), block.response
    figures[WEIGHT] = 1.0 if block.given_weights is None else block.given_weights
    figures[FREQUENCY] = 1.0 if block.frequencies is None else block.frequencies
    figures[RESIDUAL], figures[WHITENED:] = scored.residuals, scored.whitened
    return len(kept), figures if kept.all() else figures.compress(kept, axis=1)


def _is_kept(scored: Scored) -> NDArray[np.bool_]:
    return ~np.isnan(scored.residuals)
