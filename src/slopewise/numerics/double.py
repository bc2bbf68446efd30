"""Double-double arithmetic: a number as a pair (high, low), good to about 32 digits.

The algorithms are Dekker's (1971) and Knuth's. Each serves numbers, lanes and NumPy arrays alike.
"""

from typing import TypeAlias

from slopewise.numerics.helpers import helper
from slopewise.numerics.lanes import (
    Floats,
    Lanes,
    back,
    first,
    front,
    get,
    product_error,
    put,
    width,
)

Double: TypeAlias = tuple[Lanes, Lanes]


@helper
def exact_sum(a: Lanes, b: Lanes) -> Double:
    high = a + b
    share = high - a
    return high, (a - (high - share)) + (b - share)


@helper
def normalised(high: Lanes, low: Lanes) -> Double:
    rounded = high + low
    return rounded, low - (rounded - high)


@helper
def add(a: Double, b: Double) -> Double:
    high, error = exact_sum(a[0], b[0])
    return normalised(high, error + (a[1] + b[1]))


@helper
def multiply(a: Double, b: Double) -> Double:
    """The product. Its low word may overlap the high one by a bit, which `add` tidies."""
    high = a[0] * b[0]
    return high, product_error(a[0], b[0], high) + (a[0] * b[1] + a[1] * b[0])


@helper
def divide(a: Double, b: Double) -> Double:
    guess = a[0] / b[0]
    product = guess * b[0]
    remainder = ((a[0] - product) - product_error(guess, b[0], product)) + (a[1] - guess * b[1])
    return normalised(guess, remainder / b[0])


@helper
def sum_of_lanes(value: Double) -> Double:
    places = width() // 2
    while places:
        high, low = value
        value = add(
            (front(high, places), front(low, places)), (back(high, places), back(low, places))
        )
        places //= 2
    return first(value[0]), first(value[1])


@helper
def add_to(high: Floats, low: Floats, i: int, j: int, value: Double) -> None:
    """Add to an entry of a double-double matrix."""
    result = add((get(high, i, j), get(low, i, j)), value)
    put(high, i, j, result[0])
    put(low, i, j, result[1])
