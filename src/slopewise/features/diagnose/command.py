"""slopewise diagnose"""

from dataclasses import replace
from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.fitting import Fitter, with_fit
from slopewise.cli.output import chosen_format, emit
from slopewise.errors import OptionError
from slopewise.features.augment.compute import augmented_blocks
from slopewise.fit import fitted_of
from slopewise.present.files import is_stdout
from slopewise.present.output import write_frames
from slopewise.present.tables import table_of


@click.command("diagnose")
@with_fit
@options.output()
@options.lang
@options.alpha
@click.option("--order", type=int, default=1, show_default=True)
@click.option("--augment", type=options.FILE, metavar="ROWS")
@click.option("--dfbetas", is_flag=True)
def command(
    fit: Fitter,
    format: str | None,
    output: str | None,
    augment: str | None,
    dfbetas: bool,
    **asked: Any,
) -> None:
    """slopewise diagnose examples/boston.csv "MEDV ~ RM + LSTAT" --augment rows.csv"""
    rows_alone = augment is not None and is_stdout(augment) and output in (None, "-")
    if dfbetas and augment is None:
        raise OptionError("diagnose.error.dfbetas_alone")
    if rows_alone and format is not None:
        raise OptionError("diagnose.error.format_without_file")
    if augment is not None and augment == output != "-":
        raise OptionError("diagnose.error.one_file", output=output)
    format, model = chosen_format(format, output), fit()
    if augment is not None:
        blocks = augmented_blocks(fitted_of(model).estimate, fitted_of(model).rows, dfbetas)
        write_frames((table_of(block, pandas=False) for block in blocks), augment)
    if not rows_alone:
        diagnosis = replace(model.diagnose(**asked), _command_line=True)
        emit(diagnosis, format, output)
