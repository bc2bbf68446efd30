"""slopewise report"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.fitting import Fitter, with_fit
from slopewise.cli.output import chosen_format, emit
from slopewise.cli.typed import point_of
from slopewise.errors import Note, check_choice
from slopewise.features.report.result import FORMATS, report_of
from slopewise.fit import fitted_of


@click.command("report")
@with_fit
@options.output(*FORMATS)
@options.lang
@options.alpha
@click.option("--at", multiple=True)
@click.option("--derivation/--no-derivation", default=True)
def command(
    fit: Fitter, format: str | None, output: str | None, at: tuple[str, ...], **asked: Any
) -> None:
    """slopewise report examples/boston.csv "MEDV ~ RM" -o report.html"""
    format = chosen_format(format, output)
    check_choice(Note("report.error.format"), format, FORMATS)
    report = report_of(fitted_of(fit()), None, at=point_of(at), command_line=True, **asked)
    emit(report, format, output, as_data=False)
