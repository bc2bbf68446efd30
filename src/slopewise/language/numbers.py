"""How numbers are written. Each format gives a `Number`: text that remembers its value."""

from collections.abc import Iterable
from math import isfinite, isnan
from typing import Self

# Outside these powers of ten, a number is easier to read with an exponent.
_SMALLEST_PLAIN, _LARGEST_PLAIN = -4, 11
MOST_DIGITS = 8  # that a cell is stretched to, for the sake of a smaller neighbour


class Number(str):
    """A number as it is shown. In a table, a workbook or CSV gets its full `value` instead."""

    value: float
    mark: str = ""  # the stars that it ends with

    def __new__(cls, shown: str, value: float | None = None) -> Self:
        number = super().__new__(cls, shown)
        if value is not None:  # Absent only while unpickling, which restores it afterwards.
            number.value = value
        return number


class PValue(Number):
    """A narrow page keeps a column of these in view."""


def marked(number: Number, mark: str) -> Number:
    """A number with the stars of its test: 2.517*."""
    shown = Number(number + mark, number.value)
    shown.mark = mark
    return shown


def bracketed(number: Number) -> Number:
    return Number(f"({number})", number.value)


def overhang(cell: str) -> str:
    """What follows a number's last digit. Tables let it hang, so that the digits line up."""
    if not isinstance(cell, Number):
        return ""
    return cell.mark or ")" * cell.endswith(")")


def significant(value: float, digits: int = 4, *, trim: bool = False) -> Number:
    """At least `digits` significant digits: 471.8, 0.004190, 123457, 2.490e-74.

    With `trim`, zeros at the end are left off, so that 40.9 stays 40.9 at any precision.
    """
    value = float(value)
    if not isfinite(value):
        return _undefined(value)
    if value == 0:
        return Number("0", value)
    power = _power(value, digits)
    if _SMALLEST_PLAIN <= power <= _LARGEST_PLAIN:
        shown = f"{value:.{max(digits - 1 - power, 0)}f}"
    else:
        shown = f"{value:.{digits - 1}e}"
    if trim and "." in shown:
        mantissa, e, exponent = shown.partition("e")
        shown = mantissa.rstrip("0").rstrip(".") + e + exponent
    return Number(shown, value)


def fixed(value: float, decimals: int = 3) -> Number:
    """Exactly `decimals` decimals, for numbers with a natural scale: t, R², a table's p-values."""
    value = float(value)
    if not abs(value) < 10.0 ** (_LARGEST_PLAIN + 1):
        return significant(value)
    return Number(f"{value:z.{decimals}f}", value)


def column(values: Iterable[float], decimals: int = 3, digits: int = 3) -> list[Number]:
    """Numbers in the data's units, all with the same decimals so that their points line up.

    There are at least `decimals`, and more where the smallest needs them to show `digits`
    significant digits, unless that would make the largest long. A value that is then left with
    fewer than two digits takes an exponent, and a very large one gives up its own decimals.
    """
    numbers = [float(value) for value in values]
    powers = [_power(v, digits) if v and isfinite(v) else None for v in numbers]
    plain = [p for p in powers if p is not None and _SMALLEST_PLAIN <= p <= _LARGEST_PLAIN]
    needed, room = digits - 1 - min(plain, default=digits), _room(max(plain, default=0))
    shared = max(decimals, min(needed, room))
    shown = []
    for value, power in zip(numbers, powers):
        if power is None:
            shown.append(fixed(value, shared))
        elif max(_SMALLEST_PLAIN, min(digits, 2) - 1 - shared) <= power <= _LARGEST_PLAIN:
            shown.append(fixed(value, min(shared, _room(power))))
        else:
            shown.append(Number(f"{value:.{max(digits, 4) - 1}e}", value))
    return shown


def interval_ends(low: Iterable[float], high: Iterable[float]) -> tuple[list[Number], list[Number]]:
    """The two columns of some intervals, with the same decimals in both."""
    lows = [*low]
    both = column([*lows, *high])
    return both[: len(lows)], both[len(lows) :]


def _room(power: int) -> int:
    """The decimals that a number with this leading power of ten has room for."""
    return max(0, MOST_DIGITS - 1 - power)


def p_value(p: float) -> PValue:
    """A p-value as documents write it: 0.032, or "< 0.001"."""
    return PValue("< 0.001", float(p)) if p < 0.001 else rounded_p(p)


def rounded_p(p: float) -> PValue:
    """A p-value to three decimals, even if that makes it 0.000."""
    return PValue(fixed(p, 3), float(p))


def exact_p(p: float) -> PValue:
    """0.032, or 2.49e-74, for where the size of a small one is itself of interest."""
    if not p < 0.001:
        return rounded_p(p)
    return PValue("< 1e-300" if p < 1e-300 else f"{p:.2e}", float(p))


def count(value: float) -> Number:
    """A count or degrees of freedom: 506, 2,000,000, or 12.5 where it is not whole."""
    if not isfinite(value) or value != int(value):
        return significant(value, 6, trim=True)
    whole = int(value)
    return Number(f"{whole:,}" if abs(whole) >= 10_000 else str(whole), whole)


def degrees(df: float) -> Number:
    """Degrees of freedom: 28, or 4.37 where they are estimated."""
    return count(df) if df % 1 == 0 else fixed(df, 2)


def percent(fraction: float, digits: int = 4) -> str:
    """0.025 as "2.5%", and 0.95 as "95%"."""
    return significant(100 * fraction, digits, trim=True) + "%"


def number(value: float) -> Number:
    """The format for a number that nobody chose one for."""
    return count(value) if hasattr(value, "__index__") else significant(value, trim=True)


def _power(value: float, digits: int) -> int:
    """The power of ten of the leading digit, after rounding: 9.9996 to four digits has 1."""
    return int(f"{value:.{digits - 1}e}".partition("e")[2])


def _undefined(value: float) -> Number:
    return Number("NaN" if isnan(value) else str(value), value)
