"""Choose terms by their partial F tests (Efroymson, 1960)."""

import math
from collections.abc import Iterator
from numbers import Real
from typing import NamedTuple

from slopewise.errors import OptionError
from slopewise.features.select.compute.search import SelectionStep, TermSearch
from slopewise.features.select.compute.submodels import Submodel
from slopewise.inference.statistics import check_probability, f_tail

USUAL_LEVEL = 0.05  # to enter; twice that removes


class Thresholds(NamedTuple):
    by_level: bool  # they are significance levels, and not values of F
    enter: float
    remove: float

    def admits(self, step: SelectionStep) -> bool:
        return step.p_value < self.enter if self.by_level else step.criterion > self.enter

    def removes(self, step: SelectionStep) -> bool:
        return step.p_value > self.remove if self.by_level else step.criterion < self.remove

    def strength(self, step: SelectionStep) -> tuple[float, float]:
        """p-values that are too small to tell apart are ranked by F."""
        return -step.p_value if self.by_level else 0.0, step.criterion


def thresholds_of(given: dict[str, float], method: str) -> Thresholds:
    """Check and complete any of alpha_enter, alpha_remove, f_enter and f_remove."""
    kinds = {name.split("_")[0] for name in given}
    if len(kinds) > 1:
        raise OptionError("select.error.two_kinds")
    for name, value in given.items():
        if name.endswith({"forward": "remove", "backward": "enter"}.get(method, "neither")):
            raise OptionError("select.error.unused_threshold", option=name, method=method)
        if name.startswith("alpha"):
            check_probability(name, value)
        elif isinstance(value, bool) or not isinstance(value, Real) or not 0 < value < math.inf:
            raise OptionError("select.error.bad_f", option=name, value=repr(value))
    if kinds == {"f"}:
        enter = given.get("f_enter") or given["f_remove"]
        found = Thresholds(False, enter, given.get("f_remove", enter))
    else:
        enter = given.get("alpha_enter", min(USUAL_LEVEL, given.get("alpha_remove", 1)))
        found = Thresholds(True, enter, given.get("alpha_remove", max(2 * USUAL_LEVEL, enter)))
    if found.enter > found.remove if found.by_level else found.enter < found.remove:
        raise OptionError("select.error.endless")
    return found


def f_steps(search: TermSearch, method: str, thresholds: Thresholds) -> Iterator[SelectionStep]:
    """Remove the weakest term if it fails. Otherwise add the strongest if it passes."""
    submodels = search.submodels
    model = submodels.solved(submodels.everything if method == "backward" else search.kept)
    step, seen = SelectionStep("start", None, model, math.nan), set()
    while step.model.terms not in seen:  # terms of unequal size could take turns for ever
        yield step
        model = step.model
        seen.add(model.terms)
        changes = search.changes(model.terms, method != "backward", method != "forward")
        tests = [_tested(search, term, model, other) for term, other in changes.items()]
        failing = [each for each in tests if each.action == "drop" and thresholds.removes(each)]
        passing = [each for each in tests if each.action == "add" and thresholds.admits(each)]
        if failing:
            step = min(reversed(failing), key=thresholds.strength)
        elif passing:
            step = max(passing, key=thresholds.strength)


def _tested(search: TermSearch, term: int, model: Submodel, other: Submodel) -> SelectionStep:
    action = "drop" if term in model.terms else "add"
    small, large = (other, model) if action == "drop" else (model, other)
    df, df_error = large.rank - small.rank, search.full.nobs - large.rank
    if df < 1:  # the term adds nothing to the others
        return SelectionStep(action, term, other, 0.0, 1.0)
    growth = search.criteria.length(small) / search.criteria.length(large)
    f = max(growth * growth - 1, 0.0) * df_error / df
    return SelectionStep(action, term, other, f, float(f_tail(df, df_error, f)))
