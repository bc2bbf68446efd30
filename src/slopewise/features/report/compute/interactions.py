"""A model's interactions, each as its test and its simple slopes or simple differences."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.design.plan import pieces_of
from slopewise.features.effects.compute.interpretations import (
    Interpretation,
    StepKind,
    interpretation_of,
    step_of,
)
from slopewise.features.effects.compute.meanings import Meaning, meaning_of
from slopewise.features.plots.compute.curves import Surface
from slopewise.features.plots.compute.sample import Variate
from slopewise.formula.terms import Operation, Term, Variable, columns_in
from slopewise.inference.averages import Average, averages_of
from slopewise.inference.estimate import Estimate
from slopewise.inference.hypotheses import SourceOfVariation, source_beyond
from slopewise.inference.prediction.linear_forms import linear_forms
from slopewise.inference.statistics import ratio, t_critical, t_tail
from slopewise.inference.variables import Landmarks, inputs_of, landmarks_of
from slopewise.numerics.double import add
from slopewise.numerics.lanes import Floats

MOST_DESCRIBED = 3
MOST_VARIABLES = 4
MOST_LEVELS = {2: 7, 3: 4, 4: 2}  # of each variable, by how many the interaction joins


class SimpleEffect(NamedTuple):
    """A slope, or a difference between two values of the focal predictor, at some moderators."""

    where: dict[str, float]  # a level is given by its place
    ends: tuple[float, float]  # the focal predictor's value, and the one that it is compared with
    estimate: float
    low: float
    high: float
    p_value: float
    intercept: float  # of the line, if this is a slope
    reading: Interpretation


@dataclass(frozen=True, eq=False)
class Interaction:
    """The terms that join one set of predictors. Any other predictor is held at a typical value."""

    surface: Surface
    terms: tuple[Term, ...]
    alpha: float

    @property
    def estimate(self) -> Estimate:
        return self.surface.estimate

    @cached_property
    def variates(self) -> list[Variate]:
        """The focal predictor, which is a measurement if there is one, and then its moderators."""
        # A variable that is made of several columns, such as I(weight / height^2), moves with the
        # first of them.
        term, predictors = self.terms[0], self.surface.sample.predictors
        names = dict.fromkeys(columns_in(variable.node)[0] for variable in term.variables)
        found = [predictors[name] for name in (names if len(names) > 1 else term.columns)]
        return sorted(found, key=lambda each: bool(each.levels) or len(np.unique(each.values)) < 3)

    @property
    def names(self) -> list[str]:
        """What to call each of those: a compound variable, or else the column itself."""
        variables = self.terms[0].variables
        compound = {
            columns[0]: variable.label
            for variable in variables
            if len(columns := columns_in(variable.node)) > 1
        }
        is_by_variable = len(variables) == len(self.variates)
        return [(is_by_variable and compound.get(each.name)) or each.name for each in self.variates]

    @property
    def has_simpler_terms(self) -> bool:
        own = set(self.terms[0].columns)
        return any(set(term.columns) < own for term in self.estimate.plan.formula.terms)

    @property
    def focal(self) -> Variate:
        return self.variates[0]

    @cached_property
    def moderators(self) -> dict[str, list[float]]:
        return {each.name: self.values_of(each) for each in self.variates[1:]}

    @property
    def set_around_mean(self) -> list[str]:
        return [each.name for each in self.variates[1:] if self._is_continuous(each)]

    @property
    def omits_levels(self) -> bool:
        return any(len(each.levels) > MOST_LEVELS[len(self.variates)] for each in self.variates)

    @cached_property
    def test(self) -> SourceOfVariation:
        """The joint test of all its terms. For one term, this is its row in a type II table."""
        estimate = self.estimate
        own = [j for term in self.terms for j in estimate.spans[term]]
        return source_beyond(estimate, "", np.delete(np.arange(len(estimate.params)), own))

    @property
    def is_nested(self) -> bool:
        """Whether it is like g:x without x, whose test asks if all the slopes are zero."""
        plan = self.estimate.plan
        present = {frozenset(term.variables) for term in plan.formula.terms}
        return any(
            frozenset(term.variables) - {variable} not in present
            for term in self.terms
            for variable in term.variables
            if variable in plan.factors and len(term.variables) > 1
        )

    @cached_property
    def straight_in(self) -> Variable | None:
        """The variable, such as x or log(x), in which the fit is a line at given moderators."""
        plan, name = self.estimate.plan, self.focal.name
        variables = {variable for term in plan.formula.terms for variable in term.variables}
        first, *others = (each for each in variables if name in columns_in(each.node))
        others += [each for each in plan.formula.offsets if name in columns_in(each.node)]
        if others or first in plan.factors or self.moderators.keys() & columns_in(first.node):
            return None
        return first if list(pieces_of(first)) == [first.node] else None

    @cached_property
    def conditional(self) -> list[Meaning]:
        """What the coefficients of its predictors' own terms mean, where that can be said."""
        estimate, names = self.estimate, {each.name for each in self.variates}
        found = (
            meaning_of(estimate, span[0])
            for term, span in estimate.spans.items()
            if len(term.variables) == 1 and names.issuperset(term.columns)
            if span and np.isfinite(estimate.params[span]).all()
        )
        return [each for each in found if each.where]

    @cached_property
    def asked(self) -> list[tuple[dict[str, float], tuple[float, float]]]:
        """Each setting of the moderators, with each two values of the focal predictor."""
        cells = [dict(zip(self.moderators, each)) for each in product(*self.moderators.values())]
        return [(where, ends) for where in cells for ends in self._ends(where)]

    @cached_property
    def effects(self) -> list[SimpleEffect]:
        """The simple effects that the data determine."""
        estimate, surface, name, asked = self.estimate, self.surface, self.focal.name, self.asked
        differences, errors, dfs = self._differences(
            [({**where, name: ends[0]}, {**where, name: ends[1]}) for where, ends in asked]
        )
        found = []
        for (where, ends), size, error, df in zip(asked, differences, errors, dfs):
            critical = t_critical(df, self.alpha / 2)
            intercept, predictor, stride = math.nan, name, 1.0
            step: StepKind = "level"
            if (variable := self.straight_in) is not None:
                high, low = surface.block({name: ends}).source.values(pieces_of(variable)[0])[0]
                run = high - low or math.nan
                size, error = size / run, error / abs(run)
                intercept = surface.at({**where, name: ends[1]}, strict=True).fitted[0] - size * low
                predictor, step, stride = step_of(estimate, variable)
            t = float(ratio(size, error))
            numbers = size, size - critical * error, size + critical * error
            reading = interpretation_of(estimate, predictor, step, stride * np.array(numbers), t)
            p_value = float(2 * t_tail(df, abs(t)))
            found.append(SimpleEffect(where, ends, *numbers, p_value, intercept, reading))
        return [each for each in found if math.isfinite(each.estimate)]

    def rows_at(self, where: dict[str, float]) -> NDArray[np.bool_]:
        """Which of the sample's rows have these levels. A number's value rules out none."""
        rows = np.ones(len(self.focal.values), np.bool_)
        for name, value in where.items():
            if (moderator := self.surface.sample.predictors[name]).levels:
                rows &= moderator.values == value
        return rows

    def values_of(self, variate: Variate) -> list[float]:
        """The most common levels; or the mean, and a standard deviation either side of it."""
        values, shares = variate.values, self.surface.sample.shares
        if variate.levels:
            counts = np.bincount(values.astype(int), shares)
            common = np.argsort(-counts, kind="stable")[: MOST_LEVELS[len(self.variates)]]
            return sorted(map(float, common))
        if not self._is_continuous(variate):
            few = np.unique(values)
            spaced = self.surface.quantiles(values, [0.1, 0.5, 0.9])
            return [*map(float, few if len(few) <= 3 else np.unique(spaced))]
        return sorted(self.landmarks(variate))

    def landmarks(self, variate: Variate) -> Landmarks:
        if not self._is_continuous(variate):
            return {}
        values, shares = variate.values, self.surface.sample.shares
        mean = np.average(values, weights=shares)
        deviation = math.sqrt(shares @ (values - mean) ** 2 / (shares.sum() - 1)) or np.ptp(values)
        # They are rounded first, so that the value that is printed is the one that is used.
        decimals = (0 if variate.kind == "date" else 2) - math.floor(math.log10(deviation))
        around = np.round(mean + deviation * np.array([-1, 0, 1]), decimals)
        return landmarks_of(around.tolist(), float(values.min()), float(values.max()))

    def _is_continuous(self, variate: Variate) -> bool:
        """Whether a predictor can be set to values that no row has."""
        cut = columns_in(*[each.node for each in self.estimate.plan.factors])
        return not variate.levels and variate.name not in cut and len(np.unique(variate.values)) > 3

    def _ends(self, where: dict[str, float]) -> list[tuple[float, float]]:
        """Each level against the base, or a number's upper quartile against its lower one."""
        focal, column = self.focal, inputs_of(self.estimate)[self.focal.name]
        if focal.levels:
            present, base = focal.values[self.rows_at(where)], float(column.base)
            if len(present) and base not in present:  # An empty cell is nothing to compare with.
                base = float(present.min())
            return [(level, base) for level in self.values_of(focal) if level != base]
        low, high = self.surface.quantiles(focal.values, [0.25, 0.75]).tolist()
        if low == high or column.jumps:
            low, high = float(focal.values.min()), float(focal.values.max())
        return [(high, low)]

    def _differences(self, pairs: Sequence[Sequence[dict[str, float]]]) -> Floats:
        """The fit at the first point of each pair less that at the second, its error and df."""
        estimate, surface = self.estimate, self.surface
        inputs, predictors = inputs_of(estimate), surface.sample.predictors

        def at(point: dict[str, float]) -> Iterator[tuple[str, str | float]]:
            for name, value in point.items():
                levels = predictors[name].levels
                yield name, inputs[name].value_of(levels[int(value)] if levels else value)

        wanted = [Average(tuple(at(point))) for pair in pairs for point in pair]
        _, rows = averages_of(estimate, surface.block({}), inputs, wanted)
        vectors = [np.array(add(first, -second)) for first, second in zip(rows[::2], rows[1::2])]
        forms = linear_forms(surface.predictor, np.hstack(vectors), np.ones(len(pairs), np.bool_))
        return np.array([forms.estimates, forms.std_errors, np.full(len(pairs), forms.df)])


def interactions_of(surface: Surface, alpha: float) -> list[Interaction]:
    """The clearest of those that no larger interaction contains."""
    estimate = surface.estimate
    formula, joining = estimate.plan.formula, dict[frozenset[str], list[Term]]()
    for term in formula.terms:
        if is_interaction(term, formula.terms):
            joining.setdefault(frozenset(term.columns), []).append(term)
    found = [
        Interaction(surface, tuple(terms), alpha)
        for names, terms in joining.items()
        if len(names) <= MOST_VARIABLES and not any(names < other for other in joining)
    ]
    found = [each for each in found if each.test.df and each.asked]
    return sorted(found, key=lambda each: np.nan_to_num(each.test.p_value, nan=1))[:MOST_DESCRIBED]


def is_interaction(term: Term, terms: Sequence[Term]) -> bool:
    """Whether a term joins columns: with a colon, or by hand as I(x * z) beside x or z."""
    names, node = set(term.columns), term.variables[0].node
    is_product = isinstance(node, Operation) and node.operator == "*"
    by_hand = is_product and any(set(other.columns) < names for other in terms)
    return len(names) > 1 and (len(term.variables) > 1 or by_hand)
