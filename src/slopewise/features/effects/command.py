"""slopewise effects"""

from typing import Any, get_args

import click

from slopewise.cli import options
from slopewise.cli.fitting import Fitter, with_fit
from slopewise.cli.output import printed
from slopewise.errors import OptionError
from slopewise.features.effects.compute.estimates import OTHERS
from slopewise.features.effects.result import PairAdjustment
from slopewise.present.plots.style import save_figure
from slopewise.present.result import Result


def _settings(context: click.Context, option: click.Parameter, given: Any) -> dict[str, list[str]]:
    at: dict[str, list[str]] = {}
    for text in given:
        name, _, values = text.partition("=")
        if not (name and values):
            raise OptionError("effects.error.bad_setting", text=text)
        at.setdefault(name.strip(), []).extend(map(str.strip, values.split(",")))
    return at


@click.command("effects")
@with_fit
@options.columns_option("--slopes")
@options.columns_option("--means")
@click.option("--at", multiple=True, metavar="COLUMN=A,B", callback=_settings)
@options.columns_option("--by")
@click.option("--others", type=click.Choice(OTHERS))
@click.option("--scale", type=click.Choice(["model", "original"]))
@click.option("--pairs", is_flag=True)
@click.option("--adjust", type=click.Choice(get_args(PairAdjustment)))
@click.option("--weighted", is_flag=True)
@options.plot
@printed
@options.alpha
def command(
    fit: Fitter, pairs: bool, adjust: PairAdjustment | None, plot: str | None, **asked: Any
) -> Result:
    """slopewise effects examples/boston.csv "MEDV ~ RM + RM^2 + LSTAT" --slopes RM --at RM=5,6,7"""
    of_slopes = options.taken(asked, ("slopes", "by"))
    of_means = options.taken(asked, ("means", "others", "scale"))
    if of_slopes if "means" in of_means else of_means or pairs:
        raise OptionError("effects.error.slopes_or_means")
    if adjust and not pairs:
        raise OptionError("effects.error.adjust_pairs")
    if of_means:
        effects = fit().means(of_means.pop("means"), **of_means, **asked)
    else:
        effects = fit().slopes(of_slopes.pop("slopes", None), **of_slopes, **asked)
    if plot is not None:
        save_figure(effects.plot(), plot)
    return effects.pairs(adjust or "tukey") if pairs else effects
