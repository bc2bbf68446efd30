"""The options of a table to publish, checked."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple, get_args

from slopewise.arguments import names_in
from slopewise.errors import OptionError, check_choice
from slopewise.formula.names import composed
from slopewise.present.significance import STARS, Stars
from slopewise.typing import TableOptions, TableStyle, ThesisColumn

STYLES = get_args(TableStyle)
MOST_DIGITS = 10


class TableLayout(NamedTuple):
    """The options of a table. Where one is None, the table chooses for itself."""

    keep: tuple[str, ...] | None
    drop: tuple[str, ...]
    labels: Mapping[str, str]
    digits: int | None
    stars: Stars
    columns: tuple[str, ...] | None
    statistics: tuple[str, ...] | None
    leading_zero: bool


def layout_of(options: TableOptions, style: str) -> TableLayout:
    check_choice("style", style, STYLES)
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    keep, drop, columns, statistics = (
        tuple(names_in(given[option], OptionError("tables.error.not_names", option=option)))
        if option in given
        else None
        for option in ("keep", "drop", "columns", "statistics")
    )
    if columns is not None and style != "thesis":
        raise OptionError("tables.error.thesis_only", option="columns")
    for column in () if columns is None else columns or [""]:
        check_choice("columns", column, get_args(ThesisColumn))
    digits, labels = given.get("digits"), given.get("labels", {})
    is_whole = isinstance(digits, Integral) and not isinstance(digits, bool)
    if digits is not None and not (is_whole and 0 <= digits <= MOST_DIGITS):
        raise OptionError("tables.error.bad_digits", digits=repr(digits), most=MOST_DIGITS)
    if not (isinstance(labels, Mapping) and _are_text([*labels, *labels.values()])):
        raise OptionError("tables.error.bad_labels")
    check_choice("leading_zero", leading_zero := given.get("leading_zero", True), (True, False))
    labels = {composed(name): label for name, label in labels.items()}
    stars = _stars(given.get("stars", True))
    return TableLayout(keep, drop or (), labels, digits, stars, columns, statistics, leading_zero)


def _are_text(values: Sequence[object]) -> bool:
    return all(isinstance(value, str) for value in values)


def _stars(given: Any) -> Stars:
    if isinstance(given, bool):
        return STARS if given else Stars(())
    if isinstance(given, Mapping):
        levels = [*given.values()]
    else:
        levels = [*given] if isinstance(given, Sequence) else [given]
    are_levels = all(isinstance(level, Real) and 0 < float(level) < 1 for level in levels)
    if not are_levels or len(set(levels)) < len(levels):
        raise OptionError("tables.error.bad_stars")
    if not isinstance(given, Mapping):
        given = {"*" * n: level for n, level in enumerate(sorted(levels, reverse=True), 1)}
    if not (_are_text([*given]) and all(given)):
        raise OptionError("tables.error.bad_stars")
    return Stars(tuple(sorted(given.items(), key=lambda entry: -entry[1])))
