"""The engine's moments, and the fit, that summary statistics imply."""

import math
from fractions import Fraction

import numpy as np

from slopewise.design.plan import Plan
from slopewise.errors import FormulaError
from slopewise.estimators.least_squares import LeastSquares
from slopewise.features.from_summary.compute.statistics import SummaryStatistics
from slopewise.formula.terms import Formula, Name
from slopewise.inference.estimate import Estimate
from slopewise.moments.census import Census
from slopewise.moments.whole import Moments
from slopewise.numerics.gram import Gram


def variables_in(formula: Formula) -> list[str]:
    """The predictors and then the response. Summaries tell nothing of a function of them."""
    names = []
    for variables in (*(term.variables for term in formula.terms), (formula.response,)):
        node = variables[0].node
        if variables[1:] or not isinstance(node, Name):
            term = ":".join(variable.label for variable in variables)
            raise FormulaError("from_summary.error.not_plain", term=term)
        names.append(node.name)
    if formula.offsets or formula.absorbed or formula.instrumented or len(names) < 2:
        raise FormulaError("from_summary.error.not_ordinary")
    return names


def estimate_of(formula: Formula, statistics: SummaryStatistics) -> Estimate:
    plan = Plan(formula, dict.fromkeys(variables_in(formula), "number"))
    estimate = LeastSquares.from_moments(plan, moments_of(statistics), remarks=(statistics.origin,))
    estimate.check_degrees_of_freedom()
    return estimate


def moments_of(statistics: SummaryStatistics) -> Moments:
    """Each column is shifted by the float nearest to its mean, and nothing else is rounded."""
    n, means, products, rounding, _ = statistics
    shift = np.array([0.0, *map(float, means)])
    gaps = [Fraction(1), *(mean - Fraction(float(mean)) for mean in means)]
    sums = np.zeros((2, len(gaps), len(gaps)))
    for i, j in zip(*np.tril_indices(len(gaps))):
        value = n * gaps[i] * gaps[j] + (products[i - 1][j - 1] if j else 0)
        sums[:, i, j] = float(value), float(value - Fraction(float(value)))
    noise = np.sqrt([0.0, *map(float, rounding)])
    # The range is unknown, but no value is further than this from its mean (Samuelson, 1968).
    reach = np.array([0, *(math.sqrt(row[j] * (n - 1) / n) for j, row in enumerate(products))])
    centres = np.append(1.0, shift[1:])
    gram, census = Gram(sums, shift, np.ones(len(gaps)), noise), Census(n, 0, 0, {}, (), ())
    return Moments(gram, (), census, True, n, 0.0, centres - reach, centres + reach)
