"""The arguments that are fixed values and not columns, such as df=4 and c(0, 30, 50)."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from slopewise.errors import LimitError, SlopewiseError
from slopewise.formula.limits import MAX_COLUMNS, MAX_DEGREE, MAX_LEVELS
from slopewise.formula.syntax import Parser, Tree, unbracketed
from slopewise.formula.terms import CallOptions

# Each function's options, in the order in which R takes them.
OPTIONS = {
    "poly": ("degree", "raw"),
    "ns": ("df", "knots", "Boundary.knots"),
    "bs": ("df", "knots", "degree", "Boundary.knots"),
    "cut": ("breaks", "labels", "include.lowest", "right"),
    "round": ("digits",),
    "rowmean": ("min",),
    "pmin": ("na.rm",),
    "pmax": ("na.rm",),
}
TRUTHS = {"TRUE": True, "True": True, "FALSE": False, "False": False}
_SWITCHES = {"raw": False, "na.rm": False, "include.lowest": False, "right": True}
_DEFAULTS = {**_SWITCHES, "digits": 0, "min": 1}


class OptionReader:
    def __init__(self, parser: Parser) -> None:
        self.parser = parser

    def options(self, function: str, given: Mapping[str, Tree]) -> CallOptions:
        """A call's options in one standard form, so that two spellings are the same variable."""
        read = {name: self._read(name, given[name]) for name in OPTIONS[function] if name in given}
        if "df" in read and "knots" in read:
            raise self._error("df_or_knots", given["knots"])
        if "labels" in read:
            count = len(read["breaks"]) - 1 if isinstance(read["breaks"], tuple) else read["breaks"]
            if not count == len(read["labels"]) == len(set(read["labels"])):
                raise self._error("labels", given["labels"], count=count)
        if function == "bs" and read.get("df", math.inf) < read.get("degree", 3):
            raise self._error("df_below_degree", given["df"], degree=read.get("degree", 3))
        return tuple((name, each) for name, each in read.items() if each != _DEFAULTS.get(name))

    def values(self, tree: Tree) -> list[float | str]:
        """One number or text, a range such as 1:5, or several of these in c()."""
        tree = unbracketed(tree)
        match tree.kind, tree.value:
            case "text", text:
                return [text]
            case "number", digits:
                return [float(digits)]
            case "word", "Inf" | "inf":
                return [math.inf]
            case "prefix", "-" | "+" as sign:
                return [-x if sign == "-" else x for x in self._numbers(tree.parts[0])]
            case "call", "c" if tree.parts:
                return [value for part in tree.parts for value in self.values(part)]
            case "chain", ":" if len(tree.parts) == 2:
                first, last = (self._whole(":", end, -(2**53), 2**53) for end in tree.parts)
                if 0 <= last - first < MAX_LEVELS:
                    return [float(number) for number in range(first, last + 1)]
        raise self._error("fixed_values", tree)

    def _read(self, name: str, tree: Tree) -> Any:
        if name in _SWITCHES:
            truth = (TRUTHS | {"T": True, "F": False}).get(self.parser.typed(tree))
            if truth is None:
                raise self._error("true_or_false", tree, name=name)
            return truth
        match name:
            case "degree":
                return self._whole(name, tree, 1, MAX_DEGREE)
            case "df" | "min":
                return self._whole(name, tree, 1, MAX_COLUMNS)
            case "digits":
                return self._whole(name, tree, -22, 22)  # these powers of ten are exact
            case "labels":
                return tuple(self.values(tree))
            case "breaks" if len(self.values(tree)) == 1:
                return self._whole(name, tree, 2, MAX_LEVELS)
        points = tuple(sorted(self._numbers(tree)))
        if name != "breaks" and not all(map(math.isfinite, points)):
            raise self._error("finite_knots", tree)
        if name == "Boundary.knots" and len(points) != 2:
            raise self._error("two_boundaries", tree)
        if name != "knots" and any(left == right for left, right in pairwise(points)):
            raise self._error("repeated_point", tree, name=name)
        return points

    def _numbers(self, tree: Tree) -> list[float]:
        values = self.values(tree)
        if any(isinstance(value, str) for value in values):
            raise self._error("numbers_needed", tree)
        return [float(value) for value in values]

    def _whole(self, name: str, tree: Tree, least: int, most: int) -> int:
        is_fixed = unbracketed(tree).kind in ("number", "prefix")
        number, *others = self._numbers(tree) if is_fixed else [math.nan]
        if others or not (number.is_integer() and number >= least):
            raise self._error("whole_number", tree, name=name, least=least)
        if number > most:
            raise self.parser.error("prepare.past_limit", tree, LimitError, name=name, most=most)
        return int(number)

    def _error(self, key: str, at: Tree, /, **values: Any) -> SlopewiseError:
        return self.parser.error(f"prepare.{key}", at, **values)


def basis_size(function: str, options: CallOptions) -> int:
    """How many columns poly(), ns() or bs() makes."""
    given = dict(options)
    without_knots = given.get("degree", 3 if function == "bs" else 1)
    return int(given.get("df", without_knots + len(given.get("knots", ()))))
