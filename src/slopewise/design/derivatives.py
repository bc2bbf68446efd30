"""The derivatives of a formula's expressions in one column, row by row, in double-double."""

import math
from functools import reduce

import numpy as np

from slopewise.design.evaluate import Evaluator
from slopewise.design.plan import CONDITIONS, Product
from slopewise.design.transforms.registry import expanded
from slopewise.formula.terms import Call, Constant, Expression, Name, Operation
from slopewise.numerics.elementwise import Values, calculate

Slope = Values | None  # None where an expression does not change with the column


class Derivatives:
    """A comparison has no slope between its jumps, so it counts as a constant."""

    def __init__(self, source: Evaluator, name: str) -> None:
        self.source, self.name = source, name
        self._known: dict[Expression, Slope] = {}

    def of_product(self, pieces: Product) -> Slope:
        total = None
        for at, piece in enumerate(pieces):
            if self.of(piece) is not None:
                others = map(self.source.values, (*pieces[:at], *pieces[at + 1 :]))
                total = _plus(total, reduce(_times, others, self.of(piece)))
        return total

    def of(self, node: Expression) -> Slope:
        if node not in self._known:
            with np.errstate(all="ignore"):
                self._known[node] = self._compute(expanded(node, self.source.plan.learned))
        return self._known[node]

    def _compute(self, node: Expression) -> Slope:
        match node:
            case Name(name) if name == self.name:
                return self._constant(1.0)
            case Call(_, argument) if (inner := self.of(argument)) is not None:
                return _times(inner, self._outer(node))
            case Operation(operator, left, right) if operator not in CONDITIONS:
                if self.of(left) is not None or self.of(right) is not None:
                    return self._operation(node)
        return None

    def _operation(self, node: Operation) -> Slope:
        u, v = self.source.values(node.left), self.source.values(node.right)
        du, dv = self.of(node.left), self.of(node.right)
        match node.operator:
            case "+":
                return _plus(du, dv)
            case "-":
                return _plus(du, self._scaled(dv, -1.0))
            case "*":
                return _plus(_times(du, v), _times(dv, u))
            case "/":
                top = _plus(du, self._scaled(_times(dv, self.source.values(node)), -1.0))
                return top and calculate("/", top, v)[0]
        if isinstance(node.right, Constant) and (power := float(node.right.value)) >= 2:
            lower = self.source.values(Operation("^", node.left, Constant(power - 1)))
        else:
            lower = u[0] ** (v[0] - 1), None
        growth = dv and _times(dv, (self.source.values(node)[0] * np.log(u[0]), None))
        return _plus(_times(_times(du, lower), v), growth)

    def _outer(self, node: Call) -> Values:
        """The derivative of a function in its own argument."""
        x = self.source.values(node.argument)[0]
        slopes = {
            "negate": lambda: np.full_like(x, -1.0),
            "log": lambda: 1 / x,
            "log2": lambda: 1 / (x * math.log(2)),
            "log10": lambda: 1 / (x * math.log(10)),
            "log1p": lambda: 1 / (1 + x),
            "exp": lambda: np.exp(x),
            "sqrt": lambda: 0.5 / np.sqrt(x),
            "abs": lambda: np.sign(x),
            "sin": lambda: np.cos(x),
            "cos": lambda: -np.sin(x),
        }
        return slopes[node.function](), None

    def _constant(self, value: float) -> Values:
        return self.source.values(Constant(value))

    def _scaled(self, slope: Slope, factor: float) -> Slope:
        return _times(slope, self._constant(factor))


def _plus(left: Slope, right: Slope) -> Slope:
    return calculate("+", left, right)[0] if left and right else left or right


def _times(slope: Slope, factor: Values) -> Slope:
    return slope and calculate("*", slope, factor)[0]
