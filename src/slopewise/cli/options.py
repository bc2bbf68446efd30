"""Arguments and options that commands share. Each mirrors a keyword of the library."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click

from slopewise.cli.sections import FITTING, OUTPUT, READING, SharedOption
from slopewise.errors import OptionError
from slopewise.language.catalogue import languages, locale_language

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


def _sheet(context: click.Context, option: click.Parameter, value: str | None) -> Any:
    return int(value) if value and value.isdecimal() and len(value) < 4 else value


def _one_or_several(context: click.Context, option: click.Parameter, value: Any) -> Any:
    return value[0] if len(value) == 1 else list(value) or None


def columns_option(name: str, help: str, option: Callable[..., Any] = click.option) -> Decorator:
    return option(name, multiple=True, metavar="COLUMN", callback=_one_or_several, help=help)


def _client(context: click.Context, option: click.Parameter, address: str | None) -> Any:
    if address is None or context.resilient_parsing:
        return None
    from slopewise.engines.cluster import connect

    return context.with_resource(connect(address))


def _probability(context: click.Context, option: click.Parameter, value: float | None) -> Any:
    if value is not None and not 0 < value < 1:
        raise OptionError(f"--{option.name} cannot be {value:g}. Give a number between 0 and 1.")
    return value


def probability_option(name: str, default: float, help: str) -> Decorator:
    return click.option(name, default=default, show_default=True, callback=_probability, help=help)


FILE = click.Path(readable=False, allow_dash=True)

file_and_formula = together(
    click.argument("file", type=FILE), click.argument("formula", required=False)
)

reading = together(
    _reading_option("--encoding", help="The file's encoding, such as utf-8 or cp949."),
    _reading_option("--sep", help='The separator: a character, "tab" or "space".'),
    _reading_option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    _reading_option("--na", multiple=True, help="Another spelling of a missing value. Repeatable."),
    _reading_option("--sheet", callback=_sheet, help="A workbook's sheet: its name or number."),
    _reading_option("--header", type=int, metavar="LINE", help="The line of names; 0 for none."),
    _reading_option("--transpose/--no-transpose", default=None, help="Each row is a variable."),
    _reading_option("--dayfirst/--no-dayfirst", default=None, help="01/02/2024 is 1 February."),
    _reading_option("--date-format", help="A strptime pattern for dates."),
    _reading_option("--latest-year", type=int, help="The latest that a two-digit year can be."),
    _reading_option("--text", multiple=True, metavar="COLUMN", help="Keep a column as text."),
    _reading_option("--numbers", multiple=True, metavar="COLUMN", help="Keep a column as numbers."),
    _reading_option(
        "--totals", type=click.Choice(["keep", "drop"]), help="What to do with rows labelled Total."
    ),
)

weighting = together(
    _fitting_option(
        "--weights", metavar="COLUMN", help="Each row's precision, for weighted least squares."
    ),
    _fitting_option("--frequencies", metavar="COLUMN", help="How many times each row counts."),
)

covariance = together(
    _fitting_option(
        "--vcov", metavar="KIND", help="Standard errors: classical, HC0 to HC3, or HAC."
    ),
    _fitting_option("--lags", type=int, help="Lags for HAC."),
    columns_option("--cluster", "Cluster the errors; twice for two ways.", _fitting_option),
)

scheduler = _fitting_option(
    "--scheduler", "client", metavar="ADDRESS", callback=_client, help="A Dask scheduler to use."
)

# Pass all of these on as `ols(formula, file, **given(options))`.
fitting = together(weighting, covariance, scheduler, reading)

alpha = probability_option("--alpha", 0.05, "The level of tests; intervals cover 1 - alpha.")

lang = _output_option(
    "--lang",
    type=click.Choice(languages()),
    default=locale_language,
    help="The language; by default, the locale's.",
)


def output(*formats: str) -> Decorator:
    return together(
        _output_option(
            "--format",
            type=click.Choice(formats or FORMATS),
            help="By default text, or what the output's name implies.",
        ),
        _output_option("-o", "--output", type=FILE, help="Write to this file."),
    )


FORMATS = ("text", "json", "csv", "markdown", "latex", "html", "docx", "xlsx")
