"""slopewise johnson-neyman"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import chosen_format, emit
from slopewise.features.ols.api import ols
from slopewise.present.plots.style import save_figure
from slopewise.typing import Lang


@click.command("johnson-neyman")
@options.file_and_formula
@click.option("--variable", required=True, metavar="COLUMN")
@click.option("--by", required=True, metavar="COLUMN")
@click.option("--weighted", is_flag=True)
@click.option("--plot", type=options.FILE, metavar="PICTURE")
@options.output()
@options.lang
@options.alpha
@options.fitting
def command(
    file: str,
    formula: str | None,
    variable: str,
    by: str,
    weighted: bool,
    plot: str | None,
    format: str | None,
    output: str | None,
    lang: Lang,
    alpha: float,
    **fitting: Any,
) -> None:
    """slopewise johnson-neyman examples/boston.csv "MEDV ~ RM * LSTAT" --variable RM --by LSTAT"""
    format = chosen_format(format, output)
    fit = ols(formula, file, **options.given(fitting))
    regions = fit.johnson_neyman(variable, by=by, weighted=weighted, alpha=alpha, lang=lang)
    if plot is not None:
        save_figure(regions.plot(), plot)
    emit(regions, format, output, table=regions.tidy)
