"""slopewise fit"""

from typing import TYPE_CHECKING, Any, cast

import click

from slopewise.cli import options
from slopewise.cli.help import placeholders, said
from slopewise.cli.output import chosen_format, emit
from slopewise.cli.usage import Misuse
from slopewise.errors import OptionError
from slopewise.features.from_summary.command import STATISTICS, any_data, fit_of, model_of
from slopewise.inference.multiplicity import ADJUSTMENTS
from slopewise.present.output import write_frames
from slopewise.typing import Adjustment, Lang, TableOptions, TableStyle

if TYPE_CHECKING:
    import polars as pl

    from slopewise.features.groups.result import Fits


@click.command("fit")
@any_data
@options.output()
@options.lang
@options.alpha
@options.table
@click.option("--adjust", type=click.Choice(ADJUSTMENTS), default="none")
@click.option("--save", type=options.FILE, metavar="MODEL")
@click.option("--fixed-effects", type=options.FILE, metavar="TABLE")
@options.columns_option("--by")
@click.option("--window")
@click.option("--on", metavar="COLUMN")
@click.option("--min-count", type=int)
@options.fitting
def command(
    file: str | None,
    formula: str | None,
    format: str | None,
    output: str | None,
    lang: Lang,
    alpha: float,
    style: TableStyle,
    adjust: Adjustment,
    save: str | None,
    fixed_effects: str | None,
    **fitting: Any,
) -> None:
    """
    slopewise fit examples/boston.csv "MEDV ~ RM"
    slopewise fit examples/boston.csv "MEDV ~ RM" --by CHAS
    slopewise fit --n 10 --sum-x 59 --sum-y 151 --sum-xx 389 --sum-yy 2651 --sum-xy 1003
    """
    whole = format is not None or output is not None  # only a terminal gets a sample of many fits
    layout = options.taken(fitting, TableOptions.__annotations__)
    format, given = chosen_format(format, output), options.given(fitting)
    if file is None and given.keys().isdisjoint(("x", "y", *STATISTICS)):
        missing = said("options.usage.missing_argument", name=placeholders("FILE"))
        raise Misuse(missing, click.get_current_context())
    if given.keys() & {"by", "window", "on", "min_count"}:
        if save or fixed_effects or layout or style != "standard" or adjust != "none":
            raise OptionError("ols.error.one_fit_only")
        fits = _many_fits(*model_of(file, formula, given), given)
        tables = fits.summary(lang, alpha=alpha, full=whole)
        emit(tables, format, output)
        return
    fit = fit_of(file, formula, given)
    summary = fit.summary(lang, alpha=alpha, style=style, adjust=adjust, **layout)
    if fixed_effects is not None:
        write_frames([cast("pl.DataFrame", fit.fixed_effects())], fixed_effects)
    if save is not None:
        fit.save(save)
    emit(summary, format, output)


def _many_fits(formula: str | None, file: Any, given: dict[str, Any]) -> "Fits":
    from slopewise.features.groups.api.groups import ols_by
    from slopewise.features.groups.api.rolling import rolling

    window = given.pop("window", None)
    if window is None:
        if given.keys() & {"on", "min_count"}:
            raise OptionError("ols.error.no_window")
        return ols_by(formula, file, **given)
    span = None if window == "expanding" else int(window) if window.isdecimal() else window
    return rolling(formula, file, span, **given)
