"""slopewise correlate"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import chosen_format, emit
from slopewise.features.correlate.api import METHODS, MISSING, correlate


@click.command("correlate")
@click.argument("file", type=options.FILE)
@click.argument("columns", nargs=-1)
@click.option("--method", type=click.Choice(METHODS))
@options.columns_option("--given")
@click.option("--missing", type=click.Choice(MISSING))
@options.output()
@options.lang
@options.alpha
@options.weighting
@options.scheduler
@options.reading
def command(file: str, format: str | None, output: str | None, **keywords: Any) -> None:
    """slopewise correlate examples/boston.csv MEDV RM CRIM --given LSTAT"""
    format = chosen_format(format, output)
    result = correlate(file, **options.given(keywords))
    emit(result, format, output, table=result.tidy)
