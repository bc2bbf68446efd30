"""Send a command's result to standard output or to a file."""

import sys
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Any, cast

import click

from slopewise.cli import options
from slopewise.errors import OptionError
from slopewise.language.characters import visible
from slopewise.present.files import DOCUMENT_FORMATS, OutputFormat, atomic_path, format_of
from slopewise.present.output import write_frames
from slopewise.present.plots.style import save_figure
from slopewise.present.result import Result


def printed(command: Callable[..., Result]) -> Any:
    """Take --format, --output and --lang, and send the result that the command returns there."""

    @wraps(command)
    def run(format: str | None, output: str | None, **keywords: Any) -> None:
        format = chosen_format(format, output)  # a wrong one is refused before any work
        emit(command(**keywords), format, output)

    return options.output()(options.lang(run))


def plotted(command: Callable[..., Any]) -> Any:
    """Take --plot, and save there the plot of the result that the command returns."""

    @wraps(command)
    def run(plot: str | None, **keywords: Any) -> Any:
        result = command(**keywords)
        if plot is not None:
            save_figure(result.plot(), plot)
        return result

    return options.plot(run)


def chosen_format(format: str | None, output: str | None) -> str:
    if format is None and output is not None and Path(output).suffix:
        return format_of(output, DOCUMENT_FORMATS)
    if format in ("docx", "xlsx") and output is None:
        raise OptionError("typed.needs_file", format=format)
    return format or "text"


def remark(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        click.echo(visible(str(sentence)), err=True)


def emit(result: Result, format: str, output: str | None, as_data: bool = True) -> None:
    """With `as_data`, JSON and CSV are for programs: they hold the numbers and not the document.

    A CSV has no place for notes, so they go to standard error.
    """
    if format == "json" and as_data:
        with atomic_path(output or "-") as draft:
            draft.write_text(result.to_json() + "\n", encoding="utf-8")
    elif format == "csv" and as_data:
        write_frames([result._csv_table()], output or "-", "csv")
        remark(result.notes)
    elif format == "text" and output is None:
        sys.stdout.write(f"{result}\n")
        sys.stdout.flush()
    else:
        result.save(output or "-", cast("OutputFormat", format))
