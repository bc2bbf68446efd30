"""The derivatives of a formula's expressions in one column, row by row, in double-double."""

import math
from functools import reduce
from typing import Any

import numpy as np

from slopewise.design.calculate import Calculator
from slopewise.design.kinds import smooth_arguments
from slopewise.design.plan import Product
from slopewise.design.transforms.protocol import Curve
from slopewise.design.transforms.registry import expanded
from slopewise.formula.terms import Call, Constant, Expression, Name, Operation, arguments_of
from slopewise.numerics.elementwise import Values, calculate

Slope = Values | None  # None where an expression does not change with the column


class Derivatives:
    """A comparison or a cut has no slope between its jumps, so it counts as a constant."""

    def __init__(self, source: Calculator, name: str) -> None:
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
                self._known[node] = self._compute(expanded(node, self.source.learned))
        return self._known[node]

    def _compute(self, node: Expression | Curve) -> Slope:
        match node:
            case Name(name) if name == self.name:
                return self._constant(1.0)
            case Curve(x, polynomials, column):
                outer = Curve(x, polynomials.derivative, column)
                return _times(self.of(x), (self.source.on_curve(outer), None))
            case Call("ifelse"):
                test, *branches = self.source.branches(node)
                slopes = [
                    Derivatives(own, self.name).of(x) for own, x in zip(branches, node.others)
                ]
                return self._mixed(slopes, [test != 0, test == 0])
            case _ if all(self.of(each) is None for each in smooth_arguments(node)):
                return None
            case Call("rowmean" | "pmin" | "pmax"):
                return self._across_columns(node)
            case Call(_, argument):
                return _times(self.of(argument), self._outer(node))
            case Operation():
                return self._operation(node)
        return None

    def _across_columns(self, node: Call) -> Slope:
        """A mean moves with the items that are present, and an extreme with those that reach it."""
        items = np.array([self.source.values(each)[0] for each in arguments_of(node)])
        used = items == (items if node.function == "rowmean" else self.source.values(node)[0])
        return self._mixed([*map(self.of, arguments_of(node))], used / used.sum(axis=0))

    def _mixed(self, slopes: list[Slope], shares: Any) -> Slope:
        """A weighted sum of slopes, row by row. One may be undefined where its share is zero."""
        parts = [np.where(w > 0, w * slope[0], 0.0) for slope, w in zip(slopes, shares) if slope]
        return (reduce(np.add, parts), None) if parts else None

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
            "asinh": lambda: 1 / np.hypot(1, x),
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
