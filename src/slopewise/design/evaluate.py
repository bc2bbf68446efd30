"""One partition as a model reads it: its values, and which of its rows can be used."""

from collections.abc import Callable
from functools import cached_property, reduce
from typing import Any

import numpy as np

from slopewise.design.calculate import Calculator
from slopewise.design.crossed import with_crossed
from slopewise.design.functions import Flags
from slopewise.design.functions import is_missing as is_missing
from slopewise.design.plan import Plan
from slopewise.design.roles import label_columns
from slopewise.design.transforms.registry import transforms_in
from slopewise.errors import DataError
from slopewise.formula.names import describe
from slopewise.formula.terms import columns_in
from slopewise.numerics.lanes import Floats
from slopewise.sources.table import Partition


class Evaluator(Calculator):
    def __init__(self, plan: Plan, partition: Partition) -> None:
        chunk = with_crossed(partition.load(), plan.keys)
        super().__init__(chunk, plan.kinds, plan.learned, partition.locate)
        self.plan, self.partition = plan, partition
        self.fingerprints: dict[str, Floats] = {}  # of the columns that a kernel has read
        self.scores: dict[int, Any] = {}  # what replays that share a pass have found, by estimate
        self.is_wanted: Callable[[], Flags] | None = None  # set if an estimator drops rows
        self.unseen: Flags | np.bool_ = np.False_  # rows that were let through with a new level

    def meet_new_levels(self, rows: Flags, error_at: Callable[[int], DataError]) -> None:
        """Refuse the first usable row among these, or remember them if the plan lets them pass."""
        rows = rows & self.usable
        if self.plan.unseen == "missing":
            self.unseen = self.unseen | rows
        elif rows.any():
            error = error_at(int(rows.argmax()))
            raise error.then("predict.error.unseen") if self.plan.unseen else error

    @cached_property
    def usable(self) -> Flags:
        """Which rows have every value and some weight. Kernels work this out faster themselves."""
        return self.usable_without(self.missing())

    def missing(self) -> dict[str, Flags]:
        """The rows that are left out as incomplete, by the column or the call that causes it."""
        chunk, optional = self.chunk, self.plan.optional_columns
        causes = {n: is_missing(chunk.columns[n]) for n in chunk.columns if n not in optional}
        causes |= {name: is_missing(chunk.labels[name]) for name in label_columns(chunk.labels)}
        if not self.plan.calls_with_own_gaps:
            return causes
        so_far = self.only_for(self.usable_without(causes))
        for call in self.plan.calls_with_own_gaps:
            if transforms_in(call).keys() <= self.learned.keys():  # it may still be learning
                gaps = unexplained = is_missing(so_far.column(call))
                for name in columns_in(call):
                    own = gaps & is_missing(chunk.columns[name])
                    causes[name], unexplained = causes.get(name, own) | own, unexplained & ~own
                causes[describe(call)] = unexplained  # such as a value outside a cut's breaks
        return causes

    def usable_without(self, causes: dict[str, Flags]) -> Flags:
        """The rows that have some weight, and that none of these causes leaves out."""
        usable = ~reduce(np.logical_or, causes.values(), np.zeros(self.chunk.size, np.bool_))
        if self.is_wanted:
            usable &= self.is_wanted()
        for name in (self.plan.weights, self.plan.frequencies):
            if name is not None:
                usable &= self.chunk.columns[name].values != 0
        return usable
