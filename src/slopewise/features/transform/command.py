"""slopewise transform"""

from typing import Any

import click

from slopewise.cli.fitting import Fitter, with_fit
from slopewise.cli.output import plotted, printed
from slopewise.present.result import Result


@click.command("transform")
@with_fit
@click.option("--predictor", metavar="COLUMN")
@printed
@plotted
def command(fit: Fitter, **asked: Any) -> Result:
    """slopewise transform examples/boston.csv "MEDV ~ LSTAT" --plot straightened.png"""
    return fit().transforms(**asked)
