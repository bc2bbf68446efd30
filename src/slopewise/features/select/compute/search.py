"""Choose a model's terms by AIC or BIC. Factors stay whole, and x:z is kept only with x and z."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from slopewise.errors import LimitError
from slopewise.features.select.compute.submodels import Submodel, Submodels, Subset
from slopewise.inference.statistics import log_likelihood

METHODS = ("stepwise", "forward", "backward", "best")
CRITERIA = ("aic", "bic")
MOST_FOR_BEST = 30  # candidate terms; the search can double with each
TIE = 1e-7  # a change in the criterion this small is rounding


class SelectionStep(NamedTuple):
    action: str  # start, add, drop or best
    term: int | None
    model: Submodel
    criterion: float


class TermSearch:
    def __init__(self, submodels: Submodels, criterion: str, kept: Subset) -> None:
        self.submodels, self.full = submodels, submodels.full
        self.penalty = 2.0 if criterion == "aic" else math.log(self.full.nobs)
        self.kept = kept.union(*[submodels.margins[term] for term in kept])
        self._least_length = self.full.solution.rounding or 1e-300

    def score(self, model: Submodel) -> float:
        """The AIC or BIC. Perfect fits all count as equally good, so that the smallest wins."""
        length = max(model.residual_length, self._least_length)
        likelihood = log_likelihood(self.full.nobs, length, self.full.log_weight)
        return float(-2 * likelihood + self.penalty * model.rank)

    def run(self, method: str) -> list[SelectionStep]:
        if method == "best":
            return self._best_subset()
        start = self.submodels.everything if method == "backward" else self.kept
        return list(self._walk(start, adding=method != "backward", dropping=method != "forward"))

    def _walk(self, terms: Subset, adding: bool, dropping: bool) -> Iterator[SelectionStep]:
        margins, model = self.submodels.margins, self.submodels.solved(terms)
        step = SelectionStep("start", None, model, self.score(model))
        while True:
            yield step
            terms, outside = step.model.terms, self.submodels.everything - step.model.terms
            changes = [term for term in outside if adding and margins[term] <= terms]
            if dropping:
                changes += terms.difference(self.kept, *[margins[term] for term in terms])
            steps = [
                SelectionStep("drop" if term in terms else "add", term, model, self.score(model))
                for term, model in self.submodels.neighbours(terms, sorted(changes)).items()
            ]
            lowest = min((each.criterion for each in steps), default=math.inf)
            tied = [each for each in steps if each.criterion <= lowest + TIE]
            if lowest < step.criterion - TIE:
                step = tied[0]
            elif redundant := [each for each in tied if _changes_nothing(each, step)]:
                step = redundant[-1]
            else:
                return

    def _best_subset(self) -> list[SelectionStep]:
        """Branch and bound (Furnival and Wilson, 1974): no subset fits better than its set."""
        submodels, free = self.submodels, self.submodels.everything - self.kept
        if len(free) > MOST_FOR_BEST:
            raise LimitError("select.error.too_many_for_best", limit=MOST_FOR_BEST, count=len(free))
        start, *_ = steps = list(self._walk(submodels.everything, adding=True, dropping=True))
        best = steps[-1]
        pending = [(start.model, sorted(free))]
        while pending:
            model, removable = pending.pop()
            if self._bound(model, removable) >= best.criterion - TIE:
                continue
            smaller = submodels.neighbours(model.terms, removable)
            # The terms that matter most head the largest branches, which are then cut soonest.
            removable = sorted(removable, key=lambda term: -smaller[term].residual_length)
            for place, term in enumerate(removable):
                child, rest = smaller[term], removable[place + 1 :]
                score = self.score(child)
                if score < best.criterion - TIE and submodels.is_hierarchical(child.terms):
                    best = SelectionStep("best", None, child, score)
                if rest:
                    pending.append((child, rest))
        return [start, best._replace(action="best", term=None)]

    def _bound(self, model: Submodel, removable: list[int]) -> float:
        """No branch can do better than to keep this fit while losing every removable column."""
        columns = sum(len(self.full.design.spans[term]) for term in removable)
        return self.score(model) - self.penalty * columns


def _changes_nothing(step: SelectionStep, before: SelectionStep) -> bool:
    return step.action == "drop" and step.model.rank == before.model.rank
