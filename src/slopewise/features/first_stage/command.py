"""slopewise first-stage"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.fitting import Fitter, with_fit
from slopewise.cli.output import printed
from slopewise.present.result import Result


@click.command("first-stage")
@with_fit
@printed
@options.alpha
def command(fit: Fitter, **asked: Any) -> Result:
    """slopewise first-stage examples/cigarettes.csv "log(packs) ~ 1 | log(price) ~ excise" """
    return fit().first_stage(**asked)
