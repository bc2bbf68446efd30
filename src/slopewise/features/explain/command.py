"""slopewise explain"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import chosen_format, emit
from slopewise.cli.typed import columns_of, point_of
from slopewise.errors import OptionError
from slopewise.features.explain.compute.question import RELATIONS
from slopewise.features.ols.api import ols
from slopewise.typing import Lang, Tail


@click.command("explain", context_settings={"allow_extra_args": True})  # see `_model`
@click.argument("file", type=options.FILE, required=False)
@click.argument("formula", required=False)
@click.option("--x", multiple=True, metavar="NUMBERS")
@click.option("--y", metavar="NUMBERS")
@click.option("--null", default=0.0, show_default=True)
@click.option(
    "--alternative", type=click.Choice(list(RELATIONS)), default="two-sided", show_default=True
)
@options.alpha
@click.option("--at", multiple=True)
@click.option("--term")
@options.output()
@options.lang
@options.fitting
def command(
    file: str | None,
    formula: str | None,
    x: tuple[str, ...],
    y: str | None,
    null: float,
    alternative: Tail,
    alpha: float,
    at: tuple[str, ...],
    term: str | None,
    format: str | None,
    output: str | None,
    lang: Lang,
    **fitting: Any,
) -> None:
    """
    slopewise explain examples/dose.csv --at 6.5
    slopewise explain --x "3 3 4 5" --y "9 5 12 9" --lang ko
    """
    format, point = chosen_format(format, output), point_of(at)
    fit = ols(*_model(file, formula, x, y), **options.given(fitting))
    steps = fit.explain(lang, null=null, alternative=alternative, alpha=alpha, at=point, term=term)
    emit(steps, format, output)


def _model(
    file: str | None, formula: str | None, x: tuple[str, ...], y: str | None
) -> tuple[Any, Any]:
    """The formula and the data."""
    if not x and y is None and file is not None:
        if extra := click.get_current_context().args:
            raise OptionError("explain.error.extra_argument", word=extra[0])
        return formula, file
    if not x or y is None:
        raise OptionError("explain.error.no_data")
    if formula is not None or (file is not None and "~" not in file):
        raise OptionError("explain.error.file_and_numbers", file=file)
    return file or "y ~ .", columns_of(x, y)
