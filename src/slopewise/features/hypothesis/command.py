"""slopewise test"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import chosen_format, emit
from slopewise.errors import OptionError
from slopewise.features.ols.api import ols
from slopewise.typing import Lang


@click.command("test")
@options.file_and_formula
@click.argument("hypothesis", required=False)
@options.output()
@options.lang
@options.alpha
@click.option("--terms", multiple=True, metavar="TERM")
@click.option("--bootstrap", type=int)
@click.option("--seed", default=0, show_default=True)
@options.fitting
def command(
    file: str,
    formula: str | None,
    hypothesis: str | None,
    format: str | None,
    output: str | None,
    lang: Lang,
    alpha: float,
    terms: tuple[str, ...],
    bootstrap: int | None,
    seed: int,
    **fitting: Any,
) -> None:
    """
    slopewise test examples/boston.csv "MEDV ~ RM" "RM = 9"
    slopewise test examples/boston.csv "MEDV ~ RM" "RM = 9" --cluster RAD --bootstrap 999
    """
    if hypothesis is None and "~" not in (formula or ""):  # two columns need no formula
        formula, hypothesis = None, formula
    if hypothesis is None and not terms:
        raise OptionError("hypothesis.error.no_hypothesis")
    format = chosen_format(format, output)
    fit = ols(formula, file, **options.given(fitting))
    test = fit.test(
        hypothesis, alpha, terms=terms or None, bootstrap=bootstrap, seed=seed, lang=lang
    )
    table = test.glance if isinstance(test.df, tuple) else test.tidy
    emit(test, format, output, table=table)
