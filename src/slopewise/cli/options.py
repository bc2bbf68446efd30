"""Arguments and options that commands share. Each mirrors a keyword of the library."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, get_args

import click

from slopewise.arguments import chosen_language
from slopewise.cli.help import FITTING, OUTPUT, READING, SharedOption
from slopewise.errors import OptionError
from slopewise.language.catalogue import languages
from slopewise.present.files import DOCUMENT_FORMATS
from slopewise.typing import ErrorModel, TableStyle

Decorator = Callable[[Any], Any]

_output_option, _fitting_option, _reading_option = (
    partial(click.option, cls=SharedOption, section=section)
    for section in (OUTPUT, FITTING, READING)
)


def together(*decorators: Decorator) -> Decorator:
    def decorate(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user set, so that the library's own defaults hold for the others."""
    return {name: value for name, value in options.items() if value is not None and value != ()}


def taken(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Take some options out of a command's, and return those of them that the user set."""
    return given({name: options.pop(name) for name in names})


def _sheet(context: click.Context, option: click.Parameter, value: str | None) -> Any:
    return int(value) if value and value.isdecimal() and len(value) < 4 else value


def one_or_several(context: click.Context, option: click.Parameter, value: Any) -> Any:
    return value[0] if len(value) == 1 else list(value) or None


def columns_option(name: str, option: Callable[..., Any] = click.option) -> Decorator:
    return option(name, multiple=True, metavar="COLUMN", callback=one_or_several)


def _client(context: click.Context, option: click.Parameter, address: str | None) -> Any:
    if address is None or context.resilient_parsing:
        return None
    from slopewise.engines.cluster import connect

    return context.with_resource(connect(address))


def _probability(context: click.Context, option: click.Parameter, value: float | None) -> Any:
    if value is not None and not 0 < value < 1:
        raise OptionError("options.not_a_probability", option=option.name, value=value)
    return value


def probability_option(name: str, default: float) -> Decorator:
    return click.option(name, default=default, show_default=True, callback=_probability)


FILE = click.Path(readable=False, allow_dash=True)

file_and_formula = together(
    click.argument("file", type=FILE), click.argument("formula", required=False)
)

reading = together(
    _reading_option("--subset", metavar="CONDITION"),
    _reading_option("--define", multiple=True, metavar="'NAME = EXPRESSION'"),
    _reading_option("--encoding"),
    _reading_option("--sep"),
    _reading_option("--decimal", type=click.Choice([".", ","])),
    _reading_option("--na", multiple=True),
    _reading_option("--sheet", callback=_sheet),
    _reading_option("--header", type=int, metavar="LINE"),
    _reading_option("--transpose/--no-transpose", default=None),
    _reading_option("--dayfirst/--no-dayfirst", default=None),
    _reading_option("--date-format"),
    _reading_option("--latest-year", type=int),
    _reading_option("--text", multiple=True, metavar="COLUMN"),
    _reading_option("--numbers", multiple=True, metavar="COLUMN"),
    _reading_option("--totals", type=click.Choice(["keep", "drop"])),
)

frequencies = _fitting_option("--frequencies", metavar="COLUMN")

weighting = together(_fitting_option("--weights", metavar="COLUMN"), frequencies)

covariance = together(
    _fitting_option("--vcov", metavar="KIND"),
    _fitting_option("--lags", type=int),
    columns_option("--cluster", _fitting_option),
)

calendar = together(
    _fitting_option("--time", metavar="COLUMN"), _fitting_option("--unit", metavar="COLUMN")
)

timing = together(
    calendar,
    _fitting_option("--errors", type=click.Choice(get_args(ErrorModel))),
)

scheduler = _fitting_option("--scheduler", "client", metavar="ADDRESS", callback=_client)

fitting = together(weighting, covariance, timing, scheduler, reading)


def _listed(context: click.Context, option: click.Parameter, value: str | None) -> Any:
    return value and [each.strip() for each in value.split(",")]


def _labels(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    """A name may hold a comparison, as I(age >= 65) does, so the split is at a lone =."""
    pairs = [re.split(r"(?<![<>!=])=(?!=)", each, maxsplit=1) for each in given]
    if any(len(pair) < 2 for pair in pairs):
        raise OptionError("tables.error.bad_labels")
    return {name.strip(): label.strip() for name, label in pairs} or None


def _stars(context: click.Context, option: click.Parameter, value: str | None) -> Any:
    try:
        return value != "none" and value and [*map(float, value.split(","))]
    except ValueError:
        raise OptionError("tables.error.bad_stars") from None


table = together(
    _output_option("--style", type=click.Choice(get_args(TableStyle)), default="standard"),
    _output_option("--keep", multiple=True, metavar="TERM"),
    _output_option("--drop", multiple=True, metavar="TERM"),
    _output_option("--labels", multiple=True, metavar="NAME=TEXT", callback=_labels),
    _output_option("--digits", type=int),
    _output_option("--stars", metavar="LEVELS", callback=_stars),
    _output_option("--columns", metavar="NAMES", callback=_listed),
    _output_option("--statistics", metavar="NAMES", callback=_listed),
    _output_option("--leading-zero/--no-leading-zero", default=None),
)


alpha = probability_option("--alpha", 0.05)
level = probability_option("--level", 0.95)
seed = click.option("--seed", default=0, show_default=True)
plot = click.option("--plot", type=FILE, metavar="PICTURE")

lang = _output_option("--lang", type=click.Choice(languages()), default=chosen_language)


def output(*formats: str) -> Decorator:
    return together(
        _output_option("--format", type=click.Choice(formats or DOCUMENT_FORMATS)),
        _output_option("-o", "--output", type=FILE),
    )
