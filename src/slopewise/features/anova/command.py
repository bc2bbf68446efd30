"""slopewise anova"""

from typing import Any, Literal

import click

from slopewise.cli import options
from slopewise.cli.output import chosen_format, emit
from slopewise.features.ols.api import ols
from slopewise.typing import Lang


@click.command("anova")
@options.file_and_formula
@click.option("--type", type=click.Choice([1, 2, 3]))
@options.output()
@options.lang
@options.fitting
def command(
    file: str,
    formula: str | None,
    type: Literal[1, 2, 3] | None,
    format: str | None,
    output: str | None,
    lang: Lang,
    **fitting: Any,
) -> None:
    """slopewise anova examples/boston.csv "MEDV ~ RM + C(RAD)" --type 2"""
    format = chosen_format(format, output)
    anova = ols(formula, file, **options.given(fitting)).anova_summary(type, lang=lang)
    emit(anova, format, output, table=anova.tidy)
