"""slopewise effects"""

from typing import Any, Literal

import click

from slopewise.cli import options
from slopewise.cli.output import chosen_format, emit
from slopewise.errors import OptionError
from slopewise.features.effects.compute.estimates import OTHERS
from slopewise.features.ols.api import ols
from slopewise.typing import Lang


def _settings(context: click.Context, option: click.Parameter, given: Any) -> dict[str, list[str]]:
    at: dict[str, list[str]] = {}
    for text in given:
        name, _, values = text.partition("=")
        if not (name and values):
            raise OptionError("effects.error.bad_setting", text=text)
        at.setdefault(name.strip(), []).extend(map(str.strip, values.split(",")))
    return at


@click.command("effects")
@options.file_and_formula
@options.columns_option("--slopes")
@options.columns_option("--means")
@click.option("--at", multiple=True, metavar="COLUMN=A,B", callback=_settings)
@options.columns_option("--by")
@click.option("--others", type=click.Choice(OTHERS))
@click.option("--weighted", is_flag=True)
@click.option("--plot", type=options.FILE, metavar="PICTURE")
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
    others: Literal["balanced", "observed"] | None,
    weighted: bool,
    plot: str | None,
    format: str | None,
    output: str | None,
    lang: Lang,
    alpha: float,
    **fitting: Any,
) -> None:
    """slopewise effects examples/boston.csv "MEDV ~ RM + RM^2 + LSTAT" --slopes RM --at RM=5,6,7"""
    if (slopes or by) if means else others:
        raise OptionError("effects.error.slopes_or_means")
    format = chosen_format(format, output)
    fit = ols(formula, file, **options.given(fitting))
    shared: dict[str, Any] = {"at": at, "weighted": weighted, "alpha": alpha, "lang": lang}
    if means:
        effects = fit.means(means, others=others or "balanced", **shared)
    else:
        effects = fit.slopes(slopes, by=by, **shared)
    if plot is not None:
        from slopewise.present.plots.style import save_figure

        save_figure(effects.plot(), plot)
    emit(effects, format, output, table=effects.tidy)
