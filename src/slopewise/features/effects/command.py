"""slopewise effects"""

from typing import Any, Literal, get_args

import click

from slopewise.cli import options
from slopewise.cli.output import chosen_format, emit
from slopewise.errors import OptionError
from slopewise.features.effects.compute.estimates import OTHERS
from slopewise.features.effects.result import PairAdjustment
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
@click.option("--scale", type=click.Choice(["model", "original"]))
@click.option("--pairs", is_flag=True)
@click.option("--adjust", type=click.Choice(get_args(PairAdjustment)))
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
    scale: Literal["model", "original"] | None,
    pairs: bool,
    adjust: PairAdjustment | None,
    weighted: bool,
    plot: str | None,
    format: str | None,
    output: str | None,
    lang: Lang,
    alpha: float,
    **fitting: Any,
) -> None:
    """slopewise effects examples/boston.csv "MEDV ~ RM + RM^2 + LSTAT" --slopes RM --at RM=5,6,7"""
    if (slopes or by) if means else (others or scale or pairs):
        raise OptionError("effects.error.slopes_or_means")
    if adjust and not pairs:
        raise OptionError("effects.error.adjust_pairs")
    format = chosen_format(format, output)
    fit = ols(formula, file, **options.given(fitting))
    shared: dict[str, Any] = {"at": at, "weighted": weighted, "alpha": alpha, "lang": lang}
    if means:
        effects = fit.means(means, others=others or "balanced", scale=scale or "model", **shared)
    else:
        effects = fit.slopes(slopes, by=by, **shared)
    if plot is not None:
        from slopewise.present.plots.style import save_figure

        save_figure(effects.plot(), plot)
    shown = effects.pairs(adjust or "tukey") if pairs else effects
    emit(shown, format, output, table=shown.tidy)
