"""slopewise anova"""

from typing import Any

import click

from slopewise.cli.fitting import Fitter, with_fit
from slopewise.cli.output import printed
from slopewise.present.result import Result


@click.command("anova")
@with_fit
@click.option("--type", type=click.Choice([1, 2, 3]))
@printed
def command(fit: Fitter, **asked: Any) -> Result:
    """slopewise anova examples/boston.csv "MEDV ~ RM + C(RAD)" --type 2"""
    return fit().anova_summary(**asked)
