"""What a check returns, and how a p-value and the size of an effect make a verdict."""

import json
import math
import shlex
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from slopewise.errors import Note

Verdict = Literal[
    "ok",  # The test does not reject at alpha. Only this verdict may be worded as an absence.
    "suspect",  # It rejects at alpha, but not at the stricter level of an alarm.
    "minor",  # The departure is real, but too small to matter.
    "handled",  # The fit's covariance allows for the departure.
    "warning",  # The only alarm.
    "too_few_rows",
    "not_applicable",
]
UNRESOLVED: tuple[Verdict, ...] = ("suspect", "warning")

# A dozen tests at 5% would alarm on about half of all sound models. At these levels, together,
# they alarm on about one in twenty.
LEVEL = 0.005
STRICT_LEVEL = 0.0005  # for tests whose χ² approximation rejects too often in its far tail


class Remedy(NamedTuple):
    """Another way to call `ols`: a formula, or else some options."""

    formula: str = ""
    keywords: str = ""  # the options in Python
    arguments: str = ""  # the same on the command line, if they can be given there
    replaces: bool = False  # they take the place of the options that chose the fit's covariance
    options: str = "{}"  # the same as JSON, unless they only leave out the rows that were named
    interacts: bool = False  # what the formula adds is an interaction

    def __str__(self) -> str:
        return self.formula or self.keywords


def options_remedy(replaces: bool = False, **options: str | int | list[str]) -> Remedy:
    keywords = (
        f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in options.items()
    )
    arguments = (
        f"--{name} {shlex.quote(str(each))}"
        for name, value in options.items()
        for each in (value if isinstance(value, list) else [value])
    )
    return Remedy("", ", ".join(keywords), " ".join(arguments), replaces, json.dumps(options))


class Finding(NamedTuple):
    verdict: Verdict
    message: Note
    statistic: float = math.nan
    p_value: float = math.nan
    df: float = math.nan
    df_denominator: float = math.nan
    effect: float = math.nan
    remedy: Remedy | None = None
    rows: tuple[Any, ...] = ()  # their numbers from 1, or their labels in a pandas index
    remark: Note | None = None  # on how the check was made


def says(key: str, values: Mapping[str, Any] = {}) -> Note:
    return Note(f"diagnose.{key}", values)


def verdict_of(p_value: float, alpha: float, matters: bool, level: float = LEVEL) -> Verdict:
    if not p_value < alpha:
        return "ok"
    if p_value >= level:
        return "suspect"
    return "warning" if matters else "minor"


def not_applicable(reason: str, **values: Any) -> Finding:
    return Finding("not_applicable", says(f"why.{reason}", values))


TOO_FEW_ROWS = Finding("too_few_rows", says("why.too_few_rows"))
