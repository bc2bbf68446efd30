"""slopewise explain"""

from typing import Any, get_args

import click

from slopewise.cli import options
from slopewise.cli.output import chosen_format, emit
from slopewise.cli.typed import point_of
from slopewise.features.from_summary.command import any_data, fit_of
from slopewise.inference.hypotheses import RELATIONS
from slopewise.typing import Topic


@click.command("explain", context_settings={"allow_extra_args": True})  # see `fit_of`
@any_data
@click.option("--topic", type=click.Choice(get_args(Topic)), metavar="KIND")
@click.option("--null", default=0.0, show_default=True)
@click.option("--alternative", type=click.Choice(list(RELATIONS)))
@options.alpha
@click.option("--at", multiple=True)
@options.columns_option("--term")
@options.output()
@options.lang
@options.fitting
def command(
    file: str | None, formula: str | None, format: str | None, output: str | None, **given: Any
) -> None:
    """
    slopewise explain examples/dose.csv --at 6.5
    slopewise explain --x "3 3 4 5" --y "9 5 12 9" --lang ko
    slopewise explain --n 10 --mean-x 5.9 --mean-y 15.1 --sxx 40.9 --syy 370.9 --sxy 112.1
    slopewise explain examples/dose.csv --topic lack_of_fit
    """
    asked = options.taken(given, ("topic", "null", "alternative", "alpha", "term", "lang"))
    format, point = chosen_format(format, output), point_of(given.pop("at"))
    steps = fit_of(file, formula, options.given(given)).explain(at=point, **asked)
    emit(steps, format, output, as_data=False)
