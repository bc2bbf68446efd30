"""The values of a moderator at which a slope becomes significant (Johnson and Neyman, 1936)."""

import math
import operator
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from slopewise.errors import ModelError
from slopewise.features.effects.compute.estimates import EffectTable, average_slopes, inputs_named
from slopewise.inference.estimate import Estimate
from slopewise.inference.fitted import Fitted
from slopewise.inference.passes import Replay, Scored
from slopewise.inference.prediction.predictor import predictor_of
from slopewise.inference.statistics import ratio, t_critical, two_sided
from slopewise.inference.variables import (
    ColumnSummary,
    Input,
    column_summaries,
    inputs_of,
    row_weights,
)
from slopewise.numerics.lanes import Floats
from slopewise.numerics.roots import crossings

# The ends of the moderator's range, and two points between them that test for a straight line.
PROBES = np.array([-1.0, 1.0, -0.382, 0.236])
STRAIGHT = 1e-7  # relative: the probes may miss the line by this much, from rounding
ANGLES = 181  # at which the test is tried, in case its degrees of freedom vary


class SlopeLine(NamedTuple):
    """A slope as a straight line in u, which runs from −1 to 1 over the moderator's range."""

    estimate: Estimate
    lowest: float
    highest: float
    coefficients: Floats  # the slope at u = 0, and its change for a unit of u
    whitened: Floats  # a column for each of those, as in `LinearForms`

    @property
    def half_range(self) -> float:
        return (self.highest - self.lowest) / 2

    def moderator_at(self, u: Floats) -> Floats:
        return self.lowest + (1 + u) * self.half_range

    def band(self, moderator: Floats, alpha: float) -> Floats:
        """The slope at each value, and the two ends of its confidence interval."""
        u = (moderator - self.lowest) / self.half_range - 1
        slopes, margins = self._with_margins(np.array([np.ones_like(u), u]), alpha)
        return np.array([slopes, slopes - margins, slopes + margins])

    def change(self) -> tuple[float, float]:
        """How much the slope rises for a unit of the moderator, and the p-value of that."""
        whitened, rise = self.whitened[:, 1:], self.coefficients[1]
        t = ratio(rise, self.estimate.standard_errors_of(whitened))
        return float(rise / self.half_range), two_sided(self.estimate.df_of(whitened), t).item()

    def bounds(self, alpha: float) -> Floats:
        """The moderator's values at which |t| is critical. Writing u = tan φ covers them all."""

        def excess(angles: Floats) -> Floats:
            slopes, margins = self._with_margins(np.array([np.cos(angles), np.sin(angles)]), alpha)
            return np.abs(slopes) - margins

        # With the angles at which |t| is least and greatest, no region is too narrow to be found.
        level, rise = self.coefficients / np.abs(self.coefficients).max(initial=1e-300)
        unit = self.whitened / np.abs(self.whitened).max()
        (first, both), (_, second) = unit.T @ self.estimate.meat @ unit
        least = math.atan2(-level, rise)
        greatest = math.atan2(first * rise - both * level, second * level - both * rise)
        extremes = np.arctan(np.tan([least, greatest]))
        angles = np.union1d(np.linspace(-np.pi / 2, np.pi / 2, ANGLES), extremes)
        return self.moderator_at(np.tan(crossings(excess, angles)))

    def _with_margins(self, weights: Floats, alpha: float) -> tuple[Floats, Floats]:
        whitened, estimate = self.whitened @ weights, self.estimate
        margins = t_critical(estimate.df_of(whitened), alpha / 2) * estimate.standard_errors_of(
            whitened
        )
        return self.coefficients @ weights, margins


class Region(NamedTuple):
    """A stretch of the moderator's observed range, between bounds."""

    low: float
    high: float
    sign: int  # of the slope where it is significant, and otherwise 0
    share: float  # of the observations


class Moderation(NamedTuple):
    variable: str
    moderator: str
    alpha: float
    line: SlopeLine
    bounds: tuple[float, ...]
    regions: list[Region]
    simple_slopes: EffectTable


def moderation_of(fit: Fitted, variable: str, by: str, alpha: float, weighted: bool) -> Moderation:
    focal, moderator = _checked(fit.estimate, variable, by)
    spread = column_summaries(fit.estimate, fit.rows, [moderator])[moderator.name]
    slopes = partial(average_slopes, predictor_of(fit), fit.rows, [focal.name], weighted=weighted)
    probes = spread.lowest + (1 + PROBES) * (spread.highest - spread.lowest) / 2
    line = _line_through(fit.estimate, slopes([], {moderator.name: probes}), spread)
    bounds = tuple(line.bounds(alpha).tolist())
    regions = _regions(fit, moderator.name, line, bounds, alpha, weighted)
    simple = slopes([moderator.name], {})
    return Moderation(focal.name, moderator.name, alpha, line, bounds, regions, simple)


def _checked(estimate: Estimate, variable: str, by: str) -> tuple[Input, Input]:
    inputs = inputs_of(estimate)
    (focal,), (moderator,) = inputs_named(inputs, [variable]), inputs_named(inputs, [by])
    if not moderator.is_numeric or moderator.kind == "date":
        raise ModelError("johnson_neyman.error.not_numeric", by=moderator.name)
    if focal.levels is not None and len(focal.levels.values) > 2:
        count = len(focal.levels.values)
        raise ModelError("johnson_neyman.error.many_levels", x=focal.name, count=count)
    return focal, moderator


def _line_through(estimate: Estimate, probed: EffectTable, spread: ColumnSummary) -> SlopeLine:
    (by,), forms = probed.keys, probed.forms
    names = {"x": probed.terms[0][0], "by": by}
    if len(forms.estimates) < len(PROBES) or not (forms.std_errors > 0).all():
        raise ModelError("johnson_neyman.error.undefined", **names)
    ends = np.array([[0.5, -0.5], [0.5, 0.5]])  # to the ends' mean and half-difference
    whitened, rounding = forms.whitened[:, :2] @ ends, STRAIGHT * np.abs(forms.whitened).max()
    if np.abs(whitened[:, :1] + whitened[:, 1:] * PROBES - forms.whitened).max() > rounding:
        raise ModelError("johnson_neyman.error.curved", **names)
    if np.abs(whitened[:, 1]).max() <= rounding:
        raise ModelError("johnson_neyman.error.no_interaction", **names)
    return SlopeLine(estimate, spread.lowest, spread.highest, forms.estimates[:2] @ ends, whitened)


def _regions(
    fit: Fitted, by: str, line: SlopeLine, bounds: Sequence[float], alpha: float, weighted: bool
) -> list[Region]:
    inside = [bound for bound in bounds if line.lowest < bound < line.highest]
    stretches = list(pairwise([line.lowest, *inside, line.highest]))
    _, low, high = line.band(np.mean(stretches, axis=1), alpha)
    signs = (low > 0).astype(int) - (high < 0)
    count = partial(_counts, by, inside, weighted)
    counts = Replay(fit.estimate, fit.rows).reduce(count, operator.add)
    shares = counts / counts.sum()
    return [Region(*ends, int(s), float(share)) for ends, s, share in zip(stretches, signs, shares)]


def _counts(name: str, edges: Sequence[float], weighted: bool, scored: Scored) -> Floats:
    values = scored.block.source.chunk.columns[name].values
    kept = ~np.isnan(scored.residuals + values)
    places, masses = np.searchsorted(edges, values[kept]), row_weights(scored.block, weighted)[kept]
    return np.bincount(places, masses, len(edges) + 1).astype(float)
