"""slopewise validate"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.fitting import Fitter, with_fit
from slopewise.cli.output import printed
from slopewise.present.result import Result


@click.command("validate")
@with_fit
@click.option("--folds", type=int)
@options.seed
@click.option("--by", metavar="COLUMN")
@click.option("--forward", metavar="COLUMN")
@click.option("--new", type=options.FILE)
@printed
def command(fit: Fitter, **asked: Any) -> Result:
    """slopewise validate examples/boston.csv "MEDV ~ RM + LSTAT" --folds 5"""
    return fit().cross_validate(**asked)
