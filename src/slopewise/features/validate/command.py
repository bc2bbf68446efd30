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
@click.option("--by", metavar="COLUMN")
@click.option("--forward", metavar="COLUMN")
@click.option("--new", type=options.FILE)
@options.output()
@options.lang
@options.fitting
def command(
    file: str,
    formula: str | None,
    folds: int | None,
    seed: int,
    by: str | None,
    forward: str | None,
    new: str | None,
    format: str | None,
    output: str | None,
    lang: Lang,
    **fitting: Any,
) -> None:
    """slopewise validate examples/boston.csv "MEDV ~ RM + LSTAT" --folds 5"""
    errors = ols(formula, file, **options.given(fitting)).cross_validate(
        folds, seed=seed, by=by, forward=forward, new=new, lang=lang
    )
    emit(errors, format, output, table=errors.tidy)
