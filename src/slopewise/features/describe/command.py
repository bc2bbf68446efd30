"""slopewise describe"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import chosen_format, emit
from slopewise.features.describe.api import describe


@click.command("describe")
@click.argument("file", type=options.FILE)
@click.argument("columns", nargs=-1)
@options.columns_option("--by")
@options.columns_option("--categorical")
@options.output()
@options.lang
@options.frequencies
@options.scheduler
@options.reading
def command(file: str, format: str | None, output: str | None, **keywords: Any) -> None:
    """slopewise describe examples/boston.csv MEDV RM --by CHAS"""
    format = chosen_format(format, output)
    result = describe(file, **options.given(keywords))
    has_numbers = bool(result.to_dict()["rows"])
    emit(result, format, output, table=result.tidy if has_numbers else result.counts)
