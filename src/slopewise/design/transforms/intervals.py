"""cut(x, 3) learns the range that it divides. With its breaks given, cut() learns nothing."""

import numpy as np

from slopewise.design.functions import interval_labels, intervals
from slopewise.design.transforms.protocol import Learning, State, Transform
from slopewise.design.transforms.quantiles import quantiles
from slopewise.formula.terms import Call, Expression


class EqualIntervals(Transform):
    """The state is the breaks. As in R, the outer two are moved out by 0.1% of the range."""

    node: Call

    def __init__(self, node: Call) -> None:
        super().__init__(node)
        self.options = dict(node.options)
        self.learns = isinstance(self.options["breaks"], int)

    def learn(self) -> Learning:
        ends = yield from quantiles(self.x, [0, 1])
        if len(set(ends)) < 2:
            raise self.too_few_values(2)
        breaks = np.linspace(ends[0], ends[1], self.options["breaks"] + 1)
        breaks[[0, -1]] += np.array([-1, 1]) * (ends[1] - ends[0]) / 1000
        return tuple(breaks.tolist())

    def expand(self, state: State, number: int) -> Expression:
        if not self.learns:
            return self.node
        for digits in range(3, 18):  # the fewest that tell the breaks apart
            ends = [repr(float(f"{each:.{digits}g}")).removesuffix(".0") for each in state]
            if len(set(ends)) == len(ends):
                break
        options = {"labels": interval_labels(ends, self.options), **self.options, "breaks": state}
        return Call("cut", self.x, options=tuple(options.items()))

    def values_inside(self, state: State) -> dict[str, float]:
        """A value in each interval, by the interval's label."""
        cut = self.expand(state, 1)
        assert isinstance(cut, Call)
        options = dict(cut.options)
        ends = np.nan_to_num(np.array(options["breaks"], float))
        middles = ends[:-1] / 2 + ends[1:] / 2
        found = intervals(middles, options)
        return {str(found.levels[code]): x for code, x in zip(found.values, middles.tolist())}

    def accepts(self, state: State) -> bool:
        return len(state) == self.options["breaks"] + 1 and bool((np.diff(state) > 0).all())
