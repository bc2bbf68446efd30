"""Choose a model's terms by a criterion. Factors stay whole, and x:z is kept only with x and z."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from slopewise.errors import LimitError
from slopewise.features.select.compute.criteria import Criteria
from slopewise.features.select.compute.submodels import Submodel, Submodels, Subset

METHODS = ("stepwise", "forward", "backward", "best")
CRITERIA = ("aic", "bic", "cp", "adjr2", "f")
MOST_FOR_BEST = 30  # candidate terms; the search can double with each
TIE = 1e-7  # a change in the criterion this small is rounding


class SelectionStep(NamedTuple):
    action: str  # start, add, drop or best
    term: int | None
    model: Submodel
    criterion: float  # what the search lowers, or else the partial F
    p_value: float = math.nan  # of that F


class TermSearch:
    def __init__(self, submodels: Submodels, criterion: str, kept: Subset) -> None:
        self.submodels, self.full = submodels, submodels.full
        self.criterion, self.criteria = criterion, Criteria(self.full)
        self.kept = kept.union(*[submodels.margins[term] for term in kept])

    def score(self, model: Submodel) -> float:
        return self.criteria.cost(self.criterion, model)

    def run(self, method: str) -> list[SelectionStep]:
        if method == "best":
            return self._best_subset()
        start = self.submodels.everything if method == "backward" else self.kept
        return list(self._walk(start, adding=method != "backward", dropping=method != "forward"))

    def _walk(self, terms: Subset, adding: bool, dropping: bool) -> Iterator[SelectionStep]:
        model = self.submodels.solved(terms)
        step = SelectionStep("start", None, model, self.score(model))
        while True:
            yield step
            terms = step.model.terms
            steps = [
                SelectionStep("drop" if term in terms else "add", term, model, self.score(model))
                for term, model in self.changes(terms, adding, dropping).items()
            ]
            lowest = min((each.criterion for each in steps), default=math.inf)
            tied = [each for each in steps if each.criterion <= lowest + TIE]
            if lowest < step.criterion - TIE:
                step = tied[0]
            elif redundant := [each for each in tied if _changes_nothing(each, step)]:
                step = redundant[-1]
            else:
                return

    def changes(self, terms: Subset, adding: bool, dropping: bool) -> dict[int, Submodel]:
        """The model that results from each term that may be added or dropped."""
        margins, outside = self.submodels.margins, self.submodels.everything - terms
        changes = [term for term in outside if adding and margins[term] <= terms]
        if dropping:
            changes += terms.difference(self.kept, *[margins[term] for term in terms])
        return self.submodels.neighbours(terms, sorted(changes))

    def best_of_each_size(self) -> list[Submodel]:
        """For each number of coefficients, the least SSE. That is best by every criterion."""
        whole = self.submodels.solved(self.submodels.everything)
        best = {whole.rank: whole}

        def beats(rank: int, model: Submodel) -> bool:
            return rank not in best or model.residual_length < best[rank].residual_length

        def may_improve(model: Submodel, columns: int) -> bool:
            return any(beats(rank, model) for rank in range(model.rank - columns, model.rank + 1))

        for model in self._subsets(whole, may_improve):
            if beats(model.rank, model):
                best[model.rank] = model
        return [best[rank] for rank in sorted(best)]

    def _best_subset(self) -> list[SelectionStep]:
        self._check_size()
        start, *_ = steps = list(self._walk(self.submodels.everything, adding=True, dropping=True))
        best = steps[-1]

        def may_improve(model: Submodel, columns: int) -> bool:
            """No branch can do better than to keep this fit while losing those columns."""
            return self.score(model._replace(rank=model.rank - columns)) < best.criterion - TIE

        for model in self._subsets(start.model, may_improve):
            if (score := self.score(model)) < best.criterion - TIE:
                best = SelectionStep("best", None, model, score)
        return [start, best._replace(action="best", term=None)]

    def _subsets(
        self, whole: Submodel, may_improve: Callable[[Submodel, int], bool]
    ) -> Iterator[Submodel]:
        """Branch and bound (Furnival and Wilson, 1974): no subset fits better than its set.

        `may_improve` is asked of each branch's model, with how many columns the branch can lose.
        """
        self._check_size()
        submodels, spans = self.submodels, self.full.design.spans
        pending = [(whole, sorted(submodels.everything - self.kept))]
        while pending:
            model, removable = pending.pop()
            if not may_improve(model, sum(len(spans[term]) for term in removable)):
                continue
            smaller = submodels.neighbours(model.terms, removable)
            # The terms that matter most head the largest branches, which are then cut soonest.
            removable = sorted(removable, key=lambda term: -smaller[term].residual_length)
            for place, term in enumerate(removable):
                child, rest = smaller[term], removable[place + 1 :]
                if submodels.is_hierarchical(child.terms):
                    yield child
                if rest:
                    pending.append((child, rest))

    def _check_size(self) -> None:
        if (count := len(self.submodels.everything - self.kept)) > MOST_FOR_BEST:
            raise LimitError("select.error.too_many_for_best", limit=MOST_FOR_BEST, count=count)


def _changes_nothing(step: SelectionStep, before: SelectionStep) -> bool:
    return step.action == "drop" and step.model.rank == before.model.rank
