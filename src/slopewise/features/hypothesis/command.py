"""slopewise test"""

from functools import partial
from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.fitting import with_fit
from slopewise.cli.output import printed
from slopewise.errors import OptionError
from slopewise.fit import Fit
from slopewise.present.result import Result


@click.command("test")
@with_fit
@click.argument("hypothesis", required=False)
@printed
@options.alpha
@click.option("--terms", multiple=True, metavar="TERM")
@click.option("--bootstrap", type=int)
@options.seed
def command(fit: partial[Fit], hypothesis: str | None, **asked: Any) -> Result:
    """
    slopewise test examples/boston.csv "MEDV ~ RM" "RM = 9"
    slopewise test examples/boston.csv "MEDV ~ RM" "RM = 9" --cluster RAD --bootstrap 999
    """
    formula = fit.keywords["formula"]
    if hypothesis is None and "~" not in (formula or ""):  # two columns need no formula
        formula, hypothesis = None, formula
    if hypothesis is None and not asked["terms"]:
        raise OptionError("hypothesis.error.no_hypothesis")
    return fit(formula=formula).test(hypothesis, **options.given(asked))
