"""slopewise first-stage"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import emit
from slopewise.features.ols.api import ols
from slopewise.typing import Lang


@click.command("first-stage")
@options.file_and_formula
@options.output()
@options.lang
@options.alpha
@options.fitting
def command(
    file: str,
    formula: str | None,
    format: str | None,
    output: str | None,
    lang: Lang,
    alpha: float,
    **fitting: Any,
) -> None:
    """slopewise first-stage examples/cigarettes.csv "log(packs) ~ 1 | log(price) ~ excise" """
    stage = ols(formula, file, **options.given(fitting)).first_stage(alpha=alpha, lang=lang)
    emit(stage, format, output, table=stage.tidy)
