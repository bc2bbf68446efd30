"""slopewise anova"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import chosen_format, emit
from slopewise.features.ols.api import ols


@click.command("anova")
@options.file_and_formula
@click.option("--type", type=click.Choice([1, 2, 3]), help="Test each term, by this type.")
@options.output()
@options.lang
@options.fitting
def command(
    file: str,
    formula: str | None,
    type: int | None,
    format: str | None,
    output: str | None,
    lang: str,
    **fitting: Any,
) -> None:
    """Fit a model to FILE, and print its analysis of variance.

    Type 1 tests each term after those before it, type 2 after all that do not contain it, and
    type 3 after all others. With no type, the rows are regression, residual and total.

    \b
    Example:
      slopewise anova examples/boston.csv "MEDV ~ RM + C(RAD)" --type 2
    """
    format = chosen_format(format, output)
    anova = ols(formula, file, **options.given(fitting)).anova_summary(type, lang=lang)
    emit(anova, format, output, table=anova.tidy)
