"""The values of a formula's expressions over one partition, in double-double where it matters."""

import math
from collections.abc import Callable
from functools import cached_property, reduce
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slopewise.design.plan import Plan, Product
from slopewise.design.transforms.registry import expanded
from slopewise.errors import DataError
from slopewise.formula.names import composed, describe
from slopewise.formula.terms import Call, Constant, Expression, Name, Operation
from slopewise.numerics.double import divide
from slopewise.numerics.elementwise import OPERATORS, Values, calculate
from slopewise.numerics.lanes import Floats
from slopewise.sources.table import Column, Partition

MICROSECONDS = 86_400e6  # in a day
COMPARISONS: dict[str, Callable[..., Any]] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
    "&": np.logical_and,
    "|": np.logical_or,
}


def is_missing(column: Column) -> NDArray[np.bool_]:
    return column.values < 0 if column.kind == "text" else np.isnan(column.values)


def _rounding_of_days(days: Floats) -> Floats | None:
    """The exact time, to the microsecond, less its value as a float64 count of days."""
    part = days - np.trunc(days)
    if not (np.abs(part) > 0).any():
        return None
    high, low = divide((np.rint(part * MICROSECONDS), 0.0), (MICROSECONDS, 0.0))
    return (high - part) + low


class Evaluator:
    """A loaded partition that computes each expression once."""

    def __init__(self, plan: Plan, partition: Partition) -> None:
        self.plan, self.partition, self.chunk = plan, partition, partition.load()
        self.fingerprints: dict[str, Floats] = {}  # of the columns that a kernel has read
        self._known: dict[Expression, Values] = {}
        self.is_wanted: Callable[[], NDArray[np.bool_]] | None = None  # if an estimator drops rows

    @cached_property
    def usable(self) -> NDArray[np.bool_]:
        """Which rows have every value and some weight. Kernels work this out faster themselves."""
        usable = self.is_wanted() if self.is_wanted else np.ones(self.chunk.size, np.bool_)
        for column in chain(self.chunk.columns.values(), self.chunk.labels.values()):
            usable &= ~is_missing(column)
        for name in (self.plan.weights, self.plan.frequencies):
            if name is not None:
                usable &= self.chunk.columns[name].values != 0
        return usable

    def refuse(self, faulty: NDArray[np.bool_], describe_row: Callable[[int, str], str]) -> None:
        """Raise for the first faulty row, unless all such rows are left out anyway."""
        rows = np.flatnonzero(faulty & self.usable)
        if len(rows):
            raise DataError(describe_row(int(rows[0]), self.partition.locate(int(rows[0]))))

    def refuse_infinity(self, name: str) -> None:
        self.refuse(
            np.isinf(self.chunk.columns[name].values),
            lambda _, where: (
                f"Column '{name}' is infinite at {where}. Correct the value, or make it missing."
            ),
        )

    def product(self, pieces: Product) -> Values:
        def times(left: Values, right: Values) -> Values:
            return self._calculate("*", left, right, lambda: ":".join(map(describe, pieces)))

        return reduce(times, map(self.values, pieces))

    def values(self, node: Expression) -> Values:
        if node not in self._known:
            self._known[node] = self._compute(expanded(node, self.plan.learned))
        return self._known[node]

    def _compute(self, node: Expression) -> Values:
        if isinstance(node, Name):
            return self._column(node.name)
        if isinstance(node, Constant):
            if isinstance(node.value, str):
                raise DataError(f'"{node.value}" is text: compare it to a text column with ==.')
            return self._constant(node.value)
        if isinstance(node, Call):
            return self._call(node)
        assert isinstance(node, Operation)
        if node.operator in OPERATORS:
            left, right = self.values(node.left), self.values(node.right)
            return self._calculate(node.operator, left, right, lambda: describe(node))
        return self._power(node) if node.operator == "^" else self._comparison(node)

    def _column(self, name: str) -> Values:
        column = self.chunk.columns[name]
        if column.kind == "text":
            raise DataError(
                f"Column '{name}' is text, so the formula cannot calculate with it. "
                'Use it alone as a factor, or compare it to a level with == "level".'
            )
        if np.isinf(column.values).any():
            self.refuse_infinity(name)
        return column.values, _rounding_of_days(column.values) if column.kind == "date" else None

    def _constant(self, value: float) -> Values:
        return np.broadcast_to(np.float64(value), self.chunk.size), None

    def _calculate(
        self, operator: str, left: Values, right: Values, text: Callable[[], str]
    ) -> Values:
        result, finite = calculate(operator, left, right)
        if not finite:
            self._refuse_undefined(result[0], text(), "it divides by zero or overflows")
        return result

    def _refuse_undefined(self, result: Floats, text: str, cause: str) -> None:
        self.refuse(
            ~np.isfinite(result),
            lambda _, where: (
                f"{text} is not a finite number at {where}: {cause}. "
                "Leave that row out, or change the formula."
            ),
        )

    def _apply(self, node: Call | Operation, function: Callable[..., Floats], *xs: Any) -> Values:
        with np.errstate(all="ignore"):
            result = function(*[self.values(x)[0] for x in xs])
        faulty = ~np.isfinite(result)
        if faulty.any():
            given = self.values(xs[0])[0]
            self.refuse(
                faulty,
                lambda row, where: (
                    f"{describe(node)} is not a finite number at {where}, where "
                    f"{describe(xs[0])} is {given[row]:g}. Leave that row out, or use a "
                    "transform that is defined there."
                ),
            )
        return result, None

    def _call(self, node: Call) -> Values:
        if node.function in ("negate", "abs"):
            high, low = self.values(node.argument)
            sign = -1.0 if node.function == "negate" else np.sign(high)
            return sign * high, None if low is None else sign * low
        return self._apply(node, getattr(np, node.function), node.argument)

    def _power(self, node: Operation) -> Values:
        exponent = node.right.value if isinstance(node.right, Constant) else None
        if isinstance(exponent, str) or exponent is None or exponent < 1 or exponent % 1:
            result = self._apply(node, np.power, node.left, node.right)[0]
            unknown = np.isnan(self.values(node.left)[0]) | np.isnan(self.values(node.right)[0])
            return np.where(unknown, np.nan, result), None  # NumPy takes NaN⁰ for 1
        if exponent == 1:
            return self.values(node.left)
        halves = math.floor(exponent / 2), math.ceil(exponent / 2)
        left, right = (self.values(Operation("^", node.left, Constant(half))) for half in halves)
        return self._calculate("*", left, right, lambda: describe(node))

    def _comparison(self, node: Operation) -> Values:
        """1 or 0, and missing where either side is."""
        sides = node.left, node.right
        if node.operator in ("==", "!=") and all(map(self._is_text, sides)):
            left, right = self._common_codes(sides)
        else:
            left, right = (self.values(side)[0] for side in sides)
        unknown = np.isnan(left) | np.isnan(right)
        return np.where(unknown, np.nan, COMPARISONS[node.operator](left, right)), None

    def _is_text(self, node: Expression) -> bool:
        if isinstance(node, Name):
            return self.chunk.columns[node.name].kind == "text"
        return isinstance(node, Constant) and isinstance(node.value, str)

    def _common_codes(self, sides: tuple[Any, Any]) -> list[Floats]:
        numbers: dict[str, int] = {}
        coded = []
        for side in sides:
            if isinstance(side, Name):
                _, codes, levels, *_ = self.chunk.columns[side.name]
            else:
                codes, levels = np.zeros(self.chunk.size, np.int32), [side.value]
            own = [numbers.setdefault(composed(str(level)), len(numbers)) for level in levels]
            coded.append(np.array([*own, np.nan])[codes])
        return coded
