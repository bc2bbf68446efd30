"""slopewise transform"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import emit
from slopewise.features.ols.api import ols
from slopewise.present.plots.style import save_figure
from slopewise.typing import Lang


@click.command("transform")
@options.file_and_formula
@click.option("--predictor", metavar="COLUMN")
@click.option("--plot", type=options.FILE)
@options.output()
@options.lang
@options.fitting
def command(
    file: str,
    formula: str | None,
    predictor: str | None,
    plot: str | None,
    format: str | None,
    output: str | None,
    lang: Lang,
    **fitting: Any,
) -> None:
    """slopewise transform examples/boston.csv "MEDV ~ LSTAT" --plot straightened.png"""
    transforms = ols(formula, file, **options.given(fitting)).transforms(predictor, lang=lang)
    if plot is not None:
        save_figure(transforms.plot(), plot)
    emit(transforms, format, output, table=transforms.tidy)
