"""slopewise effects"""

from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import chosen_format, emit
from slopewise.errors import OptionError
from slopewise.features.effects.compute.estimates import OTHERS
from slopewise.features.ols.api import ols


def _settings(context: click.Context, option: click.Parameter, given: Any) -> dict[str, list[str]]:
    at: dict[str, list[str]] = {}
    for text in given:
        name, _, values = text.partition("=")
        if not (name and values):
            raise OptionError(f"--at cannot be '{text}'. Write a column and values: age=30,50.")
        at.setdefault(name.strip(), []).extend(map(str.strip, values.split(",")))
    return at


@click.command("effects")
@options.file_and_formula
@options.columns_option("--slopes", "A variable whose slope is wanted; by default, all.")
@options.columns_option("--means", "Give adjusted means by this variable instead. Repeatable.")
@click.option(
    "--at", multiple=True, metavar="COLUMN=A,B", callback=_settings, help="Set a column's values."
)
@options.columns_option("--by", "Slopes within each level, or at the mean and ± 1 SD.")
@click.option("--others", type=click.Choice(OTHERS), help="How means treat the other variables.")
@click.option("--weighted", is_flag=True, help="Average the rows by their --weights.")
@click.option("--plot", type=options.FILE, metavar="PICTURE", help="Also draw a PNG, SVG or PDF.")
@options.output()
@options.lang
@options.alpha
@options.fitting
def command(
    file: str,
    formula: str | None,
    slopes: Any,
    means: Any,
    at: dict[str, list[str]],
    by: Any,
    others: str | None,
    weighted: bool,
    plot: str | None,
    format: str | None,
    output: str | None,
    lang: str,
    alpha: float,
    **fitting: Any,
) -> None:
    """Estimate average slopes, or adjusted means, through interactions and transforms.

    \b
    Example:
      slopewise effects examples/boston.csv "MEDV ~ RM + RM^2 + LSTAT" --slopes RM --at RM=5,6,7
    """
    if (slopes or by) if means else others:
        raise OptionError("--slopes and --by are for slopes, and --others is for --means. Choose.")
    format = chosen_format(format, output)
    fit = ols(formula, file, **options.given(fitting))
    shared: dict[str, Any] = {"at": at, "weighted": weighted, "alpha": alpha, "lang": lang}
    if means:
        effects = fit.means(means, others=others or OTHERS[0], **shared)
    else:
        effects = fit.slopes(slopes, by=by, **shared)
    if plot is not None:
        from slopewise.present.plots.style import save_figure

        save_figure(effects.plot(), plot)
    emit(effects, format, output, table=effects.tidy)
