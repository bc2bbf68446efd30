"""slopewise test"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import chosen_format, emit
from slopewise.errors import OptionError
from slopewise.features.ols.api import ols
from slopewise.typing import Lang


@click.command("test")
@options.file_and_formula
@click.argument("hypothesis", required=False)
@options.output()
@options.lang
@options.alpha
@options.fitting
def command(
    file: str,
    formula: str | None,
    hypothesis: str | None,
    format: str | None,
    output: str | None,
    lang: Lang,
    alpha: float,
    **fitting: Any,
) -> None:
    """
    slopewise test examples/boston.csv "MEDV ~ RM" "RM = 9"
    """
    if hypothesis is None and "~" not in (formula or ""):  # two columns need no formula
        formula, hypothesis = None, formula
    if hypothesis is None:
        raise OptionError("hypothesis.error.no_hypothesis")
    format = chosen_format(format, output)
    test = ols(formula, file, **options.given(fitting)).test(hypothesis, alpha, lang=lang)
    table = test.glance if isinstance(test.df, tuple) else test.tidy
    emit(test, format, output, table=table)
