"""Functions of whole columns, with R's treatment of missing values."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, tzinfo
from functools import reduce
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slopewise.errors import DataError
from slopewise.formula.names import composed, describe
from slopewise.formula.terms import Constant
from slopewise.numerics.lanes import Floats
from slopewise.sources.columns.of_numpy import from_numpy
from slopewise.sources.keys import joined, listed
from slopewise.sources.table import Column

Flags = NDArray[np.bool_]

COMPARE: dict[str, Callable[..., Any]] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}
NUMPY_NAMES = {"asinh": "arcsinh", "ceiling": "ceil"}


def is_missing(column: Column) -> Flags:
    return column.values < 0 if column.kind == "text" else np.isnan(column.values)


def missing_in(left: Floats, right: Floats) -> Flags:
    """Where either is missing. A constant is one number repeated, and is looked at only once."""
    for column, other in ((left, right), (right, left)):
        if other.strides == (0,) and not np.isnan(other[:1]).any():
            return np.isnan(column)
    return np.isnan(left) | np.isnan(right)


def truth(holds: Flags, unknown: Flags) -> Floats:
    """A condition as 1, 0 or missing."""
    result = holds.astype(np.float64)
    if unknown.any():
        result[unknown] = np.nan
    return result


def either(left: Floats, right: Floats) -> Floats:
    """True if one side is, even where the other is missing."""
    holds = (np.abs(left) > 0) | (np.abs(right) > 0)
    return truth(holds, ~holds & missing_in(left, right))


def both(left: Floats, right: Floats) -> Floats:
    """False if one side is, even where the other is missing."""
    holds = (left != 0) & (right != 0)
    return truth(holds, holds & missing_in(left, right))


def chosen(test: Floats, yes: Column, no: Column) -> Column:
    """ifelse() on two columns of numbers, or two of text."""
    if yes.kind != "text":
        values = np.where(test != 0, yes.values, no.values)
        values[np.isnan(test)] = np.nan
        return yes._replace(values=values, zone=yes.zone or no.zone)
    together = joined([yes, no])
    codes = np.where(test != 0, together.values[: len(test)], together.values[len(test) :])
    codes[np.isnan(test)] = -1
    return together._replace(values=codes)


def row_mean(items: Sequence[Floats], least: int) -> Floats:
    """The mean of the items that each row has, if it has at least that many."""
    mean = np.add(items[0], items[1]) if len(items) > 1 else np.array(items[0])
    for item in items[2:]:
        mean += item
    mean /= len(items)
    if len(gaps := np.flatnonzero(np.isnan(mean))):
        partial = np.array([item[gaps] for item in items])
        count = np.count_nonzero(~np.isnan(partial), axis=0)
        mean[gaps] = np.nansum(partial, axis=0) / np.where(count >= least, count, np.nan)
    return mean


def extreme(items: Sequence[Floats], highest: bool, skips_missing: bool) -> Floats:
    pick = (np.fmin, np.fmax) if skips_missing else (np.minimum, np.maximum)
    return reduce(pick[highest], items)


def rounded(x: Floats, digits: int) -> Floats:
    """The nearer of the two neighbours with that many decimals, or at a tie the even one."""
    if not digits:
        return np.rint(x) + 0.0
    up, down = (np.multiply, np.divide) if digits > 0 else (np.divide, np.multiply)
    unit = 10.0 ** abs(digits)
    scaled = up(x, unit)
    lower, upper = down(np.floor(scaled), unit), down(np.ceil(scaled), unit)
    is_lower = (x - lower < upper - x) | ((x - lower == upper - x) & (np.floor(scaled) % 2 == 0))
    return np.where(np.abs(scaled) < 2**52, np.where(is_lower, lower, upper), x) + 0.0


def intervals(x: Floats, options: dict[str, Any]) -> Column:
    """cut(): the interval that holds each value, which is missing if none does."""
    breaks, right = options["breaks"], options.get("right", True)
    codes = np.searchsorted(breaks, x, "left" if right else "right").astype(np.int32) - 1
    codes[codes == len(breaks) - 1] = -1
    if options.get("include.lowest"):
        codes[x == breaks[0 if right else -1]] = 0 if right else len(breaks) - 2
    labels = options.get("labels") or interval_labels(
        [describe(Constant(each)) for each in breaks], options
    )
    return Column("text", codes, labels, declared=True)


def interval_labels(ends: Sequence[str], options: dict[str, Any]) -> tuple[str, ...]:
    """Labels such as (0,30], where a square bracket marks an end that is in the interval."""
    right, closed = options.get("right", True), options.get("include.lowest", False)
    last = len(ends) - 2
    return tuple(
        ("(" if right and not (closed and at == 0) else "[")
        + f"{low},{high}"
        + ("]" if right or (closed and at == last) else ")")
        for at, (low, high) in enumerate(pairwise(ends))
    )


def comparable(sides: Sequence[Column], ordered: bool) -> list[Floats] | None:
    """Numbers that compare as the columns do, or None if text is compared with a number."""
    texts = [side for side in sides if side.kind == "text"]
    dates = [side for side in sides if side.kind == "date"]
    number_of: Callable[[Any], float]
    if len(texts) == len(sides):
        ranks = _ranks(texts, ordered)
        number_of = lambda level: ranks[_text(level)]  # noqa: E731
    elif dates:
        number_of = lambda level: _days(str(level), dates[0].zone)  # noqa: E731
    elif all(isinstance(level, Real) for side in texts for level in side.levels):
        number_of = float  # a categorical whose categories are numbers
    else:
        return None
    return [
        _decoded(side, [*map(number_of, listed(side.levels))])
        if side.kind == "text"
        else side.values
        for side in sides
    ]


def _decoded(column: Column, numbers: list[float]) -> Floats:
    codes, table = column.values, np.array([*numbers, np.nan])
    is_constant = codes.strides == (0,)
    return np.broadcast_to(table[codes[:1]], len(codes)) if is_constant else table[codes]


def _text(level: Any) -> str:
    return composed(str(level))


def _ranks(columns: Sequence[Column], ordered: bool) -> dict[str, int]:
    """Each level's place: in a categorical's own order, or else by code point."""
    names = dict.fromkeys(_text(level) for each in columns for level in listed(each.levels))
    order = sorted(names) if ordered else list(names)
    if ordered and (declared := [each for each in columns if each.declared]):
        order = [_text(level) for level in listed(declared[0].levels)]
        if stray := [name for name in names if name not in order]:
            raise DataError("prepare.not_in_order", level=stray[0], levels=order[:20])
    return {name: place for place, name in enumerate(order)}


def _days(text: str, zone: tzinfo | None) -> float:
    """A date as typed. Unless it names a time zone, it is in that of the column."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise DataError("prepare.not_a_date", text=text) from None
    if zone := moment.tzinfo or zone:
        moment = moment.replace(tzinfo=zone).astimezone(UTC).replace(tzinfo=None)
    return float(from_numpy(np.array([moment], "M8[us]")).values[0])
