"""slopewise calibrate"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import emit
from slopewise.features.ols.api import ols
from slopewise.typing import Lang


@click.command("calibrate")
@options.file_and_formula
@click.option("--y", type=float, multiple=True, required=True)
@options.probability_option("--level", 0.95)
@click.option("--new-weight", type=float)
@options.output()
@options.lang
@options.fitting
def command(
    file: str,
    formula: str | None,
    y: tuple[float, ...],
    level: float,
    new_weight: float | None,
    format: str | None,
    output: str | None,
    lang: Lang,
    **fitting: Any,
) -> None:
    """slopewise calibrate examples/boston.csv "MEDV ~ RM" --y 25 --y 30"""
    fit = ols(formula, file, **options.given(fitting))
    found = fit.calibrate(y, level, new_weight=new_weight, lang=lang)
    emit(found, format, output, table=found.tidy)
