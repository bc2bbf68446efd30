"""slopewise mediate"""

from typing import Any, get_args

import click

from slopewise.cli import options
from slopewise.cli.output import chosen_format, emit
from slopewise.features.mediate.api import IndependentVcov, mediate
from slopewise.present.plots.style import save_figure


@click.command("mediate")
@click.argument("file", type=options.FILE)
@click.argument("formula")
@click.option("--treatment", required=True, metavar="COLUMN")
@click.option("--mediators", required=True, multiple=True, metavar="COLUMN")
@click.option("--bootstrap", default=5000, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--vcov", type=click.Choice(get_args(IndependentVcov)))
@click.option("--plot", type=options.FILE, metavar="PICTURE")
@options.output()
@options.lang
@options.alpha
@options.weighting
@options.scheduler
@options.reading
def command(
    file: str,
    formula: str,
    plot: str | None,
    format: str | None,
    output: str | None,
    **keywords: Any,
) -> None:
    """slopewise mediate examples/boston.csv "MEDV ~ LSTAT + RM" --treatment LSTAT --mediators RM"""
    format = chosen_format(format, output)
    found = mediate(formula, file, **options.given(keywords))
    if plot is not None:
        save_figure(found.plot(), plot)
    emit(found, format, output, table=found.tidy)
