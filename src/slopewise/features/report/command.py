"""slopewise report"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import chosen_format, emit
from slopewise.cli.typed import point_of
from slopewise.errors import Note, check_choice
from slopewise.features.ols.api import ols
from slopewise.features.report.result import FORMATS, report_of
from slopewise.fit import fitted_of


@click.command("report")
@options.file_and_formula
@options.output(*FORMATS)
@options.lang
@options.alpha
@click.option("--at", multiple=True)
@click.option("--derivation/--no-derivation", default=True)
@options.fitting
def command(
    file: str,
    formula: str | None,
    format: str | None,
    output: str | None,
    lang: str,
    alpha: float,
    at: tuple[str, ...],
    derivation: bool,
    **fitting: Any,
) -> None:
    """slopewise report examples/boston.csv "MEDV ~ RM" -o report.html"""
    format = chosen_format(format, output)
    check_choice(Note("report.error.format"), format, FORMATS)
    fit = ols(formula, file, **options.given(fitting))
    report = report_of(
        fitted_of(fit), None, lang, alpha, point_of(at), derivation, command_line=True
    )
    emit(report, format, output)
