"""slopewise mediate"""

from typing import Any, get_args

import click

from slopewise.cli import options
from slopewise.cli.output import plotted, printed
from slopewise.features.mediate.api import IndependentVcov, mediate
from slopewise.present.result import Result


@click.command("mediate")
@click.argument("file", type=options.FILE)
@click.argument("formula")
@click.option("--treatment", required=True, metavar="COLUMN")
@click.option("--mediators", required=True, multiple=True, metavar="COLUMN")
@click.option("--bootstrap", default=5000, show_default=True)
@options.seed
@click.option("--vcov", type=click.Choice(get_args(IndependentVcov)))
@printed
@plotted
@options.alpha
@options.weighting
@options.scheduler
@options.reading
def command(file: str, **keywords: Any) -> Result:
    """slopewise mediate examples/boston.csv "MEDV ~ LSTAT + RM" --treatment LSTAT --mediators RM"""
    return mediate(data=file, **options.given(keywords))
