"""slopewise describe"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import printed
from slopewise.features.describe.api import describe
from slopewise.present.result import Result


@click.command("describe")
@click.argument("file", type=options.FILE)
@click.argument("columns", nargs=-1)
@options.columns_option("--by")
@options.columns_option("--categorical")
@printed
@options.frequencies
@options.scheduler
@options.reading
def command(file: str, **keywords: Any) -> Result:
    """slopewise describe examples/boston.csv MEDV RM --by CHAS"""
    return describe(file, **options.given(keywords))
