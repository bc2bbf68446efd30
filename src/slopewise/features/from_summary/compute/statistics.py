"""Summary statistics as exact fractions, refused if no data could have them."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import NamedTuple

import numpy as np

from slopewise.errors import DataError, Note, OptionError

ROUNDING = Fraction(1, 2**52)
LARGEST = 1e150  # past this, a square leaves floating point
# Each quantity of a simple regression can be given about zero, or about the means.
EITHER = {"sum_x": "mean_x", "sum_y": "mean_y", "sum_xx": "sxx", "sum_yy": "syy", "sum_xy": "sxy"}


class SummaryStatistics(NamedTuple):
    """The statistics of the predictors, and then of the response."""

    n: int
    means: list[Fraction]
    products: list[list[Fraction]]  # sums of the products of deviations from the means
    rounding: list[Fraction]  # what floating point may have cost each sum of squares
    origin: Note  # the form in which they were given


def exact(option: str, value: object) -> Fraction:
    """The decimal as it was written: 5.9 is 59/10, and not the float nearest to that."""
    if isinstance(value, bool) or not isinstance(value, Real | Decimal) or value != value:
        raise OptionError("from_summary.error.not_a_number", option=option, value=repr(value))
    if value and not 1 / LARGEST < abs(value) < LARGEST:  # type: ignore[operator]
        raise OptionError("from_summary.error.out_of_range", option=option, value=str(value)[:40])
    return Fraction(str(value))


def sample_size(n: object) -> int:
    if n is None:
        raise OptionError("from_summary.error.no_n")
    size = exact("n", n)
    if size.denominator != 1 or not 2 <= size < 2**53:
        raise OptionError("from_summary.error.bad_n", n=str(n))
    return int(size)


def of_sums(n: int, sums: Mapping[str, object], x: str) -> SummaryStatistics:
    for raw, centred in EITHER.items():
        if raw in sums and centred in sums:
            raise OptionError("from_summary.error.both", raw=raw, centred=centred)
    missing = [pair for pair in EITHER.items() if sums.keys().isdisjoint(pair)]
    if missing and missing != [("sum_yy", "syy")]:  # the line can be found without that one
        raise _incomplete(missing)
    given = {name: exact(name, value) for name, value in sums.items()}
    means = {v: given[f"sum_{v}"] / n if f"sum_{v}" in given else given[f"mean_{v}"] for v in "xy"}

    def centred_sum(a: str, b: str) -> Fraction:
        if f"s{a}{b}" in given:
            return given[f"s{a}{b}"]
        return given[f"sum_{a}{b}"] - n * means[a] * means[b]

    sxx, sxy = centred_sum("x", "x"), centred_sum("x", "y")
    if missing:
        raise _only_the_line(_incomplete(missing), means, sxx, sxy)
    syy = centred_sum("y", "y")
    rounding = [ROUNDING * abs(given.get(f"sum_{v}{v}", s)) for v, s in (("x", sxx), ("y", syy))]
    if all(value.denominator == 1 and abs(value) < 2**53 for value in given.values()):
        rounding = [Fraction(0)] * 2
    for v, square, error_bound in zip("xy", (sxx, syy), rounding):
        if square < -4 * error_bound:
            error = DataError("from_summary.error.negative", symbol=f"S{v}{v}", value=float(square))
            if f"sum_{v}{v}" in given:
                error.then("from_summary.error.least", v=v, least=float(n * means[v] ** 2))
            raise error
    if sxx <= 4 * rounding[0]:
        raise DataError("from_summary.error.constant", name=x)
    if sxy**2 > (sxx + 4 * rounding[0]) * (syy + 4 * rounding[1]):
        limit = math.sqrt(sxx) * math.sqrt(max(syy, Fraction(0)))
        error = DataError("from_summary.error.too_related", sxy=float(sxy), limit=limit)
        raise error.then("from_summary.error.which_products")
    if syy <= 4 * rounding[1]:
        syy = sxy = Fraction(0)
    syy = max(syy, sxy**2 / sxx)  # rounding may have taken a perfect fit past perfection
    is_centred = given.keys() >= {"sxx", "syy", "sxy"}
    origin = Note("from_summary.of_deviations" if is_centred else "from_summary.of_sums")
    return SummaryStatistics(n, [*means.values()], [[sxx, sxy], [sxy, syy]], rounding, origin)


def _incomplete(missing: Sequence[tuple[str, str]]) -> OptionError:
    error = OptionError("from_summary.error.neither")
    for raw, centred in missing:
        flags = {"raw_flag": raw.replace("_", "-"), "centred_flag": centred.replace("_", "-")}
        error.then("from_summary.error.give", raw=raw, centred=centred, **flags)
    return error


def _only_the_line(
    error: OptionError, means: Mapping[str, Fraction], sxx: Fraction, sxy: Fraction
) -> OptionError:
    """An exercise that asks only for the line gives no Σy², so the refusal tells the answer."""
    if sxx > 0:
        slope = sxy / sxx
        intercept = means["y"] - slope * means["x"]
        if max(abs(slope), abs(intercept)) < LARGEST:
            error.then("from_summary.error.only_line", b1=float(slope), b0=float(intercept))
    return error


def of_correlations(
    n: int,
    names: Sequence[str],
    means: list[Fraction],
    sds: list[Fraction],
    r: list[list[Fraction]],
) -> SummaryStatistics:
    """Standard deviations have the divisor n − 1, so Sⱼₖ = (n − 1)·rⱼₖ·sⱼ·sₖ."""
    for name, sd in zip(names, sds):
        if sd <= 0:
            raise DataError("from_summary.error.bad_sd", name=name, value=float(sd))
    matrix = np.array(r, np.float64)
    for size in range(3, len(names) + 1) if _is_impossible(matrix) else ():
        if _is_impossible(matrix[:size, :size]):
            raise DataError("from_summary.error.inconsistent", names=list(names[:size]))
    products = [[(n - 1) * r[i][j] * a * b for j, b in enumerate(sds)] for i, a in enumerate(sds)]
    rounding = [ROUNDING * row[j] for j, row in enumerate(products)]
    return SummaryStatistics(n, means, products, rounding, Note("from_summary.of_correlations"))


def _is_impossible(correlations: np.ndarray) -> bool:
    """Some combination of the variables would have a negative variance."""
    return bool(np.linalg.eigvalsh(correlations)[0] < -8 * len(correlations) * float(ROUNDING))
