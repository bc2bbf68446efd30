"""How numbers are written. Each format gives a `Number`: text that remembers its value."""

from collections.abc import Iterable
from math import isfinite, isnan

# Outside these powers of ten, a number is easier to read with an exponent.
_SMALLEST_PLAIN, _LARGEST_PLAIN = -4, 11


class Number(str):
    """A number as it is shown. In a table, a workbook or CSV gets its full `value` instead."""

    value: float

    def __new__(cls, shown: str, value: float | None = None) -> "Number":
        number = super().__new__(cls, shown)
        if value is not None:  # Absent only while unpickling, which restores it afterwards.
            number.value = value
        return number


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
    significant digits. Only a tiny or huge value leaves the line, to take an exponent.
    """
    numbers = [float(value) for value in values]
    powers = [_power(v, digits) if v and isfinite(v) else None for v in numbers]
    needed = [digits - 1 - p for p in powers if p is not None and p >= _SMALLEST_PLAIN]
    shared = max([decimals, *needed])
    shown = []
    for value, power in zip(numbers, powers):
        # Past 15 digits, the decimals that a small neighbour needs would show rounding noise.
        if power is None or (_SMALLEST_PLAIN <= power <= _LARGEST_PLAIN and power + shared < 15):
            shown.append(fixed(value, shared))
        else:
            shown.append(significant(value, max(digits, 4)))
    return shown


def p_value(p: float, *, floor: bool = False) -> Number:
    """0.032, or 2.49e-74 where it is small. With `floor`, a small one is "< 0.001"."""
    if not p < 0.001:
        return fixed(p, 3)
    if floor:
        return Number("< 0.001", float(p))
    return Number("< 1e-300" if p < 1e-300 else f"{p:.2e}", float(p))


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
