"""slopewise select"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import emit
from slopewise.features.select.api import select
from slopewise.features.select.compute.search import CRITERIA, METHODS


@click.command("select")
@options.file_and_formula
@click.option("--method", type=click.Choice(METHODS))
@click.option("--criterion", type=click.Choice(CRITERIA, False))
@click.option("--keep", multiple=True, metavar="TERM")
@click.option("--alpha-enter", type=float)
@click.option("--alpha-remove", type=float)
@click.option("--f-enter", type=float)
@click.option("--f-remove", type=float)
@options.output()
@options.lang
@options.weighting
@options.scheduler
@options.reading
def command(
    file: str, formula: str | None, format: str | None, output: str | None, **keywords: Any
) -> None:
    """
    slopewise select examples/boston.csv "MEDV ~ ." --method best --criterion cp
    slopewise select examples/boston.csv "MEDV ~ ." --criterion f --f-enter 4
    """
    selection = select(formula, file, **options.given(keywords))
    emit(selection, format, output, table=selection.tidy)
