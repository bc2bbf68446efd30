"""slopewise ridge, slopewise lasso"""

from collections.abc import Callable
from typing import Any

import click

from slopewise.cli import options
from slopewise.cli.output import printed
from slopewise.features.penalised import api
from slopewise.features.penalised.result import PenalisedFit, model_of
from slopewise.features.save.files import write_model
from slopewise.present.plots.style import save_figure
from slopewise.present.result import Result

_shared = options.together(
    click.option(
        "--penalty", "--lambda", type=float, multiple=True, callback=options.one_or_several
    ),
    click.option("--rule", type=click.Choice(["min", "1se"])),
    click.option("--folds", type=int),
    options.seed,
    click.option("--save", type=options.FILE, metavar="MODEL"),
    click.option("--plot", type=options.FILE),
    click.option("--plot-cv", type=options.FILE),
    printed,
    options.weighting,
    options.calendar,
    options.scheduler,
    options.reading,
)


@click.command("ridge")
@options.file_and_formula
@click.option("--explain", is_flag=True)
@_shared
def ridge(**keywords: Any) -> Result:
    """
    slopewise ridge examples/boston.csv "MEDV ~ ." --plot trace.png
    slopewise ridge examples/boston.csv "MEDV ~ RM + LSTAT" --penalty 0.1 --explain
    """
    return _run(api.ridge, **keywords)


@click.command("lasso")
@options.file_and_formula
@click.option("--l1-ratio", type=float)
@_shared
def lasso(**keywords: Any) -> Result:
    """slopewise lasso examples/boston.csv "MEDV ~ ." --rule 1se --save lasso.json"""
    return _run(api.lasso, **keywords)


def _run(method: Callable[..., PenalisedFit], file: str, **keywords: Any) -> Result:
    also = options.taken(keywords, ("save", "plot", "plot_cv"))
    explain = keywords.pop("explain", False)
    fit = method(data=file, **options.given(keywords))
    shown = fit.explain() if explain else fit
    if "plot_cv" in also:
        save_figure(fit.plot("cv"), also["plot_cv"])
    if "plot" in also:
        save_figure(fit.plot(), also["plot"])
    if "save" in also:
        write_model(model_of(fit), also["save"])
    return shown
