"""Values typed on the command line: lists of numbers, and a point to predict at."""

import math
import re
from collections.abc import Sequence

from slopewise.errors import OptionError
from slopewise.sources.files.spelling import LOOK_ALIKES

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?")
_LEADING_ZERO = re.compile(r",0[0-9]")


def numbers_of(option: str, typed: str) -> list[float]:
    """Numbers set apart by spaces, commas or semicolons, perhaps in brackets."""
    text = typed.translate(str.maketrans(LOOK_ALIKES)).strip()
    if text[:1] + text[-1:] in ("[]", "()"):
        text = text[1:-1].strip()
    words = re.split(r"[\s;]+", text)
    joined = next((word for word in words if re.search(r"[0-9],[0-9]", word)), None)
    # Where nothing but commas ever parts the numbers, as in "1,2, 3", a comma is only that.
    is_mixed = re.search(r"[^,\s][\s;]+[^,\s]", text) is not None
    if joined and (is_mixed or _LEADING_ZERO.search(text) or _grouped(words)):
        raise OptionError("typed.ambiguous_comma", option=option, joined=joined)
    items = re.split(r"\s*[,;]\s*|\s+", text.rstrip(",; "))
    if items == [""]:
        raise OptionError("typed.no_numbers", option=option)
    for place, item in enumerate(items, 1):
        if not item:
            raise OptionError("typed.empty_value", place=place, option=option)
        if not _NUMBER.fullmatch(item) or not math.isfinite(float(item)):
            raise OptionError("typed.not_a_number", place=place, option=option, value=item[:40])
    return [float(item) for item in items]


def _grouped(words: list[str]) -> bool:
    """Whether a comma may be part of a number, as in "1,200, 1,350" or "1,5, 2,5"."""
    tight = [word.strip(",") for word in words if "," in word.strip(",")]
    return len(words) > 1 and all(_THOUSANDS.fullmatch(w) or w.count(",") == 1 for w in tight)


def columns_of(xs: Sequence[str], y: str) -> dict[str, list[float]]:
    """The predictors, as x or else as x1, x2 and so on, and then y."""
    columns, ys = {}, numbers_of("--y", y)
    for place, typed in enumerate(xs, 1):
        name, option = ("x", "--x") if len(xs) == 1 else (f"x{place}", f"--x (x{place})")
        columns[name] = numbers_of(option, typed)
        if len(columns[name]) != len(ys):
            raise OptionError("options.unpaired", option=option, xs=len(columns[name]), ys=len(ys))
    return {**columns, "y": ys}


def point_of(values: Sequence[str]) -> str | dict[str, str] | None:
    """Read --at 6.5, or --at a=1 --at b=2, which may also be written --at "a=1, b=2"."""
    if len(values) <= 1 and "=" not in "".join(values):
        return values[0] if values else None
    point: dict[str, str] = {}
    for value in values:
        parts = value.split(",")
        for setting in parts if all("=" in part for part in parts) else [value]:
            name, equals, given = (part.strip() for part in setting.partition("="))
            if not equals or name in point:
                raise OptionError("typed.not_a_point", setting=setting)
            point[name] = given
    return point
