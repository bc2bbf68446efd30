"""A model's numeric predictors, and formulas that treat them differently."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from slopewise.design.plan import pieces_of
from slopewise.design.transforms.registry import is_linear
from slopewise.features.diagnose.compute.finding import Remedy
from slopewise.formula.terms import Expression, Formula, Term, Variable
from slopewise.inference.estimate import Estimate


class NumericPredictor(NamedTuple):
    variable: Variable
    piece: Expression  # its values, or the first column of a basis
    lowest: float
    highest: float
    mean: float
    length: float  # √Sxx for weights that sum to 1


def numeric_predictors(estimate: Estimate) -> Iterator[NumericPredictor]:
    """The numeric predictors that are terms by themselves, and vary. Splines are left out."""
    plan, gram = estimate.plan, estimate.moments.gram
    for term in plan.formula.terms:
        variable, *others = term.variables
        if not others and variable not in plan.factors and is_linear(pieces_of(variable)[0]):
            piece = pieces_of(variable)[0]
            j = 1 + plan.dense.index((piece,))
            lowest, highest = estimate.range_of(j)
            length = lowest < highest and estimate.centred_length(j) / math.sqrt(gram.weight)
            if length:  # absorbed effects may leave nothing of a column that varies
                yield NumericPredictor(
                    variable, piece, lowest, highest, estimate.mean_of(j), length
                )


def with_terms(formula: Formula, *terms: Term) -> Formula:
    by_degree = sorted(dict.fromkeys((*formula.terms, *terms)), key=lambda t: len(t.variables))
    return replace(formula, terms=tuple(by_degree))


def with_variable(formula: Formula, old: Variable, new: Variable) -> Formula:
    terms = (Term(tuple(new if v == old else v for v in term.variables)) for term in formula.terms)
    return replace(formula, terms=tuple(dict.fromkeys(terms)))


def formula_remedy(formula: Formula) -> Remedy:
    return Remedy(formula=str(formula))
