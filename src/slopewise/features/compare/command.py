"""slopewise compare"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import chosen_format, emit
from slopewise.features.compare.api import compare
from slopewise.features.inputs import PREPARING, TIMING, read_options
from slopewise.features.ols.api import ols
from slopewise.sources.open import open_table
from slopewise.typing import ReadOptions


@click.command("compare")
@click.argument("file", type=options.FILE)
@click.argument("formulas", nargs=-1, required=True)
@click.option("--name", "names", multiple=True)
@click.option("--test/--no-test", default=True)
@click.option("--common-rows", is_flag=True)
@options.table
@options.output()
@options.lang
@options.fitting
def command(
    file: str, formulas: tuple[str, ...], format: str | None, output: str | None, **keywords: Any
) -> None:
    """
    slopewise compare examples/boston.csv "MEDV ~ RM" "MEDV ~ RM + LSTAT + CRIM"
    slopewise compare examples/boston.csv "MEDV ~ RM" "MEDV ~ RM + TAX" --style thesis
    """
    format = chosen_format(format, output)
    reading = options.taken(keywords, ReadOptions.__annotations__)
    roles = ("weights", "frequencies", "vcov", "lags", "cluster", "client", *TIMING, *PREPARING)
    model = options.taken(keywords, roles)
    # Standard input comes only once, so every model is fitted on one open table.
    table: Any = open_table(file, read_options(reading))
    result = compare([ols(each, table, **model) for each in formulas], **options.given(keywords))
    emit(result, format, output, as_data=format == "json")
