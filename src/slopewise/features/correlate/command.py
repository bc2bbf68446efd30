"""slopewise correlate"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import printed
from slopewise.features.correlate.api import METHODS, MISSING, correlate
from slopewise.present.result import Result


@click.command("correlate")
@click.argument("file", type=options.FILE)
@click.argument("columns", nargs=-1)
@click.option("--method", type=click.Choice(METHODS))
@options.columns_option("--given")
@click.option("--missing", type=click.Choice(MISSING))
@printed
@options.alpha
@options.weighting
@options.scheduler
@options.reading
def command(file: str, **keywords: Any) -> Result:
    """slopewise correlate examples/boston.csv MEDV RM CRIM --given LSTAT"""
    return correlate(file, **options.given(keywords))
