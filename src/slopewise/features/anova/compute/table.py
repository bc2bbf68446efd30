"""Analysis of variance: the textbook table, and a test of each term by type 1, 2 or 3."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from slopewise.design.coding import Design, sum_coded_design
from slopewise.design.nesting import uneven_nests
from slopewise.design.recoding import recoding
from slopewise.errors import Note, OptionError
from slopewise.formula.terms import Term
from slopewise.inference.estimate import Estimate
from slopewise.inference.hypotheses import SourceOfVariation, source_of
from slopewise.inference.restrictions import (
    CANCELLED,
    ColumnSpace,
    Departure,
    Whitener,
    combinations_in,
    echelon,
)
from slopewise.numerics.gram import Indices

TYPES = (None, 1, 2, 3)


class Anova(NamedTuple):
    type: int | None
    tested: list[SourceOfVariation]  # the regression, or each term
    residual: SourceOfVariation
    total: SourceOfVariation | None  # only where the rows add up to it
    notes: tuple[Note, ...]
    has_own_df: bool = False  # each F has its own degrees of freedom for the denominator

    @property
    def rows(self) -> list[SourceOfVariation]:
        return [*self.tested, self.residual, *([self.total] if self.total else [])]

    def columns(self) -> dict[str, Any]:
        rows, numbers = self.rows, ["df", "sum_sq", "mean_sq", "statistic", "p_value"]
        numbers += ["df_denom"] * self.has_own_df
        columns = {name: np.array([getattr(row, name) for row in rows]) for name in numbers}
        if self.total:
            columns["mean_sq"][-1] = math.nan
        return {"term": [row.term for row in rows], **columns}


def anova(estimate: Estimate, type: int | None = None) -> Anova:
    """Sums of squares are those of least squares. Each F is Wald's, under the fit's covariance."""
    if isinstance(type, bool | float) or type not in TYPES:
        raise OptionError("anova.error.bad_type", type=repr(type))
    residual = SourceOfVariation("residual", estimate.df_resid, estimate.residual_length)
    notes: tuple[Note, ...] = ()
    if type is None:
        df = int(estimate.df_model)
        overall = float(estimate.fvalue), float(estimate.f_pvalue), estimate.df_overall
        tested = [SourceOfVariation("regression", df, estimate.explained_length, *overall)]
        total = SourceOfVariation("total", df + residual.df, float(estimate.total_length))
    else:
        total = None
        design = _design_for(estimate, type)
        as_whitened = type == 1 and not len(estimate.dropped)
        tested = list(_in_sequence(estimate) if as_whitened else _adjusted(estimate, design, type))
        notes = tuple(_notes(estimate, design, type, tested))
    return Anova(type, tested, residual, total, notes, estimate.covariance.has_own_df)


def _design_for(estimate: Estimate, type: int) -> Design:
    if type != 3 or not _coding_matters(estimate):
        return estimate.design
    plan, moments = estimate.plan, estimate.moments
    return sum_coded_design(plan, moments.layout, uneven_nests(plan, moments.layout, moments.gram))


def _in_sequence(estimate: Estimate) -> Iterator[SourceOfVariation]:
    """Type 1: each term after those before it, which is how the columns were whitened."""
    solution = estimate.solution
    kept, axes = solution.kept, np.eye(estimate.rank)
    effects = solution.effects[kept]
    if not solution.residual_length:
        effects[np.abs(effects) <= solution.rounding] = 0.0
    for term, span in estimate.spans.items():
        own = slice(*np.searchsorted(kept, (span.start, span.stop)))
        yield source_of(estimate, term.label, Departure(axes[:, own], effects[own]))


def _adjusted(estimate: Estimate, design: Design, type: int) -> Iterator[SourceOfVariation]:
    """Test each term after the earlier ones (type 1), those not containing it (2), or all (3)."""
    terms, whitener = estimate.plan.formula.terms, Whitener(estimate.solution)
    span = _span_of(estimate, design)
    for t, containing in enumerate(_containing(terms)):
        ignored = {1: list(range(t + 1, len(terms))), 2: containing, 3: []}[type]
        matrix, given = span.restrictions(_without(design, [t, *ignored])), 0
        if ignored:
            higher = span.restrictions(_without(design, ignored))
            matrix = np.vstack((higher, matrix))
            matrix, given = matrix[echelon(matrix, estimate.rank)[0]], len(higher)
        departure = whitener.together(matrix)
        if type == 1:  # as in `_in_sequence`, the later terms are left free
            departure, given = Departure(departure.directions[:, given:], departure.gaps[given:]), 0
        yield source_of(estimate, terms[t].label, departure, given)


def _containing(terms: tuple[Term, ...]) -> list[list[int]]:
    """For each term, the interactions that contain it."""
    sets = [frozenset(term.variables) for term in terms]
    interactions = [t for t, variables in enumerate(sets) if len(variables) > 1]
    return [[t for t in interactions if variables < sets[t]] for variables in sets]


def _coding_matters(estimate: Estimate) -> bool:
    """Contrasts change no test where factors only add to a model that has an intercept."""
    plan = estimate.plan
    crossed = (len(term.variables) > 1 and plan.factors_in(term) for term in plan.formula.terms)
    return any(crossed) or (len(plan.factors) > 1 and not plan.formula.intercept)


def _without(design: Design, terms: list[int]) -> Indices:
    return np.delete(np.arange(len(design.names)), [j for t in terms for j in design.spans[t]])


def _span_of(estimate: Estimate, design: Design) -> ColumnSpace:
    """The columns of a design, as combinations of those that the fit kept."""
    own = combinations_in(estimate.solution)
    if design is estimate.design:
        return ColumnSpace(own)
    other = recoding(estimate.plan, estimate.layout, estimate.design.coding, design.coding)
    product = own @ other
    is_real = np.abs(product) > CANCELLED * np.abs(own) @ np.abs(other)
    return ColumnSpace(np.where(is_real, product, 0.0))


def _notes(
    estimate: Estimate, design: Design, type: int, tested: list[SourceOfVariation]
) -> Iterator[Note]:
    if short := [row.term for row, span in zip(tested, design.spans) if row.df < len(span)]:
        yield Note("anova.fewer_df", {"terms": short})
        if design is not estimate.design:
            yield Note("anova.empty_cells")
    undefined = [row.term for row in tested if row.df and math.isnan(row.statistic)]
    if undefined and estimate.residual_length:
        yield Note("anova.singular", {"terms": undefined})
