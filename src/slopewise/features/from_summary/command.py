"""The ways that `fit` and `explain` take their data: a file, typed numbers, or a summary."""

import re
from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.help import SUMMARY, SharedOption
from slopewise.cli.typed import columns_of, numbers_of
from slopewise.errors import OptionError
from slopewise.features.ols.api import ols
from slopewise.fit import Fit

SUMS = ("sum_x", "sum_y", "sum_xx", "sum_yy", "sum_xy", "mean_x", "mean_y", "sxx", "syy", "sxy")
STATISTICS = ("n", *SUMS, "means", "sds", "correlations")
_SETTING = re.compile(r"([^=,;]+)=\s*([^\s,;]*)")


def _statistic(name: str, **settings: Any) -> options.Decorator:
    return click.option(
        f"--{name.replace('_', '-')}", cls=SharedOption, section=SUMMARY, **settings
    )


any_data = options.together(
    click.argument("file", type=options.FILE, required=False),
    click.argument("formula", required=False),
    click.option("--x", multiple=True, metavar="NUMBERS"),
    click.option("--y", metavar="NUMBERS"),
    _statistic("n", type=int),
    *(_statistic(name, type=float) for name in SUMS),
    _statistic("means", multiple=True, metavar="NAME=VALUE"),
    _statistic("sds", multiple=True, metavar="NAME=VALUE"),
    _statistic("correlations", multiple=True, metavar="FILE"),
)


def fit_of(file: str | None, formula: str | None, given: dict[str, Any]) -> Fit:
    """`given` has the options that were set: those of `any_data`, and the keywords of `ols`."""
    if given.keys().isdisjoint(STATISTICS):
        return ols(*model_of(file, formula, given), **given)
    from slopewise.features.from_summary.api import from_summary

    if others := [name for name in given if name not in STATISTICS]:
        raise OptionError("from_summary.error.needs_rows", option=others[0].replace("_", "-"))
    _refuse_extra_arguments()
    if formula is None and file is not None and "~" in file:
        file, formula = None, file
    if file is not None and not given.keys().isdisjoint((*SUMS, "correlations")):
        raise OptionError("from_summary.error.file_and_summary", file=file)
    keywords = dict(given)
    keywords |= {name: _by_name(name, given[name]) for name in ("means", "sds") if name in given}
    keywords["correlations"] = file or _correlations(given.get("correlations", ()))
    return from_summary(formula, **keywords)


def model_of(file: str | None, formula: str | None, given: dict[str, Any]) -> tuple[Any, Any]:
    """The formula and the rows. Typed numbers are taken out of `given`."""
    if statistics := [name for name in STATISTICS if name in given]:
        raise OptionError("from_summary.error.one_fit", option=statistics[0].replace("_", "-"))
    x, y = given.pop("x", ()), given.pop("y", None)
    if not x and y is None and file is not None:
        _refuse_extra_arguments()
        return formula, file
    if not x or y is None:
        raise OptionError("from_summary.error.no_data")
    if formula is not None or (file is not None and "~" not in file):
        raise OptionError("from_summary.error.file_and_numbers", file=file)
    return file or "y ~ .", columns_of(x, y)


def _refuse_extra_arguments() -> None:
    """Refuse stray words. click lets them by, so that unquoted numbers get their own error."""
    if extra := click.get_current_context().args:
        raise OptionError("from_summary.error.extra_argument", word=extra[0])


def _by_name(option: str, typed: tuple[str, ...]) -> dict[str, float]:
    """Read values typed as "y=15.1, x=5.9", in one option or in several."""
    text, found = " ".join(typed), {}
    for name, value in (settings := _SETTING.findall(text)):
        found[name.strip()] = numbers_of(f"--{option} {name.strip()}", value)[0]
    has_decimal_comma = re.search(r"=\s*[^\s,;]*\d,\d", text)
    if _SETTING.sub("", text).strip(",; ") or len(found) < len(settings) or has_decimal_comma:
        raise OptionError("from_summary.error.not_settings", option=option, text=text)
    return found


def _correlations(typed: tuple[str, ...]) -> Any:
    """A file, one number, or pairs such as "y:a=0.5, y:b=0.4, a:b=0.3"."""
    if len(typed) == 1 and not re.search(":.*=", typed[0]):
        try:
            return float(typed[0])
        except ValueError:
            return typed[0]
    pairs = {
        tuple(part.strip() for part in name.split(":")): r
        for name, r in _by_name("correlations", typed).items()
    }
    if any(len(pair) != 2 for pair in pairs):
        raise OptionError("from_summary.error.not_pairs")
    return pairs or None
