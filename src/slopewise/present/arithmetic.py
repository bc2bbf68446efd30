"""Arithmetic that a reader can redo: each step shows the digits that it needs to come out right.

A `Calculation` is both written and evaluated, so the two cannot differ. Its numbers get more and
more digits until the result, worked from them as shown, rounds to the result as shown.
"""

import operator
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import reduce
from typing import NamedTuple, TypeAlias

from slopewise.language.maths import tex_number
from slopewise.language.numbers import Number
from slopewise.present.document import Equation

DIGITS = 6  # of a result
MOST_DIGITS = 15  # that a calculator or a spreadsheet holds
SHORT = 12  # a number that ends within this many digits is fed in whole
TERMS_PER_LINE = 2

_OPERATIONS: dict[str, Callable[..., Decimal]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "square": lambda x: x * x,
    "root": Decimal.sqrt,
}


def rounded(value: Decimal, digits: int) -> Decimal:
    """Round to significant digits, but keep all the digits before the point."""
    if not value.is_finite() or not value:
        return value
    if value.adjusted() < SHORT:
        digits = max(digits, value.adjusted() + 1)
    return Decimal(f"{value:.{digits - 1}e}")


def shown(value: Decimal, digits: int = DIGITS) -> Number:
    """Format as `numbers.significant` does, for values that may be too large for a float."""
    near = rounded(value, digits).normalize()
    if not near.is_finite() or not near:
        return Number("0" if near.is_zero() else "NaN", float(value))
    plain = -5 < near.adjusted() < max(SHORT, digits)
    return Number(f"{near:f}" if plain else f"{near:e}", float(value))


def tex(value: Decimal, digits: int = DIGITS) -> str:
    return tex_number(shown(value, digits))


def digits_for(value: Decimal, digits: int) -> int:
    """The digits with which a number is fed into a step: all of them, if it has few."""
    is_short = rounded(value, SHORT) == rounded(value, MOST_DIGITS)
    return max(digits, SHORT) if is_short else digits


def fed(value: Decimal, digits: int) -> Decimal:
    return rounded(value, digits_for(value, digits))


def resolving(value: Decimal, spread: Decimal, digits: int = DIGITS) -> int:
    """How many digits of a value show three digits of its spread, however large the value."""
    if not (value and spread and spread.is_finite()):
        return digits
    return min(MOST_DIGITS, max(digits, value.adjusted() - spread.adjusted() + 3))


def reproduces(redone: Decimal, result: Decimal, digits: int) -> bool:
    if not result:
        return redone.is_zero()
    return redone.is_finite() and rounded(redone, digits) == rounded(result, digits)


def _past_tie(value: Decimal, digits: int) -> int:
    """A value that ends in a 5 just past its last digit keeps the 5, as it could go either way."""
    figures = rounded(value, MOST_DIGITS - 1).normalize().as_tuple().digits
    kept = len(rounded(value, digits).as_tuple().digits)
    return kept + 1 if figures[kept:] == (5,) else digits


def fewest_digits(suffice: Callable[[int], bool], least: int = DIGITS) -> int | None:
    return next(filter(suffice, range(least, MOST_DIGITS + 1)), None)


Operand: TypeAlias = "Calculation | Decimal | int"


class Calculation:
    """A number, or an operation on calculations."""

    def __init__(self, operation: str, *operands: Operand, number: Decimal | int = 0) -> None:
        self.operation, self.number = operation, Decimal(number)
        self.operands = [given(each) for each in operands]

    def __add__(self, other: Operand) -> "Calculation":
        return Calculation("+", self, other)

    def __sub__(self, other: Operand) -> "Calculation":
        return Calculation("-", self, other)

    def __mul__(self, other: Operand) -> "Calculation":
        return Calculation("*", self, other)

    def __truediv__(self, other: Operand) -> "Calculation":
        return Calculation("/", self, other)

    def value(self, digits: int) -> Decimal:
        if not self.operands:
            return fed(self.number, digits)
        return _OPERATIONS[self.operation](*(each.value(digits) for each in self.operands))

    def tex(self, digits: int) -> str:
        if not self.operands:
            return tex(self.number, digits_for(self.number, digits))
        left, right = self.operands[0], self.operands[-1]
        match self.operation:
            case "/":
                return rf"\frac{{{left.tex(digits)}}}{{{right.tex(digits)}}}"
            case "root":
                return rf"\sqrt{{{left.tex(digits)}}}"
            case "square":
                return left.factor(digits) + "^2"
            case "*":
                return rf"{left.factor(digits)} \times {right.factor(digits)}"
        later = right.tex(digits)
        later = f"({later})" if later.startswith("-") or right.operation in ("+", "-") else later
        return f"{left.tex(digits)} {self.operation} {later}"

    def factor(self, digits: int) -> str:
        text = self.tex(digits)
        if self.operation in ("+", "-"):
            return rf"\left({text}\right)" if r"\frac" in text else f"({text})"
        needs_brackets = not self.operands and (text.startswith("-") or r"\times" in text)
        return f"({text})" if needs_brackets else text

    def lines(self, digits: int) -> list[str]:
        """A long sum, a few terms to a line."""
        terms, rest = [], self
        while rest.operation == "+":
            terms.append(rest.operands[1].tex(digits))
            rest = rest.operands[0]
        terms = [rest.tex(digits), *(f"({t})" if t.startswith("-") else t for t in terms[::-1])]
        if len(terms) <= TERMS_PER_LINE + 1 and len("".join(terms)) < 70:
            return [" + ".join(terms)]
        starts = range(0, len(terms), TERMS_PER_LINE)
        return [" + ".join(terms[start : start + TERMS_PER_LINE]) for start in starts]


def given(value: Operand) -> Calculation:
    return value if isinstance(value, Calculation) else Calculation("", number=value)


def square(value: Operand) -> Calculation:
    return Calculation("square", value)


def root(value: Operand) -> Calculation:
    return Calculation("root", value)


def total(terms: Sequence[Calculation]) -> Calculation:
    return reduce(operator.add, terms)


def dot(left: Sequence[Decimal], right: Sequence[Decimal]) -> Calculation:
    return total([given(b) if a == 1 else given(a) * b for a, b in zip(left, right)])


class WorkedStep(NamedTuple):
    equation: Equation
    redoable: bool  # false where cancellation takes more digits than a calculator has


def step(
    symbol: str, formula: str, calculation: Calculation, result: Decimal, digits: int = DIGITS
) -> WorkedStep:
    """The formula, the formula with its numbers, and the result. Numbers that mislead stay out."""
    digits = _past_tie(result, digits)
    needed = fewest_digits(lambda d: reproduces(calculation.value(d), result, digits), digits)
    first, *further = calculation.lines(needed) if needed else [""]
    return WorkedStep(
        _chain(symbol, formula, first, further, tex(result, digits)), needed is not None
    )


def worked(
    symbol: str, formula: str, calculation: Calculation, result: Decimal, digits: int = DIGITS
) -> Equation:
    return step(symbol, formula, calculation, result, digits).equation


def stated(symbol: str, formula: str, result: Decimal, digits: int = DIGITS) -> Equation:
    """A result with too many terms to write out."""
    return Equation(f"{symbol} = {formula} = {tex(result, digits)}")


def interval_digits(low: Decimal, high: Decimal) -> int:
    return resolving(max(abs(low), abs(high)), high - low, DIGITS + 1)


def worked_interval(
    formula: str, centre: Decimal, margin: Calculation, low: Decimal, high: Decimal
) -> Equation:
    digits, middle = interval_digits(low, high), given(centre)
    ends = (middle - margin, low), (middle + margin, high)
    needed = fewest_digits(
        lambda d: all(reproduces(end.value(d), result, digits) for end, result in ends), digits
    )
    numbers = [rf"&= {middle.tex(needed)} \pm {margin.tex(needed)}"] if needed else []
    return Equation(f"& {formula}", *numbers, rf"&= [{tex(low, digits)}, {tex(high, digits)}]")


def _chain(symbol: str, formula: str, first: str, further: list[str], result: str) -> Equation:
    steps = [f"&= {each}" for each in (formula, first) if each and each != result]
    steps += [rf"&\quad + {line}" for line in further]
    steps.append(f"&= {result}")
    return Equation(f"{symbol} {steps[0]}", *steps[1:])
