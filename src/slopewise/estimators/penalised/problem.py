"""From moments to the penalised problem, on standardised columns, and its solutions."""

from typing import NamedTuple

import numpy as np

from slopewise.design.coding import Coding
from slopewise.estimators.penalised.solver import lasso_path
from slopewise.estimators.penalised.spectrum import ridge_path, spectrum_of
from slopewise.inference.solution import coded
from slopewise.numerics.eliminate import EPSILON
from slopewise.numerics.gram import Gram, Indices
from slopewise.numerics.lanes import Floats

LEAST_VARIATION = 1e-12  # of a column's sum of squares in all the rows; less is rounding
PENALTIES = 100
LASSO_DEPTH = 1e-4  # how far a path falls, below the penalty that first lets a column in
RIDGE_TOP, RIDGE_DEPTH = 1e3, 1e-6


class Covariation(NamedTuple):
    """Of the predictors and then the response, each in the scaled units of a `Gram`."""

    weight: float
    shift: Floats
    gaps: Floats  # from the shifts to the means
    covariances: Floats  # with the divisor Σw

    @property
    def means(self) -> Floats:
        return self.shift + self.gaps

    def deviations(self, whole: "Covariation") -> Floats:
        """The standard deviations, with 0 for a column that does not vary in these rows."""
        variances = self.covariances.diagonal()
        summed = whole.weight / self.weight * (whole.covariances.diagonal() + whole.gaps**2)
        rounding = LEAST_VARIATION * summed + (EPSILON * self.means) ** 2
        return np.sqrt(np.where(variances > rounding, variances, 0.0))


def with_constant_first(coding: Coding) -> Coding:
    """Standard deviations need the constant, whether or not the model has it."""
    if coding.intercept:
        return coding
    _, target, source, sign, *_ = coding
    entries = np.append(0, target + 1), np.append(0, source), np.append(1.0, sign)
    return Coding(coding.size + 1, *entries, intercept=True)


def covariation_of(raw: Gram, coding: Coding) -> tuple[Covariation, Floats]:
    """With the scale of each column."""
    gram = coded(raw, with_constant_first(coding))
    unscaled = gram._replace(scale=np.ones_like(gram.scale))
    gaps, covariances = gram.sums[0, 1:, 0] / gram.weight, unscaled.centred_products()
    covariances /= gram.weight
    return Covariation(gram.weight, gram.shift[1:], gaps, covariances), gram.scale[1:]


class PenalisedProblem(NamedTuple):
    """Mean products of columns that are divided by `units`, and centred if there is an intercept.

    The response is last. Its unit only keeps the numbers near 1, and does not change a penalty.
    """

    products: Floats  # zero for a column that is set aside
    units: Floats  # standard deviations, in the data's own units
    l1_ratio: float

    @property
    def response_unit(self) -> float:
        return float(self.units[-1]) or 1.0

    def solutions(self, penalties: Floats) -> Floats:
        """The standardised coefficients over the response's unit, for each falling penalty."""
        used = np.flatnonzero(self.units[:-1])
        products, targets = _among(self.products, used), self.products[-1, used]
        with np.errstate(over="ignore"):
            l1, l2 = penalties * self.l1_ratio / self.response_unit, penalties * (1 - self.l1_ratio)
        found, sparse = np.zeros((len(penalties), len(self.units) - 1)), l1 > 0
        if sparse.any():
            found[np.ix_(sparse, used)] = lasso_path(products, targets, l1[sparse], l2[sparse])
        if not sparse.all():
            found[np.ix_(~sparse, used)] = ridge_path(products, targets, l2[~sparse])
        return found

    def rsquared(self, solutions: Floats) -> Floats:
        if not self.units[-1]:
            return np.full(len(solutions), np.nan)
        return 1 - mean_squares(self.products, residual_weights(solutions))

    def degrees_of_freedom(self, solution: Floats, penalty: float) -> float:
        """The trace of the hat matrix, without the intercept's 1."""
        active, l2 = np.flatnonzero(solution), penalty * (1 - self.l1_ratio)
        if not l2:
            return float(len(active))
        sizes, _ = spectrum_of(_among(self.products, active))
        return float((sizes / (sizes + l2)).sum())

    def usual_penalties(self) -> Floats:
        """From one that leaves almost nothing of the coefficients to one that hardly matters."""
        share, among = self.l1_ratio, self.products[:-1, :-1]
        if not share:
            typical = np.square(among).sum() / (among.trace() or 1.0)  # among the eigenvalues
            return np.geomspace(RIDGE_TOP * (typical or 1.0), RIDGE_DEPTH, PENALTIES)
        highest = (np.abs(self.products[-1, :-1]).max() or 1.0) * self.response_unit / share
        lowest = LASSO_DEPTH * highest
        if share < 1:  # ridge's part has no unit, and must be slight too
            lowest = min(lowest, LASSO_DEPTH / (1 - share))
        return np.geomspace(highest, lowest, PENALTIES)


def problem_of(
    own: Covariation, whole: Covariation, scale: Floats, intercept: bool, l1_ratio: float
) -> PenalisedProblem:
    """For some rows, which are standardised by their own standard deviations."""
    products, units = own.covariances, own.deviations(whole)
    if not intercept:
        products = products + np.outer(own.means, own.means)
        units[-1] = np.sqrt(products[-1, -1])
    inverse = reciprocals(units)
    standardised = np.outer(inverse, inverse)
    standardised *= products
    return PenalisedProblem(standardised, units / scale, l1_ratio)


def reciprocals(units: Floats) -> Floats:
    return np.divide(1.0, units, out=np.zeros_like(units), where=units > 0)


def residual_weights(slopes: Floats) -> Floats:
    return np.column_stack((-slopes, np.ones(len(slopes))))


def mean_squares(products: Floats, weights: Floats) -> Floats:
    """Of each combination of the columns."""
    used = np.flatnonzero(weights.any(axis=0))  # a lasso may use few of them
    products, weights = _among(products, used), weights.take(used, 1)
    # Taken a row at a time, a small product does not wake BLAS's threads, which would then spin.
    mapped = weights @ products if len(used) > 512 else (weights[:, None] @ products)[:, 0]
    return np.maximum((mapped * weights).sum(axis=1), 0.0)


def _among(products: Floats, columns: Indices) -> Floats:
    """The products of some columns, which are in order."""
    if (count := len(columns)) and columns[-1] == count - 1:
        return np.ascontiguousarray(products[:count, :count])
    return products.take(columns, 0).take(columns, 1)
