"""slopewise johnson-neyman"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.fitting import Fitter, with_fit
from slopewise.cli.output import plotted, printed
from slopewise.present.result import Result


@click.command("johnson-neyman")
@with_fit
@click.option("--variable", required=True, metavar="COLUMN")
@click.option("--by", required=True, metavar="COLUMN")
@click.option("--weighted", is_flag=True)
@printed
@plotted
@options.alpha
def command(fit: Fitter, **asked: Any) -> Result:
    """slopewise johnson-neyman examples/boston.csv "MEDV ~ RM * LSTAT" --variable RM --by LSTAT"""
    return fit().johnson_neyman(**asked)
