"""slopewise select"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import printed
from slopewise.features.select.api import select
from slopewise.features.select.compute.search import CRITERIA, METHODS
from slopewise.present.result import Result


@click.command("select")
@options.file_and_formula
@click.option("--method", type=click.Choice(METHODS))
@click.option("--criterion", type=click.Choice(CRITERIA, False))
@click.option("--keep", multiple=True, metavar="TERM")
@click.option("--alpha-enter", type=float)
@click.option("--alpha-remove", type=float)
@click.option("--f-enter", type=float)
@click.option("--f-remove", type=float)
@printed
@options.weighting
@options.calendar
@options.scheduler
@options.reading
def command(file: str, **keywords: Any) -> Result:
    """
    slopewise select examples/boston.csv "MEDV ~ ." --method best --criterion cp
    slopewise select examples/boston.csv "MEDV ~ ." --criterion f --f-enter 4
    """
    return select(data=file, **options.given(keywords))
