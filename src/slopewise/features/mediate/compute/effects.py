"""The total, direct and indirect effects, with percentile intervals."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from slopewise.errors import ModelError, Note
from slopewise.features.mediate.compute.bootstrap import resampled_paths
from slopewise.features.mediate.compute.paths import Equations, sobel_tests
from slopewise.inference.notes import notes_of
from slopewise.inference.variables import column_summaries, inputs_of
from slopewise.numerics.lanes import Floats


class PathEffect(NamedTuple):
    """The standard error and the interval are the bootstrap's."""

    term: str  # the treatment's column
    effect: str  # total, direct or indirect
    mediator: str | None  # None for the sum of the indirect effects too
    estimate: float
    std_error: float
    conf_low: float
    conf_high: float

    @property
    def excludes_zero(self) -> bool:
        return self.conf_low > 0 or self.conf_high < 0

    @property
    def is_sum(self) -> bool:
        return self.effect == "indirect" and self.mediator is None


class Decomposition(NamedTuple):
    equations: Equations
    effects: list[PathEffect]  # for each column: total, direct, each indirect, and their sum
    resamples: int
    seed: int
    alpha: float
    notes: tuple[Note, ...]

    @property
    def indirect(self) -> list[PathEffect]:
        """The effects that pass through one mediator, in the order of `sobel_tests`."""
        return [each for each in self.effects if each.mediator is not None]


def decompose(equations: Equations, resamples: int, seed: int, alpha: float) -> Decomposition:
    a, b, direct = resampled_paths(equations, resamples, seed)
    usable = np.isfinite(direct).all(axis=0)
    if 2 * usable.sum() < resamples:
        raise ModelError("mediate.error.degenerate")
    effects = []
    for j, (total, own) in enumerate(zip(equations.c, equations.direct)):
        products = [
            first[j].estimate * then.estimate for first, then in zip(equations.a, equations.b)
        ]
        through, past = (a[j] * b)[:, usable], direct[j, usable]
        effect = partial(_effect, total.source, alpha)
        effects.append(effect("total", None, total.estimate, past + through.sum(axis=0)))
        effects.append(effect("direct", None, own.estimate, past))
        for path, product, draws in zip(equations.b, products, through):
            effects.append(effect("indirect", path.source, product, draws))
        effects.append(effect("indirect", None, sum(products), through.sum(axis=0)))
    whole = Decomposition(equations, effects, int(resamples), int(seed), alpha, ())
    notes = [*_on_disagreements(whole), *_on_two_values(equations)]
    if failed := int(resamples - usable.sum()):
        notes.append(Note("mediate.failed", {"count": failed}))
    return whole._replace(notes=(*notes, *notes_of(equations.outcome.estimate)))


def _effect(
    term: str, alpha: float, kind: str, mediator: str | None, estimate: float, draws: Floats
) -> PathEffect:
    low, high = np.quantile(draws, [alpha / 2, 1 - alpha / 2]).tolist()
    return PathEffect(term, kind, mediator, estimate, float(draws.std(ddof=1)), low, high)


def _on_disagreements(found: Decomposition) -> Iterator[Note]:
    """Near the threshold, a test and a bootstrap interval can give opposite verdicts."""
    equations, alpha = found.equations, found.alpha
    tests = zip(found.indirect, sobel_tests(equations)["p_value"])
    if names := {each.mediator: None for each, p in tests if each.excludes_zero != (p < alpha)}:
        yield Note("mediate.sobel_differs", {"names": list(names)})
    for kind, paths in (("total", equations.c), ("direct", equations.direct)):
        effects = (each for each in found.effects if each.effect == kind)
        if any(each.excludes_zero != (path.p_value < alpha) for each, path in zip(effects, paths)):
            yield Note("mediate.t_differs", {"path": paths[0].symbol})


def _on_two_values(equations: Equations) -> Iterator[Note]:
    fit = equations.outcome
    inputs = inputs_of(fit.estimate)
    names = [term.columns[0] for term in equations.mediators if len(term.columns) == 1]
    for name, spread in column_summaries(
        fit.estimate, fit.rows, [inputs[n] for n in names]
    ).items():
        if spread.has_two_values:
            yield Note("mediate.two_values", {"name": name})
