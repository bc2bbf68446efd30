"""A test whose p-value, critical value and interval come from the wild cluster bootstrap."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from slopewise.covariance.cluster import Cluster
from slopewise.covariance.cluster_effects import products_with_effects
from slopewise.covariance.cluster_products import ClusterProducts
from slopewise.covariance.draws import Draws
from slopewise.covariance.wild import WildBootstrap, critical_value, farthest_accepted, tail_share
from slopewise.covariance.wild_instrumented import InstrumentedBootstrap
from slopewise.design.rows import Rows
from slopewise.errors import ModelError, OptionError, check_seed
from slopewise.estimators.instrumented.estimate import TwoStage
from slopewise.estimators.instrumented.resampling import columns_of_both_stages
from slopewise.formula.hypothesis import Hypothesis, Relation
from slopewise.inference.basis import whitened_basis
from slopewise.inference.estimate import Estimate
from slopewise.inference.hypotheses import LinearTest, linear_test
from slopewise.inference.passes import combinations_of
from slopewise.inference.restrictions import Whitener, echelon
from slopewise.inference.robust import with_covariance
from slopewise.inference.scoring import ScoredFit
from slopewise.numerics.combine import Combinations
from slopewise.numerics.lanes import Floats

FEWEST_DRAWS, MOST_DRAWS = 19, 1_000_000


class Resampled(NamedTuple):
    """What the draws say of one restriction. The limits are in standard errors of the estimate."""

    p_value: float
    critical: float
    below: float
    above: float


@dataclass(frozen=True, eq=False, kw_only=True)
class BootstrapTest(LinearTest):
    draws: Draws
    cluster: str  # the column by which the factors were drawn
    each: Floats  # the fields of `Resampled`, with a column for each restriction
    joint: tuple[float, float] | None  # the p-value and the critical value of F

    @property
    def pvalues(self) -> Floats:
        return self.each[0].copy()

    @property
    def p_value(self) -> float:
        return self.joint[0] if self.joint else super().p_value

    @property
    def t_criticals(self) -> Floats:
        return self.each[1]

    @property
    def critical(self) -> float:
        return self.joint[1] if self.joint else super().critical

    @property
    def interval(self) -> tuple[Floats, Floats]:
        """The null values that the bootstrap does not reject. It is seldom symmetric."""
        below, above = self.each[2:] * self.std_errors
        return self.estimates - below, self.estimates + above


def bootstrap_test(
    estimate: Estimate, rows: Rows, hypothesis: Hypothesis, alpha: float, draws: int, seed: int
) -> tuple[Estimate, LinearTest]:
    """The test, and the fit under the ordinary clustered errors with which every draw is judged."""
    _check(estimate, hypothesis, draws, seed)
    if estimate.covariance != (plain := Cluster(estimate.covariance.labels)):
        estimate = with_covariance(estimate, rows, plain)
    test = linear_test(estimate, hypothesis, alpha)
    if not estimate.sigma:  # a perfect fit has no residuals to draw from, and its own note
        return estimate, test
    bootstrap = _bootstrap_of(estimate, rows, int(draws), int(seed))
    whitener = Whitener(estimate.solution)
    matrix = hypothesis.matrix[:, estimate.kept]
    directions = whitener.each(matrix, test.values)[0].T
    directions /= np.hypot.reduce(directions, axis=1, keepdims=True)
    errors = estimate.standard_errors_of(directions.T) / estimate.sigma
    # The draws leave out the correction for small samples, which is one factor in all of them.
    correction = errors[0] / bootstrap.spread(directions[0])
    each = []
    for direction, error, t in zip(directions, errors, test.tvalues):
        at_gap = bootstrap.t_values(direction)
        each.append(_resampled(at_gap, error, correction, t, test.relation, alpha))
    joint = None
    if test.is_joint:
        independent, _ = echelon(matrix, estimate.rank)
        basis, gaps = whitener.together(matrix[independent], test.values[independent])
        values = bootstrap.wald_values(basis, gaps / estimate.sigma) / (len(gaps) * correction**2)
        joint = tail_share(values, test.fvalue), critical_value(values, alpha)
    own: dict[str, Any] = {"draws": bootstrap.draws, "cluster": plain.columns[bootstrap.way]}
    return estimate, BootstrapTest(**vars(test), **own, each=np.transpose(each), joint=joint)


def _bootstrap_of(estimate: Estimate, rows: Rows, draws: int, seed: int) -> WildBootstrap:
    def products(columns: Combinations) -> ClusterProducts:
        model = ScoredFit(estimate, rows, estimate.covariance, *whitened_basis(estimate, columns))
        return products_with_effects(model, estimate.covariance.labels)

    if isinstance(estimate, TwoStage):
        columns, spare = columns_of_both_stages(estimate)
        return InstrumentedBootstrap(products(columns), draws, seed, estimate.rank, spare)
    return WildBootstrap(products(combinations_of(estimate, estimate.score_columns)), draws, seed)


def _resampled(
    at_gap: Callable[[float], Floats],
    error: float,
    correction: float,
    observed: float,
    relation: Relation,
    alpha: float,
) -> Resampled:
    def towards(side: int) -> Callable[[float], Floats]:
        """The draws' statistics under a null that is so many errors below (1) or above (−1)."""

        def statistics(distance: float) -> Floats:
            t = side * at_gap(side * distance * error) / correction
            return np.abs(t) if relation == "=" else t

        return statistics

    side = -1 if relation == "<" or (relation == "=" and observed < 0) else 1
    drawn = towards(side)(side * observed)
    below = math.inf if relation == "<" else farthest_accepted(towards(1), alpha)
    above = math.inf if relation == ">" else farthest_accepted(towards(-1), alpha)
    return Resampled(tail_share(drawn, side * observed), critical_value(drawn, alpha), below, above)


def _check(estimate: Estimate, hypothesis: Hypothesis, draws: int, seed: int) -> None:
    if not (isinstance(draws, int | np.integer) and FEWEST_DRAWS <= draws <= MOST_DRAWS):
        values = {"draws": repr(draws), "fewest": FEWEST_DRAWS, "most": MOST_DRAWS}
        raise OptionError("hypothesis.bad_draws", **values)
    check_seed(seed)
    if estimate.covariance.joins != "clusters":
        raise ModelError("hypothesis.no_clusters")
    if hypothesis.curved:
        label = hypothesis.labels[min(hypothesis.curved)]
        raise ModelError("hypothesis.curved_bootstrap", label=label)
