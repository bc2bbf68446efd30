"""slopewise calibrate"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.fitting import Fitter, with_fit
from slopewise.cli.output import printed
from slopewise.present.result import Result


@click.command("calibrate")
@with_fit
@click.option("--y", type=float, multiple=True, required=True)
@options.level
@click.option("--new-weight", type=float)
@printed
def command(fit: Fitter, **asked: Any) -> Result:
    """slopewise calibrate examples/boston.csv "MEDV ~ RM" --y 25 --y 30"""
    return fit().calibrate(**asked)
