"""slopewise reliability"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import chosen_format, emit
from slopewise.features.reliability.api import reliability


@click.command("reliability")
@click.argument("file", type=options.FILE)
@click.argument("items", nargs=-1, required=True)
@options.output()
@options.lang
@options.frequencies
@options.scheduler
@options.reading
def command(file: str, format: str | None, output: str | None, **keywords: Any) -> None:
    """slopewise reliability examples/items.csv q1 q2 "6 - q3" q4"""
    format = chosen_format(format, output)
    result = reliability(file, **options.given(keywords))
    emit(result, format, output, table=result.tidy)
