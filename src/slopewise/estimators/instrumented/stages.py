"""Both stages, solved from the moments of the instruments Z, the regressors X and the response.

The first stage projects each instrumented column on Z, which gives X̂. The second regresses the
response on X̂. Its residuals are then measured again, with X in the place of X̂.
"""

import math
from typing import NamedTuple

import numpy as np

from slopewise.design.coding import Coding, coding_of, design_of, design_of_terms
from slopewise.design.plan import Plan
from slopewise.inference.mapped import MappedColumns
from slopewise.inference.solution import Solution, solve_without
from slopewise.moments.whole import Moments
from slopewise.numerics.eliminate import NORM
from slopewise.numerics.gram import Indices


class Stages(NamedTuple):
    ordinary: Solution  # least squares on the observed regressors, which says which are redundant
    observed: MappedColumns  # X, and then the response
    projected: MappedColumns  # X̂, and then the response
    instruments: MappedColumns  # the regressors that are their own instruments, then the excluded
    instrument_names: tuple[str, ...]
    coding: Coding  # of the instruments, and then the response
    included: int  # how many of the instruments are regressors
    instrumented: Indices  # the places in X of the instrumented columns that are not redundant
    joint: Solution  # of the response on Z and those columns
    second: Solution

    @property
    def kept_instruments(self) -> Indices:
        return self.joint.kept[self.joint.kept < len(self.instrument_names)]

    @property
    def instrument_coding(self) -> Coding:
        return self.coding.select([*self.kept_instruments, self.coding.size - 1])

    @property
    def excluded(self) -> int:
        """The rank that the excluded instruments add. A redundant one does not count."""
        return int(np.count_nonzero(self.kept_instruments >= self.included))

    def first_stage(self, column: int) -> MappedColumns:
        """The instruments, and then one of the regressors."""
        return self.instruments.beside(self.observed.take([column]))

    @property
    def response(self) -> MappedColumns:
        return self.observed.take([-1])

    @property
    def residual(self) -> MappedColumns:
        """y − Xβ."""
        return self.observed.residual(self.second)


def stages_of(plan: Plan, moments: Moments, ordinary: Solution) -> Stages:
    formula, design = plan.formula, design_of(plan, moments.layout)
    exogenous = [term for term in formula.terms if term not in formula.instrumented]
    first, size = design.spans[len(exogenous)].start, len(design.names)
    observed = MappedColumns.of(moments.gram, design.coding)

    # A redundant regressor is still an instrument if it takes an instrumented column to make it.
    idle = {j for j in ordinary.dropped if j < first and not ordinary.relation(j)[first:].any()}
    available = design_of_terms(plan, moments.layout, [*exogenous, *formula.instruments])
    used = [j for j in range(len(available.names)) if j not in idle]
    instruments = MappedColumns.of(moments.gram, available.coding).take(used)

    projected = observed.take(range(first)).beside(
        *(_projection(observed.take([j]), instruments) for j in range(first, size)),
        observed.take([size]),
    )
    instrumented = ordinary.kept[ordinary.kept >= first]
    return Stages(
        ordinary,
        observed,
        projected,
        instruments,
        tuple(available.names[j] for j in used),
        available.coding.select([*used, len(available.names)]),
        first - len(idle),
        instrumented,
        instruments.beside(observed.take([*instrumented, size])).solved(),
        _second_stage(observed, projected, ordinary, formula.intercept),
    )


def _projection(column: MappedColumns, instruments: MappedColumns) -> MappedColumns:
    stage = instruments.beside(column)
    return stage.fitted(stage.solved())


def _second_stage(
    observed: MappedColumns, projected: MappedColumns, ordinary: Solution, intercept: bool
) -> Solution:
    # A projection has the rounding error of the column that it came from, however short it is.
    gram = projected.gram()
    noise = np.hypot(gram.noise, ordinary.gram.noise * (gram.noise != ordinary.gram.noise))
    norms = np.maximum(ordinary.facts[NORM], 0 if gram.unabsorbed is None else gram.unabsorbed)
    gram = gram._replace(noise=noise, unabsorbed=norms)
    as_they_are = coding_of([[(j, 1.0)] for j in range(len(gram.shift))], intercept)
    second = solve_without(gram, as_they_are, np.isnan(ordinary.coefficients))
    residual = observed.residual(second).gram()
    length = math.sqrt(abs(residual.sums[0, 0, 0])) / residual.scale[0]
    # The SSE cannot be below that of least squares, and a perfect fit stays perfect.
    least = ordinary.residual_length
    return second.with_residual_length(least and max(length, least))
