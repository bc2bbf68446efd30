"""slopewise validate"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import emit
from slopewise.features.ols.api import ols
from slopewise.typing import Lang


@click.command("validate")
@options.file_and_formula
@click.option("--folds", type=int)
@click.option("--seed", default=0, show_default=True)
@options.output()
@options.lang
@options.fitting
def command(
    file: str,
    formula: str | None,
    folds: int | None,
    seed: int,
    format: str | None,
    output: str | None,
    lang: Lang,
    **fitting: Any,
) -> None:
    """slopewise validate examples/boston.csv "MEDV ~ RM + LSTAT" --folds 5"""
    errors = ols(formula, file, **options.given(fitting)).cross_validate(
        folds, seed=seed, lang=lang
    )
    emit(errors, format, output, table=errors.tidy)
