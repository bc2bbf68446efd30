"""center(), scale() and poly(), which all learn from the sums of powers of x."""

import math

import numpy as np

from slopewise.design.transforms.protocol import Learning, Reduction, State, Transform
from slopewise.formula.terms import BasisColumn, Call, Constant, Expansion, Expression, Operation
from slopewise.numerics.accumulate import accumulate
from slopewise.numerics.blocks import Matrix
from slopewise.numerics.elementwise import Values
from slopewise.numerics.eliminate import COEFFICIENT, CONSTANT, LENGTH, factorise
from slopewise.numerics.gram import Gram, merge
from slopewise.numerics.lanes import Columns, Floats


class Standardised(Transform):
    """center(x) and scale(x). The state is the mean and the standard deviation."""

    def learn(self) -> Learning:
        gram = yield Reduction([self.x], _gram_of, _merge)
        count, facts = gram.sums[0, 0, 0], factorise(gram.sums, gram.shift)[1]
        mean, length = facts[COEFFICIENT, 0] / gram.scale[1], facts[LENGTH, 1] / gram.scale[1]
        if not count or (not length and self.node.function == "scale"):
            raise self.too_few_values(2)
        return float(mean), float(length / math.sqrt(max(count - 1, 1)))

    def expand(self, state: State, number: int) -> Expression:
        mean, deviation = map(Constant, state)
        centred = Operation("-", self.x, mean)
        return centred if self.node.function == "center" else Operation("/", centred, deviation)

    def accepts(self, state: State) -> bool:
        return len(state) == 2


class Polynomial(Transform):
    """poly(x, degree). The state is the α of the recurrence, then the polynomials' lengths."""

    node: Expansion

    def __init__(self, node: Expansion) -> None:
        super().__init__(node)
        self.degree, self.learns = node.size, "raw" not in dict(node.options)

    @property
    def input(self) -> Expression:
        return Call("scale", self.x)

    def learn(self) -> Learning:
        powers = [Operation("^", self.input, Constant(k + 1.0)) for k in range(self.degree)]
        gram = yield Reduction(powers, _gram_of, _merge)
        factor, facts = factorise(gram.sums, gram.shift)
        lengths = facts[LENGTH] / gram.scale
        if not lengths.all():
            raise self.too_few_values(self.degree + 1)
        # Each α is the change in the second coefficient from one monic polynomial to the next.
        second = [0.0, facts[CONSTANT, 1], *np.diagonal(factor[0], -1)[1:]]
        return *(-np.diff(second)).tolist(), *lengths.tolist()

    def expand(self, state: State, number: int) -> Expression:
        """pₖ = (u − αₖ₋₁)·pₖ₋₁ − (‖pₖ₋₁‖/‖pₖ₋₂‖)²·pₖ₋₂, on pₖ scaled to unit length."""
        if not self.learns:
            return Operation("^", self.x, Constant(number))
        k, alphas, lengths = number, state[: self.degree], state[self.degree :]
        if k == 0:
            return Constant(1 / lengths[0])
        shifted = Operation("-", self.input, Constant(alphas[k - 1]))
        result = Operation("*", shifted, BasisColumn(self.node, k - 1))
        if k > 1:
            ratio = Constant(lengths[k - 1] / lengths[k - 2])
            result = Operation("-", result, Operation("*", ratio, BasisColumn(self.node, k - 2)))
        return Operation("*", result, Constant(lengths[k - 1] / lengths[k]))

    def accepts(self, state: State) -> bool:
        return len(state) == 2 * self.degree + 1


def _gram_of(columns: list[Values], frequencies: Floats | None) -> Gram:
    high, low = zip(*columns)
    size = 1 + len(columns)
    matrix = Matrix(len(high[0]), Columns((frequencies, *high), (None, *low)), size, size)
    return accumulate(matrix, precise=True).gram


def _merge(left: Gram, right: Gram) -> Gram:
    places = np.arange(len(left.shift))
    return merge(len(places), (left, places), (right, places))
