"""The values of expressions over some loaded rows, in double-double where it matters."""

import math
from collections.abc import Callable, Mapping
from copy import copy
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np

from slopewise.design import functions
from slopewise.design.functions import Flags, is_missing
from slopewise.design.kinds import COMPARISONS, kind_of
from slopewise.design.transforms.protocol import Curve
from slopewise.design.transforms.registry import Learned, expanded
from slopewise.errors import DataError, Note
from slopewise.formula.names import describe
from slopewise.formula.terms import (
    Call,
    Constant,
    Expression,
    Missing,
    Name,
    Operation,
    arguments_of,
    columns_in,
)
from slopewise.numerics.double import divide
from slopewise.numerics.elementwise import OPERATORS, Values, calculate
from slopewise.numerics.lanes import Floats
from slopewise.numerics.piecewise import written_out
from slopewise.numerics.stored import Stored
from slopewise.sources.table import Chunk, Column, Kind

MICROSECONDS = 86_400e6  # in a day


class Calculator:
    """Computes each expression once, and refuses a value that is undefined in a usable row."""

    def __init__(
        self,
        chunk: Chunk,
        kinds: Mapping[str, Kind],
        learned: Learned,
        locate: Callable[[int], Note],
    ) -> None:
        self.chunk, self.kinds, self.learned, self.locate = chunk, kinds, learned, locate
        self._known: dict[Expression, Values] = {}

    @cached_property
    def usable(self) -> Flags:
        """The rows whose values matter."""
        return np.ones(self.chunk.size, np.bool_)

    def only_for(self, rows: Flags) -> Self:
        """A calculator for which only these rows matter."""
        narrower = copy(self)
        narrower.usable, narrower._known = rows, dict(self._known)
        return narrower

    def refuse(
        self, faulty: Flags, key: str, value_at: Callable[[int], str] | None = None, **values: Any
    ) -> None:
        """Raise for the first faulty row, unless all such rows are left out anyway."""
        if faulty.any() and len(rows := np.flatnonzero(faulty & self.usable)):
            row = int(rows[0])
            given = {} if value_at is None else {"value": value_at(row)}
            raise DataError(key, where=self.locate(row), **values, **given)

    def refuse_infinity(self, name: str) -> None:
        self.refuse(np.isinf(self.chunk.columns[name].values), "prepare.infinite", name=name)

    def product(self, pieces: tuple[Expression, ...]) -> Values:
        def times(left: Values, right: Values) -> Values:
            return self._calculate("*", left, right, lambda: ":".join(map(describe, pieces)))

        return reduce(times, map(self.values, pieces))

    def values(self, node: Expression) -> Values:
        """An expression as numbers."""
        if node not in self._known:
            expansion = expanded(node, self.learned)
            if isinstance(expansion, Curve):
                self._known[node] = self.on_curve(expansion), None
            else:
                self._known[node] = self._compute(expansion)
        return self._known[node]

    def column(self, node: Expression) -> Column:
        """An expression of any kind, text included."""
        if isinstance(node, Name):
            return self.chunk.columns[node.name]
        kind = kind_of(node, self.kinds)
        if kind != "text":
            names = columns_in(node) if kind == "date" else ()
            zone = next(filter(None, (self.column(Name(name)).zone for name in names)), None)
            return Column(kind, self.values(node)[0], zone=zone)
        match expanded(node, self.learned):
            case Constant(level):
                return Column(kind, np.broadcast_to(np.int32(0), self.chunk.size), [level])
            case Call("cut", x, _, options):
                return functions.intervals(self.values(x)[0], dict(options))
            case Call("ifelse") as choice:
                return self._choice(choice)
        raise DataError("prepare.text_in_arithmetic", name=describe(node))

    def for_kernels(self, pieces: tuple[Expression, ...]) -> tuple[Floats | Stored, Floats | None]:
        """As `product`, but a spline's column is left for a kernel to evaluate as it reads it."""
        if len(pieces) == 1 and isinstance(curve := expanded(pieces[0], self.learned), Curve):
            return self._curve(curve), None
        return self.product(pieces)

    def on_curve(self, curve: Curve) -> Floats:
        return written_out(self._curve(curve))

    def _curve(self, curve: Curve) -> Stored:
        return curve.polynomials.of(self.values(curve.x)[0], curve.column)

    def _compute(self, node: Expression) -> Values:
        match node:
            case Name(name):
                return self._numbers(name)
            case Constant(str(text)):
                raise DataError("prepare.text_constant", text=text)
            case Constant(value):
                return np.broadcast_to(np.float64(value), self.chunk.size), None
            case Call():
                return self._call(node)
            case Operation(operator, left, right) if operator in OPERATORS:
                sides = self.values(left), self.values(right)
                return self._calculate(operator, *sides, lambda: describe(node))
            case Operation():
                return self._power(node) if node.operator == "^" else (self._condition(node), None)
        return np.broadcast_to(np.nan, self.chunk.size), None

    def _numbers(self, name: str) -> Values:
        column = self.column(Name(name))
        if column.kind == "text":
            raise DataError("prepare.text_column", name=name)
        if np.isinf(column.values).any():
            self.refuse(np.isinf(column.values), "prepare.infinite", name=name)
        return column.values, _rounding_of_days(column.values) if column.kind == "date" else None

    def _calculate(
        self, operator: str, left: Values, right: Values, text: Callable[[], str]
    ) -> Values:
        result, finite = self._arithmetic(operator, left, right)
        if not finite:
            self.refuse(_undefined(result[0], left[0], right[0]), "prepare.overflow", what=text())
        return result

    def _arithmetic(self, operator: str, left: Values, right: Values) -> tuple[Values, bool]:
        return calculate(operator, left, right)

    def _apply(self, node: Call | Operation, function: Callable[..., Floats]) -> Floats:
        arguments = arguments_of(node)
        given = [self.values(each)[0] for each in arguments]
        with np.errstate(all="ignore"):
            result = function(*given)
        if not np.isfinite(result).all():
            names = {"what": describe(node), "x": describe(arguments[0])}
            self.refuse(
                _undefined(result, *given),
                "prepare.undefined",
                lambda row: f"{given[0][row]:g}",
                **names,
            )
        return result

    def _call(self, node: Call) -> Values:
        function, options = node.function, dict(node.options)
        match function:
            case "negate" | "abs":
                high, low = self.values(node.argument)
                sign = -1.0 if function == "negate" else np.sign(high)
                return sign * high, None if low is None else sign * low
            case "cut" | "ifelse" if kind_of(node, self.kinds) == "text":
                raise DataError("prepare.text_in_arithmetic", name=describe(node))
            case "ifelse":
                return self._choice(node).values, None
            case "is.na":
                return is_missing(self.column(node.argument)).astype(np.float64), None
            case "%in%":
                x, *choices = self._comparable(node, ordered=False)
                return np.isin(x, [each[:1] for each in choices]).astype(np.float64), None
            case "round":
                digits = options.get("digits", 0)
                return self._apply(node, lambda x: functions.rounded(x, digits)), None
            case "rowmean" | "pmin" | "pmax":
                items = [self.values(each)[0] for each in arguments_of(node)]
                if function == "rowmean":
                    return functions.row_mean(items, options.get("min", 1)), None
                return functions.extreme(items, function == "pmax", "na.rm" in options), None
        return self._apply(node, getattr(np, functions.NUMPY_NAMES.get(function, function))), None

    def _power(self, node: Operation) -> Values:
        exponent = node.right.value if isinstance(node.right, Constant) else None
        if isinstance(exponent, str) or exponent is None or exponent < 1 or exponent % 1:
            unknown = np.isnan(self.values(node.left)[0]) | np.isnan(self.values(node.right)[0])
            result = self._apply(node, np.power)
            return np.where(unknown, np.nan, result), None  # NumPy takes NaN⁰ for 1
        if exponent == 1:
            return self.values(node.left)
        halves = math.floor(exponent / 2), math.ceil(exponent / 2)
        left, right = (self.values(Operation("^", node.left, Constant(half))) for half in halves)
        return self._calculate("*", left, right, lambda: describe(node))

    def _condition(self, node: Operation) -> Floats:
        """The right side of & or | may be undefined in rows that the left side has settled."""
        if node.operator in COMPARISONS:
            left, right = self._comparable(node, ordered=node.operator not in ("==", "!="))
            holds = functions.COMPARE[node.operator](left, right)
            return functions.truth(holds, functions.missing_in(left, right))
        left = self.values(node.left)[0]
        unsettled = left != 0 if node.operator == "&" else ~(np.abs(left) > 0)
        right = self.only_for(self.usable & unsettled).values(node.right)[0]
        return (functions.both if node.operator == "&" else functions.either)(left, right)

    def branches(self, node: Call) -> tuple[Floats, Self, Self]:
        """The test of an ifelse(), and a calculator for the rows that take each branch."""
        test = self.values(node.argument)[0]
        yes, no = (self.only_for(self.usable & rows) for rows in (np.abs(test) > 0, test == 0))
        return test, yes, no

    def _choice(self, node: Call) -> Column:
        test, *calculators = self.branches(node)
        is_text = kind_of(node, self.kinds) == "text"
        columns = []
        for calculator, branch in zip(calculators, node.others):
            if is_text and branch == Missing():
                columns.append(Column("text", np.full(self.chunk.size, -1, np.int32), (), True))
            elif is_text:
                columns.append(calculator.column(branch))
            elif kind_of(branch, self.kinds) == "text":
                raise DataError("prepare.mixed_branches", what=describe(node))
            else:
                columns.append(Column("number", calculator.values(branch)[0]))
        return functions.chosen(test, *columns)

    def _comparable(self, node: Call | Operation, ordered: bool) -> list[Floats]:
        sides = arguments_of(node)
        numbers = functions.comparable([self.column(side) for side in sides], ordered)
        return numbers or [self.values(side)[0] for side in sides]  # which refuses the text


def _undefined(result: Floats, *given: Floats) -> Flags:
    """Where a result is not finite, though nothing that it came from is missing."""
    return ~reduce(np.logical_or, map(np.isnan, given), np.isfinite(result))


def _rounding_of_days(days: Floats) -> Floats | None:
    """The exact time, to the microsecond, less its value as a float64 count of days."""
    part = days - np.trunc(days)
    if not (np.abs(part) > 0).any():
        return None
    high, low = divide((np.rint(part * MICROSECONDS), 0.0), (MICROSECONDS, 0.0))
    return (high - part) + low
